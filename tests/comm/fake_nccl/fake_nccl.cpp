// A fake NCCL for the fake GPUs of tests/machine/fake_cuda.cpp. It moves host memory through Unix
// sockets, and is linked with Assay's real NCCL module. As in NCCL, an operation whose link has
// failed sets the asynchronous error, and then never ends unless its communicator is aborted.
// Collectives work only in place.
//
//   FAKE_NCCL_HANGS_IN  "abort" or "destroy" makes that function hang.

#include <nccl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/environment.hpp"

namespace {

void nap() { std::this_thread::sleep_for(std::chrono::microseconds(200)); }

void hang_if_asked(const char* function) {
  while (assay::environment_variable("FAKE_NCCL_HANGS_IN") == function) ::pause();
}

/// The state that NCCL and CUDA keep for a process.
struct Process {
  std::atomic<const char*> last_error = "";
  std::atomic<int> running_operations = 0;
  ncclComm_t grouped = nullptr;
  int ids = 0;
};

Process& process() {
  static Process state;
  return state;
}

}  // namespace

struct ncclComm {  // NOLINT(readability-identifier-naming)
  struct Transfer {
    char* data;
    std::size_t bytes;
  };
  struct Peer {
    int socket = -1;
    std::deque<Transfer> sends;
    std::deque<Transfer> receives;
  };

  ncclComm(int own_rank, int ranks, bool blocks)
      : rank(own_rank), peers(ranks), is_blocking(blocks) {}
  ncclComm(const ncclComm&) = delete;
  ncclComm& operator=(const ncclComm&) = delete;
  ~ncclComm() {
    is_aborted = true;
    if (worker.joinable()) worker.join();
    for (const Peer& peer : peers) ::close(peer.socket);
  }

  /// Runs `work` on the communicator's thread. The fake GPU's streams are not queues, so a blocking
  /// communicator waits here, where a real one would wait at the stream's next synchronisation.
  ncclResult_t launch(std::function<void()> work) {
    if (worker.joinable()) worker.join();
    worker = std::thread(std::move(work));
    if (!is_blocking) return ncclInProgress;
    worker.join();
    return ncclSuccess;
  }

  /// Each pair of ranks has a socket of its own, on which the lower rank listens.
  void connect(const std::string& id) {
    for (int other = 0; other < std::ssize(peers) && !is_aborted; ++other) {
      if (other == rank) continue;
      const std::string name = id + "-" + std::to_string(std::min(rank, other)) + "-" +
                               std::to_string(std::max(rank, other));
      peers[other].socket = open_socket(name, rank < other);
    }
    std::vector<int> greetings(peers.size());
    queue_all_gather(reinterpret_cast<char*>(greetings.data()), sizeof(int));
    if (transfer()) status = ncclSuccess;
  }

  int open_socket(const std::string& name, bool listens) const {
    sockaddr_un address{.sun_family = AF_UNIX};
    name.copy(address.sun_path + 1, sizeof(address.sun_path) - 1);
    const auto* const generic = reinterpret_cast<const sockaddr*>(&address);
    const int own = ::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (!listens) {
      while (!is_aborted && ::connect(own, generic, sizeof(address)) != 0) nap();
      return own;
    }
    int accepted = -1;
    if (::bind(own, generic, sizeof(address)) == 0 && ::listen(own, 1) == 0) {
      while (!is_aborted && (accepted = ::accept(own, nullptr, nullptr)) < 0) nap();
    }
    ::close(own);
    return accepted;
  }

  void queue_broadcast(char* data, std::size_t bytes, int root) {
    if (rank != root) return peers[root].receives.push_back({data, bytes});
    for (int other = 0; other < std::ssize(peers); ++other) {
      if (other != rank) peers[other].sends.push_back({data, bytes});
    }
  }

  void queue_all_gather(char* data, std::size_t bytes) {
    for (int root = 0; root < std::ssize(peers); ++root) {
      queue_broadcast(data + root * bytes, bytes, root);
    }
  }

  template <class Value>
  void queue_sum(Value* values, std::size_t count) {
    const auto all = std::make_shared<std::vector<Value>>(count * peers.size());
    std::copy_n(values, count, all->data() + rank * count);
    queue_all_gather(reinterpret_cast<char*>(all->data()), count * sizeof(Value));
    epilogue = [=] {
      std::fill_n(values, count, Value(0));
      for (std::size_t i = 0; i < all->size(); ++i) values[i % count] += (*all)[i];
    };
  }

  /// Moves a part of the first message in a queue. Returns whether any bytes moved.
  bool advance(int socket, std::deque<Transfer>& queue, bool sends) {
    if (queue.empty()) return false;
    auto& [data, bytes] = queue.front();
    const ssize_t moved = sends ? ::send(socket, data, bytes, MSG_DONTWAIT | MSG_NOSIGNAL)
                                : ::recv(socket, data, bytes, MSG_DONTWAIT);
    if (moved == 0 || (moved < 0 && errno != EAGAIN)) {
      process().last_error = "the fake NCCL lost a socket";
      status = ncclRemoteError;
    }
    if (moved <= 0) return false;
    data += moved;
    bytes -= moved;
    if (bytes == 0) queue.pop_front();
    return true;
  }

  /// Moves all queued messages. Returns false if the communicator was aborted first.
  bool transfer() {
    while (!is_aborted) {
      bool is_done = true;
      bool has_moved = false;
      for (Peer& peer : peers) {
        has_moved = advance(peer.socket, peer.sends, true) || has_moved;
        has_moved = advance(peer.socket, peer.receives, false) || has_moved;
        is_done = is_done && peer.sends.empty() && peer.receives.empty();
      }
      if (is_done) return true;
      if (!has_moved) nap();
    }
    return false;
  }

  int rank;
  std::vector<Peer> peers;
  bool is_blocking;
  std::function<void()> epilogue;
  std::atomic<ncclResult_t> status = ncclInProgress;
  std::atomic<bool> is_aborted = false;
  std::thread worker;
};

// NOLINTBEGIN(readability-identifier-naming)

cudaError_t cudaStreamQuery(cudaStream_t /*stream*/) {
  return process().running_operations > 0 ? cudaErrorNotReady : cudaSuccess;
}

ncclResult_t ncclGetVersion(int* version) {
  *version = 20000;
  return ncclSuccess;
}

const char* ncclGetLastError(ncclComm_t /*comm*/) { return process().last_error; }
const char* ncclGetErrorString(ncclResult_t /*result*/) { return "remote error"; }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  const std::string name =
      "assay-fake-nccl-" + std::to_string(::getpid()) + "-" + std::to_string(++process().ids);
  name.copy(id->internal, sizeof(id->internal) - 1);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t* config) {
  ncclComm* const made = *comm = new ncclComm(rank, ranks, config->blocking != 0);
  return made->launch([made, name = std::string(id.internal)] { made->connect(name); });
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* error) {
  *error = comm->status;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  hang_if_asked("abort");
  delete comm;
  return ncclSuccess;
}

/// Only the benchmarks' own communicators are blocking.
ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  if (comm->is_blocking) hang_if_asked("destroy");
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclGroupStart() { return ncclSuccess; }

ncclResult_t ncclGroupEnd() {
  ncclComm* const comm = std::exchange(process().grouped, nullptr);
  if (comm == nullptr) return ncclSuccess;
  ++process().running_operations;
  return comm->launch([comm] {
    const auto epilogue = std::exchange(comm->epilogue, nullptr);
    if (comm->transfer() && epilogue) epilogue();
    --process().running_operations;
  });
}

ncclResult_t ncclSend(const void* data, std::size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t /*stream*/) {
  process().grouped = comm;
  comm->peers[peer].sends.push_back({static_cast<char*>(const_cast<void*>(data)), count * type});
  return ncclSuccess;
}

ncclResult_t ncclRecv(void* data, std::size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t /*stream*/) {
  process().grouped = comm;
  comm->peers[peer].receives.push_back({static_cast<char*>(data), count * type});
  return ncclSuccess;
}

ncclResult_t ncclBroadcast(const void* /*send*/, void* receive, std::size_t count,
                           ncclDataType_t type, int root, ncclComm_t comm,
                           cudaStream_t /*stream*/) {
  process().grouped = comm;
  comm->queue_broadcast(static_cast<char*>(receive), count * type, root);
  return ncclSuccess;
}

ncclResult_t ncclAllGather(const void* /*send*/, void* receive, std::size_t count,
                           ncclDataType_t type, ncclComm_t comm, cudaStream_t /*stream*/) {
  process().grouped = comm;
  comm->queue_all_gather(static_cast<char*>(receive), count * type);
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* /*send*/, void* receive, std::size_t count,
                           ncclDataType_t type, ncclRedOp_t /*operation*/, ncclComm_t comm,
                           cudaStream_t /*stream*/) {
  process().grouped = comm;
  if (type == ncclDouble) comm->queue_sum(static_cast<double*>(receive), count);
  if (type == ncclFloat) comm->queue_sum(static_cast<float*>(receive), count);
  return ncclSuccess;
}

// NOLINTEND(readability-identifier-naming)
