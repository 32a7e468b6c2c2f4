#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <fstream>
#include <iostream>
#include <memory>

#include "cli/linpack.hpp"
#include "formats/layouts/layouts.hpp"
#include "hpl/results.hpp"
#include "hpl/summary.hpp"

namespace assay::cli {
namespace {

struct HplFlags : LinpackFlags {
  std::optional<std::string> dat;
  std::string fault = "none";
};

/// A flag beats the file's list, which it replaces in `dat`. Runs go in Netlib's order.
std::vector<hpl::Request> make_requests(const HplFlags& flags, HplDat& dat) {
  const auto& faults = hpl::fault_names;
  hpl::Request request = make_linpack_request(
      flags, static_cast<hpl::Fault>(std::find(faults.begin(), faults.end(), flags.fault) -
                                     faults.begin()));
  if (flags.rank_order) dat.is_column_major = flags.rank_order == "column";
  if (!flags.dat) return {request};
  if (request.grid) dat.grids = {*request.grid};
  if (request.n || request.memory) dat.ns = {request.n.value_or(0)};
  if (request.nb) dat.nbs = {*request.nb};
  request.settings.rank_order =
      dat.is_column_major ? dense::Order::column_major : dense::Order::row_major;
  request.settings.threshold = dat.threshold;
  std::vector<hpl::Request> requests;
  for (const dense::GridShape& grid : dat.grids) {
    for (const std::int64_t n : dat.ns) {
      for (const std::int64_t nb : dat.nbs) {
        request.grid = grid;
        if (!request.memory) request.n = n;
        request.nb = nb;
        requests.push_back(request);
      }
    }
  }
  return requests;
}

/// Collective. As in Netlib, a size that does not fit is skipped if there are others.
std::vector<hpl::Plan> make_plans(const std::vector<hpl::Request>& requests,
                                  const Placement& placement, const Job& job) {
  std::vector<hpl::Plan> plans;
  job.world.agree([&] {
    for (const hpl::Request& request : requests) {
      try {
        plans.push_back(hpl::make_plan(request, placement, job.world.size(), job.options.dry_run));
      } catch (const EnvironmentError& error) {
        if (plans.empty() && &request == &requests.back()) throw;
        job.console.warn(std::string("skipped: ") + error.what());
      }
    }
  });
  return plans;
}

/// The report in another program's layout, on the device that HPL.dat names.
class Report {
 public:
  /// Collective.
  Report(const Job& job, const HplDat& dat)
      : job_(job),
        report_(job.options.layout == "nvidia" ? layouts::Style::nvidia : layouts::Style::reference,
                dat) {
    job.world.agree([&] {
      if (job.options.layout.empty() || !job.world.is_root()) return;
      out_ = dat.device == HplDat::Device::standard_error || job.options.json ? &std::cerr
                                                                              : &std::cout;
      if (dat.device != HplDat::Device::file) return;
      file_.open(dat.output_file);
      if (!file_) throw EnvironmentError(fmt::format("cannot write to '{}'", dat.output_file));
      out_ = &file_;
    });
  }

  void add_last_run() {
    if (out_ != nullptr) *out_ << report_.add(job_.recorder.record()) << std::flush;
  }
  /// Collective.
  void end(int skipped) {
    job_.world.agree([&] {
      if (out_ != nullptr) *out_ << report_.footer(skipped) << std::flush;
      if (!file_) throw EnvironmentError("cannot write all of the report; the records are whole");
    });
  }

 private:
  const Job& job_;
  layouts::HplReport report_;
  std::ofstream file_;
  std::ostream* out_ = nullptr;
};

ExitStatus run_one(const hpl::Plan& plan, const Placement& placement, const Job& job) {
  placement.device->reset_peak();
  run_linpack(job, plan, placement,
              {[&](std::int64_t n, const dense::Grid& grid) {
                 return hpl::make_run(plan, n, placement, grid);
               },
               [&](const hpl::Measurement& m, const dense::Grid& grid) {
                 return hpl::results_json(plan, placement, m, grid.all);
               },
               [&](const dense::Grid& grid, double total_s) {
                 return hpl::measure_ceiling(plan, placement, grid, total_s);
               }});
  return job.finish(hpl::summary_text);
}

ExitStatus run_hpl(const HplFlags& flags, const Job& job) {
  const int ranks = job.world.size();
  const std::string text = flags.dat ? job.read_input(*flags.dat) : "";
  HplDat dat;
  std::vector<hpl::Request> requests;
  job.world.agree([&] {
    if (flags.dat) dat = parse_hpl_dat(text, *flags.dat);
    requests = make_requests(flags, dat);
  });
  const Placement placement = place(job.world, job.options, GpuUse::linked);
  const std::vector<hpl::Plan> plans = make_plans(requests, placement, job);
  if (flags.dat) {
    job.console.warn(*flags.dat +
                     ": PFACT, NBMIN, NDIV, RFACT, BCAST, DEPTH, SWAP, L1, U, EQUIL and ALIGN have "
                     "no effect in Assay, so each grid, N and NB runs once");
  }
  const auto announce = [&](const hpl::Plan& plan) -> Announcement {
    return {"hpl", hpl::plan_label(plan, placement),
            "HPL" + hpl::plan_lines(plan, placement, ranks), hpl::plan_json(plan, placement),
            plan.warnings};
  };
  if (job.options.dry_run) {
    std::vector<Announcement> all(plans.size());
    std::transform(plans.begin(), plans.end(), all.begin(), announce);
    job.preview(all, placement);
    return ExitStatus::passed;
  }

  if (!flags.dat || flags.memory) dat.ns = {plans.front().n};
  if (!flags.dat) dat.nbs = {plans.front().nb};
  if (!flags.dat) dat.grids = {plans.front().grid};
  Report report(job, dat);
  const auto skipped = static_cast<int>(requests.size() - plans.size());
  ExitStatus status = skipped > 0 ? ExitStatus::environment : ExitStatus::passed;
  for (const hpl::Plan& plan : plans) {
    job.begin(announce(plan), placement);
    if (run_one(plan, placement, job) != ExitStatus::passed) status = ExitStatus::failed;
    report.add_last_run();
  }
  report.end(skipped);
  return status;
}

}  // namespace

Command add_hpl_command(CLI::App& app) {
  const auto flags = std::make_shared<HplFlags>();
  CLI::App& parser = *app.add_subcommand("hpl", "Run HPL: a dense FP64 system, solved by LU");
  add_linpack_options(parser, *flags);
  parser.add_option("--dat", flags->dat, "Run each grid, N and NB of an HPL.dat file")
      ->type_name("FILE");
  parser.add_option("--inject-fault", flags->fault, "Plant a fault, to see the checks fail")
      ->expected(0, 1)
      ->default_str("factor")
      ->check(CLI::IsMember(
          std::vector<std::string>(hpl::fault_names.begin() + 1, hpl::fault_names.end())));
  return benchmark_command(parser, flags, run_hpl);
}

}  // namespace assay::cli
