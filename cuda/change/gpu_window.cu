// Keeps a window's samples on the GPU, and sums them in the order that core/change/window.h lays
// down.
#include <array>

#include "cuda/change/backends.h"
#include "cuda/runtime/device.h"
#include "cuda/runtime/launcher.h"

namespace spt::cuda {
namespace {

// A block takes a tile of the sums, and each of its threads 4 x 4 of them.
constexpr unsigned kTileRows = 64;
constexpr unsigned kTileColumns = 32;
constexpr unsigned kEach = 4;
constexpr unsigned kDepth = 16;  // Samples in shared memory at a time.
static_assert(kTileRows * kTileColumns == kBlockThreads * kEach * kEach);

struct Product {
  const double* rows;
  std::size_t count;
  const double* shift;
  double sign;
  double* sums;
};

struct Products {
  change::BankLayout layout;
  unsigned tiles;  ///< Of each.
  Product each[2];
};

// One thread's share of kDepth samples of kColumns variables, on their way to shared memory. They
// are fetched a step ahead, which hides the wait for them.
template <unsigned kColumns, bool kWeighed>
struct Slice {
  static constexpr unsigned kRowStep = kBlockThreads / kColumns;
  static constexpr unsigned kCount = kDepth / kRowStep;

  std::size_t column;
  double shift;
  double values[kCount];
  double weights[kCount];

  __device__ Slice(const Product& product, std::size_t stride, std::size_t first_column)
      : column(lesser(first_column + threadIdx.x % kColumns, stride - 1)),
        shift(product.shift[column]) {}

  __device__ void fetch(const Product& product, const change::BankLayout& layout,
                        std::size_t first) {
#pragma unroll
    for (unsigned k = 0; k < kCount; ++k) {
      const std::size_t n = first + k * kRowStep + threadIdx.x / kColumns;
      const double* row = product.rows + n * layout.stride();
      values[k] = n < product.count ? row[column] : shift;
      if (kWeighed) weights[k] = n < product.count ? row[layout.weight_column()] : 0;
    }
  }

  __device__ void share(double sign, double (&shared)[kDepth][kColumns]) const {
#pragma unroll
    for (unsigned k = 0; k < kCount; ++k) {
      const double centred = values[k] - shift;
      shared[k * kRowStep + threadIdx.x / kColumns][threadIdx.x % kColumns] =
          kWeighed ? sign * weights[k] * centred : centred;
    }
  }
};

__global__ void __launch_bounds__(kBlockThreads) add_rows(const __grid_constant__ Products job) {
  __shared__ __align__(16) double left[kDepth][kTileRows];
  __shared__ __align__(16) double right[kDepth][kTileColumns];
  const Product& product = job.each[blockIdx.x / job.tiles];
  const std::size_t stride = job.layout.stride();
  const std::size_t end = job.layout.variables + 1;
  // Row r of the tiles has 2 (r + 1) of them.
  const unsigned tile = blockIdx.x % job.tiles;
  const auto tile_row = static_cast<unsigned>((sqrt(4.0 * tile + 1) - 1) / 2);
  const std::size_t top = tile_row * kTileRows;
  const std::size_t start = (tile - tile_row * (tile_row + 1)) * kTileColumns;
  if (start >= end) return;
  // A thread's columns are two pairs, so that its neighbours' lie in other banks of shared memory.
  const unsigned down = threadIdx.x / (kTileColumns / kEach) * kEach;
  const unsigned across = threadIdx.x % (kTileColumns / kEach) * 2;
  const auto column_of = [&](unsigned j) { return across + j / 2 * (kTileColumns / 2) + j % 2; };

  double sums[kEach][kEach];
#pragma unroll
  for (unsigned k = 0; k < kEach * kEach; ++k) {
    const std::size_t i = top + down + k / kEach;
    const std::size_t j = start + column_of(k % kEach);
    sums[k / kEach][k % kEach] = i < end && j <= i ? product.sums[i * stride + j] : 0;
  }
  Slice<kTileRows, true> next_left(product, stride, top);
  Slice<kTileColumns, false> next_right(product, stride, start);
  next_left.fetch(product, job.layout, 0);
  next_right.fetch(product, job.layout, 0);
  for (std::size_t first = 0; first < product.count; first += kDepth) {
    next_left.share(product.sign, left);
    next_right.share(product.sign, right);
    __syncthreads();
    next_left.fetch(product, job.layout, first + kDepth);
    next_right.fetch(product, job.layout, first + kDepth);
#pragma unroll
    for (unsigned n = 0; n < kDepth; ++n) {
#pragma unroll
      for (unsigned k = 0; k < kEach * kEach; ++k) {
        double& sum = sums[k / kEach][k % kEach];
        sum = fma(left[n][down + k / kEach], right[n][column_of(k % kEach)], sum);
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (unsigned k = 0; k < kEach * kEach; ++k) {
    const std::size_t i = top + down + k / kEach;
    const std::size_t j = start + column_of(k % kEach);
    if (i >= end || j > i) continue;
    product.sums[i * stride + j] = sums[k / kEach][k % kEach];
    if (i == j && product.sign > 0)
      product.sums[job.layout.peaks_offset() + i] = sums[k / kEach][k % kEach];
  }
}

class GpuWindow final : public change::WindowBackend {
 public:
  explicit GpuWindow(const change::BankLayout& layout)
      : layout_(layout),
        row_bytes_(layout.stride() * sizeof(double)),
        bank_size_(layout.sums_size() + (1 + layout.rows) * layout.stride()),
        launcher_(std::max(row_bytes_, std::min(layout.rows * row_bytes_, kMostStoredBytes)) +
                      kLeastStagingBytes,
                  false) {
    memory_.reserved<double>(2 * bank_size_);
  }

  void store(std::size_t bank, std::size_t first, std::size_t count,
             const std::function<void(double*)>& fill) override {
    const std::size_t bytes = count * row_bytes_;
    auto* room = reinterpret_cast<double*>(launcher_.room(bytes));
    fill(room);
    launcher_.upload(row_of(bank, first), room, bytes);
  }

  void reset(std::size_t bank, const double* shift) override {
    launcher_.upload(shift_of(bank), shift, row_bytes_);
    launcher_.zero(sums_of(bank), layout_.sums_size() * sizeof(double));
  }

  void apply(std::span<const change::RowChange> changes) override {
    const auto tile_rows = static_cast<unsigned>(layout_.variables / kTileRows + 1);
    Products job = {layout_, tile_rows * (tile_rows + 1), {}};
    for (std::size_t i = 0; i < changes.size(); ++i) {
      const auto [bank, first, count, sign] = changes[i];
      job.each[i] = {row_of(bank, first), count, shift_of(bank), sign, sums_of(bank)};
    }
    launcher_.call(add_rows, changes.size() * job.tiles * kBlockThreads, job);
  }

  void read_row(std::size_t bank, std::size_t row, double* out) override {
    launcher_.download_to(out, row_of(bank, row), row_bytes_);
  }

  const double* sums(std::size_t bank) override {
    const std::size_t bytes = layout_.sums_size() * sizeof(double);
    if (bytes <= launcher_.staging_bytes())
      return reinterpret_cast<const double*>(launcher_.download(sums_of(bank), bytes));
    host_sums_.resize(layout_.sums_size());
    launcher_.download_to(host_sums_.data(), sums_of(bank), bytes);
    return host_sums_.data();
  }

 private:
  static constexpr std::size_t kLeastStagingBytes = 65536;

  double* sums_of(std::size_t bank) const { return memory_.as<double>() + bank * bank_size_; }
  double* shift_of(std::size_t bank) const { return sums_of(bank) + layout_.sums_size(); }
  double* row_of(std::size_t bank, std::size_t row) const {
    return shift_of(bank) + (1 + row) * layout_.stride();
  }

  change::BankLayout layout_;
  std::size_t row_bytes_;
  std::size_t bank_size_;
  DeviceMemory memory_;
  Launcher launcher_;
  std::vector<double> host_sums_;
};

}  // namespace

std::unique_ptr<change::WindowBackend> make_gpu_window(const change::BankLayout& layout) {
  start().get();
  return std::make_unique<GpuWindow>(layout);
}

}  // namespace spt::cuda
