#include "dataset/columns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>

#include "base/errors.hpp"

namespace assay::dataset {
namespace {

Json expect(Node node, bool (Json::*is_right)() const noexcept, const char* type) {
  Json value = node.value();
  if (!(value.*is_right)()) throw InputError(fmt::format("is {}, not {}", value.type_name(), type));
  return value;
}

std::vector<Node> list(Node node) {
  expect(node, &Json::is_array, "a list");
  return node.items();
}

// The ways to make a cell of a value that is not null.

Json text(Node node) { return expect(node, &Json::is_string, "text"); }
Json number(Node node) { return expect(node, &Json::is_number, "a number"); }
Json flag(Node node) { return expect(node, &Json::is_boolean, "true or false"); }
Json count(Node node) { return list(node).size(); }

/// A large job's record lists only some.
Json gpu_count(Node machine) {
  if (!machine["gpu_count"].is_null()) return number(machine["gpu_count"]);
  return machine["gpus"].is_null() ? Json() : count(machine["gpus"]);
}

Json true_if_unverified(Node node) { return text(node) == "unverified" ? Json(true) : Json(); }

Json first_line(Node node) {
  const std::string lines = text(node);
  return lines.substr(0, lines.find('\n'));
}

Json shape(Node node) {
  Names sides;
  for (const Node side : list(node)) sides.push_back(exact_text(number(side)));
  return fmt::format("{}", fmt::join(sides, "x"));
}

Json joined(const std::set<std::string>& texts) {
  return texts.empty() ? Json() : Json(fmt::format("{}", fmt::join(texts, "; ")));
}

std::set<std::string> distinct(const std::vector<Node>& items, const char* key) {
  std::set<std::string> texts;
  for (const Node item : items) {
    if (!item[key].is_null()) texts.insert(item[key].text());
  }
  return texts;
}

Json names(Node node) { return joined(distinct(list(node), "name")); }
Json cpu_models(Node node) { return joined(distinct(list(node), "cpu_model")); }
Json uuids(Node node) { return joined(distinct(list(node), "uuid")); }

Json versions(Node node) {
  std::set<std::string> texts;
  for (const auto& [name, version] : node.members()) texts.insert(name + " " + version.text());
  return joined(texts);
}

struct Column {
  const char* name;
  const char* path;
  Json (*read)(Node);
};

constexpr Column settings[] = {
    {"benchmark", "benchmark", text},
    {"study", "run/study", text},
    {"experiment", "run/experiment", text},
    {"design", "run/scaling", text},
    {"backend", "implementation/backend", text},
    {"kernels", "implementation/kernels", text},
    {"smoother", "problem/smoother", text},
    {"sweeps", "parameters/sweeps", number},
    {"omega", "parameters/omega", number},
    {"strict", "parameters/strict", flag},
    {"precision", "problem/precision", text},
    {"matrix", "problem/matrix", text},
    {"max_iterations", "parameters/max_iterations", number},
    {"nodes", "decomposition/nodes", number},
    {"ranks", "decomposition/ranks", number},
    {"threads", "decomposition/threads_per_rank", number},
    {"gpus", "machine", gpu_count},
    {"equations", "problem/equations", number},
    {"local", "problem/local", shape},
    {"global", "problem/global", shape},
    {"n", "problem/n", number},
    {"nb", "problem/nb", number},
    {"grid", "decomposition/grid", shape},
    {"rank_order", "parameters/rank_order", text},
    {"duration_s", "parameters/time_s", number},
    {"tests", "parameters/tests", text},
    {"rounds", "parameters/rounds", number},
    {"sweep", "parameters/sweep", flag},
    {"inject_fault", "parameters/inject_fault", flag},
    {"unverified", "status", true_if_unverified},
    {"cpu", "machine/hosts", cpu_models},
    {"gpu", "machine/gpus", names},
    {"program", "implementation/name", text},
    {"version", "implementation/version", text},
    {"commit", "implementation/commit", text},
    {"transport", "implementation/transport", text},
    {"compiler", "implementation/compiler", text},
    {"libraries", "implementation/libraries", versions},
    {"unit", "score/unit", text},
};

constexpr Column results[] = {
    {"score", "score/value", number},
    {"status", "status", text},
    {"trial", "run/trial", number},
    {"attempt", "run/attempt", number},
    {"official", "validation/official/eligible", flag},
    {"total_s", "timing/total_s", number},
    {"setup_s", "timing/setup_s", number},
    {"optimization_s", "timing/optimization_s", number},
    {"wall_time_s", "run/wall_time_s", number},
    {"raw_gflop_per_s", "rating/raw_gflop_per_s", number},
    {"sets", "validation/sets", number},
    {"cg_iterations", "validation/optimized_iterations", number},
    {"ddot_s", "kernels/ddot/time_s", number},
    {"waxpby_s", "kernels/waxpby/time_s", number},
    {"spmv_s", "kernels/spmv/time_s", number},
    {"mg_s", "kernels/mg/time_s", number},
    {"spmv_gflop_per_s", "kernels/spmv/gflop_per_s", number},
    {"mg_gflop_per_s", "kernels/mg/gflop_per_s", number},
    {"moved_gbyte_per_s", "bandwidth/moved/gbyte_per_s", number},
    {"share_of_triad", "bandwidth/moved/share_of_triad", number},
    {"scaled_residual", "validation/scaled_residual", number},
    {"panel_s", "kernels/panel/time_s", number},
    {"swap_s", "kernels/swap/time_s", number},
    {"broadcast_s", "kernels/broadcast/time_s", number},
    {"trsm_s", "kernels/trsm/time_s", number},
    {"update_s", "kernels/update/time_s", number},
    {"solve_s", "kernels/solve/time_s", number},
    {"gemm_gflop_per_s", "rating/gemm/gflop_per_s", number},
    {"share_of_gemm", "rating/share_of_gemm", number},
    {"lu_gflop_per_s", "rating/lu_gflop_per_s", number},
    {"convert_s", "timing/convert_s", number},
    {"refine_s", "timing/refine_s", number},
    {"refine_iterations", "validation/iterations", number},
    {"copy_gbyte_per_s", "kernels/copy/gbyte_per_s", number},
    {"scale_gbyte_per_s", "kernels/scale/gbyte_per_s", number},
    {"add_gbyte_per_s", "kernels/add/gbyte_per_s", number},
    {"triad_gbyte_per_s", "kernels/triad/gbyte_per_s", number},
    {"dot_gbyte_per_s", "kernels/dot/gbyte_per_s", number},
    {"compute_s", "communication/compute_s/mean", number},
    {"halo_s", "communication/halo/exposed_s/mean", number},
    {"all_reduce_s", "communication/all_reduce/exposed_s/mean", number},
    {"lu_communication_s", "communication/exposed_s/mean", number},
    {"host_bytes", "memory/host_bytes", number},
    {"device_bytes", "memory/device_bytes", number},
    {"energy_j", "telemetry/energy_j", number},
    {"mean_power_w", "telemetry/mean_power_w", number},
    {"gflop_per_j", "telemetry/gflop_per_j", number},
    {"max_temperature_c", "telemetry/max_temperature_c", number},
    {"ecc_corrected", "telemetry/ecc_corrected", number},
    {"ecc_uncorrected", "telemetry/ecc_uncorrected", number},
    {"findings", "findings", count},
    {"hosts", "machine/hosts", names},
    {"gpu_uuids", "machine/gpus", uuids},
    {"message", "run/message", first_line},
    {"point", "run/point", text},
    {"job_id", "run/job_id", text},
    {"start_time", "run/start_time", text},
    {"id", "run/id", text},
};

/// Whether a parameter needs no column of its own. A burn's memory follows what happens to be free.
bool is_covered(const std::string& parameter) {
  static const std::set<std::string> covered = {"nx",    "ny",           "nz",          "time_s",
                                                "fault", "memory_bytes", "hang_after_s"};
  return covered.contains(parameter) ||
         std::ranges::any_of(settings, [&](const Column& c) { return parameter == c.name; });
}

Fields read_columns(Node record, std::span<const Column> columns) {
  Fields fields;
  for (const Column& column : columns) {
    const Node node = record[column.path];
    try {
      if (!node.is_null()) put(fields, column.name, column.read(node));
    } catch (const InputError& error) {
      throw InputError(fmt::format("/{} {}", column.path, error.what()));
    }
  }
  return fields;
}

Names names_of(std::span<const Column> columns) {
  Names all;
  for (const Column& column : columns) all.emplace_back(column.name);
  return all;
}

}  // namespace

Fields settings_of(Node record) {
  Fields fields = read_columns(record, settings);
  for (const auto& [key, node] : record["run/tags"].members()) {
    put(fields, std::string(tag_prefix) + key, node.text());
  }
  for (const auto& [key, node] : record["parameters"].members()) {
    if (is_covered(key)) continue;
    put(fields, std::string(parameter_prefix) + key,
        node.value().is_primitive() ? node.value() : Json(node.text()));
  }
  return fields;
}

Fields results_of(Node record) { return read_columns(record, results); }

Names setting_columns() { return names_of(settings); }
Names result_columns() { return names_of(results); }

const Names& label_columns() {
  static const Names labels = {"study", "experiment", "design"};
  return labels;
}

}  // namespace assay::dataset
