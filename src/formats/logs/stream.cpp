#include <algorithm>
#include <map>

#include "base/strings.hpp"
#include "base/units.hpp"
#include "formats/logs/readers.hpp"

namespace assay::logs {
namespace {

/// A table's columns: McCalpin's, BabelStream's, or those of BabelStream's CSV.
struct Table {
  std::size_t rate = 1;
  std::size_t best_time = 0;
  std::size_t columns = 5;
  double unit_bytes = 0;

  /// Of a header. Not usable if the line is none.
  explicit Table(const Line& line) {
    const std::string header = lower_case(trimmed(line.text));
    if (!header.starts_with("function")) return;
    for (const auto& [name, size] : byte_multiples) {
      if (header.find(name) != header.npos) unit_bytes = size;
    }
    if (header.starts_with("function,")) {
      rate = 4;
      best_time = 5;
      columns = 8;
    } else {
      best_time = header.find("avg") < header.find("min") || header.find("rms") < header.find("min")
                      ? 3
                      : 2;
    }
  }
  bool is_usable() const { return unit_bytes > 0; }
  bool is_csv() const { return columns == 8; }
};

class StreamReader {
 public:
  explicit StreamReader(Results& results) : results_(results) {}

  void read(const Line& line) {
    // HPCC prints one rank's table while all ranks run.
    if (line.has("STREAM section")) is_in_hpcc_ = line.has("Begin of");
    if (is_in_hpcc_ || read_row(line)) return;
    if (const Table table(line); table.is_usable()) {
      finish();
      table_ = table;
    } else if (line.has("Solution Validates") && last_ != nullptr) {
      put_check(record_, "elements", true);
    } else if (line.has("Failed Validation") || line.has("Validation failed")) {
      put_check(record_, "elements", false);  // BabelStream says so before its table.
    } else {
      read_preamble(line);
    }
  }

  void finish() {
    if (last_ == nullptr) return;
    Json& kernels = record_["kernels"];
    const std::string kernel = kernels.contains("triad") ? "triad" : std::prev(kernels.end()).key();
    const Json rate = kernels[kernel]["gbyte_per_s"];
    record_["score"]["kernel"] = kernel;
    results_.add("stream", record_, rate, "GB/s", *last_);
    record_ = Json::object();
    table_.reset();
    last_ = nullptr;
  }

 private:
  bool read_row(const Line& line) {
    static const std::map<std::string, std::string> kernels = {
        {"copy", "copy"}, {"scale", "scale"}, {"mul", "scale"},
        {"add", "add"},   {"triad", "triad"}, {"dot", "dot"}};
    if (!table_) return false;
    const Words words = words_of(line.text, " \t:,");
    const auto kernel =
        words.size() == table_->columns ? kernels.find(lower_case(words[0])) : kernels.end();
    const Json rate = amount_at(words, table_->rate, table_->unit_bytes);
    if (kernel == kernels.end() || rate.is_null()) return false;
    record_["kernels"][kernel->second]["gbyte_per_s"] = rate.get<double>() / 1e9;
    put(record_, "/kernels/" + kernel->second + "/time_s", amount_at(words, table_->best_time));
    if (table_->is_csv()) {
      if (!record_.contains("/implementation/name"_json_pointer))
        record_["implementation"]["name"] = "BabelStream";
      put(record_, "/parameters/rounds", count_at(words, 1));
      put(record_, "/problem/n", count_at(words, 2));
      put_precision(words[3] == "8", words[3] == "4");
    }
    last_ = &line;
    return true;
  }

  void put_precision(bool is_double, bool is_single) {
    if (is_double || is_single) record_["problem"]["precision"] = is_double ? "fp64" : "fp32";
  }

  void begin_program(const Json& implementation) {
    finish();
    record_ = {{"implementation", implementation}};
    table_.reset();
  }

  void read_preamble(const Line& line) {
    if (const Json banner = read_banner(line, "-STREAM"); !banner.is_null()) {
      begin_program(banner);
    } else if (trimmed(line.text) == "BabelStream" || trimmed(line.text) == "GPU-STREAM") {
      begin_program({{"name", "BabelStream"}});
    } else if (const Words revision = line.after("STREAM version $Revision"); !revision.empty()) {
      begin_program({{"name", "STREAM"}, {"version", revision.front()}, {"backend", "cpu"}});
    }
    if (line.has("Array size")) finish();
    if (last_ != nullptr) return;

    const Words version = line.after("Version:");
    if (!version.empty() &&
        record_.value("/implementation/name"_json_pointer, "") == "BabelStream") {
      record_["implementation"]["version"] = version.front();
    }
    if (line.has("Implementation: CUDA") || line.has("implementation in CUDA") ||
        line.has("Assay settings: backend cuda")) {
      record_["implementation"]["backend"] = "cuda";
    }
    if (line.has("Assay settings: backend cpu")) record_["implementation"]["backend"] = "cpu";
    put_precision(
        line.has("uses 8 bytes") || line.has("Precision: double") || line.has("size (double)"),
        line.has("uses 4 bytes") || line.has("Precision: float") || line.has("size (float)"));
    // BabelStream's "Array size: 268.4 MB" is too rough to give the elements.
    if (line.has("Array size") && !line.has("Array size:"))
      put(record_, "/problem/n", count_at(line.after("=")));
    put(record_, "/problem/n", count_at(line.after("Number of elements")));
    put(record_, "/decomposition/threads_per_rank",
        count_at(line.after("Number of Threads counted")));
    put(record_, "/decomposition/ranks", count_at(line.after("Data is distributed across")));
    for (const char* phrase : {"will be executed", "Each test is run", "Running kernels",
                               "Classic kernels", "All kernels"}) {
      put(record_, "/parameters/rounds", count_at(line.after(phrase)));
    }
  }

  Results& results_;
  Json record_ = Json::object();
  std::optional<Table> table_;
  const Line* last_ = nullptr;  ///< The last row so far.
  bool is_in_hpcc_ = false;
};

}  // namespace

void read_stream(const Log& log, Results& results) {
  StreamReader reader(results);
  for (const Line& line : log) reader.read(line);
  reader.finish();
}

}  // namespace assay::logs
