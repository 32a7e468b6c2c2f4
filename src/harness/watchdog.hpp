#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "harness/exit_watch.hpp"
#include "harness/recording/recorder.hpp"
#include "platform/comm/heartbeat.hpp"
#include "platform/comm/transport.hpp"

namespace assay {

/// Ends a job that would otherwise hang forever, because a link has failed, a rank has frozen or
/// never started, or a transport has met an asynchronous error. The watchdog runs on its own
/// thread, which makes no MPI calls, from before MPI_Init until after MPI_Finalize. It also
/// reports a library that ends the process, which would otherwise leave no record.
class Watchdog {
 public:
  /// The watchdog's means to report a failure. It calls the methods on its own thread.
  class Reporter {
   public:
    virtual ~Reporter() = default;
    /// A folder that all ranks can name, for files that show which ranks are alive. May be empty.
    virtual std::filesystem::path notes_folder() const = 0;
    /// Reports the failure and ends this process. `is_first` is false if another rank has had the
    /// time to do so.
    virtual void end_job(const std::string& message, const std::vector<RankFailure>& failures,
                         bool is_first) = 0;
  };

  /// Local. A process that no launcher has started waits for nobody, so it starts no thread.
  Watchdog(const Heartbeat& heartbeat, const RunOptions& options, Reporter& reporter);

  /// Collective: learns every rank's host. Until then, the watchdog knows only what the launcher's
  /// environment variables say.
  void join(const Communicator& world);
  /// Local. While the returned guard lives, the watchdog polls `network` for asynchronous errors.
  /// With `queues_transfers`, time outside MPI also counts towards the timeout, as the host may be
  /// waiting for queued transfers.
  [[nodiscard]] std::shared_ptr<void> monitor(Network* network, bool queues_transfers);
  /// Local: ranks from `ranks` upwards are spare. They wait for the whole run, so they never time
  /// out.
  void set_working_ranks(int ranks) { working_ranks_ = ranks; }
  /// Local: the job's failure has been reported, and MPI_Abort may now call exit().
  void allow_exit() { exit_watch_.reset(); }

 private:
  void watch(const std::stop_token& stop);
  std::string network_error();
  /// A rank's host, or an empty string if it is not known yet.
  std::string host_of(int rank);
  void report_stall(const Heartbeat::Step& step, double timeout_s);
  void report_exit(int status);

  const Heartbeat& heartbeat_;
  const RunOptions& options_;
  Reporter& reporter_;
  std::atomic<int> rank_ = 0;
  std::atomic<int> ranks_ = 1;
  std::atomic<int> working_ranks_ = 1;
  std::atomic<bool> queues_transfers_ = false;
  std::mutex mutex_;
  std::vector<std::string> hosts_;
  Network* network_ = nullptr;
  std::optional<ExitWatch> exit_watch_{[this](int status) { report_exit(status); }};
  std::jthread thread_;
};

}  // namespace assay
