// Weighs and sums pixels on the GPU, in the order that core/change/pixels.h lays down. They stay in
// their own type, and become doubles only in registers.
#include <optional>

#include "core/change/chi_square.h"
#include "core/common/pages.h"
#include "cuda/change/backends.h"
#include "cuda/runtime/device.h"
#include "cuda/runtime/launcher.h"
#include "cuda/runtime/warp.cuh"

namespace spt::cuda {
namespace {

using change::kPieceLanes;
using change::kPiecePixels;
using change::kValid;
using change::MadModel;
using change::Piece;
using change::PieceSums;

struct Pass {
  change::PanelLayout layout;
  const std::uint8_t* panels;
  const Piece* pieces;
  std::size_t piece_count;
  const double* means;  ///< Null without a model.
  const double* coefficients;
  const double* precisions;
  int model_rows;
  int degrees;
  double alpha;
  double* weights;  ///< kPiecePixels for each piece.
  double* sums;

  template <typename Value>
  __device__ const Value* values_of(const Piece& piece) const {
    return reinterpret_cast<const Value*>(panels + piece.slot * layout.bytes()) + piece.first;
  }
  __device__ const std::uint8_t* validity_of(const Piece& piece) const {
    return panels + piece.slot * layout.bytes() + layout.validity_offset() + piece.first;
  }
  __device__ double* sums_of(std::size_t piece) const {
    return sums + piece * PieceSums{layout.variables}.size();
  }
};

// A warp for each piece.
template <typename Value>
__global__ void __launch_bounds__(kBlockThreads) choose_shifts(const __grid_constant__ Pass pass) {
  if (warp::number() >= pass.piece_count) return;
  const Piece piece = pass.pieces[warp::number()];
  std::uint32_t pixel = 0;
  for (std::uint32_t first = 0; pass.means == nullptr && first < piece.count; first += kWarpSize) {
    const std::uint32_t n = first + warp::lane();
    if (const unsigned found =
            warp::vote(n < piece.count && pass.validity_of(piece)[n] == kValid)) {
      pixel = first + __ffs(static_cast<int>(found)) - 1;
      break;
    }
  }
  const Value* values = pass.values_of<Value>(piece) + pixel;
  for (std::size_t i = warp::lane(); i < pass.layout.variables; i += kWarpSize) {
    pass.sums_of(warp::number())[i] =
        pass.means != nullptr ? pass.means[i] : values[i * pass.layout.plane_pixels];
  }
}

template <typename Value>
__device__ double no_change_of(const Pass& pass, const Value* values) {
  constexpr int kGroup = MadModel::kGroup;
  const int variables = static_cast<int>(pass.layout.variables);
  double chi2 = 0;
  for (int group = 0; group < pass.model_rows; group += kGroup) {
    const double* coefficients = pass.coefficients + group * variables;
    double variates[kGroup] = {};
#pragma unroll 4
    for (int i = 0; i < variables; ++i) {
      const double centred = values[i * pass.layout.plane_pixels] - pass.means[i];
#pragma unroll
      for (int k = 0; k < kGroup; ++k)
        variates[k] = fma(coefficients[k * variables + i], centred, variates[k]);
    }
#pragma unroll
    for (int k = 0; k < kGroup; ++k)
      chi2 = fma(variates[k] * pass.precisions[group + k], variates[k], chi2);
  }
  double tail = 0;
  change::chi_square_tails<1>(pass.degrees, &chi2, &tail);
  return tail;
}

// A thread for each pixel.
template <typename Value>
__global__ void __launch_bounds__(kBlockThreads) weigh_pixels(const __grid_constant__ Pass pass) {
  const Piece piece = pass.pieces[warp::thread_number() / kPiecePixels];
  const std::size_t n = warp::thread_number() % kPiecePixels;
  if (n >= piece.count) return;
  double weight = pass.validity_of(piece)[n] == kValid ? 1 : 0;
  if (weight > 0 && pass.means != nullptr)
    weight = change::weight_of(no_change_of(pass, pass.values_of<Value>(piece) + n), pass.alpha);
  pass.weights[warp::thread_number()] = weight;
}

// The four centred variables along one side of a tile. Those past the last are 1.
template <typename Value>
struct TileSide {
  const Value* planes[PieceSums::kSide];
  double scales[PieceSums::kSide];
  double offsets[PieceSums::kSide];

  __device__ TileSide(const Pass& pass, const Value* values, const double* shift, unsigned number) {
#pragma unroll
    for (unsigned k = 0; k < PieceSums::kSide; ++k) {
      const std::size_t i = number * PieceSums::kSide + k;
      const bool is_variable = i < pass.layout.variables;
      planes[k] = values + (is_variable ? i * pass.layout.plane_pixels : 0);
      scales[k] = is_variable ? 1 : 0;
      offsets[k] = is_variable ? -shift[i] : 1;
    }
  }
  __device__ double at(unsigned k, std::uint32_t n) const {
    return fma(static_cast<double>(planes[k][n]), scales[k], offsets[k]);
  }
};

// A thread for each lane of each tile of each piece.
template <typename Value>
__global__ void __launch_bounds__(kBlockThreads) sum_tiles(const __grid_constant__ Pass pass) {
  constexpr unsigned kSide = PieceSums::kSide;
  const std::size_t tiles = PieceSums{pass.layout.variables}.tiles();
  const std::size_t number = warp::thread_number() / kPieceLanes / tiles;
  if (number >= pass.piece_count) return;
  const auto tile = static_cast<unsigned>(warp::thread_number() / kPieceLanes % tiles);
  const unsigned lane = threadIdx.x % kPieceLanes;
  const auto row = static_cast<unsigned>((sqrt(8.0 * tile + 1) - 1) / 2);
  const Piece piece = pass.pieces[number];
  double* out = pass.sums_of(number);
  const TileSide<Value> left(pass, pass.values_of<Value>(piece), out, row);
  const TileSide<Value> right(pass, pass.values_of<Value>(piece), out, tile - row * (row + 1) / 2);
  const double* weights = pass.weights + number * kPiecePixels;

  double sums[kSide][kSide] = {};
#pragma unroll 4
  for (std::uint32_t n = lane; n < piece.count; n += kPieceLanes) {
#pragma unroll
    for (unsigned i = 0; i < kSide; ++i) {
      const double weighed = weights[n] * left.at(i, n);
#pragma unroll
      for (unsigned j = 0; j < kSide; ++j) sums[i][j] = fma(weighed, right.at(j, n), sums[i][j]);
    }
  }
  const unsigned partners = 0xFFU << (warp::lane() - lane);
#pragma unroll
  for (unsigned k = 0; k < PieceSums::kTileSize; ++k) {
    double sum = sums[k / kSide][k % kSide];
    for (int apart = kPieceLanes / 2; apart > 0; apart /= 2)
      sum += __shfl_xor_sync(partners, sum, apart);
    if (lane == 0) out[pass.layout.variables + tile * PieceSums::kTileSize + k] = sum;
  }
}

class GpuPixels final : public change::PixelBackend {
 public:
  GpuPixels(const change::PanelLayout& layout, std::size_t slots, unsigned threads)
      : layout_(layout), loaders_(threads) {
    panels_.reserve(slots * layout.bytes());
  }

  void load(std::size_t slot, unsigned thread,
            const std::function<void(std::uint8_t*)>& fill) override {
    Loader& loader = loaders_[thread];
    if (!loader.panel) loader.panel = host_array<std::uint8_t>(layout_.bytes(), Contents::anything);
    fill(loader.panel.get());
    if (!loader.launcher) loader.launcher.emplace(kStagingBytes, false);
    loader.launcher->upload(panels_.as<std::uint8_t>(slot * layout_.bytes()), loader.panel.get(),
                            layout_.bytes());
    loader.launcher->wait();
  }

  void sum(std::span<const Piece> pieces, const change::Weighting& weighting,
           double* sums) override {
    const PieceSums shape = {layout_.variables};
    Pass pass = {};
    pass.layout = layout_;
    pass.panels = panels_.as<std::uint8_t>();
    pass.pieces = send(pieces, pieces_);
    pass.piece_count = pieces.size();
    if (const MadModel* model = weighting.model) {
      pass.means = send<double>(model->means, means_);
      pass.coefficients = send<double>(model->coefficients, coefficients_);
      pass.precisions = send<double>(model->precisions, precisions_);
      pass.model_rows = static_cast<int>(model->precisions.size());
      pass.degrees = model->degrees;
    }
    pass.alpha = weighting.alpha;
    pass.weights = weights_.reserved<double>(pieces.size() * kPiecePixels);
    pass.sums = sums_.reserved<double>(pieces.size() * shape.size());
    change::with_type(layout_.type, [&](auto zero) {
      using Value = decltype(zero);
      launcher_.call(choose_shifts<Value>, pieces.size() * kWarpSize, pass);
      launcher_.call(weigh_pixels<Value>, pieces.size() * kPiecePixels, pass);
      launcher_.call(sum_tiles<Value>, pieces.size() * shape.tiles() * kPieceLanes, pass);
    });
    launcher_.download_to(sums, pass.sums, pieces.size() * shape.size() * sizeof(double));
  }

 private:
  static constexpr std::size_t kStagingBytes = std::size_t{1} << 20;

  struct Loader {
    HostArray<std::uint8_t> panel;
    std::optional<Launcher> launcher;
  };

  template <typename T>
  const T* send(std::span<const T> items, DeviceMemory& memory) {
    T* target = memory.reserved<T>(items.size());
    launcher_.upload(target, items.data(), items.size_bytes());
    launcher_.wait();  // Uploads that travel together must lie in one allocation.
    return target;
  }

  change::PanelLayout layout_;
  DeviceMemory panels_;
  DeviceMemory pieces_;
  DeviceMemory means_;
  DeviceMemory coefficients_;
  DeviceMemory precisions_;
  DeviceMemory weights_;
  DeviceMemory sums_;
  std::vector<Loader> loaders_;
  Launcher launcher_{kStagingBytes, false};
};

}  // namespace

std::size_t spare_bytes() {
  start().get();
  return DeviceMemory::free_bytes();
}

std::unique_ptr<change::PixelBackend> make_gpu_pixels(const change::PanelLayout& layout,
                                                      std::size_t slots, unsigned threads) {
  start().get();
  return std::make_unique<GpuPixels>(layout, slots, threads);
}

}  // namespace spt::cuda
