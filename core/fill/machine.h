// A device that has memory and runs steps. The solvers are written once, against this.
#pragma once

#include <array>
#include <memory>
#include <variant>

#include "core/common/pages.h"
#include "core/fill/cycle_steps.h"
#include "core/fill/sparse_steps.h"

namespace spt::fill {

using Step = std::variant<SetRuns, Assemble, Coarsen<Diamond>, Coarsen<Square>, Smooth<Diamond>,
                          Smooth<Square>, Residual<Diamond>, Residual<Square>, Multiply,
                          Restrict<Diamond>, Restrict<Square>, Prolong<Diamond>, Prolong<Square>,
                          Export, Clear, Combine, Compare, Fold, SparseProduct, SparseSmooth>;

/// Runs the kinds of step in the variant `Steps`. For one thread at a time. Calls take effect in
/// order.
template <typename Steps>
class MachineFor {
 public:
  virtual ~MachineFor() = default;

  /// Zeros, which must not outlive the machine.
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  virtual void upload(void* target, const void* source, std::size_t bytes) = 0;
  /// Waits for the steps so far.
  virtual void download(void* target, const void* source, std::size_t bytes) = 0;
  virtual void run(const Steps& step) = 0;
};

using Machine = MachineFor<Step>;

std::unique_ptr<Machine> make_cpu_machine(unsigned threads);

/// The doubles of working space that compare() needs for vectors of `size`.
/// The first totals take a sixteenth of a vector, and each later fold a 32nd of the one before,
/// plus at most one line.
inline std::ptrdiff_t comparison_space(std::ptrdiff_t size) {
  return round_up<std::ptrdiff_t>(size / 15 + kVectorLine, kVectorLine);
}

template <typename Steps>
Totals compare(MachineFor<Steps>& machine, Comparison comparison, std::ptrdiff_t size,
               const double* a, const double* b, double* space) {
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
