#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>

#include "cli/linpack.hpp"
#include "formats/layouts/layouts.hpp"
#include "hpl_mxp/ceiling.hpp"
#include "hpl_mxp/results.hpp"
#include "hpl_mxp/summary.hpp"

namespace assay::cli {
namespace {

namespace mxp = hpl_mxp;

struct MxpFlags : LinpackFlags {
  std::optional<std::string> precision;
  std::string matrix = "scaled";
  std::optional<int> max_iterations;
  bool inject_fault = false;
};

mxp::Request make_request(const MxpFlags& flags) {
  const auto& names = mxp::matrix_names;
  return {make_linpack_request(flags, flags.inject_fault ? hpl::Fault::factor : hpl::Fault::none),
          flags.precision ? std::optional(parse_precision(*flags.precision)) : std::nullopt,
          static_cast<mxp::MatrixKind>(std::find(names.begin(), names.end(), flags.matrix) -
                                       names.begin()),
          flags.max_iterations};
}

ExitStatus run_hpl_mxp(const MxpFlags& flags, const Job& job) {
  const Communicator& world = job.world;
  mxp::Request request;
  world.agree([&] { request = make_request(flags); });
  const Placement placement = place(world, job.options, GpuUse::linked);
  mxp::Plan plan;
  world.agree(
      [&] { plan = mxp::make_plan(request, placement, world.size(), job.options.dry_run); });
  if (!job.begin({"hpl-mxp", mxp::plan_label(plan, placement),
                  mxp::plan_text(plan, placement, world.size()), mxp::plan_json(plan, placement),
                  plan.warnings},
                 placement)) {
    return ExitStatus::passed;
  }

  mxp::Account account;
  run_linpack(job, plan, placement,
              {[&](std::int64_t n, const dense::Grid& grid) {
                 return mxp::make_run(plan, n, placement, grid, account);
               },
               [&](const hpl::Measurement& m, const dense::Grid& grid) {
                 return mxp::results_json(plan, placement, m, account, grid.all);
               },
               [&](const dense::Grid& grid, double total_s) {
                 return mxp::measure_ceiling(plan, placement, grid, total_s);
               }});
  return job.finish(mxp::summary_text, layouts::hpl_mxp_report);
}

}  // namespace

Command add_hpl_mxp_command(CLI::App& app) {
  const auto flags = std::make_shared<MxpFlags>();
  CLI::App& parser =
      *app.add_subcommand("hpl-mxp", "Run HPL-MxP: LU in low precision, refined to FP64");
  add_linpack_options(parser, *flags);
  parser
      .add_option("--precision", flags->precision,
                  "Of the LU's products (default: fp16 on a GPU; a CPU has only fp32)")
      ->check(CLI::IsMember({"fp16", "bf16", "tf32", "fp32"}));
  parser
      .add_option("--matrix", flags->matrix,
                  "dominant is for comparison with other codes, and unofficial")
      ->check(CLI::IsMember(
          std::vector<std::string>(mxp::matrix_names.begin(), mxp::matrix_names.end())))
      ->capture_default_str();
  parser
      .add_option("--max-iterations", flags->max_iterations,
                  "Fail after so many (default: the rules' limit)")
      ->check(CLI::Range(0, mxp::most_iterations));
  parser.add_flag("--inject-fault", flags->inject_fault, "Plant a NaN, to see the checks fail");
  return benchmark_command(parser, flags, run_hpl_mxp);
}

}  // namespace assay::cli
