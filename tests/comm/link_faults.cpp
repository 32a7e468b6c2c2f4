// A library for LD_PRELOAD that breaks this process's own links. It affects only what NCCL, the
// fake NCCL or NVSHMEM sends through a socket, so MPI goes on working.
//
//   LINK_FAULT        "cut" shuts the socket down, "drop" discards the data as a firewall would,
//                     "corrupt" changes a byte of each message, and "exit" calls exit(0).
//   LINK_FAULT_AFTER  The number of bytes that this process can send before the fault begins.
//   MPI_HANGS_IN      "MPI_Finalize" makes that function hang.

#include <dlfcn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "base/environment.hpp"

namespace {

bool is_in_a_gpu_library(const void* code) {
  Dl_info info{};
  if (::dladdr(code, &info) == 0) return false;
  const std::string name = std::filesystem::path(info.dli_fname).filename();
  return name.find("nccl") != std::string::npos || name.find("nvshmem") != std::string::npos;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

extern "C" ssize_t send(int socket, const void* data, std::size_t bytes, int flags) {
  using assay::environment_variable;
  static const auto real = reinterpret_cast<decltype(&send)>(::dlsym(RTLD_NEXT, "send"));
  static const std::string fault = environment_variable("LINK_FAULT").value_or("");
  static std::atomic<ssize_t> healthy_bytes =
      std::stol(environment_variable("LINK_FAULT_AFTER").value_or("0"));
  if (fault.empty() || bytes == 0 || !is_in_a_gpu_library(__builtin_return_address(0))) {
    return real(socket, data, bytes, flags);
  }
  if (healthy_bytes > 0) {
    const ssize_t sent = real(socket, data, bytes, flags);
    if (sent > 0) healthy_bytes -= sent;
    return sent;
  }
  if (fault == "drop") return static_cast<ssize_t>(bytes);
  if (fault == "exit") std::exit(0);
  if (fault == "cut") ::shutdown(socket, SHUT_RDWR);
  std::string changed(static_cast<const char*>(data), bytes);
  changed[0] ^= 1;
  return real(socket, changed.data(), bytes, flags);
}

extern "C" int MPI_Finalize() {
  while (assay::environment_variable("MPI_HANGS_IN") == "MPI_Finalize") ::pause();
  return reinterpret_cast<int (*)()>(::dlsym(RTLD_NEXT, "MPI_Finalize"))();
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
