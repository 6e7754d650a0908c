#include "core/fill/machine.h"

#include <sys/mman.h>

#include <array>
#include <cstdlib>

namespace spt::fill {

std::shared_ptr<void> allocate_zeros(std::size_t bytes) {
  constexpr std::size_t kLeastMapped = std::size_t{4} << 20;
  if (bytes < kLeastMapped) {
    void* memory = std::calloc(greater<std::size_t>(bytes, 1), 1);
    if (memory == nullptr) throw std::bad_alloc();
    return {memory, std::free};
  }
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, [bytes](void* start) { munmap(start, bytes); }};
}

// The first totals take a sixteenth of a vector, and each later fold a 32nd of the one before, plus
// at most one line.
std::ptrdiff_t comparison_space(std::ptrdiff_t size) {
  return round_up<std::ptrdiff_t>(size / 15 + kVectorLine, kVectorLine);
}

Totals compare(Machine& machine, Comparison comparison, std::ptrdiff_t size, const double* a,
               const double* b, double* space) {
  auto* parts = reinterpret_cast<Totals*>(space);
  machine.run(Compare{size, comparison, a, b, parts});
  std::ptrdiff_t count = size / kVectorLine * kFoldWidth;
  while (count > kVectorLine) {
    const Fold fold = {count, parts, parts + count};
    machine.run(fold);
    parts = fold.out;
    count = std::ptrdiff_t{fold.extent().lines} * kFoldWidth;
  }
  std::array<Totals, kVectorLine> last;
  machine.download(last.data(), parts, static_cast<std::size_t>(count) * sizeof(Totals));
  Totals totals;
  for (std::ptrdiff_t i = 0; i < count; ++i) totals.add(last[static_cast<std::size_t>(i)]);
  return totals;
}

}  // namespace spt::fill
