#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/backend_names.hpp"
#include "platform/backend/gpu.hpp"
#include "platform/comm/transport.hpp"
#include "platform/machine/sensor.hpp"

namespace assay {

/// A kind of processor, and what Assay can do with it. No module is loaded until one of these
/// functions is called. Other code must test a backend's capabilities, and never its name.
struct Backend {
  /// The name in --backend and in the record.
  std::string name;
  /// The name of the backend's runtime in messages.
  std::string title;

  /// Finds a symbol in the module whose kernels call the given library. Throws EnvironmentError.
  void* (*find_symbol)(const std::string& name, Library);
  /// The libraries that the backend has, with their names for messages.
  std::map<Library, std::string> libraries;
  /// Throws EnvironmentError if an optional library is absent from this machine. May be null.
  void (*require)(Library) = nullptr;
  /// The benchmarks that the backend is known not to run.
  std::set<std::string> lacks;

  // The remaining members are for a backend with GPUs. A backend without GPUs runs on the rank's
  // cores, in host memory.

  /// Loads the backend's GPU driver. Throws EnvironmentError.
  const GpuDriver& (*driver)() = nullptr;
  /// Whether `--backend auto` looks for this backend's GPUs.
  bool is_automatic = false;
  /// Whether the host may have a GPU for this backend. It is set for backends that `--backend gpu`
  /// falls back on when the automatic backend finds no GPU. It loads nothing, so `--backend auto`
  /// can afford to call it.
  bool (*may_have_gpu)() = nullptr;
  /// Whether the backend has GEMM in TF32 and in 16-bit formats.
  bool has_tensor_cores = false;
  /// The environment variables that select among the node's GPUs, one for each vendor's driver.
  std::vector<std::string> visibility_variables;
  /// The environment variables that select again, among the GPUs that the former have left.
  std::vector<std::string> subset_variables;
  /// The environment variables that make the driver number its GPUs in the order of the PCI bus.
  std::map<std::string, std::string> pci_order_settings;
  /// Opens a GPU's telemetry sensor. Returns null if the GPU cannot be read.
  std::unique_ptr<Sensor> (*open_sensor)(const GpuInfo&) = nullptr;
  std::string sensor_name;
  /// Counts the node's working cards, whichever of them this process has been given, and puts no
  /// load on them. Returns 0 if the count is unknown. May be null, and may block.
  int (*count_cards)() = nullptr;
  /// The backend's transports other than host_mpi, in the order in which `--transport auto` tries
  /// them.
  std::vector<const TransportKind*> transports;

  bool has_gpus() const { return driver != nullptr; }
  /// Why this backend cannot use the library on this machine. Empty if it can.
  std::string why_unavailable(Library library) const;
  /// Opens one of the backend's GPUs, or the rank's cores if it has none. Throws EnvironmentError.
  std::unique_ptr<Device> open(int gpu = 0) const;
};

/// The registry, which the build makes from the assay_backend() lines of src/CMakeLists.txt.
const std::vector<const Backend*>& backends();

/// The backend with this name. Null for an unknown name, and for "auto".
const Backend* find_backend(const std::string& name);
/// The GPU backend that `--backend auto` tries, and the CPU backend that it falls back on.
const Backend& default_gpu_backend();
const Backend& host_backend();

/// Makes every driver that is loaded later show only the node's GPUs in a list such as "0,2", or
/// all GPUs without a list. This replaces any earlier selection in the environment.
void select_gpus(const std::optional<std::string>& list);

/// All transports: host_mpi first, and then those of each backend.
std::vector<const TransportKind*> transport_kinds();

}  // namespace assay
