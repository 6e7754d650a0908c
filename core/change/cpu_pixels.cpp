// Weighs, sums and scores pixels on the CPU. Highway compiles this file once for each instruction
// set.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "core/change/chi_square.h"
#include "core/change/pixels.h"
#include "core/common/highway.h"
#include "core/common/pages.h"
#include "core/common/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/change/cpu_pixels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spt::change::HWY_NAMESPACE {
namespace {

#include "core/change/vectors-inl.h"

// Pixels are taken in runs, as rows of centred doubles that stay in the cache.
constexpr std::size_t kRun = 256;
constexpr std::size_t kRow = kRun + 8;  // So that rows fall into different sets of the cache.
constexpr int kStep = 32;               // A short run is filled with zeros to a multiple of this.
constexpr std::size_t kSide = PieceSums::kSide;

template <typename Value>
HWY_INLINE void centre_plane(const Value* HWY_RESTRICT values, std::size_t count, double shift,
                             double* HWY_RESTRICT row) {
  for (std::size_t n = 0; n < count; ++n) row[n] = values[n] - shift;
}

HWY_NOINLINE void centre(const PanelLayout& layout, const std::uint8_t* panel, std::size_t first,
                         std::size_t count, const double* shift, double* rows) {
  for (std::size_t i = 0; i < layout.variables; ++i) {
    const void* plane = panel + layout.plane_offset(i) + first * layout.value_bytes;
    double* row = rows + i * kRow;
    switch (layout.type) {
      case PixelType::uint8:
        centre_plane(static_cast<const std::uint8_t*>(plane), count, shift[i], row);
        break;
      case PixelType::uint16:
        centre_plane(static_cast<const std::uint16_t*>(plane), count, shift[i], row);
        break;
      case PixelType::int16:
        centre_plane(static_cast<const std::int16_t*>(plane), count, shift[i], row);
        break;
      case PixelType::float32:
        centre_plane(static_cast<const float*>(plane), count, shift[i], row);
        break;
      case PixelType::float64:
        centre_plane(static_cast<const double*>(plane), count, shift[i], row);
    }
    std::fill(row + count, row + round_up<std::size_t>(count, kStep), 0.0);
  }
}

// Writes the variates too, unless `variates` is null.
HWY_NOINLINE void test_pixels(const MadModel& model, const double* rows, std::size_t count,
                              double* chi2, double* no_change, double* variates) {
  constexpr std::size_t kAcross = kHas32Registers ? 4 : 2;
  constexpr std::size_t kGroup = MadModel::kGroup;
  const std::size_t variables = model.means.size();
  std::fill_n(chi2, count, 0.0);
  for (std::size_t group = 0; group < model.precisions.size(); group += kGroup) {
    const double* coefficients = &model.coefficients[group * variables];
    for (std::size_t n = 0; n < count; n += kAcross * kWidth) {
      Doubles sums[kGroup][kAcross];
      for (auto& variate : sums) {
        for (Doubles& sum : variate) sum = broadcast(0);
      }
      for (std::size_t i = 0; i < variables; ++i) {
        for (std::size_t k = 0; k < kGroup; ++k) {
          const Doubles coefficient = broadcast(coefficients[k * variables + i]);
          for (std::size_t a = 0; a < kAcross; ++a)
            sums[k][a] = mul_add(coefficient, load(rows + i * kRow + n + a * kWidth), sums[k][a]);
        }
      }
#pragma GCC unroll 4
      for (std::size_t a = 0; a < kAcross; ++a) {
        const std::size_t at = n + a * kWidth;
        Doubles total = load(chi2 + at);
#pragma GCC unroll 6
        for (std::size_t k = 0; k < kGroup; ++k) {
          total = mul_add(sums[k][a] * broadcast(model.precisions[group + k]), sums[k][a], total);
          if (variates != nullptr) store(sums[k][a], variates + (group + k) * kRow + at);
        }
        store(total, chi2 + at);
      }
    }
  }
  for (std::size_t n = 0; n < count; n += kStep)
    chi_square_tails<kStep>(model.degrees, chi2 + n, no_change + n);
}

// `lanes` has kPieceLanes numbers for each sum of the tile.
HWY_NOINLINE void add_tile(const double* left, const double* right, const double* weights,
                           std::size_t count, double* lanes) {
  constexpr std::size_t kDown = kHas32Registers ? kSide : kSide / 2;
  for (std::size_t top = 0; top < kSide; top += kDown) {
    for (std::size_t lane = 0; lane < kPieceLanes; lane += kWidth) {
      double* kept = lanes + top * kSide * kPieceLanes + lane;
      Doubles sums[kDown * kSide];
      for (std::size_t k = 0; k < kDown * kSide; ++k) sums[k] = load(kept + k * kPieceLanes);
      for (std::size_t n = lane; n < count; n += kPieceLanes) {
        for (std::size_t i = 0; i < kDown; ++i) {
          const Doubles weighed = load(weights + n) * load(left + (top + i) * kRow + n);
          for (std::size_t j = 0; j < kSide; ++j)
            sums[i * kSide + j] = mul_add(weighed, load(right + j * kRow + n), sums[i * kSide + j]);
        }
      }
      for (std::size_t k = 0; k < kDown * kSide; ++k) store(sums[k], kept + k * kPieceLanes);
    }
  }
}

void choose_shift(const PanelLayout& layout, const std::uint8_t* panel, const Piece& piece,
                  double* shift) {
  const std::uint8_t* validity = panel + layout.validity_offset() + piece.first;
  const std::size_t found = std::find(validity, validity + piece.count, kValid) - validity;
  const std::size_t pixel = piece.first + (found < piece.count ? found : 0);
  with_type(layout.type, [&](auto zero) {
    const auto* values = reinterpret_cast<const decltype(zero)*>(panel);
    for (std::size_t i = 0; i < layout.variables; ++i)
      shift[i] = values[i * layout.plane_pixels + pixel];
  });
}

}  // namespace

void sum_piece(const PanelLayout& layout, const std::uint8_t* panel, const Piece& piece,
               const Weighting& weighting, std::vector<double>& scratch, double* out) {
  const PieceSums shape = {layout.variables};
  const std::size_t row_count = shape.tile_rows() * kSide;
  const std::size_t sum_count = shape.tiles() * PieceSums::kTileSize;
  double* rows = aligned_in(scratch, (row_count + 2) * kRow + sum_count * kPieceLanes);
  double* chi2 = rows + row_count * kRow;
  double* weights = chi2 + kRow;
  double* lanes = weights + kRow;
  std::fill(rows + layout.variables * kRow, chi2, 1.0);
  std::fill_n(lanes, sum_count * kPieceLanes, 0.0);
  if (weighting.model != nullptr) {
    std::ranges::copy(weighting.model->means, out);
  } else {
    choose_shift(layout, panel, piece, out);
  }

  const double alpha = weighting.alpha;
  const std::size_t end = std::size_t{piece.first} + piece.count;
  for (std::size_t first = piece.first; first < end; first += kRun) {
    const std::size_t count = std::min(kRun, end - first);
    const std::size_t filled = round_up<std::size_t>(count, kStep);
    const std::uint8_t* HWY_RESTRICT validity = panel + layout.validity_offset() + first;
    if (std::find(validity, validity + count, kValid) == validity + count) continue;
    centre(layout, panel, first, count, out, rows);
    if (weighting.model != nullptr) {
      test_pixels(*weighting.model, rows, filled, chi2, weights, nullptr);
    } else {
      std::fill_n(weights, count, 1.0);
    }
    for (std::size_t n = 0; n < count; ++n) {
      const double weight = weight_of(weights[n], alpha);
      weights[n] = validity[n] == kValid ? weight : 0;
    }
    std::fill(weights + count, weights + filled, 0.0);
    double* tile = lanes;
    for (std::size_t i = 0; i < row_count; i += kSide) {
      for (std::size_t j = 0; j <= i; j += kSide, tile += PieceSums::kTileSize * kPieceLanes)
        add_tile(rows + i * kRow, rows + j * kRow, weights, filled, tile);
    }
  }
  for (std::size_t k = 0; k < sum_count; ++k) {
    const double* l = lanes + k * kPieceLanes;
    out[layout.variables + k] = ((l[0] + l[4]) + (l[2] + l[6])) + ((l[1] + l[5]) + (l[3] + l[7]));
  }
}

void score_pixels(const PanelLayout& layout, const std::uint8_t* panel, std::size_t first,
                  std::size_t count, const MadModel& model, double alpha, std::size_t variates,
                  std::vector<double>& scratch, float* cells, std::size_t stride) {
  const std::size_t planes = Scorer::kFirstVariate + variates;
  double* rows = aligned_in(scratch, (layout.variables + planes + model.precisions.size()) * kRow);
  double* changed = rows + layout.variables * kRow;
  double* chi2 = changed + kRow;
  double* no_change = chi2 + kRow;
  double* mad = no_change + kRow;
  for (std::size_t done = 0; done < count; done += kRun) {
    const std::size_t size = std::min(kRun, count - done);
    centre(layout, panel, first + done, size, model.means.data(), rows);
    test_pixels(model, rows, round_up<std::size_t>(size, kStep), chi2, no_change, mad);
    std::fill(mad + model.variates * kRow, mad + variates * kRow, 0.0);
    for (std::size_t n = 0; n < size; ++n) changed[n] = no_change[n] >= alpha ? 0 : 1;
    const std::uint8_t* HWY_RESTRICT validity = panel + layout.validity_offset() + first + done;
    for (std::size_t plane = 0; plane < planes; ++plane) {
      const double* from = changed + plane * kRow;
      float* to = cells + plane * stride + done;
      for (std::size_t n = 0; n < size; ++n) {
        const auto cell = static_cast<float>(clamped<double>(from[n], -FLT_MAX, FLT_MAX));
        to[n] = validity[n] == kValid ? cell : NAN;
      }
    }
  }
}

}  // namespace spt::change::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spt::change {

HWY_EXPORT(sum_piece);
HWY_EXPORT(score_pixels);

namespace {

class CpuPixels final : public PixelBackend {
 public:
  CpuPixels(const PanelLayout& layout, std::size_t slots, unsigned threads)
      : layout_(layout),
        panels_(host_array<std::uint8_t>(slots * layout.bytes(), Contents::anything)),
        scratch_(threads) {}

  void load(std::size_t slot, unsigned /*thread*/,
            const std::function<void(std::uint8_t*)>& fill) override {
    fill(panel_in(slot));
  }

  void sum(std::span<const Piece> pieces, const Weighting& weighting, double* sums) override {
    const std::size_t size = PieceSums{layout_.variables}.size();
    const auto sum_one = HWY_DYNAMIC_DISPATCH(sum_piece);
    parallel_for(pieces.size(), scratch_.size(), [&](std::size_t i, unsigned thread) {
      sum_one(layout_, panel_in(pieces[i].slot), pieces[i], weighting, scratch_[thread],
              sums + i * size);
    });
  }

 private:
  std::uint8_t* panel_in(std::size_t slot) const { return &panels_[slot * layout_.bytes()]; }

  PanelLayout layout_;
  HostArray<std::uint8_t> panels_;
  std::vector<std::vector<double>> scratch_;  ///< For each thread.
};

}  // namespace

std::unique_ptr<PixelBackend> make_cpu_pixels(const PanelLayout& layout, std::size_t slots,
                                              unsigned threads) {
  return std::make_unique<CpuPixels>(layout, slots, threads);
}

void Scorer::score(const std::uint8_t* panel, std::size_t first, std::size_t count,
                   const MadModel& model, float* cells, std::size_t stride) {
  const auto score_all = HWY_DYNAMIC_DISPATCH(score_pixels);
  score_all(layout_, panel, first, count, model, alpha_, variates_, scratch_, cells, stride);
}

}  // namespace spt::change
#endif
