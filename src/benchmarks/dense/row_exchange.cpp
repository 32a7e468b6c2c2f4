#include "benchmarks/dense/row_exchange.hpp"

#include <algorithm>
#include <utility>

namespace assay::dense {

DeviceMoves::DeviceMoves(Device& device, int max_width)
    : staged_(device, std::int64_t{lists} * max_width, Memory::staging),
      lists_(device, staged_.size()) {
  std::fill_n(staged_.data(), staged_.size(), 0);
}

void DeviceMoves::set(RowMoves moves, Stream& stream) {
  moves_ = std::move(moves);
  int* next = staged_.data();
  for (const std::vector<int>* rows :
       {&moves_.my_pivots, &moves_.pivot_places, &moves_.displaced, &moves_.my_vacancies}) {
    std::copy(rows->begin(), rows->end(), next);
    next += staged_.size() / lists;
  }
  stream.copy(lists_.data(), staged_.data(), staged_.size() * sizeof(int));
}

template <class T>
RowExchange<T>::RowExchange(Device& device, Transport& transport, const Communicator& column,
                            TimedStream<T>& stream, std::int64_t max_values, Event& updated)
    : rank_(column.rank()),
      kernels_(stream.kernels()),
      channel_(device, transport, column, stream.raw(), max_values * std::int64_t{sizeof(T)},
               updated),
      scratch_(device, channel_.is_single_rank() ? 0 : max_values) {}

template <class T>
void RowExchange<T>::gather_pivots(const DeviceMoves& moves, const Matrix<T>& a,
                                   const Matrix<T>& u) {
  if (channel_.is_single_rank()) {
    kernels_.copy_rows(a, moves.my_pivots(), u, nullptr, u.rows);
    return;
  }
  const std::vector<int>& starts = moves.host().pivot_starts;
  const Matrix<T> all = packed(starts.back(), u.columns);
  const Matrix<T> mine = all.row_range(starts[rank_], starts[rank_ + 1]);
  const Shares shares{all.data, all.stride * std::int64_t{sizeof(T)}, starts};
  kernels_.copy_rows(a, moves.my_pivots(), mine, nullptr, mine.rows);
  channel_.use((all.rows - mine.rows) * shares.item_bytes,
               [&](Channel& channel) { channel.all_gather(shares); });
  kernels_.copy_rows(all, nullptr, u, moves.pivot_places(), all.rows);
}

template <class T>
void RowExchange<T>::displace(const DeviceMoves& moves, const Matrix<T>& a) {
  const std::vector<int>& starts = moves.host().displaced_starts;
  const auto count = static_cast<int>(moves.host().displaced.size());
  if (channel_.is_single_rank()) {
    kernels_.copy_rows(a, moves.displaced(), a, moves.my_vacancies(), count);
    return;
  }
  const int root = moves.host().top_owner;
  const Matrix<T> all = packed(count, a.columns);
  const Matrix<T> mine = rank_ == root ? all.row_range(starts.back(), count)
                                       : all.row_range(starts[rank_], starts[rank_ + 1]);
  const Shares shares{all.data, all.stride * std::int64_t{sizeof(T)}, starts};
  if (rank_ == root) kernels_.copy_rows(a, moves.displaced(), all, nullptr, all.rows);
  channel_.use(rank_ == root ? 0 : mine.rows * shares.item_bytes,
               [&](Channel& channel) { channel.scatter(shares, root); });
  kernels_.copy_rows(mine, nullptr, a, moves.my_vacancies(), mine.rows);
}

template class RowExchange<double>;

}  // namespace assay::dense
