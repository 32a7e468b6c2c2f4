#pragma once

#include <array>
#include <memory>

#include "hpcg/kernel_set.hpp"
#include "hpcg/problem.hpp"
#include "hpcg/smoother.hpp"
#include "hpcg/tuned/layout.hpp"

namespace assay::hpcg {

using Storages = std::array<Storage, levels>;

/// How the context's backend likes to store each level.
Storages preferred_storages(const Context& context, const Problem& problem,
                            const Smoother& smoother);

/// Our kernels. `strict` does every product that the reference does. Local, blocking.
/// The result does not refer to `problem`.
std::unique_ptr<KernelSet> make_tuned_kernels(const Context& context, const Problem& problem,
                                              const Storages& storages, const Smoother& smoother,
                                              bool strict);

}  // namespace assay::hpcg
