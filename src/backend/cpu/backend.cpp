#include "backend/backend.hpp"

#include "backend/module.hpp"

namespace assay::cpu {

const Backend& backend() {
  static const Backend cpu = {
      .name = "cpu",
      .title = "CPU",
      .find_symbol = [](const std::string& name, Library) { return program_symbol(name); },
      .libraries = {{Library::dense, "the BLAS"}, {Library::solver, "LAPACK"}}};
  return cpu;
}

}  // namespace assay::cpu
