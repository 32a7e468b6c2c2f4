#include "benchmarks/hpl/description.hpp"

namespace assay::hpl {

const Description& description() {
  using enum ColumnRule::Cell;
  static const Description hpl = {
      .name = "hpl",
      .help = "Run HPL: a dense FP64 system, solved by LU",
      .settings = {{"n", "problem/n"},
                   {"nb", "problem/nb"},
                   {"rank_order", "parameters/rank_order", text}},

      .results = {{"scaled_residual", "validation/scaled_residual"},
                  {"panel_s", "kernels/panel/time_s"},
                  {"swap_s", "kernels/swap/time_s"},
                  {"broadcast_s", "kernels/broadcast/time_s"},
                  {"trsm_s", "kernels/trsm/time_s"},
                  {"update_s", "kernels/update/time_s"},
                  {"solve_s", "kernels/solve/time_s"},
                  {"gemm_gflop_per_s", "rating/gemm/gflop_per_s"},
                  {"share_of_gemm", "rating/share_of_gemm"},
                  {"lu_communication_s", "communication/exposed_s/mean"},
                  {"pivot_hidden_s", "communication/pivot/hidden_s/mean"},
                  {"swap_hidden_s", "communication/swap/hidden_s/mean"},
                  {"broadcast_hidden_s", "communication/broadcast/hidden_s/mean"}},
      .size_power = 2,
      .tuning_column = "nb",
      .answers = {"validation/norm_a", "validation/norm_b", "validation/norm_x"},
      // The matrix depends only on its order, and on HPL-MxP's choice of a family of matrices.
      .answer_settings = {"n", "matrix", "version"}};
  return hpl;
}

}  // namespace assay::hpl
