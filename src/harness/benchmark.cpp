#include "harness/benchmark.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace assay {

std::vector<std::string> benchmark_names() {
  std::vector<std::string> names;
  for (const Benchmark* benchmark : benchmarks()) names.push_back(benchmark->name);
  return names;
}

const Benchmark& benchmark_named(const std::string& name) {
  const auto found = std::ranges::find(benchmarks(), name, &Benchmark::name);
  if (found == benchmarks().end()) throw InputError("this Assay has no benchmark '" + name + "'");
  return **found;
}

}  // namespace assay
