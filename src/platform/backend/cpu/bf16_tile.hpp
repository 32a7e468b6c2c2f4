#pragma once

#include <compare>
#include <cstddef>
#include <map>
#include <memory>
#include <string>

#include "platform/backend/cpu/bf16.hpp"
#include "platform/comm/communicator.hpp"

namespace assay {

/// The key in a record's libraries that names the kernel of BF16 GEMMs on CPUs, and its value if
/// they are emulated.
inline constexpr const char* bf16_kernel_key = "bf16_kernel";
inline constexpr const char* emulated_bf16_kernel = "emulated";

/// A is m x k, B is k x n, and C is m x n.
struct TileShape {
  int m;
  int n;
  int k;

  auto operator<=>(const TileShape&) const = default;
};

/// The shape with which oneDNN is tried at the start. oneDNN keeps that kernel's code, so a later
/// tile of this shape needs no more address space.
constexpr TileShape sample_tile = {192, 256, 512};

/// The GEMM C = A B of one small shape, on packed BF16 operands and with FP32 sums. It runs on the
/// calling thread, and each thread needs an object of its own. Objects of the same shape pack their
/// operands alike. Unpacked matrices are row-major, with no gaps between their rows.
class Bf16Tile {
 public:
  enum class Side { a, b };

  virtual ~Bf16Tile() = default;
  /// The entries for the record's libraries: the library that computes the tile, and its kernel.
  virtual std::map<std::string, std::string> libraries() const = 0;

  virtual std::size_t packed_bytes(Side side) const = 0;
  /// Whether a packed A is the same as an unpacked one, as it is on x86.
  virtual bool takes_unpacked_a() const { return false; }
  /// Copies an operand into the layout that the kernel reads.
  virtual void pack(Side side, const Bf16* values, std::byte* packed) = 0;
  virtual void multiply(const std::byte* a, const std::byte* b, float* c) = 0;
};

/// Whether BF16 GEMMs run on a processor's BF16 instructions.
struct Bf16Support {
  bool processor_has_instructions = false;
  /// Why the GEMMs are emulated in FP32. Empty if they use the processor's BF16 instructions.
  std::string why_emulated;

  bool is_native() const { return why_emulated.empty(); }
  /// The warning for a run in BF16 without native support.
  std::string warning() const { return "BF16 is only emulated in FP32, because " + why_emulated; }
};

/// Local: loads the oneDNN module if the processor has BF16 instructions, and asks it for a kernel.
const Bf16Support& bf16_support();
/// Collective: a job's support is native if every rank's is. Its processors have the instructions
/// if any rank's processor does.
Bf16Support bf16_support(const Communicator& ranks);

/// oneDNN's tile if the support is native. Otherwise a tile that widens the operands and calls the
/// BLAS's SGEMM, which gives the same products.
std::unique_ptr<Bf16Tile> make_bf16_tile(const Bf16Support& support, TileShape shape);

}  // namespace assay

/// The oneDNN module's entry point. Returns a new tile, or null if oneDNN has no kernel for BF16
/// instructions on this processor.
extern "C" assay::Bf16Tile* assay_onednn_tile(assay::TileShape shape);
