#include "results/check/drift.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/units.hpp"

namespace assay::check {
namespace {

using namespace dataset;

struct Property {
  const char* column;
  std::string words;  ///< The property's name in messages.
  /// Whether a low number is a defect, such as a link that is down. Other numbers, such as the size
  /// of the memory, may differ by design.
  bool is_link = false;
};

std::string text_of(const Property& property, const Json& value) {
  const std::string_view column = property.column;
  if (value.is_number() && column.ends_with("_bytes")) return format_bytes(value);
  if (column == "active_gbit_per_s") return value == 0 ? "down" : exact_text(value) + " Gb/s";
  return exact_text(value) + (column.ends_with("_w") ? " W" : "");
}

/// A host, a GPU or a port, with its properties.
struct Component {
  Place place;
  const Fields* row;
};

/// The values of one property among like components.
class PropertyValues {
 public:
  PropertyValues(const Property& property, std::vector<Json> values)
      : column_(property.column), values_(std::move(values)) {
    std::ranges::sort(values_, std::greater());
  }

  std::size_t size() const { return values_.size(); }
  std::size_t count(const Json& value) const {
    return std::ranges::count_if(
        values_, [&](const Json& other) { return is_same_property(column_, value, other); });
  }
  /// The value of more than half of the components, or null. Such a value is the median.
  Json majority() const {
    const bool exists = !values_.empty() && 2 * count(values_[size() / 2]) > size();
    return exists ? values_[size() / 2] : Json();
  }
  /// The highest number that a quarter of the components reach, or null. Of four or more
  /// components, two must reach it.
  Json best() const {
    if (values_.empty()) return {};
    const Json& value = values_[size() < 4 ? 0 : std::max<std::size_t>(1, (size() - 1) / 4)];
    return value.is_number() ? value : Json();
  }

 private:
  const char* column_;
  std::vector<Json> values_;
};

void compare_property(const Hosts& hosts, const Property& property,
                      const std::vector<Component>& components, Verdicts& verdicts) {
  using enum Verdict::Status;
  std::vector<Json> all_values;
  std::vector<Json> leading_values;
  std::map<std::string, std::vector<Json>> group_values;
  for (const auto& [place, row] : components) {
    const Json& value = value_of(*row, property.column);
    if (value.is_null()) continue;
    all_values.push_back(value);
    if (!hosts[place.host].is_retested_alone) leading_values.push_back(value);
    group_values[hosts.fleet().group_of(place.host)].push_back(value);
  }
  const PropertyValues values(property, all_values);
  const Json majority = values.majority();
  const Json best = PropertyValues(property, leading_values).best();
  std::map<std::string, Json> group_majority;
  for (const auto& [group, own] : group_values)
    group_majority[group] = PropertyValues(property, own).majority();
  const auto is_same = [&](const Json& a, const Json& b) {
    return is_same_property(property.column, a, b);
  };
  const auto is_below = [&](const Json& a, const Json& b) {
    return a.is_number() && b.is_number() && a < b && !is_same(a, b);
  };

  std::set<std::string> named;
  for (const auto& [place, row] : components) {
    const Json& value = value_of(*row, property.column);
    if (value.is_null()) continue;
    Json standard = majority;
    Verdict::Status status = warning;
    if (is_below(value, majority)) {
      status = failed;
    } else if (is_below(value, best)) {
      standard = best;
      if (property.is_link) status = failed;
    } else if (majority.is_null() || is_same(value, majority) || is_same(value, best)) {
      continue;
    }
    // What most of a site's group has in common may be the design, and counts one grade less.
    const std::string group = hosts.fleet().group_of(place.host);
    const bool is_as_group = group_values.size() > 1 && is_same(value, group_majority[group]) &&
                             (!group.empty() || !is_below(value, majority)) &&
                             (!property.is_link || group_values[group].size() > 1);
    if (is_as_group) status = status == failed ? warning : note;
    // All GPUs of a host share one driver, so report a driver once for each host.
    const bool is_per_host = std::string_view(property.column).starts_with("driver");
    if (is_per_host && !named.insert(place.host).second) continue;
    const Place where = is_per_host ? Place{place.host} : place;
    verdicts.push_back(
        {"drift",
         subject_of(where),
         status,
         fmt::format("{} is {}{}, but {} of {} have {}", property.words, text_of(property, value),
                     is_as_group && !group.empty() ? " as in most of " + group : "",
                     values.count(standard), values.size(), text_of(property, standard)),
         {where},
         "hardware"});
  }
}

void compare_properties(const Hosts& all, const HostType& type, Verdicts& verdicts) {
  static const Property host_properties[] = {{"os", "kernel"},
                                             {"cores", "core count"},
                                             {"memory_bytes", "memory"},
                                             {"gpus", "GPU count"},
                                             {"ports", "count of RDMA ports", true}};
  static const Property gpu_properties[] = {{"name", "model"},
                                            {"memory_bytes", "memory"},
                                            {"power_limit_w", "power limit"},
                                            {"driver_release", "driver"},
                                            {"driver", "runtime version"},
                                            {"vbios", "VBIOS"},
                                            {"pcie_generation", "PCIe generation", true},
                                            {"pcie_width", "PCIe width", true},
                                            {"nvlinks_up", "count of active NVLinks", true}};
  std::vector<Component> hosts;
  std::vector<Component> gpus;
  std::map<int, std::vector<Component>> slots;
  std::map<std::string, std::vector<Component>> ports;
  for (const auto& [name, host] : type) {
    hosts.push_back({{name}, &host->properties});
    for (const auto& [uuid, row] : host->gpus)
      slots[host->slot_of(uuid)].push_back(gpus.emplace_back(Component{{name, uuid}, &row}));
    for (const auto& [port, row] : host->ports) ports[port].push_back({{name}, &row});
  }
  for (const Property& property : host_properties) compare_property(all, property, hosts, verdicts);
  for (const Property& property : gpu_properties) {
    // A slot that is narrower in every node is the design.
    if (!property.is_link || type.size() == 1) {
      compare_property(all, property, gpus, verdicts);
      continue;
    }
    for (const auto& [slot, own] : slots) compare_property(all, property, own, verdicts);
  }
  for (const auto& [port, own] : ports)
    compare_property(all, {"active_gbit_per_s", "port " + port, true}, own, verdicts);
}

/// Reports the ports that are down or slower than the host's other ports of the same link layer,
/// where no node of the same type shows a difference. Such a port is often unused or meant for
/// storage.
void compare_own_ports(const HostType& type, Verdicts& verdicts) {
  std::map<std::string, double> fastest_of_name;
  for (const auto& [name, host] : type) {
    for (const auto& [port, row] : host->ports)
      fastest_of_name[port] = std::fmax(fastest_of_name[port], number_of(row, "active_gbit_per_s"));
  }
  for (const auto& [name, host] : type) {
    std::map<Json, double> fastest;
    for (const auto& [port, row] : host->ports) {
      double& rate = fastest[value_of(row, "link_layer")];
      rate = std::fmax(rate, number_of(row, "active_gbit_per_s"));
    }
    for (const auto& [port, row] : host->ports) {
      const double rate = number_of(row, "active_gbit_per_s");
      const double best = fastest[value_of(row, "link_layer")];
      if (rate != 0 && !(rate < best)) continue;
      if (fastest_of_name[port] > rate) continue;
      const std::string state = exact_text(value_of(row, "state"));
      // A port in another state than DOWN has a cable, but has not been configured.
      const bool is_design = type.size() > 1 && (rate > 0 || state == "DOWN") && best > 0;
      verdicts.push_back(
          {"drift",
           name,
           is_design ? Verdict::Status::note : Verdict::Status::warning,
           rate > 0 ? fmt::format("port {} has {} Gb/s, but another port of the node has {} Gb/s",
                                  port, rate, best)
                    : fmt::format("port {} is in the state {}", port, state),
           {{name}},
           "hardware"});
    }
  }
}

/// A host that is alone in its type may be the wrong model.
void report_single_hosts(const Hosts& hosts, Verdicts& verdicts) {
  for (const HostType& type : hosts.types()) {
    const auto& [name, host] = *type.begin();
    // Hosts that are known only from logs have no CPU model, and so are not known to differ.
    const auto is_rival = [&, &own = name](const HostType& other) {
      return &other != &type && other.begin()->second->properties.contains("cpu") &&
             hosts.partition_of(other.begin()->first) == hosts.partition_of(own);
    };
    if (type.size() > 1 || !host->properties.contains("cpu") ||
        std::ranges::none_of(hosts.types(), is_rival)) {
      continue;
    }
    verdicts.push_back(
        {"drift",
         name,
         Verdict::Status::warning,
         "the node is unlike all others, with " +
             describe(only(host->properties, {"cpu", "gpu"}),
                      host->properties.contains("gpu") ? Names{"cpu", "gpu"} : Names{"cpu"}),
         {{name}},
         "hardware"});
  }
}

}  // namespace

Verdicts drift_verdicts(const Hosts& hosts) {
  Verdicts verdicts;
  for (const HostType& type : hosts.types()) {
    compare_properties(hosts, type, verdicts);
    compare_own_ports(type, verdicts);
  }
  report_single_hosts(hosts, verdicts);
  return verdicts;
}

}  // namespace assay::check
