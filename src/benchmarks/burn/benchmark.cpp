#include <fmt/format.h>

#include <filesystem>
#include <iostream>

#include "benchmarks/burn/description.hpp"
#include "benchmarks/burn/results.hpp"
#include "benchmarks/burn/run_burn.hpp"
#include "benchmarks/burn/summary.hpp"
#include "benchmarks/burn/worker.hpp"
#include "formats/reports/reports.hpp"
#include "harness/driver.hpp"
#include "harness/recording/bounded_gather.hpp"
#include "harness/recording/provenance.hpp"
#include "platform/backend/cpu/bf16_tile.hpp"

namespace assay::burn {
namespace {

void list_gpus(const Job& job) {
  RunOptions options = job.options;
  if (!names_gpus(options.backend)) options.backend = default_gpu_backend().name;
  options.dry_run = false;
  const Placement placement = place(job.world, options, {GpuUse::all});
  BoundedGather mine;
  for (const GpuInfo& gpu : placement.gpus) {
    Json entry = describe_gpu(gpu, placement.topology.host);
    if (gpu.is_cpu) entry["type"] = "CPU";
    mine.add(entry, gpu.name);
  }
  const BoundedGather all = mine.gathered(job.world);
  const Json gpus = all.items();
  if (!all.is_complete()) {
    job.console.warn(fmt::format("only {} of the {} GPUs are listed", gpus.size(), all.count()));
  }
  for (const Json& gpu : gpus) {
    if (!options.report_style.empty()) {
      if (job.world.is_root()) std::cout << reports::burn_listing(gpu);
      continue;
    }
    const std::string place = gpu.contains("type")
                                  ? fmt::format("CPU device {} on {}", gpu["index"].dump(),
                                                gpu["host"].get<std::string>())
                                  : device_name(gpu);
    job.console.say(fmt::format("{}: {}, {}", place, gpu["name"].get<std::string>(),
                                format_bytes(number_at(gpu, "/memory_bytes"))));
  }
  if (options.json && job.world.is_root()) std::cout << serialize(gpus) << std::flush;
}

void run(const Plan& plan, const Job& job, const Placement& placement) {
  // The workers inherit this thread's binding, and pin their own threads within that binding.
  bind_this_thread(placement.topology.binding);
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  Telemetry telemetry(job.world, placement, job.options);
  run_burn(
      plan, placement.topology.host,
      [&](const WorkerConfig& config) {
        return std::vector<std::string>{program, "burn-worker", nlohmann::json(config).dump()};
      },
      job.world, job.console, telemetry, [&](const Json& part) { job.recorder.add(part); });
}

void work(const std::string& config) {
  run_worker(nlohmann::json::parse(config).get<WorkerConfig>(), std::cin, std::cout);
}

class BurnDriver final : public Driver {
 public:
  std::vector<Flag> flags() override {
    BurnSettings& settings = request_.settings;
    return {
        {"time", &settings.time_s, "How long to run GEMMs", "SECONDS"},
        {"memory", &memory_,
         "Memory to fill and check: 50%, 8GB, 8GiB (default: 90% of a GPU, 10% of a node)",
         "AMOUNT"},
        {"precision",
         &precision_,
         "The GEMMs' precision; tf32, fp16, fp8 and int8 need a GPU with tensor cores",
         "",
         {"fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8"}},
        {"n", &request_.n, "The order of the square matrices (default: chosen to fit the memory)"},
        {"duty", &duty_, "Duty cycle: work for this share of each period, and idle for the rest",
         "PERCENT"},
        {"duty-period", &settings.duty.period_s,
         "The duty cycle's period: short for a steady load, long for power swings", "SECONDS"},
        {"hang-after", &settings.hang_after_s,
         "Report a device as hung after this long without progress", "SECONDS"},
        {.name = "inject-fault",
         .target = &fault_,
         .help = "Inject a fault on the first device, to test that the checks detect it",
         .choices = {fault_names.begin() + 1, fault_names.end()},
         .bare_value = "bit"},
        {"list", &list_, "List the GPUs that would be tested, and exit"}};
  }

  bool answer_query(const Job& job) override {
    if (list_) list_gpus(job);
    return list_;
  }

  Library read(const Job& job) override {
    job.world.agree([&] {
      if (memory_) request_.memory = MemoryAmount(*memory_);
      request_.settings.duty.share = parse_percentage("--duty", duty_);
      request_.settings.precision = parse_precision(precision_);
      request_.settings.fault = enum_named<InjectedFault>(fault_names, fault_);
      check_request(request_, find_backend(job.options.backend));
    });
    return Library::none;
  }

  std::vector<PlannedRun> plan(const Job& job, const Placement& placement) override {
    const Communicator& world = job.world;
    world.agree([&] { plan_ = make_plan(request_, placement, world.rank(), job.options.dry_run); });
    if (plan_.precision == Precision::bf16 && !placement.on_gpu()) {
      const Bf16Support support = bf16_support(world);
      plan_.emulates_bf16 = !support.is_native();
      if (plan_.emulates_bf16) plan_.warnings.push_back(support.warning());
    }
    const int devices = static_cast<int>(world.sum(static_cast<double>(plan_.targets.size())));
    return {{plan_label(plan_, placement, devices),
             plan_text(plan_, placement, world.size(), devices),
             plan_json(plan_, placement, world.size()), plan_.warnings,
             [&] { run(plan_, job, placement); }}};
  }

  void report(const Job& job, const Json& record) override {
    job.print_report(reports::burn_report(record));
  }

 private:
  std::optional<std::string> memory_;
  std::string precision_ = "fp32";
  std::string duty_ = "100%";
  std::string fault_ = "none";
  bool list_ = false;
  Request request_;
  Plan plan_;
};

}  // namespace

const Benchmark& benchmark() {
  static const Benchmark burn = {.description = description(),
                                 .gpu_use = GpuUse::all,
                                 .calls_blas = true,
                                 .make_driver = make_driver<BurnDriver>,
                                 .summary = summary_text,
                                 .work = work};
  return burn;
}

}  // namespace assay::burn
