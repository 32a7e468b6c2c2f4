#include "benchmarks/links/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "harness/summary.hpp"
#include "record/keys.hpp"

namespace assay::links {
namespace {

constexpr std::size_t max_findings = 20;

std::string links_line(const std::string& title, const std::vector<const Json*>& links) {
  std::vector<double> rates;
  std::vector<double> latencies_us;
  for (const Json* link : links) {
    rates.push_back(number_at(*link, "/gbyte_per_s"));
    latencies_us.push_back(1e6 * number_at(*link, "/latency_s"));
  }
  std::string text = fmt::format("{:.4g} GB/s and {:.3g} us", median(rates), median(latencies_us));
  if (links.size() > 1) {
    text += fmt::format(", the medians of {} links; {:.4g} to {:.4g} GB/s", links.size(),
                        std::ranges::min(rates), std::ranges::max(rates));
  }
  return titled_line(title, text);
}

std::string link_lines(const Json& links) {
  std::map<std::string, std::vector<const Json*>> kinds;
  for (const Json& link : links) {
    const std::string kind = link["kind"];
    kinds[kind != "host" ? kind : link.contains("to_gpu") ? "to GPU" : "from GPU"].push_back(&link);
  }
  std::string text;
  for (const char* title : {"to GPU", "from GPU", "peer", "pair"}) {
    if (kinds.contains(title)) text += links_line(title, kinds[title]);
  }
  return text;
}

std::string collective_lines(const Json& collectives) {
  std::string text;
  for (auto first = collectives.begin(); first != collectives.end();) {
    const auto end = std::find_if(first, collectives.end(), [&](const Json& size) {
      return size["operation"] != (*first)["operation"];
    });
    const Json& last = *(end - 1);
    text += titled_line(
        text.empty() ? "all ranks" : "",
        fmt::format("{:<10} {:.4g} GB/s ({:.4g} on the bus) at {}; {:.1f} us at {}",
                    last["operation"].get<std::string>(), number_at(last, "/gbyte_per_s"),
                    number_at(last, "/bus_gbyte_per_s"), format_bytes(number_at(last, "/bytes")),
                    1e6 * number_at(*first, "/time_s"), format_bytes(number_at(*first, "/bytes"))));
    first = end;
  }
  return text;
}

}  // namespace

std::string plan_text(const Plan& plan, const Placement& placement) {
  std::string text =
      "Links" + placement_lines(placement, static_cast<int>(plan.layout.ends.size()));
  const std::string tests = plan.test_list();
  text +=
      titled_line("tests", fmt::format("{}, through {}, with messages of up to {}",
                                       tests.empty() ? "none" : tests, placement.transport->name,
                                       format_bytes(static_cast<double>(plan.max_bytes))));
  for (const std::string& reason : plan.left_out) text += titled_line("", "no: " + reason);
  if (plan.full_rounds > 0) {
    text +=
        titled_line("pairs", plan.rounds == plan.full_rounds
                                 ? "all, in " + counted(plan.rounds, "round")
                                 : fmt::format("a sample: {} of the {} rounds that all would take",
                                               plan.rounds, plan.full_rounds));
  }
  return text + memory_line(placement, plan.need);
}

std::string summary_text(const Json& record) {
  const Json& findings = record["findings"];
  std::string text = keys::status.of(record) == RunStatus::passed ? "Links PASSED" : "Links FAILED";
  if (!findings.empty()) text += ", with " + counted(std::ssize(findings), "finding");
  text +=
      link_lines(record["links"]) + collective_lines(record["collectives"]) + check_lines(record);
  for (std::size_t i = 0; i < std::min(findings.size(), max_findings); ++i) {
    text += titled_line("finding", findings[i]["message"]);
  }
  if (findings.size() > max_findings) text += titled_line("", "the record has the others");
  return text + telemetry_lines(record);
}

}  // namespace assay::links
