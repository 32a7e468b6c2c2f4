#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>

#include "base/environment.hpp"
#include "platform/backend/cuda/modules.hpp"
#include "platform/backend/cuda/nvshmem_window.hpp"
#include "platform/backend/cuda/transports.hpp"
#include "platform/comm/mpi_transport.hpp"

namespace assay::cuda {
namespace {

/// Loads NVSHMEM's host library for the rest of the process's life.
void* load_nvshmem() {
  const auto home = environment_variable("NVSHMEM_HOME");
  const std::string name = (home ? *home + "/lib/" : "") + "libnvshmem_host.so.3";
  void* const library = ::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw EnvironmentError(
        fmt::format("{} (NVSHMEM_HOME should name the folder that has its lib/)", ::dlerror()));
  }
  return library;
}

std::string nvshmem_version() {
  const auto get = reinterpret_cast<void (*)(int*, int*, int*)>(
      ::dlsym(load_nvshmem(), "nvshmemx_vendor_get_version_info"));
  if (get == nullptr) throw EnvironmentError("this NVSHMEM does not report its version");
  int major = 0;
  int minor = 0;
  int patch = 0;
  get(&major, &minor, &patch);
  return fmt::format("{}.{}.{}", major, minor, patch);
}

std::unique_ptr<Network> start_nvshmem(const Communicator& job, Device& device) {
  if (job.size() == 1) return make_mpi_network(device);
  if (job.node().size() == job.size()) ::setenv("NVSHMEM_REMOTE_TRANSPORT", "none", 0);
  const bool uses_network = environment_variable("NVSHMEM_REMOTE_TRANSPORT") != "none" ||
                            environment_variable("NVSHMEM_IB_ENABLE_IBGDA").has_value();
  RemoteWrites writes{};
  reinterpret_cast<decltype(&assay_cuda_remote_writes)>(
      module_symbol("cuda", "assay_cuda_remote_writes"))(&writes);
  return make_window_network(open_nvshmem_window(job, choose_flag_wait(uses_network, writes)),
                             device);
}

}  // namespace

std::unique_ptr<Window> open_nvshmem_window(const Communicator& job, FlagWait wait) {
  // Assay uses only NVSHMEM's puts, and NCCL would take memory for NVSHMEM's collectives.
  ::setenv("NVSHMEM_DISABLE_NCCL", "1", 0);
  const GroupMember member(job);
  const auto open =
      reinterpret_cast<decltype(&assay_nvshmem_open)>(module_symbol("cuda", "assay_nvshmem_open"));
  return std::unique_ptr<Window>(open(load_nvshmem(), &member, wait));
}

constexpr TransportKind nvshmem = {.name = "nvshmem",
                                   .start = start_nvshmem,
                                   .require = [](int /*ranks*/) { nvshmem_version(); },
                                   .library = "NVSHMEM",
                                   .version = nvshmem_version,
                                   .is_automatic = false,
                                   // Room for the symmetric heap, which grows by 512 MiB, and for
                                   // NVSHMEM's buffers.
                                   .reserve_bytes = 1e9,
                                   .max_swap_bytes = Window::bytes / 4};

}  // namespace assay::cuda
