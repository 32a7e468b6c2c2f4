#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>

#include "cli/study_catalog.hpp"
#include "cli/study_context.hpp"
#include "study/external/builds.hpp"
#include "study/external/watcher.hpp"
#include "study/plan/planning.hpp"
#include "study/run/exclusion.hpp"
#include "study/run/overview.hpp"
#include "study/run/queue.hpp"
#include "study/run/retest.hpp"
#include "study/run/runner.hpp"
#include "study/spec/expand.hpp"

namespace assay::cli {
namespace {

struct StudyFlags {
  std::string file;
  std::optional<std::string> site;
  std::string folder;
  std::string run;
  std::string reason;
  std::vector<std::string> hosts;
  std::vector<std::string> experiments;
  std::optional<int> retries;
  bool dry_run = false;
  bool commands = false;
  bool json = false;
};

study::Study planned_study(const StudyFlags& flags, const CLI::App& app,
                           const study::Context& context) {
  study::Study study =
      study::read_study(flags.file, site_for(flags.site, context.folder), make_catalog(app));
  for (study::Point& point : study.points) point.retries = flags.retries.value_or(point.retries);
  context.folder.require_own(study);
  if (const std::string note = study::site_warning(study.site); !note.empty()) context.warn(note);
  study::plan_study(study, this_machine(), context);
  return study;
}

ExitStatus run_study(const StudyFlags& flags, const CLI::App& app, const study::Context& context) {
  if (flags.folder.empty() && !flags.dry_run) {
    throw InputError("--output is required (see 'assay study run --help')");
  }
  study::Study study;
  context.supervisor.interruptible([&] { study = planned_study(flags, app, context); });
  if (!flags.dry_run) study::build_programs(study, context);
  context.supervisor.interruptible([&] {
    study::identify_points(study, flags.dry_run, context);
    if (flags.json) {
      std::cout << serialize(study::dry_run_json(study, context));
    } else if (flags.dry_run) {
      context.say(study::dry_run_text(study, flags.commands, context));
    }
  });
  return flags.dry_run ? ExitStatus::passed : study::start_study(std::move(study), context);
}

ExitStatus show_status(const StudyFlags& flags, const study::Context& context) {
  context.supervisor.interruptible([&] {
    const study::Status status = study::read_status(context);
    std::cout << (flags.json ? serialize(status.json) : status.text + '\n');
  });
  return ExitStatus::passed;
}

int retest(const StudyFlags& flags) {
  const study::Retest plan = study::plan_retest(flags.folder, flags.hosts, flags.experiments);
  return in_context(plan.folder, [&](const study::Context& context) {
    context.say(flags.dry_run ? study::dry_run_text(plan.study, flags.commands, context)
                              : "Retest: " + plan.folder.string());
    return flags.dry_run ? ExitStatus::passed : study::start_study(plan.study, context);
  });
}

}  // namespace

Command add_watch_command(CLI::App& app) {
  const auto notes = std::make_shared<std::string>();
  CLI::App& parser = *app.add_subcommand("watch")->group("");
  parser.add_option("NOTES", *notes)->required();
  return {&parser, false, [notes](const Arguments& /*command*/) { return study::watch(*notes); }};
}

Command add_study_command(CLI::App& app) {
  const auto flags = std::make_shared<StudyFlags>();
  CLI::App& parser = *app.add_subcommand("study", "Run many benchmarks from one file");
  parser.require_subcommand(1);

  CLI::App* run =
      parser.add_subcommand("run", "Run what a study still lacks, or submit jobs for it");
  run->add_option("FILE", flags->file, "The study")->required();
  run->add_option("--site", flags->site, "How to start runs (default: on this machine)")
      ->type_name("FILE");
  run->add_option("--output", flags->folder, "The study's folder; give it again to resume")
      ->type_name("DIR");
  run->add_option("--retries", flags->retries, "Further attempts after an error or a timeout")
      ->check(CLI::Range(0, 100));
  CLI::Option* dry_run = run->add_flag("--dry-run", flags->dry_run,
                                       "Check all points, and print what the study will cost");
  constexpr const char* commands_help = "In a dry run, print all commands, however many";
  run->add_flag("--commands", flags->commands, commands_help)->needs(dry_run);
  run->add_flag("--json", flags->json, "Print the dry run as JSON")->needs(dry_run);

  CLI::App* status = parser.add_subcommand("status", "Show how far a study is, and its cost");
  status->add_option("DIR", flags->folder, "The study's folder")->required();
  status->add_flag("--json", flags->json, "Print the counts as JSON");

  CLI::App* cancel = parser.add_subcommand("cancel", "End a study's queued and running jobs");
  cancel->add_option("DIR", flags->folder, "The study's folder")->required();

  CLI::App* exclude =
      parser.add_subcommand("exclude", "Leave a run out of all tables, and say why");
  CLI::App* rerun = parser.add_subcommand("rerun", "Exclude a run, and make its trial again");
  for (CLI::App* command : {exclude, rerun}) {
    command->add_option("DIR", flags->folder, "The study's folder")->required();
    command->add_option("RUN_ID", flags->run, "The run's id, or the file of its record")
        ->required();
    command->add_option("--reason", flags->reason, "Why; reports and deposits list this text")
        ->required();
  }

  CLI::App* again = parser.add_subcommand("retest", "Run a study again on repaired hosts");
  again->add_option("DIR", flags->folder, "The study's folder")->required();
  again->add_option("--hosts", flags->hosts, "The hosts to retest, such as gpu[003,017]")
      ->type_name("LIST")
      ->allow_extra_args(false);
  again->add_option("--experiment", flags->experiments, "Repeat only this experiment")
      ->type_name("NAME")
      ->allow_extra_args(false);
  dry_run = again->add_flag("--dry-run", flags->dry_run, "Print the cost, and run nothing");
  again->add_flag("--commands", flags->commands, commands_help)->needs(dry_run);

  // A batch script calls this hidden command.
  CLI::App* work = parser.add_subcommand("work")->group("");
  work->add_option("DIR", flags->folder)->required();
  work->add_option("MANIFEST", flags->file)->required();

  return {&parser, false, [=, &app](const std::vector<std::string>& /*command*/) {
            if (again->parsed()) return retest(*flags);
            return in_context(flags->folder, [&](const study::Context& context) {
              if (run->parsed()) return run_study(*flags, app, context);
              if (status->parsed()) return show_status(*flags, context);
              if (cancel->parsed()) return study::cancel_jobs(context);
              if (rerun->parsed()) return study::rerun(flags->run, flags->reason, context);
              if (!exclude->parsed()) return study::work_job(flags->file, context);
              study::exclude_run(flags->run, flags->reason, context);
              return ExitStatus::passed;
            });
          }};
}

}  // namespace assay::cli
