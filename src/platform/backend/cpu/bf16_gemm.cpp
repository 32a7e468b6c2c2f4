#include "platform/backend/cpu/bf16_gemm.hpp"

#include <omp.h>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "platform/device/row_bands.hpp"
#include "platform/machine/address_space.hpp"

namespace assay {
namespace {

/// A band of A, a tile of C and 64 columns of B then fit an L2 cache of 1 MB.
constexpr TileShape largest_tile = {Bf16Gemm::band_height, 256, 1024};
/// A tile's sides are multiples of these, which fill AMX's registers and keep the shapes few.
constexpr TileShape tile_unit = {64, 64, 32};
/// The most values of B that are packed at once.
constexpr int max_packed_values = 8 << 20;
/// The threads work on the same few tiles of B at a time, which then stay in the L3 cache.
constexpr int max_tiles_per_task = 16;
constexpr int wanted_tasks_per_thread = 16;

/// A thread's work space has room for one unpacked tile of A, B or C, and then for a packed band of
/// A, whose values may have been widened to FP32.
constexpr std::size_t unpacked_bytes = sizeof(Bf16) * largest_tile.n * largest_tile.k;
constexpr std::size_t packed_a_bytes = sizeof(float) * largest_tile.m * largest_tile.k;
constexpr std::size_t work_space_bytes = unpacked_bytes + packed_a_bytes;

constexpr int parts_of(std::int64_t length, std::int64_t part) {
  return static_cast<int>((length + part - 1) / part);
}

/// The multiple of `unit` that covers `length` in the fewest parts, and then with the least
/// padding.
int even_part(int length, int largest, int unit) {
  return parts_of(parts_of(length, parts_of(length, largest)), unit) * unit;
}

/// Copies a matrix into the top left corner of a height x width tile, and zeroes the rest.
void copy_padded(int rows, int columns, Rows<const Bf16> from, int height, int width, Bf16* tile) {
  for (int i = 0; i < rows; ++i, tile += width) {
    std::fill_n(std::copy_n(from.at(i, 0), columns, tile), width - columns, 0);
  }
  std::fill_n(tile, (height - rows) * width, 0);
}

}  // namespace

/// The tasks of a GEMM that is one tile deep, and whose B is packed at once.
class Bf16Gemm::Pass {
 public:
  Pass(Bf16Gemm& owner, const Bf16Operation& gemm, TileShape shape)
      : owner_(owner),
        gemm_(gemm),
        shape_(shape),
        bands_{gemm.m, owner.team_.size(), shape.m},
        tiles_(parts_of(gemm.n, shape.n)),
        tasks_per_band_(parts_of(
            tiles_, std::clamp(bands_.count() * tiles_ / (wanted_tasks_per_thread * bands_.threads),
                               1, max_tiles_per_task))),
        kernels_(owner.kernels_for(shape)),
        tile_bytes_(static_cast<std::int64_t>(kernels_.front()->packed_bytes(Bf16Tile::Side::b))),
        b_(owner.unused_packed_b(tiles_ * tile_bytes_)) {}

  Tasks packing() const {
    return {[this](int thread) { return cyclic_share(tiles_, thread, bands_.threads); },
            [this](int thread, int index) {
              owner_.attempt([&] { pack_b(thread + index * bands_.threads); });
            }};
  }

  /// These tasks may outlive this object. A thread goes through all of its bands before it turns
  /// to the next tiles of B.
  Tasks multiplying() const {
    b_.readers = bands_.count() * tasks_per_band_;
    return {[this](int thread) { return bands_.count_of(thread) * tasks_per_band_; },
            [pass = *this](int thread, int index) {
              const int own = pass.bands_.count_of(thread);
              pass.owner_.attempt(
                  [&] { pass.multiply(pass.bands_.band(thread, index % own), index / own); });
              --pass.b_.readers;
            }};
  }

 private:
  // A task may run on any thread, and uses the kernel and the work space of that thread.
  Bf16Tile& kernel() const { return *kernels_[omp_get_thread_num()]; }
  template <class T>
  T* work_space() const {
    return reinterpret_cast<T*>(owner_.work_space_.data() +
                                omp_get_thread_num() * work_space_bytes);
  }

  std::byte* packed_b(int tile) const { return b_.memory.data() + tile * tile_bytes_; }
  int left_of(int tile) const { return tile * shape_.n; }
  int columns_of(int tile) const { return std::min(shape_.n, gemm_.n - left_of(tile)); }

  void pack_b(int tile) const {
    copy_padded(gemm_.k, columns_of(tile), gemm_.b.from(0, left_of(tile)), shape_.k, shape_.n,
                work_space<Bf16>());
    kernel().pack(Bf16Tile::Side::b, work_space<Bf16>(), packed_b(tile));
  }

  void multiply(int band, int part) const {
    const int bottom = bands_.bottom(band);
    const int top = bands_.top(band);
    std::byte* const packed_a = work_space<std::byte>() + unpacked_bytes;
    const bool needs_packing = !kernel().takes_unpacked_a();
    Bf16* const a = needs_packing ? work_space<Bf16>() : reinterpret_cast<Bf16*>(packed_a);
    copy_padded(bottom - top, gemm_.k, gemm_.a.from(top, 0), shape_.m, shape_.k, a);
    if (needs_packing) kernel().pack(Bf16Tile::Side::a, a, packed_a);
    const int end = tiles_ * (part + 1) / tasks_per_band_;
    for (int tile = tiles_ * part / tasks_per_band_; tile < end; ++tile) {
      kernel().multiply(packed_a, packed_b(tile), work_space<float>());
      add_tile(bottom - top, columns_of(tile), gemm_.alpha, {work_space<float>(), shape_.n},
               gemm_.beta, gemm_.c.from(top, left_of(tile)));
    }
  }

  Bf16Gemm& owner_;
  Bf16Operation gemm_;
  TileShape shape_;
  RowBands bands_;
  int tiles_;
  int tasks_per_band_;
  const Kernels& kernels_;
  std::int64_t tile_bytes_;
  PackedB& b_;
};

Bf16Gemm::Bf16Gemm(Device& cpu, Bf16Support support)
    : device_(cpu),
      team_(*cpu.team()),
      support_(std::move(support)),
      work_space_(cpu, team_.size() * std::int64_t{work_space_bytes}) {
  // Each thread maps its own work space.
  team_.run({[](int /*thread*/) { return 1; },
             [&](int thread, int /*index*/) {
               std::fill_n(work_space_.data() + thread * work_space_bytes, work_space_bytes,
                           std::byte{});
             }});
}

std::map<std::string, std::string> Bf16Gemm::libraries() const {
  return make_bf16_tile(support_, sample_tile)->libraries();
}

void Bf16Gemm::start(const Bf16Operation& gemm, bool in_background) {
  if (gemm.m == 0 || gemm.n == 0) return;
  const TileShape shape = {even_part(gemm.m, largest_tile.m, tile_unit.m),
                           even_part(gemm.n, largest_tile.n, tile_unit.n),
                           even_part(gemm.k, largest_tile.k, tile_unit.k)};
  const int width = even_part(gemm.n, max_packed_values / shape.k, shape.n);
  // Only the threads of a team that is being led take each other's tasks.
  team_.lead([&] {
    for (int left = 0; left < gemm.n; left += width) {
      for (int inner = 0; inner < gemm.k; inner += shape.k) {
        const Pass pass(*this,
                        {gemm.m, std::min(width, gemm.n - left), std::min(shape.k, gemm.k - inner),
                         gemm.alpha, gemm.a.from(0, inner), gemm.b.from(inner, left),
                         inner == 0 ? gemm.beta : 1, gemm.c.from(0, left)},
                        shape);
        team_.run(pass.packing());
        // A pass that another will add to must end first.
        if (in_background && inner + shape.k >= gemm.k) {
          team_.queue(pass.multiplying());
        } else {
          team_.run(pass.multiplying());
        }
      }
    }
  });
  rethrow_failure();
}

const Bf16Gemm::Kernels& Bf16Gemm::kernels_for(TileShape shape) {
  if (const auto known = kernels_.find(shape); known != kernels_.end()) return known->second;
  Kernels kernels(team_.size());
  // oneDNN generates the code for the first kernel, and finds it in its cache for the others.
  const auto make = [&](int thread, int /*index*/) {
    attempt([&] { kernels[thread] = make_bf16_tile(support_, shape); });
  };
  make(0, 0);
  rethrow_failure();
  team_.run({[](int thread) { return thread > 0 ? 1 : 0; }, make});
  rethrow_failure();
  if (kernels.front()->packed_bytes(Bf16Tile::Side::a) > packed_a_bytes) {
    throw EnvironmentError("oneDNN packs a BF16 operand into more memory than Assay allows for");
  }
  return kernels_[shape] = std::move(kernels);
}

Bf16Gemm::PackedB& Bf16Gemm::unused_packed_b(std::int64_t bytes) {
  if (packed_b_[0].readers > 0 && packed_b_[1].readers > 0) team_.finish();
  PackedB& unused = packed_b_.at(packed_b_[0].readers > 0 ? 1 : 0);
  if (unused.memory.size() < bytes) {
    unused.memory = {};
    unused.memory = Buffer<std::byte>(device_, bytes);
  }
  return unused;
}

void Bf16Gemm::attempt(const std::function<void()>& work) noexcept {
  try {
    work();
  } catch (...) {
    const std::scoped_lock lock(failure_mutex_);
    failure_ = std::current_exception();
  }
}

void Bf16Gemm::rethrow_failure() {
  const std::scoped_lock lock(failure_mutex_);
  try {
    if (failure_) std::rethrow_exception(failure_);
  } catch (const std::exception& error) {
    throw EnvironmentError("a BF16 GEMM failed: " + (error.what() + address_space().clause()));
  }
}

}  // namespace assay
