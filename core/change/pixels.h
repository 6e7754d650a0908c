// The pixels of two images, as the CPU and the GPU hold them and sum them.
//
// The order of every sum is fixed. In a piece, pixel n goes to lane n mod 8. A lane adds its pixels
// in turn, by fused multiply-add, and the lanes are then added pairwise: 4 apart, 2 apart, 1 apart.
// The host merges the pieces in turn.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/common/portable.h"

namespace spt::change {

enum class PixelType : std::uint8_t { uint8, uint16, int16, float32, float64 };

/// Calls `work` with a zero of that type.
template <typename Work>
void with_type(PixelType type, Work work) {
  if (type == PixelType::uint8) return work(std::uint8_t{});
  if (type == PixelType::uint16) return work(std::uint16_t{});
  if (type == PixelType::int16) return work(std::int16_t{});
  if (type == PixelType::float32) return work(float{});
  work(double{});
}

/// The bits of a pixel's byte in the plane of validity.
inline constexpr std::uint8_t kValidBefore = 1;
inline constexpr std::uint8_t kValidAfter = 2;
inline constexpr std::uint8_t kValid = kValidBefore | kValidAfter;

/// A panel is a rectangle of both images: a plane for each band of the first, one for each of the
/// second, and one of validity. Even the values of pixels that are not valid are finite.
struct PanelLayout {
  PixelType type = PixelType::uint8;
  std::size_t value_bytes = 1;
  std::size_t variables = 0;
  std::size_t plane_pixels = 0;  ///< From one plane to the next; a multiple of 64.

  SPT_PORTABLE std::size_t plane_offset(std::size_t plane) const {
    return plane * plane_pixels * value_bytes;
  }
  SPT_PORTABLE std::size_t validity_offset() const { return plane_offset(variables); }
  SPT_PORTABLE std::size_t bytes() const { return validity_offset() + plane_pixels; }
};

inline constexpr std::uint32_t kPiecePixels = 32768;
inline constexpr unsigned kPieceLanes = 8;

/// Up to kPiecePixels consecutive pixels of the panel in a slot.
struct Piece {
  std::uint32_t slot;
  std::uint32_t first;
  std::uint32_t count;
};

/// What is summed for a piece: a shift, and then the sums that Moments::add_sums() takes, as the
/// lower triangle of tiles of 4 x 4.
struct PieceSums {
  static constexpr std::size_t kSide = 4;
  static constexpr std::size_t kTileSize = kSide * kSide;
  std::size_t variables;

  SPT_PORTABLE std::size_t tile_rows() const { return variables / kSide + 1; }
  SPT_PORTABLE std::size_t tiles() const { return tile_rows() * (tile_rows() + 1) / 2; }
  SPT_PORTABLE std::size_t size() const { return variables + tiles() * kTileSize; }
  SPT_PORTABLE std::size_t place(std::size_t i, std::size_t j) const {
    const std::size_t tile = i / kSide * (i / kSide + 1) / 2 + j / kSide;
    return variables + tile * kTileSize + i % kSide * kSide + j % kSide;
  }
};

/// How to get a pixel's MAD variates and its chi-square.
struct MadModel {
  /// Kernels take this many variates at a time.
  static constexpr std::size_t kGroup = 6;

  int degrees = 0;           ///< Of freedom.
  std::size_t variates = 0;  ///< The rows that are written out. Later ones only add to chi-square.
  std::vector<double> means;
  /// A row for each variate, to multiply the centred variables by. Zeros fill the last group.
  std::vector<double> coefficients;
  std::vector<double> precisions;  ///< Chi-square is the sum of these times the squared variates.
};

struct Weighting {
  /// Without one, valid pixels weigh 1 and a piece's shift is the first of them. With one, the
  /// shift is its means.
  const MadModel* model = nullptr;
  /// At 0 a pixel weighs its probability of no change. Otherwise it weighs 1 if that is at least
  /// alpha, and else nothing.
  double alpha = 0;
};

/// No valid pixel is forgotten, so a band that varies only where the images differ keeps a
/// variance.
inline constexpr double kLeastWeight = 1e-12;

SPT_PORTABLE double weight_of(double no_change, double alpha) {
  const double kept = no_change >= alpha ? 1 : 0;
  return alpha > 0 ? kept : greater(no_change, double{kLeastWeight});
}

/// Numbered slots that each hold a panel, on the CPU or the GPU.
class PixelBackend {
 public:
  virtual ~PixelBackend() = default;

  /// `fill` writes the panel. Threads with different numbers may load different slots at once.
  virtual void load(std::size_t slot, unsigned thread,
                    const std::function<void(std::uint8_t*)>& fill) = 0;
  /// Writes the PieceSums of each piece in turn.
  virtual void sum(std::span<const Piece> pieces, const Weighting& weighting, double* sums) = 0;
};

std::unique_ptr<PixelBackend> make_cpu_pixels(const PanelLayout& layout, std::size_t slots,
                                              unsigned threads);

/// Writes `change`, `chi2`, `p_no_change` and `variates` variates for some consecutive pixels of a
/// panel, into planes that are `stride` cells apart. Variates that the model lacks are 0, and
/// pixels that are not valid are NaN.
class Scorer {
 public:
  static constexpr std::size_t kFirstVariate = 3;

  Scorer(const PanelLayout& layout, double alpha, std::size_t variates)
      : layout_(layout), alpha_(alpha), variates_(variates) {}

  void score(const std::uint8_t* panel, std::size_t first, std::size_t count, const MadModel& model,
             float* cells, std::size_t stride);

 private:
  PanelLayout layout_;
  double alpha_;
  std::size_t variates_;
  std::vector<double> scratch_;
};

}  // namespace spt::change
