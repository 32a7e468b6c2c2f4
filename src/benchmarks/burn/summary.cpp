#include "benchmarks/burn/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <numeric>

#include "benchmarks/burn/results.hpp"
#include "harness/bf16_summary.hpp"
#include "harness/summary.hpp"
#include "platform/machine/sensor.hpp"
#include "record/keys.hpp"

namespace assay::burn {
namespace {

/// With more devices than these limits, the progress line shows totals, and the summary lists only
/// the devices that failed.
constexpr std::size_t max_in_a_line = 8;
constexpr std::size_t max_in_a_summary = 64;

std::string rate_text(double gflop_per_s) {
  return gflop_per_s < 1000 ? fmt::format("{:.1f} GFLOP/s", gflop_per_s)
                            : fmt::format("{:.1f} TFLOP/s", gflop_per_s / 1000);
}

/// Formats one value per device as "51.4/50.9/-", with "-" for unknown.
std::string per_device_text(const std::vector<double>& values, int decimals) {
  std::string text;
  for (const double value : values) {
    text += text.empty() ? "" : "/";
    text += std::isnan(value) ? "-" : fmt::format("{:.{}f}", value, decimals);
  }
  return text;
}

std::map<Json, double> latest_temperatures(const Json& telemetry) {
  std::map<Json, double> latest;
  if (telemetry.is_null()) return latest;
  for (const Json& sensor : telemetry["devices"]) {
    const Json values = sensor["samples"].value("temperature_c", Json::array());
    if (!values.empty())
      latest[Json::array({sensor["host"], sensor["id"]})] = number_at(values.back(), "");
  }
  return latest;
}

std::string verdict_line(const Json& device) {
  auto verdict = device["verdict"].get<std::string>();
  for (char& c : verdict) c = c == '_' ? ' ' : static_cast<char>(std::toupper(c));
  std::string text = device_name(device) + ":";
  if (number_at(device, "/products") > 0) {
    text += fmt::format(" {}, {} in {}", rate_text(number_at(device, "/gflop_per_s")),
                        counted(device["products"], "GEMM"),
                        format_bytes(number_at(device, "/memory_bytes")));
  }
  const std::string failure = failure_text(device);
  return titled_line(verdict, text) + (failure.empty() ? "" : titled_line("", failure));
}

}  // namespace

std::string plan_text(const Plan& plan, const Placement& placement, int ranks, int devices) {
  const char* const each_device = placement.on_gpu() ? placement.device_noun() : "rank";
  std::string text = "Burn-in" + placement_lines(placement, ranks);
  text +=
      titled_line("work", fmt::format("{} GEMMs of order {} on {}", format_of(plan.precision).name,
                                      plan.n, counted(devices, each_device)));
  if (plan.duty.share < 1) {
    text += fmt::format(", for {:g}% of every {:g} s", 100 * plan.duty.share, plan.duty.period_s);
  }
  text += titled_line(
      "memory", fmt::format("up to {} on each {}", format_bytes(plan.memory_bytes), each_device));
  return text + titled_line("time", plan.time_s == 0 ? "one GEMM" : format_duration(plan.time_s));
}

std::string plan_label(const Plan& plan, const Placement& placement, int devices) {
  return fmt::format("{}_{}{}_{}", placement.backend_name(), devices,
                     placement.on_real_gpu() ? "gpus"
                     : placement.on_gpu()    ? "devices"
                                             : "ranks",
                     format_of(plan.precision).name);
}

std::string progress_text(const Json& judged) {
  const Json& devices = judged["devices"];
  const bool on_gpu = !devices.front()["uuid"].is_null();
  const std::map<Json, double> latest = latest_temperatures(judged["telemetry"]);
  std::vector<double> rates;
  std::vector<double> errors;
  std::vector<double> temperatures;
  const auto rate_of = [&](const Json& part) {
    return number_at(part, "/recent_gflop_per_s") / (on_gpu ? 1000 : 1);
  };
  const auto errors_of = [](const Json& part) {
    return number_at(part, "/wrong_products") + number_at(part, "/wrong_elements") +
           number_at(part, "/changed_blocks");
  };
  for (const Json& device : devices) {
    rates.push_back(rate_of(device));
    errors.push_back(errors_of(device));
    // Intel's driver may derive a UUID from the PCI address, so two hosts can have the same UUID.
    const Json place = Json::array({device["host"], device["uuid"]});
    temperatures.push_back(latest.contains(place) ? latest.at(place) : unknown);
  }
  if (devices.size() > max_in_a_line) {
    const auto higher = [](double a, double b) { return std::fmax(a, b); };
    rates = {rate_of(judged["device_totals"])};
    errors = {errors_of(judged["device_totals"])};
    temperatures = {std::accumulate(temperatures.begin(), temperatures.end(), unknown, higher)};
  }
  return fmt::format("{} {}FLOP/s, errors {}{}", per_device_text(rates, 1), on_gpu ? 'T' : 'G',
                     per_device_text(errors, 0),
                     latest.empty() ? "" : ", " + per_device_text(temperatures, 0) + " C");
}

std::string failure_text(const Json& device) {
  std::vector<std::string> parts;
  const auto add = [&](const char* key, const char* noun, const char* rest) {
    if (device[key] != 0) parts.push_back(counted(device[key], noun) + rest);
  };
  add("wrong_elements", "element", " different from the host's result");
  add("wrong_products", "wrong GEMM result", "");
  add("changed_blocks", "block", " changed in memory");
  add("idle_products", "GEMM", " not computed");
  if (!device["message"].is_null()) parts.push_back(device["message"]);
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string summary_text(const Json& record) {
  const Json& devices = record["devices"];
  const RunStatus status = keys::status.of(record);
  std::string text = status == RunStatus::failed ? "Burn-in FAILED" : "Burn-in INCOMPLETE";
  if (status == RunStatus::passed) {
    text = "Burn-in PASSED: " + rate_text(number_at(record, keys::score));
    if (!record["findings"].empty()) {
      text += ", with " + counted(std::ssize(record["findings"]), "finding");
    }
  }
  const bool lists_only_failures = devices.size() > max_in_a_summary;
  for (const Json& device : devices) {
    if (device["verdict"] != "ok" || !lists_only_failures) text += verdict_line(device);
  }
  const Json& totals = record["device_totals"];
  if (lists_only_failures) {
    text += titled_line("OK", totals["ok"].dump() + " of " + counted(totals["devices"], "device"));
  }
  for (const Json& finding : record["findings"]) text += titled_line("finding", finding["message"]);
  return text + bf16_line(record) + telemetry_lines(record);
}

}  // namespace assay::burn
