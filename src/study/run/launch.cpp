#include "study/run/launch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/hostlist.hpp"
#include "harness/benchmark.hpp"
#include "platform/backend/backend.hpp"

namespace assay::study {
namespace {

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

/// Control characters and those in `hidden` are written as codes. A raw line break would let a text
/// start a line of a job script, where a scheduler would take it for a directive.
std::string quoted(const std::string& word, std::string_view hidden = {}) {
  const auto is_plain = [&](char c) {
    return hidden.find(c) == hidden.npos &&
           (std::isalnum(static_cast<unsigned char>(c)) != 0 ||
            std::string_view("%+,-./:=@_").find(c) != std::string_view::npos);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string text = "'";
  for (const char c : word) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::iscntrl(byte) != 0 || hidden.find(c) != hidden.npos) {
      text += fmt::format("'$'\\x{:02x}''", byte);
    } else {
      text += c == '\'' ? std::string("'\\''") : std::string(1, c);
    }
  }
  return text + "'";
}

std::string exports(const Variables& variables) {
  std::string lines;
  for (const auto& [name, value] : variables)
    lines += fmt::format("export {}={}\n", name, quoted(value));
  return lines;
}

/// The number of GPUs that the point needs on each node.
int gpus_for(const Site& site, const PointSpec& point) {
  // The index in --device is right only if the run sees all GPUs of the node.
  const bool takes_all =
      benchmark_named(point.benchmark).gpu_use == GpuUse::all || point.flags.contains("device");
  const int gpus = point.ranks_per_node();
  return site.gpus_per_node > 0 && (takes_all || gpus > site.gpus_per_node) ? site.gpus_per_node
                                                                            : gpus;
}

Words count_or_none(std::int64_t count) {
  return count > 0 ? Words{std::to_string(count)} : Words();
}

/// The placeholders of a scheduler's `directives`.
TemplateValues point_values(const Site& site, const PointSpec& point) {
  const Request request = request_of(site, point);
  const Words options = batch_options(site, point);
  const auto asks_memory = [&](const std::string& option) {
    return !matches_in_lines(site.the_scheduler().memory_option, option).empty();
  };
  const std::int64_t total_cores = std::int64_t{point.nodes} * request.cores;
  TemplateValues values = {{"nodes", count_or_none(point.nodes)},
                           {"ranks", count_or_none(point.ranks)},
                           {"ranks_per_node", count_or_none(point.ranks_per_node())},
                           {"threads", count_or_none(point.threads())},
                           {"cores", count_or_none(request.cores)},
                           {"total_cores", count_or_none(total_cores)},
                           {"parallel", yes_or_none(total_cores > 1)},
                           {"gpus", count_or_none(request.gpus)},
                           {"gpu_type", text_or_none(request.gpus > 0 ? site.batch.gpu_type : "")},
                           {"host", planned_hosts(site, point)},
                           {"account", text_or_none(site.batch.account)},
                           {"partition", text_or_none(request.partition)},
                           {"exclusive", yes_or_none(site.batch.exclusive)},
                           {"all_memory", yes_or_none(site.batch.exclusive &&
                                                      std::ranges::none_of(options, asks_memory))},
                           {"option", options}};
  values.merge(setting_values(site));
  return values;
}

/// The placeholders of a launcher's commands.
TemplateValues launcher_values(const Site& site, const Point& point, bool in_job) {
  TemplateValues values =
      request_values(site, point, time_limit_s(site, point.estimate.time_s, point.timeout_s));
  Words& variables = values["variable"];
  if (!site.modules.empty() || !site.setup.empty()) variables.emplace_back("LD_LIBRARY_PATH");
  for (const auto& [name, value] : variables_of(site, point)) variables.push_back(name);
  values.insert({{"bind", count_or_none(site.bind ? point.threads() : 0)},
                 {"root", yes_or_none(::geteuid() == 0)},
                 {"in_job", yes_or_none(in_job)},
                 {"point", {point.identity.id}}});
  return values;
}

bool starts_directly(const Site& site, const PointSpec& point) {
  return site.launcher == "direct" ||
         (site.launcher == "auto" && point.ranks == 1 && site.hosts.empty());
}

}  // namespace

std::string shell_line(const Words& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + quoted(word);
  return line;
}

std::string preamble(const Site& site) {
  std::string lines;
  for (const std::string& line : site.setup) lines += line + '\n';
  for (const std::string& name : site.modules) {
    lines += shell_line({"module", "load", name}) + " || exit 3\n";
  }
  return lines + exports(site.environment);
}

Variables variables_of(const Site& site, const PointSpec& point) {
  Variables variables = point.environment;
  variables.insert(site.environment.begin(), site.environment.end());
  return variables;
}

std::string assignments(const Variables& variables) {
  std::string text;
  for (const auto& [name, value] : variables) text += fmt::format("{}={} ", name, quoted(value));
  return text;
}

Words in_environment(const Site& site, const PointSpec& point, const Words& command) {
  // Inside a batch job, the job script has already set up the site's environment.
  const std::string lines = (site.submits() ? "" : preamble(site)) + exports(point.environment);
  return lines.empty() ? command : Words{"bash", "-c", lines + "exec " + shell_line(command)};
}

Words search_for(const std::string& program) {
  return {
      "bash", "-c",
      R"(f=$(type -P -- "$0") && [ -f "$f" ] && [ -x "$f" ] || { echo "'$0' is not found" >&2; exit 1; })",
      program};
}

Words planned_hosts(const Site& site, const PointSpec& point) {
  if (!point.host.empty()) return expand_hosts({point.host});
  return site.hosts.empty() ? Words() : Words(site.hosts.begin(), site.hosts.begin() + point.nodes);
}

Words own_arguments(const Site& site, PointSpec point) {
  if (site.gpus_per_node > 0 && wants_gpus(site, point) && !point.flags.contains("device")) {
    point.flags.try_emplace("gpus-per-node", std::to_string(gpus_for(site, point)));
  }
  return point.arguments();
}

bool wants_gpus(const Site& site, const PointSpec& point) {
  const std::string backend = point.flag("backend", "auto");
  return names_gpus(backend) || (backend == "auto" && site.gpus_per_node > 0);
}

Request request_of(const Site& site, const PointSpec& point) {
  const bool on_gpus = wants_gpus(site, point);
  const int needed = point.ranks_per_node() * std::max(1, point.threads());
  return {.partition = site.batch.partition_for(on_gpus),
          .cores = site.batch.exclusive && site.cores_per_node > 0 ? site.cores_per_node : needed,
          .gpus = on_gpus ? gpus_for(site, point) : 0};
}

Words batch_options(const Site& site, const PointSpec& point) {
  Words options = site.batch.options;
  if (wants_gpus(site, point)) append(options, site.batch.gpu_options);
  return options;
}

Words allocation(const Site& site, const PointSpec& point) {
  Words words = filled_command(site.the_scheduler().directives, point_values(site, point));
  append(words, batch_options(site, point));
  return words;
}

double time_limit_s(const Site& site, double estimate_s, double timeout_s) {
  const double given_s = site.batch.time_s();
  return given_s > 0 ? given_s : 60 * (std::ceil((2 * estimate_s + timeout_s) / 60) + 2);
}

TemplateValues setting_values(const Site& site) {
  TemplateValues values;
  for (const auto* settings : {&site.the_scheduler().settings, &site.the_launcher().settings}) {
    for (const auto& [name, value] : *settings) values[name] = text_or_none(value);
  }
  return values;
}

TemplateValues request_values(const Site& site, const PointSpec& point, double limit_s) {
  constexpr double stopping_s = 30;
  const auto whole = [](double number) { return fmt::format("{:.0f}", std::ceil(number)); };
  const std::string minutes = whole(limit_s / 60);
  const std::string hms =
      fmt::format("{:02.0f}:{:02.0f}:{:02.0f}", std::floor(limit_s / 3600),
                  std::floor(std::fmod(limit_s, 3600) / 60), std::fmod(limit_s, 60));
  TemplateValues values = point_values(site, point);
  values.insert({{"directive", allocation(site, point)},
                 {"time", {site.batch.time.empty() ? minutes : site.batch.time}},
                 {"minutes", {minutes}},
                 {"seconds", {whole(limit_s)}},
                 {"soft_seconds", {whole(limit_s - std::min(stopping_s, limit_s / 4))}},
                 {"hms", {hms}}});
  return values;
}

Words launcher(const Site& site, const Point& point, bool in_job) {
  if (starts_directly(site, point)) return {};
  Words words = filled_command(site.the_launcher().command, launcher_values(site, point, in_job));
  if (!site.launcher_path.empty() && !words.empty()) words[0] = site.launcher_path;
  append(words, site.launcher_options);
  return words;
}

Words launched(const Site& site, const Point& point, bool in_job, const Words& command) {
  Words words = launcher(site, point, in_job);
  const std::string& special = site.the_launcher().special_characters;
  const auto is_special = [&](const std::string& word) {
    return word.find_first_of(special) != word.npos;
  };
  if (std::ranges::none_of(command, is_special)) {
    append(words, command);
    return words;
  }
  std::string line = "exec";
  for (const std::string& word : command) line += " " + quoted(word, special);
  append(words, {"bash", "-c", line});
  return words;
}

Words cancel_launch(const Site& site, const Point& point, bool in_job) {
  if (starts_directly(site, point)) return {};
  return filled_command(site.the_launcher().cancel, launcher_values(site, point, in_job));
}

Words program_command(const Site& site, const Point& point, const std::string& program,
                      const std::filesystem::path& output) {
  if (point.is_external()) return point.program.words;
  Words words = {program};
  append(words, own_arguments(site, point));
  words.push_back("--output=" + output.string());
  return words;
}

Words run_command(const Site& site, const Point& point, bool in_job, const std::string& program,
                  const std::filesystem::path& output) {
  Words words = launcher(site, point, in_job);
  append(words, program_command(site, point, program, output));
  return words;
}

}  // namespace assay::study
