// A fake CUDA module, whose GPUs compute on the host with the CPU backend's kernels. With
// fake_nvml.cpp, it makes a node with several GPUs. These variables describe the node:
//
//   FAKE_GPUS        The UUIDs of the GPUs, separated by commas. "GPU-lost" has left the bus.
//   FAKE_GPU_BYTES   The memory of each GPU, 640 MB by default.
//   FAKE_GPU_FOLDER  Stands for sysfs, with a folder for each GPU. Its file "log" gets a line when
//                    a process opens or closes a GPU.

#include <dlfcn.h>
#include <sched.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "platform/backend/gpu.hpp"

namespace assay {
namespace {

std::int64_t memory_bytes() {
  return std::stoll(environment_variable("FAKE_GPU_BYTES").value_or("640000000"));
}

std::vector<std::string> items_of(const std::string& list) {
  std::vector<std::string> items;
  std::istringstream text(list);
  for (std::string item; std::getline(text, item, ',');) items.push_back(item);
  return items;
}

/// As in CUDA, the list of visible GPUs ends at the first index that names no GPU.
std::vector<std::string> visible_gpus() {
  std::vector<std::string> all = items_of(environment_variable("FAKE_GPUS").value_or(""));
  std::erase(all, "GPU-lost");
  const auto wanted = environment_variable("CUDA_VISIBLE_DEVICES");
  if (!wanted) return all;
  std::vector<std::string> visible;
  for (const std::string& item : items_of(*wanted)) {
    if (item.size() != 1 || item[0] < '0' || item[0] - '0' >= std::ssize(all)) break;
    visible.push_back(all[item[0] - '0']);
  }
  return visible;
}

std::string folder() { return environment_variable("FAKE_GPU_FOLDER").value_or("/nowhere"); }

class HostStream final : public Stream {
 public:
  void copy(void* to, const void* from, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }
  void wait_for(Stream& /*other*/) override {}
  void synchronize() override {}
};

class HostEvent final : public Event {
 public:
  void record(Stream& /*stream*/) override {}
  void hold(Stream& /*stream*/) override {}
  double age_s() override { return 0; }
};

class HostDevice final : public Device {
 public:
  explicit HostDevice(std::string uuid) : uuid_(std::move(uuid)) { log("open"); }
  ~HostDevice() override { log("close"); }
  bool has_host_memory() const override { return false; }
  bool works_in_background() const override { return false; }
  Stream& stream() override { return stream_; }
  Stream& side_stream() override { return stream_; }
  std::unique_ptr<Stream> make_stream(Priority /*priority*/) override {
    return std::make_unique<HostStream>();
  }
  std::unique_ptr<Event> make_event() override { return std::make_unique<HostEvent>(); }
  std::unique_ptr<Timeline> make_timeline(Stream& /*stream*/, int /*slots*/) override {
    return nullptr;
  }

 private:
  void* do_allocate(std::size_t bytes, Memory /*memory*/) override {
    return ::operator new(bytes, std::align_val_t(256));
  }
  void do_release(void* pointer, std::size_t /*bytes*/, Memory /*memory*/) noexcept override {
    ::operator delete(pointer, std::align_val_t(256));
  }
  /// Writes a line such as "open links GPU-sound0 3", which ends with the CPU that is in use.
  void log(const char* action) const {
    std::ifstream words("/proc/self/cmdline");
    std::string command;
    std::getline(std::getline(words, command, '\0'), command, '\0');
    std::ofstream(folder() + "/log", std::ios::app)
        << action << ' ' << command << ' ' << uuid_ << ' ' << ::sched_getcpu() << '\n';
  }

  std::string uuid_;
  HostStream stream_;
};

class FakeCudaDriver final : public GpuDriver {
 public:
  std::string built_for() const override { return "13.0 for no card"; }
  int count() const override {
    if (visible_gpus().empty()) throw EnvironmentError("no GPU is visible");
    return static_cast<int>(visible_gpus().size());
  }
  GpuInfo describe(int index) const override {
    const std::string uuid = visible_gpus().at(index);
    // An integrated GPU gets small GEMMs in a burn.
    return {.index = index,
            .name = "Fake GPU",
            .uuid = uuid,
            .pci_address = folder() + "/" + uuid,
            .driver = "13.0",
            .runtime = "13.0",
            .memory_bytes = memory_bytes(),
            .is_integrated = true};
  }
  std::unique_ptr<Device> open(int index) const override {
    const std::string uuid = visible_gpus().at(index);
    if (uuid == "GPU-busy") throw EnvironmentError("the GPU is busy");
    return std::make_unique<HostDevice>(uuid);
  }
  std::int64_t free_bytes() const override { return memory_bytes(); }
};

const void* cpu_factory(const char* name) {
  return *static_cast<void**>(::dlsym(RTLD_DEFAULT, name));
}

}  // namespace

extern "C" {
const GpuDriver* assay_cuda_driver() {
  static const FakeCudaDriver driver;
  return &driver;
}
extern const void* const assay_cuda_burn_engine = cpu_factory("assay_cpu_burn_engine");
extern const void* const assay_cuda_stream_arrays = cpu_factory("assay_cpu_stream_arrays");
extern const void* const assay_cuda_memtest_sweeper = cpu_factory("assay_cpu_memtest_sweeper");
}

}  // namespace assay
