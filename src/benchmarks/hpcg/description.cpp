#include "benchmarks/hpcg/description.hpp"

namespace assay::hpcg {

const Description& description() {
  using enum ColumnRule::Cell;
  static const Description hpcg = {
      .name = "hpcg",
      .help = "Run HPCG: conjugate gradients with multigrid",
      .settings = {{"smoother", "problem/smoother", text},
                   {"sweeps", "parameters/sweeps"},
                   {"omega", "parameters/omega"},
                   {"shortcuts", "parameters/shortcuts", text},
                   {"tolerance", "parameters/tolerance"},
                   {"equations", "problem/equations"},
                   {"local", "problem/local", shape},
                   {"global", "problem/global", shape}},
      .covered_parameters = {"nx", "ny", "nz"},
      .results = {{"raw_gflop_per_s", "rating/raw_gflop_per_s"},
                  {"nonzeros", "problem/nonzeros"},
                  {"sets", "validation/sets"},
                  {"cg_iterations", "validation/optimized_iterations"},
                  {"residual", "validation/mean_residual"},
                  {"ddot_s", "kernels/ddot/time_s"},
                  {"waxpby_s", "kernels/waxpby/time_s"},
                  {"spmv_s", "kernels/spmv/time_s"},
                  {"mg_s", "kernels/mg/time_s"},
                  {"spmv_gflop_per_s", "kernels/spmv/gflop_per_s"},
                  {"mg_gflop_per_s", "kernels/mg/gflop_per_s"},
                  {"moved_gbyte_per_s", "bandwidth/moved/gbyte_per_s"},
                  {"share_of_triad", "bandwidth/moved/share_of_triad"},
                  {"halo_s", "communication/halo/exposed_s/mean"},
                  {"halo_hidden_s", "communication/halo/hidden_s/mean"},
                  {"all_reduce_s", "communication/all_reduce/exposed_s/mean"},
                  {"solution_iterations", "solution/iterations"},
                  {"solution_s", "solution/time_s"}},
      .iteration_sums = {"total_s", "ddot_s", "waxpby_s", "spmv_s", "mg_s", "compute_s", "halo_s",
                         "halo_hidden_s", "all_reduce_s", "energy_j"},
      .time_limited_results = {"wall_time_s", "sets", "timed_iterations"},
      .size_column = "equations",
      .answers = {"validation/initial_residual", "validation/reference_residuals",
                  "validation/optimized_residuals"},
      // The order in which Gauss-Seidel visits the rows depends on the subdomains and the kernels.
      .answer_settings = {"global", "local", "grid", "smoother", "sweeps", "omega", "backend",
                          "kernels", "shortcuts", "threads", "version", "commit"}};
  return hpcg;
}

}  // namespace assay::hpcg
