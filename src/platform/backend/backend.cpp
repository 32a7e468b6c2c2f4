#include "platform/backend/backend.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "base/errors.hpp"

#include "platform/backend/cpu/cpu_device.hpp"

namespace assay {

std::unique_ptr<Device> Backend::open(int gpu) const {
  std::unique_ptr<Device> device = has_gpus() ? driver().open(gpu) : make_cpu_device();
  device->find_factory = [this](const char* factory, Library library) {
    return find_symbol("assay_" + name + "_" + factory, library);
  };
  return device;
}

std::string Backend::why_unavailable(Library library) const {
  if (library == Library::none) return {};
  if (!libraries.contains(library)) return fmt::format("the {} backend has none", name);
  try {
    if (require != nullptr) require(library);
  } catch (const EnvironmentError& error) {
    return fmt::format("{} cannot be loaded: {}", libraries.at(library), error.what());
  }
  return {};
}

const Backend* find_backend(const std::string& name) {
  const auto found = std::ranges::find(backends(), name, &Backend::name);
  return found != backends().end() ? *found : nullptr;
}

const Backend& default_gpu_backend() {
  return **std::ranges::find_if(backends(), &Backend::is_automatic);
}

const Backend& host_backend() { return **std::ranges::find_if_not(backends(), &Backend::has_gpus); }

void select_gpus(const std::optional<std::string>& list) {
  for (const Backend* backend : backends()) {
    for (const std::string& name : backend->subset_variables) ::unsetenv(name.c_str());
    for (const std::string& name : backend->visibility_variables) {
      if (list) {
        ::setenv(name.c_str(), list->c_str(), 1);
      } else {
        ::unsetenv(name.c_str());
      }
    }
  }
}

std::vector<const TransportKind*> transport_kinds() {
  std::vector<const TransportKind*> kinds = {&host_mpi};
  for (const Backend* backend : backends()) {
    kinds.insert(kinds.end(), backend->transports.rbegin(), backend->transports.rend());
  }
  return kinds;
}

}  // namespace assay
