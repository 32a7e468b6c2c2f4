#pragma once

#include <omp.h>

#include <algorithm>
#include <exception>
#include <vector>

namespace assay {

/// Calls `body` for each number below `count`, on a few threads, as a login node has many users.
/// Afterwards it throws what the first call to fail did.
template <class Body>
void for_each_in_parallel(std::size_t count, const Body& body) {
  std::vector<std::exception_ptr> faults(count);
#pragma omp parallel for schedule(dynamic) num_threads(std::min(omp_get_max_threads(), 8))
  for (std::size_t i = 0; i < count; ++i) {
    try {
      body(i);
    } catch (...) {
      faults[i] = std::current_exception();
    }
  }
  for (const std::exception_ptr& fault : faults) {
    if (fault) std::rethrow_exception(fault);
  }
}

}  // namespace assay
