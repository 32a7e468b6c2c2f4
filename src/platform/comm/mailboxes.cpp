#include "platform/comm/mailboxes.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "base/units.hpp"
#include "platform/device/buffer.hpp"

namespace assay {
namespace {

constexpr std::int64_t flag_bytes = sizeof(std::uint64_t);

constexpr std::int64_t whole_lines(std::int64_t bytes) { return (bytes / 256 + 1) * 256; }

}  // namespace

WindowAllocator::WindowAllocator(Window& window, Device& device) : window_(window) {
  upload<std::uint64_t>(device, {1},
                        reinterpret_cast<std::uint64_t*>(window.data() + take(flag_bytes)));
}

std::int64_t WindowAllocator::take(std::int64_t bytes) {
  std::int64_t place = 0;
  for (const auto& [begin, end] : allocations_) {
    if (place + whole_lines(bytes) <= begin) break;
    place = end;
  }
  if (place + whole_lines(bytes) > Window::bytes) {
    throw EnvironmentError("this run's messages do not fit the transport's " +
                           format_bytes(Window::bytes) + ": choose another --transport");
  }
  allocations_[place] = place + whole_lines(bytes);
  return place;
}

Mailboxes::Mailboxes(WindowAllocator& space, Communicator group, Stream& stream,
                     const std::vector<Box>& boxes)
    : space_(space), window_(space.window()), group_(std::move(group)), stream_(stream) {
  for (const Box& box : boxes) box_bytes_ = std::max(box_bytes_, box.offset + box.bytes);
  const std::int64_t room = whole_lines(box_bytes_);
  inbox_ = space.take(2 * room + 2 * flag_bytes * std::ssize(boxes));
  outbox_ = inbox_ + room;
  const std::vector<int> job_ranks = group_.job_ranks();
  for (const Box& box : boxes) {
    const std::int64_t flags = outbox_ + room + 2 * flag_bytes * std::ssize(peers_);
    peers_.push_back(
        {box, job_ranks[box.rank], {inbox_ + box.offset, flags, flags + flag_bytes}, {}});
  }
}

Mailboxes::~Mailboxes() {
  // During unwinding the peer ranks may be dead, so do not wait for them, and keep the allocation.
  if (std::uncaught_exceptions() > 0) return;
  const auto step = group_.enter_step("the transport's tear-down");
  try {
    if (is_connected_) take(peers_, &Offsets::emptied);
    stream_.synchronize();
    space_.free(inbox_);
  } catch (const EnvironmentError&) {
    return;  // The next checked call reports the device's error.
  }
}

void Mailboxes::connect() {
  const std::array<std::uint64_t, 2> empty = {0, 1};
  std::vector<int> ranks;
  std::vector<Offsets> mine;
  for (const Peer& peer : peers_) {
    stream_.copy(at(peer.mine.arrived), empty.data(), sizeof(empty));
    ranks.push_back(peer.box.rank);
    mine.push_back(peer.mine);
  }
  stream_.synchronize();
  std::vector<Offsets> theirs(peers_.size());
  group_.send_receive(ranks, mine.data(), sizeof(Offsets), ranks, theirs.data(), sizeof(Offsets));
  for (std::size_t i = 0; i < peers_.size(); ++i) peers_[i].theirs = theirs[i];
  is_connected_ = true;
}

void Mailboxes::swap(const void* send, void* receive) {
  take(peers_, &Offsets::emptied);
  stream_.copy(at(outbox_), send, box_bytes_);
  for (const Peer& to : peers_) {
    window_.put(stream_, to.job_rank, to.theirs.inbox, outbox_ + to.box.offset, to.box.bytes);
  }
  window_.fence(stream_);
  raise(peers_, &Offsets::arrived);
  take(peers_, &Offsets::arrived);
  stream_.copy(receive, at(inbox_), box_bytes_);
  raise(peers_, &Offsets::emptied);
}

void Mailboxes::send(int rank, const void* data, std::int64_t bytes) {
  const Peer& to = peer(rank).front();
  take(peer(rank), &Offsets::emptied);
  stream_.copy(at(outbox_ + to.box.offset), data, bytes);
  window_.put(stream_, to.job_rank, to.theirs.inbox, outbox_ + to.box.offset, bytes);
  window_.fence(stream_);
  raise(peer(rank), &Offsets::arrived);
}

void Mailboxes::receive(int rank, const std::function<void(const void*)>& read) {
  take(peer(rank), &Offsets::arrived);
  read(at(peer(rank).front().mine.inbox));
  raise(peer(rank), &Offsets::emptied);
}

std::span<const Mailboxes::Peer> Mailboxes::peer(int rank) const {
  return {std::ranges::find(peers_, rank, [](const Peer& peer) { return peer.box.rank; }), 1};
}

void Mailboxes::take(std::span<const Peer> peers, std::int64_t Offsets::* flag) {
  std::vector<std::int64_t> flags;
  for (const Peer& peer : peers) flags.push_back(peer.mine.*flag);
  if (!flags.empty()) window_.wait_and_clear_flags(stream_, flags);
}

void Mailboxes::raise(std::span<const Peer> peers, std::int64_t Offsets::* flag) {
  for (const Peer& peer : peers) {
    window_.put(stream_, peer.job_rank, peer.theirs.*flag, WindowAllocator::one, flag_bytes);
  }
}

}  // namespace assay
