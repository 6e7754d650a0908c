// Sums a window's samples on the CPU. Highway compiles this file once for each instruction set.
#include <algorithm>
#include <array>
#include <cmath>

#include "core/change/window.h"
#include "core/common/highway.h"
#include "core/common/pages.h"
#include "core/common/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/change/cpu_window.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spt::change::HWY_NAMESPACE {
namespace {

#include "core/change/vectors-inl.h"

// The usual blocking of a matrix product: a tile of sums in registers, packed columns of kDepth
// samples in the first cache, and their weighed copy in the second.
constexpr std::size_t kDown = kHas32Registers ? 8 : 4;
constexpr std::size_t kAcross = 3;
constexpr std::size_t kPackedColumns = kAcross * kWidth;
constexpr std::size_t kDepth = 128;
static_assert(BankLayout::kColumnStep % kPackedColumns == 0 &&
              BankLayout::kColumnStep % kDown == 0);

HWY_NOINLINE void add_products(const double* weighed, const double* packed, std::size_t depth,
                               double* sums, std::size_t stride) {
  Doubles tile[kDown][kAcross];
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kDown; ++i) {
    for (std::size_t a = 0; a < kAcross; ++a) {
      tile[i][a] = load(sums + i * stride + a * kWidth);
      __builtin_prefetch(sums + (kDown + i) * stride + a * kWidth);
    }
  }
  for (std::size_t n = 0; n < depth; ++n) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kDown; ++i) {
      const Doubles left = broadcast(weighed[n * kDown + i]);
      for (std::size_t a = 0; a < kAcross; ++a)
        tile[i][a] = mul_add(left, load(packed + n * kPackedColumns + a * kWidth), tile[i][a]);
    }
  }
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kDown; ++i) {
    for (std::size_t a = 0; a < kAcross; ++a) store(tile[i][a], sums + i * stride + a * kWidth);
  }
}

// Writes `factor` times kCount centred values.
template <std::size_t kCount>
HWY_INLINE void pack(const double* values, const double* shift, double factor, double* to) {
  for (std::size_t i = 0; i < kCount; i += kWidth)
    store(broadcast(factor) * (load(values + i) - load(shift + i)), to + i);
}

}  // namespace

// Takes every `parts`th band of kDown rows of the sums, from number `part`.
void add_rows(const BankLayout& layout, const double* rows, std::size_t count, const double* shift,
              double sign, std::size_t part, std::size_t parts, std::vector<double>& scratch,
              double* sums) {
  const std::size_t stride = layout.stride();
  const std::size_t end = layout.variables + 1;
  double* packed = aligned_in(scratch, kDepth * (kPackedColumns + stride));
  for (std::size_t first = 0; first < count; first += kDepth) {
    const std::size_t depth = std::min(kDepth, count - first);
    const double* samples = rows + first * stride;
    double* weighed = packed + kDepth * kPackedColumns;
    for (std::size_t n = 0; n < depth; ++n) {
      const double* sample = samples + n * stride;
      const double weight = sign * sample[layout.weight_column()];
      for (std::size_t i = part * kDown; i < end; i += parts * kDown)
        pack<kDown>(sample + i, shift + i, weight, weighed + i * kDepth + n * kDown);
    }
    for (std::size_t j = 0; j < end; j += kPackedColumns) {
      for (std::size_t n = 0; n < depth; ++n)
        pack<kPackedColumns>(samples + n * stride + j, shift + j, 1, packed + n * kPackedColumns);
      for (std::size_t i = part * kDown; i < end; i += parts * kDown) {
        if (i + kDown > j)
          add_products(weighed + i * kDepth, packed, depth, sums + i * stride + j, stride);
      }
    }
  }
}

bool copy_if_finite(const double* from, std::size_t count, double* to) {
  // Zero times anything finite is zero, and times anything else NaN.
  Doubles zeros = broadcast(0);
  std::size_t i = 0;
  for (; i + kWidth <= count; i += kWidth) {
    const Doubles values = load(from + i);
    store(values, to + i);
    zeros = mul_add(values, broadcast(0), zeros);
  }
  double lanes[kWidth];
  store(zeros, lanes);
  double zero = 0;
  for (const double lane : lanes) zero += lane;
  for (; i < count; ++i) zero += 0 * (to[i] = from[i]);
  return zero == 0;
}

}  // namespace spt::change::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spt::change {

HWY_EXPORT(add_rows);
HWY_EXPORT(copy_if_finite);

namespace {

class CpuWindow final : public WindowBackend {
 public:
  CpuWindow(const BankLayout& layout, unsigned threads) : layout_(layout), scratch_(threads) {
    for (Bank& bank : banks_) {
      bank.rows = host_array<double>(layout.rows * layout.stride(), Contents::anything);
      // With room for the addresses that the kernel prefetches.
      bank.sums = host_array<double>(layout.sums_size() + 8 * layout.stride(), Contents::anything);
    }
  }

  void store(std::size_t bank, std::size_t first, std::size_t /*count*/,
             const std::function<void(double*)>& fill) override {
    fill(row_of(bank, first));
  }

  void reset(std::size_t bank, const double* shift) override {
    banks_[bank].shift.assign(shift, shift + layout_.stride());
    std::fill_n(banks_[bank].sums.get(), layout_.sums_size(), 0.0);
  }

  void apply(std::span<const RowChange> changes) override {
    // About four times what it takes to start a thread.
    constexpr std::size_t kProductsPerThread = 8'000'000;
    if (changes.empty()) return;
    const std::size_t products = changes[0].count * layout_.peaks_offset() / 2;
    const std::size_t parts = std::max<std::size_t>(
        1, std::min(products / kProductsPerThread, scratch_.size() / changes.size()));
    const std::size_t tasks = parts * changes.size();
    const std::size_t threads = products < kProductsPerThread ? 1 : scratch_.size();
    const auto add = HWY_DYNAMIC_DISPATCH(add_rows);
    parallel_for(tasks, threads, [&](std::size_t task, unsigned thread) {
      const RowChange& change = changes[task / parts];
      const Bank& bank = banks_[change.bank];
      add(layout_, row_of(change.bank, change.first), change.count, bank.shift.data(), change.sign,
          task % parts, parts, scratch_[thread], bank.sums.get());
    });
    for (const RowChange& change : changes) {
      double* sums = banks_[change.bank].sums.get();
      for (std::size_t i = 0; change.sign > 0 && i <= layout_.variables; ++i)
        sums[layout_.peaks_offset() + i] = sums[i * layout_.stride() + i];
    }
  }

  void read_row(std::size_t bank, std::size_t row, double* out) override {
    std::copy_n(row_of(bank, row), layout_.stride(), out);
  }

  const double* sums(std::size_t bank) override { return banks_[bank].sums.get(); }

 private:
  struct Bank {
    HostArray<double> rows;
    HostArray<double> sums;
    std::vector<double> shift;
  };

  double* row_of(std::size_t bank, std::size_t row) const {
    return &banks_[bank].rows[row * layout_.stride()];
  }

  BankLayout layout_;
  std::array<Bank, 2> banks_;
  std::vector<std::vector<double>> scratch_;  ///< For each thread.
};

}  // namespace

std::unique_ptr<WindowBackend> make_cpu_window(const BankLayout& layout, unsigned threads) {
  return std::make_unique<CpuWindow>(layout, threads);
}

bool copy_finite(const double* from, std::size_t count, double* to) {
  return HWY_DYNAMIC_DISPATCH(copy_if_finite)(from, count, to);
}

}  // namespace spt::change
#endif
