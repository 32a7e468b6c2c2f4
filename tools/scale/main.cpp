#include <fmt/format.h>

#include <span>

#include "base/units.hpp"
#include "platform/comm/mpi_session.hpp"
#include "platform/comm/queued_transport.hpp"
#include "scale/simulation.hpp"

// assay-scale, the program behind scripts/bench-scale, which passes each setting as NAME=VALUE. It
// prints one line per figure, and writes no record. Under an MPI launcher, each process simulates
// its own rank, and the processes share the machine as real ranks would.

namespace assay::scale {
namespace {

class Settings {
 public:
  explicit Settings(std::span<char*> words) {
    for (const std::string word : words) {
      values_[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    }
  }

  bool has(const std::string& name) const { return values_.contains(name); }
  std::string take(const std::string& name) {
    if (!has(name)) throw InputError(name + "= is missing: scripts/bench-scale runs this program");
    return values_.extract(name).mapped();
  }
  double take_number(const std::string& name) { return std::stod(take(name)); }
  std::int64_t take_count(const std::string& name) { return parse_count(name, take(name), 1e8); }
  bool take_flag(const std::string& name) { return take_number(name) != 0; }
  Latency take_latency(const std::string& name) {
    return {take_number(name + "_simple_s"), take_number(name + "_ll_s")};
  }
  LinkSpeed take_link(const std::string& name) {
    return {take_latency(name), take_number(name + "_host_s"), take_number(name + "_bytes_per_s")};
  }
  Fabric take_fabric() {
    return {
        .node_ranks = static_cast<int>(take_count("node_ranks")),
        .near = take_link("near"),
        .far = take_link("far"),
        .base = take_latency("base"),
        .channels = has("channels") ? static_cast<int>(take_count("channels")) : max_nccl_blocks,
        .channel_bytes_per_s = take_number("channel_bytes_per_s"),
        .serializes_peers = take_flag("serializes_peers"),
        .waits_for_callbacks = take_flag("waits_for_callbacks"),
        .jitter_s = take_number("jitter_s"),
        .late_s = take_number("late_s"),
        .is_always_late = take_flag("is_always_late")};
  }
  void require_no_more() const {
    if (!values_.empty()) throw InputError("there is no setting " + values_.begin()->first);
  }

 private:
  std::map<std::string, std::string> values_;
};

void simulate(Settings settings, const Communicator& processes) {
  const std::map<std::string, decltype(&simulate_hpl)> simulators = {{"hpcg", simulate_hpcg},
                                                                     {"hpl", simulate_hpl},
                                                                     {"hpl-mxp", simulate_hpl_mxp},
                                                                     {"threads", simulate_threads}};
  const auto chosen = simulators.find(settings.take("benchmark"));
  if (chosen == simulators.end())
    throw InputError("benchmark= takes hpcg, hpl, hpl-mxp or threads");
  const RunOptions options{.backend = settings.take("backend"), .threads = 1, .transport = "mpi"};
  Scenario scenario{.grid = settings.take("grid"),
                    .time_s = settings.take_number("time_s"),
                    .forces_multi_rank_path = settings.take_flag("multi_rank_path"),
                    .fabric = settings.take_fabric(),
                    .is_column_major = settings.take_flag("column_major"),
                    .emulates_fp64 = settings.take_flag("emulate_fp64"),
                    .reserved_sms = settings.has("reserve_sms")
                                        ? std::stoi(settings.take("reserve_sms"))
                                        : max_nccl_blocks,
                    .is_impatient = settings.take_flag("impatient"),
                    .threads = static_cast<int>(settings.take_count("threads")),
                    .line_s = settings.take_number("line_s"),
                    .has_look_ahead = settings.take_flag("look_ahead")};
  if (settings.has("n")) scenario.n = settings.take_count("n");
  if (settings.has("sample")) scenario.samples_steps = settings.take_flag("sample");
  if (settings.has("iterations"))
    scenario.refinements = static_cast<int>(settings.take_count("iterations"));
  if (settings.has("nb")) scenario.nb = settings.take_count("nb");
  if (settings.has("gemm")) scenario.gemm_gflop_per_s = settings.take_number("gemm");
  if (processes.size() > 1) scenario.rank = processes.rank();
  settings.require_no_more();

  const Figures figures = chosen->second(scenario, place(processes, options, {}), processes);
  const double slowest = processes.min(figures.at("gflop_per_s"));
  if (processes.rank() != processes.first_with(figures.at("gflop_per_s") == slowest)) return;
  for (const auto& [name, value] : figures) fmt::print("{} {:.9g}\n", name, value);
}

}  // namespace
}  // namespace assay::scale

int main(int argc, char** argv) {
  try {
    const assay::MpiSession session;
    assay::scale::simulate(assay::scale::Settings({argv + 1, argv + argc}), session.world());
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "assay-scale: %s\n", error.what()));
    return static_cast<int>(assay::status_of(error));
  }
  return 0;
}
