#include <cuda.h>
#include <dlfcn.h>

#include <array>
#include <cstring>
#include <exception>
#include <vector>

#include "platform/backend/cuda/nvshmem_window.hpp"
#include "platform/backend/cuda/runtime/launch.cuh"

// NVSHMEM 3's functions are looked up by name, so that the build does not need NVSHMEM. The
// structures below mirror its C interface, in which each starts with a word that gives its version
// and size.

namespace assay {
namespace {

template <class Structure>
constexpr int first_version = (1 << 16) + sizeof(Structure);

struct UniqueId {
  int version = first_version<UniqueId>;
  std::array<char, 124> bytes{};
};

struct IdArguments {
  int version = first_version<IdArguments>;
  UniqueId* id = nullptr;
  int rank = 0;
  int ranks = 0;
};

struct StartArguments {
  int version = first_version<StartArguments>;
  IdArguments id;
  std::array<char, 96> spare{};
};

struct StartAttributes {
  int version = first_version<StartAttributes>;
  void* mpi_communicator = nullptr;
  StartArguments arguments;
};
static_assert(sizeof(UniqueId) == 128 && sizeof(StartAttributes) == 144);

constexpr unsigned start_with_unique_id = 1U << 3;
/// NVSHMEM_STATUS_LIMITED_MPG: ranks share a GPU, and cannot run kernels on it at the same time.
constexpr int status_of_shared_gpu = 3;
/// NVSHMEM_CMP_EQ and NVSHMEM_CMP_GE.
constexpr int compare_equal = 0;
constexpr int compare_at_least = 5;

template <class Value>
__global__ void add_kernel(Value* to, const Value* from, int count) {
  const std::int64_t i = cuda::thread_index();
  if (i < count) to[i] += from[i];
}

class NvshmemWindow final : public Window {
 public:
  NvshmemWindow(void* library, const GroupMember& member, cuda::FlagWait wait)
      : library_(library), wait_(wait) {
    UniqueId id;
    // If rank 0 cannot get an id, it broadcasts an empty string, so that the other ranks do not
    // wait for it.
    const bool has_id = member.rank == 0 && find<int(UniqueId*)>("nvshmemx_get_uniqueid")(&id) == 0;
    const std::string text =
        member.broadcast_text(has_id ? std::string(id.bytes.data(), id.bytes.size()) : "");
    if (text.empty()) throw EnvironmentError("NVSHMEM found no network interface to start on");
    std::memcpy(id.bytes.data(), text.data(), id.bytes.size());
    StartAttributes attributes;
    attributes.arguments.id = {.id = &id, .rank = member.rank, .ranks = member.size};
    const auto start = find<int(unsigned, StartAttributes*)>("nvshmemx_hostlib_init_attr");
    if (start(start_with_unique_id, &attributes) != 0) {
      throw EnvironmentError("NVSHMEM did not start: NVSHMEM_DEBUG=INFO shows why");
    }
    data_ = static_cast<std::byte*>(find<void*(std::size_t)>("nvshmem_malloc")(bytes));
    if (data_ == nullptr) throw EnvironmentError("NVSHMEM is out of memory");

    void* batch = nullptr;
    cuda::check(
        cudaGetDriverEntryPointByVersion("cuStreamBatchMemOp", &batch, 12000, cudaEnableDefault),
        "find cuStreamBatchMemOp");
    batch_ = reinterpret_cast<decltype(batch_)>(batch);
    // Load the kernels now. Lazy loading synchronises with the GPU, which could later be waiting
    // for this rank, and so deadlock.
    cudaFuncAttributes unused{};
    cuda::check(cudaFuncGetAttributes(&unused, add_kernel<double>), "load a kernel");
    cuda::check(cudaFuncGetAttributes(&unused, add_kernel<float>), "load a kernel");
    if (wait_ == cuda::FlagWait::library) load_wait_kernel();
  }
  NvshmemWindow(const NvshmemWindow&) = delete;
  NvshmemWindow& operator=(const NvshmemWindow&) = delete;
  /// Collective, unless an exception is propagating: then this rank does not wait for the others.
  ~NvshmemWindow() override {
    if (std::uncaught_exceptions() > 0) return;
    free_(data_);
    finalize_();
  }

  std::byte* data() const override { return data_; }

  void put(Stream& stream, int job_rank, std::int64_t to, std::int64_t from,
           std::int64_t count) override {
    put_(data_ + to, data_ + from, count, job_rank, cuda::queue_of(stream).stream);
  }
  void fence(Stream& stream) override { quiet_(cuda::queue_of(stream).stream); }

  void wait_and_clear_flags(Stream& stream, std::span<const std::int64_t> flags) override {
    std::vector<CUstreamBatchMemOpParams> steps;
    for (const std::int64_t flag : flags) {
      const auto address = reinterpret_cast<CUdeviceptr>(data_ + flag);
      if (wait_ == cuda::FlagWait::library) {
        wait_until_(data_ + flag, compare_equal, 1, cuda::queue_of(stream).stream);
      } else {
        auto& wait = steps.emplace_back().waitValue;
        wait.operation = CU_STREAM_MEM_OP_WAIT_VALUE_64;
        wait.address = address;
        wait.value64 = 1;
        wait.flags = CU_STREAM_WAIT_VALUE_EQ;
        if (wait_ == cuda::FlagWait::flushing) wait.flags |= CU_STREAM_WAIT_VALUE_FLUSH;
      }
      auto& clear = steps.emplace_back().writeValue;
      clear.operation = CU_STREAM_MEM_OP_WRITE_VALUE_64;
      clear.address = address;
    }
    const CUresult status = batch_(cuda::queue_of(stream).stream, steps.size(), steps.data(), 0);
    if (status != CUDA_SUCCESS) {
      throw EnvironmentError("CUDA failed to wait for a flag: error " + std::to_string(status));
    }
  }

  void add(Stream& stream, double* to, const double* from, int count) override {
    add_as(stream, to, from, count);
  }
  void add(Stream& stream, float* to, const float* from, int count) override {
    add_as(stream, to, from, count);
  }

 private:
  void load_wait_kernel() {
    // On a shared GPU, NVSHMEM's wait would end the process.
    if (find<int()>("nvshmemx_init_status")() == status_of_shared_gpu) {
      throw EnvironmentError(
          "NVSHMEM could read stale data from the network, as ranks share a GPU that neither "
          "orders "
          "nor flushes remote writes: start one rank for each GPU");
    }
    wait_until_(data_, compare_at_least, 0, nullptr);
    cuda::check(cudaStreamSynchronize(nullptr), "run NVSHMEM's wait");
  }

  template <class Function>
  Function* find(const char* name) const {
    void* const symbol = ::dlsym(library_, name);
    if (symbol == nullptr) throw EnvironmentError(std::string("this NVSHMEM lacks ") + name);
    return reinterpret_cast<Function*>(symbol);
  }

  template <class Value>
  static void add_as(Stream& stream, Value* to, const Value* from, int count) {
    constexpr int threads = 256;
    cuda::launch({cuda::queue_of(stream).stream, false}, add_kernel<Value>,
                 cuda::blocks_for(count, threads), threads, to, from, count);
  }

  using Put = void(void*, const void*, std::size_t, int, cudaStream_t);
  using WaitUntil = void(void*, int, std::uint64_t, cudaStream_t);

  void* library_;
  cuda::FlagWait wait_;
  /// NVSHMEM's waits for an integer make remote writes visible. The kernel of its
  /// nvshmemx_signal_wait_until_on_stream does not, as of version 3.4.5.
  WaitUntil* wait_until_ = find<WaitUntil>("nvshmemx_uint64_wait_until_on_stream");
  Put* put_ = find<Put>("nvshmemx_putmem_on_stream");
  void (*quiet_)(cudaStream_t) = find<void(cudaStream_t)>("nvshmemx_quiet_on_stream");
  void (*free_)(void*) = find<void(void*)>("nvshmem_free");
  void (*finalize_)() = find<void()>("nvshmemx_hostlib_finalize");
  decltype(&cuStreamBatchMemOp) batch_ = nullptr;
  std::byte* data_ = nullptr;
};

}  // namespace
}  // namespace assay

void assay_cuda_remote_writes(assay::cuda::RemoteWrites* writes) {
  using assay::cuda::attribute;
  writes->are_ordered =
      attribute(cudaDevAttrGPUDirectRDMAWritesOrdering) >= cudaGPUDirectRDMAWritesOrderingOwner;
  writes->can_flush = attribute(cudaDevAttrCanFlushRemoteWrites) != 0;
}

assay::Window* assay_nvshmem_open(void* library, const assay::GroupMember* member,
                                  assay::cuda::FlagWait wait) {
  return new assay::NvshmemWindow(library, *member, wait);
}
