#include "benchmarks/hpl_mxp/diagonal.hpp"

namespace assay::hpl_mxp {

void factor_diagonal(dense::MatrixKernels<float>& dense, MixedKernels& kernels,
                     const SquareBlock& block) {
  const int tile = kernels.tile_order();
  if (block.order() <= tile) {
    kernels.factor_tile(block);
    return;
  }
  const int first = (block.order() + tile - 1) / tile / 2 * tile;
  const int second = block.order() - first;
  const SquareBlock b11 = block.block(0, 0, first, first);
  const SquareBlock b12 = block.block(0, first, first, second);
  const SquareBlock b21 = block.block(first, 0, second, first);
  const SquareBlock b22 = block.block(first, first, second, second);

  const auto multiply = [&](std::initializer_list<Gemm> gemms) {
    kernels.multiply_together(dense, gemms);
  };

  // inv(L)21 = -inv(L22) (L21 inv(L11)), and inv(U)12 = -(inv(U11) U12) inv(U22). The products in
  // brackets overwrite A21 and A12.
  factor_diagonal(dense, kernels, b11);
  multiply({{b12.factors, 1, b11.lower_inverse, b12.values, 0},
            {b21.factors, 1, b21.values, b11.upper_inverse, 0}});
  multiply({{b22.values, -1, b21.factors, b12.factors, 1},
            {b21.values, 1, b21.factors, b11.lower_inverse, 0},
            {b12.values, 1, b11.upper_inverse, b12.factors, 0}});
  factor_diagonal(dense, kernels, b22);
  multiply({{b21.lower_inverse, -1, b22.lower_inverse, b21.values, 0},
            {b12.upper_inverse, -1, b12.values, b22.upper_inverse, 0}});
}

}  // namespace assay::hpl_mxp
