#include "platform/comm/communicator.hpp"

#include <numeric>
#include <utility>

#include "platform/comm/mpi_check.hpp"

namespace assay {
namespace {

Communicator adopt(const MpiHandle& created) {
  return Communicator(std::shared_ptr<MpiHandle>(new MpiHandle(created), [](MpiHandle* handle) {
    MPI_Comm_free(&handle->comm);
    delete handle;
  }));
}

}  // namespace

Communicator::Communicator(std::shared_ptr<const MpiHandle> handle) : handle_(std::move(handle)) {
  check_mpi(MPI_Comm_rank(handle_->comm, &rank_));
  check_mpi(MPI_Comm_size(handle_->comm, &size_));
}

Communicator Communicator::simulated(std::vector<int> job_ranks, int rank) {
  Communicator group;
  group.rank_ = rank;
  group.size_ = static_cast<int>(job_ranks.size());
  group.simulated_ranks_ = std::move(job_ranks);
  return group;
}

std::vector<int> Communicator::job_ranks() const {
  if (!handle_) return simulated_ranks_;
  std::vector<int> own(size_);
  std::iota(own.begin(), own.end(), 0);
  std::vector<int> in_job(size_);
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group job = MPI_GROUP_NULL;
  check_mpi(MPI_Comm_group(handle_->comm, &group));
  check_mpi(MPI_Comm_group(MPI_COMM_WORLD, &job));
  check_mpi(MPI_Group_translate_ranks(group, size_, own.data(), job, in_job.data()));
  check_mpi(MPI_Group_free(&group));
  check_mpi(MPI_Group_free(&job));
  return in_job;
}

Communicator Communicator::node() const {
  if (is_alone()) return {};
  MpiHandle node{.heartbeat = handle_->heartbeat};
  handle_->wait_in(MPI_Comm_split_type, handle_->comm, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL,
                   &node.comm);
  return adopt(node);
}

Communicator Communicator::split(int colour, int key) const {
  if (is_alone()) return {};
  MpiHandle part{.heartbeat = handle_->heartbeat};
  handle_->wait_in(MPI_Comm_split, handle_->comm, colour, key, &part.comm);
  return adopt(part);
}

void Communicator::barrier() const {
  if (!is_alone()) handle_->wait_in(MPI_Barrier, handle_->comm);
}

void Communicator::sum_in_place(std::span<double> values) const {
  if (is_alone()) return;
  handle_->wait_in(MPI_Allreduce, MPI_IN_PLACE, values.data(), static_cast<int>(values.size()),
                   MPI_DOUBLE, MPI_SUM, handle_->comm);
}

double Communicator::sum(double value) const {
  sum_in_place({&value, 1});
  return value;
}

double Communicator::max(double value) const {
  if (!is_alone()) {
    handle_->wait_in(MPI_Allreduce, MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, handle_->comm);
  }
  return value;
}

double Communicator::broadcast(double value) const {
  if (!is_alone()) handle_->wait_in(MPI_Bcast, &value, 1, MPI_DOUBLE, 0, handle_->comm);
  return value;
}

std::string Communicator::broadcast(std::string text, int root) const {
  if (is_alone()) return text;
  int length = static_cast<int>(text.size());
  handle_->wait_in(MPI_Bcast, &length, 1, MPI_INT, root, handle_->comm);
  text.resize(length);
  handle_->wait_in(MPI_Bcast, text.data(), length, MPI_CHAR, root, handle_->comm);
  return text;
}

std::string Communicator::reduce(std::string text, const Join& join) const {
  // The highest tag that every MPI allows. The transports use other tags.
  constexpr int tag = 32767;
  for (int distance = 1; distance < size_; distance *= 2) {
    if ((rank_ & distance) != 0) {
      handle_->wait_in(MPI_Send, text.data(), static_cast<int>(text.size()), MPI_CHAR,
                       rank_ - distance, tag, handle_->comm);
      return {};
    }
    if (rank_ + distance >= size_) continue;
    MPI_Status status;
    int length = 0;
    handle_->wait_in(MPI_Probe, rank_ + distance, tag, handle_->comm, &status);
    check_mpi(MPI_Get_count(&status, MPI_CHAR, &length));
    std::string later(length, '\0');
    handle_->wait_in(MPI_Recv, later.data(), length, MPI_CHAR, rank_ + distance, tag, handle_->comm,
                     &status);
    text = join(text, later);
  }
  return text;
}

std::vector<std::string> Communicator::all_gather(const std::string& text) const {
  if (is_alone()) return {text};
  const int length = static_cast<int>(text.size());
  std::vector<int> lengths(size_);
  handle_->wait_in(MPI_Allgather, &length, 1, MPI_INT, lengths.data(), 1, MPI_INT, handle_->comm);
  std::vector<int> starts(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
  std::string all(starts.back(), '\0');
  handle_->wait_in(MPI_Allgatherv, text.data(), length, MPI_CHAR, all.data(), lengths.data(),
                   starts.data(), MPI_CHAR, handle_->comm);
  std::vector<std::string> texts(lengths.size());
  for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = all.substr(starts[i], lengths[i]);
  return texts;
}

void Communicator::send_receive(std::span<const int> to, const void* send, int send_step,
                                std::span<const int> from, void* receive, int bytes) const {
  std::vector<MPI_Request> requests(to.size() + from.size());
  if (requests.empty()) return;
  constexpr int tag = 32766;
  for (std::size_t i = 0; i < from.size(); ++i) {
    check_mpi(MPI_Irecv(static_cast<char*>(receive) + i * bytes, bytes, MPI_BYTE, from[i], tag,
                        handle_->comm, &requests[i]));
  }
  for (std::size_t i = 0; i < to.size(); ++i) {
    check_mpi(MPI_Isend(static_cast<const char*>(send) + i * send_step, bytes, MPI_BYTE, to[i], tag,
                        handle_->comm, &requests[from.size() + i]));
  }
  std::vector<MPI_Status> statuses(requests.size());
  handle_->wait_in(MPI_Waitall, static_cast<int>(requests.size()), requests.data(),
                   statuses.data());
}

void Communicator::note_progress() const {
  if (handle_) handle_->heartbeat->beat();
}

std::shared_ptr<void> Communicator::enter_step(std::string name, double grace_s) const {
  if (!handle_) return nullptr;
  return std::make_shared<Heartbeat::InStep>(*handle_->heartbeat,
                                             Heartbeat::Step{std::move(name), grace_s});
}

void Communicator::note_error(std::string message) const {
  if (handle_) handle_->heartbeat->set_error(std::move(message));
}

void Communicator::agree(const std::function<void()>& work) const {
  std::string failure;  // The exit status as one character, followed by the message.
  try {
    work();
  } catch (const Error& error) {
    failure = static_cast<char>(error.status()) + std::string(error.what());
    note_error(error.what());
  }
  const int first = first_with(!failure.empty());
  if (first == size_) return;
  note_error({});
  failure = broadcast(failure, first);
  const std::string origin = first == 0 ? "" : "on rank " + std::to_string(first) + ": ";
  throw AgreedError(static_cast<ExitStatus>(failure.front()), origin + failure.substr(1));
}

}  // namespace assay
