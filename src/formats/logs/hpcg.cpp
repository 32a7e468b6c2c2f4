#include <map>

#include "formats/logs/readers.hpp"

namespace assay::logs {
namespace {

/// A report's values, by keys such as "Machine Summary::Distributed Processes".
class Report {
 public:
  /// "Parent::Key=value", or version 3.0's "Key: value" indented below "Parent:".
  void read(std::string_view text) {
    const std::size_t equals = text.rfind('=');
    const std::size_t split = equals != text.npos ? equals : text.find(':');
    if (split == text.npos) return;
    const std::size_t indent = text.find_first_not_of(" \t");
    while (!parents_.empty() && (equals != text.npos || parents_.back().first >= indent))
      parents_.pop_back();
    std::string key = parents_.empty() ? "" : parents_.back().second;
    for (const std::string_view part : words_of(text.substr(0, split), ":")) {
      key += key.empty() ? "" : "::";
      // The only key with symbols in it differs between versions.
      for (const std::string_view word : words_of(part.substr(0, part.find('|'))))
        key += std::string(word) + ' ';
      key = std::string(trimmed(key));
    }
    const std::string_view value = trimmed(text.substr(split + 1));
    if (key == "Machine Summary") values_.clear();
    if (!value.empty()) {
      values_.try_emplace(key, value);
    } else if (parents_.size() < most_depth) {
      parents_.emplace_back(indent, key);
    }
  }

  Words operator[](const std::string& key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? Words() : words_of(found->second);
  }

  /// Of keys that end in x, y and z.
  Json triple(const std::string& key) const {
    return Json::array(
        {count_at((*this)[key + "x"]), count_at((*this)[key + "y"]), count_at((*this)[key + "z"])});
  }

 private:
  static constexpr std::size_t most_depth = 8;
  std::map<std::string, std::string_view> values_;  ///< The first of each key, as some repeat.
  std::vector<std::pair<std::size_t, std::string>> parents_;
};

/// Where GPU and CPU ranks share a run, their boxes differ, so that no one size is the local one.
void put_sizes(const Report& report, bool is_mixed, Json& record) {
  Json local = report.triple("Local Domain Dimensions::n");
  const Json global = report.triple("Global Problem Dimensions::Global n");
  const Json grid = report.triple("Processor Dimensions::np");
  // NVIDIA's report leaves out the local nz.
  if (local[2].is_null() && global[2].is_number() && grid[2].is_number()) {
    const auto nz = global[2].get<std::int64_t>();
    const auto npz = grid[2].get<std::int64_t>();
    if (nz % npz == 0) local[2] = nz / npz;
  }
  if (!is_mixed) put(record, "/problem/local", local);
  put(record, "/problem/global", global);
  put(record, "/decomposition/grid", grid);
}

void put_figures(const Report& report, Json& record) {
  for (const auto& [pointer, key] :
       {std::pair{"/decomposition/ranks", "Machine Summary::Distributed Processes"},
        {"/decomposition/threads_per_rank", "Machine Summary::Threads per processes"},
        {"/problem/equations", "Linear System Information::Number of Equations"},
        {"/problem/nonzeros", "Linear System Information::Number of Nonzero Terms"},
        {"/validation/reference_iterations",
         "Iteration Count Information::Reference CG iterations per set"},
        {"/validation/optimized_iterations",
         "Iteration Count Information::Optimized CG iterations per set"}}) {
    put(record, pointer, count_at(report[key]));
  }
  for (const auto& [pointer, key] :
       {std::pair{"/timing/total_s", "Benchmark Time Summary::Total"},
        {"/timing/setup_s", "Setup Information::Setup Time"},
        {"/timing/optimization_s", "Benchmark Time Summary::Optimization phase"},
        {"/rating/raw_gflop_per_s", "GFLOP/s Summary::Raw Total"}}) {
    put(record, pointer, amount_at(report[key]));
  }
  for (const auto& [ours, theirs] : {std::pair<std::string, std::string>{"ddot", "DDOT"},
                                     {"waxpby", "WAXPBY"},
                                     {"spmv", "SpMV"},
                                     {"mg", "MG"}}) {
    put(record, "/kernels/" + ours + "/time_s",
        amount_at(report["Benchmark Time Summary::" + theirs]));
    put(record, "/kernels/" + ours + "/flops",
        amount_at(report["Floating Point Operations Summary::Raw " + theirs]));
    put(record, "/kernels/" + ours + "/gflop_per_s",
        amount_at(report["GFLOP/s Summary::Raw " + theirs]));
  }
}

void put_checks(const Report& report, bool is_valid, Json& record) {
  for (const auto& [name, key] : {std::pair{"spectral", "Spectral Convergence Tests::Result"},
                                  {"symmetry", "Departure from Symmetry::Result"},
                                  {"iterations", "Iteration Count Information::Result"},
                                  {"reproducibility", "Reproducibility Information::Result"}}) {
    if (!report[key].empty()) put_check(record, name, report[key].front() == "PASSED");
  }
  put_check(record, "summary", is_valid);
}

/// What is said before a report, or in Assay's own section of it.
void read_program(const Line& line, Json& record) {
  put(record, "/implementation", read_banner(line, "HPCG-"));
  if (line.has("Start of application (GPU-Only)") || line.has("Assay Summary::Backend=cuda"))
    record["implementation"]["backend"] = "cuda";
  if (line.has("Start of application (Grace-Only)") || line.has("Assay Summary::Backend=cpu"))
    record["implementation"]["backend"] = "cpu";
  if (line.has("Assay Summary::Smoother=jacobi")) record["problem"]["smoother"] = "jacobi";
  const Words assays = line.after("Assay Summary::Version=");
  if (!assays.empty())
    record["implementation"].update({{"name", "HPCG-Assay"}, {"version", assays.front()}});
  const Words version = line.after("version");
  const bool is_reports =
      line.has("HPCG-Benchmark version") || trimmed(line.text).starts_with("version=");
  if (is_reports && !version.empty() && !record.contains("/implementation/name"_json_pointer)) {
    record["implementation"].update(
        {{"name", "HPCG-Benchmark"}, {"version", version[0].substr(version[0].find('_') + 1)}});
  }
}

}  // namespace

void read_hpcg(const Log& log, Results& results) {
  Report report;
  Json record = Json::object();
  const Line* open = nullptr;
  bool is_mixed = false;
  for (const Line& line : log) {
    report.read(line.text);
    read_program(line, record);
    if (line.has("Start of application")) is_mixed = line.has("GPU+Grace");
    if (line.has("Distributed Processes")) {
      if (open != nullptr) results.add_unfinished(*open);
      open = &line;
    }
    const bool is_valid = line.has("HPCG result is VALID with a GFLOP/s rating of");
    if (!is_valid && !(line.has("HPCG result is") && line.has("INVALID"))) continue;
    put_sizes(report, std::exchange(is_mixed, false), record);
    put_figures(report, record);
    put_checks(report, is_valid, record);
    Json rate = amount_at(line.after("rating of"));
    const Json repeated = amount_at(
        report["GFLOP/s Summary::Total with convergence and optimization phase overhead"]);
    if (!line.is_whole && !repeated.is_null() && rate != repeated) rate = nullptr;
    if (!record.contains("/problem/smoother"_json_pointer)) record["problem"]["smoother"] = "symgs";
    results.add("hpcg", std::exchange(record, Json::object()), rate, "GFLOP/s", line);
    report = {};
    open = nullptr;
  }
  if (open != nullptr) results.add_unfinished(*open);
}

}  // namespace assay::logs
