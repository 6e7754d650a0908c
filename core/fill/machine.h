// A device that has memory and runs steps. The solvers are written once, against this.
#pragma once

#include <memory>
#include <string>
#include <variant>

#include "bench/fill/conduction_step.h"
#include "core/fill/cycle_steps.h"
#include "core/fill/vector_steps.h"

namespace spt::fill {

using Step =
    std::variant<Assemble, Coarsen<Diamond>, Coarsen<Square>, Smooth<Diamond>, Smooth<Square>,
                 Residual<Diamond>, Residual<Square>, Multiply, Restrict<Diamond>, Restrict<Square>,
                 Prolong<Diamond>, Prolong<Square>, Export, Clear, Combine, Compare, Fold,
                 Conduct<2, false>, Conduct<2, true>, Conduct<3, false>, Conduct<3, true>>;

/// For one thread at a time. Calls take effect in order.
class Machine {
 public:
  virtual ~Machine() = default;

  /// Zeros, which must not outlive the machine.
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  virtual void upload(void* target, const void* source, std::size_t bytes) = 0;
  /// Waits for the steps so far.
  virtual void download(void* target, const void* source, std::size_t bytes) = 0;
  virtual void run(const Step& step) = 0;
};

std::unique_ptr<Machine> make_cpu_machine(unsigned threads);

/// Zeros on the host, whose pages cost nothing until they are used.
std::shared_ptr<void> allocate_zeros(std::size_t bytes);

template <typename T>
std::shared_ptr<T[]> host_array(std::size_t count) {
  return std::static_pointer_cast<T[]>(allocate_zeros(count * sizeof(T)));
}

/// The doubles of working space that compare() needs for vectors of `size`.
std::ptrdiff_t comparison_space(std::ptrdiff_t size);

Totals compare(Machine& machine, Comparison comparison, std::ptrdiff_t size, const double* a,
               const double* b, double* space);

}  // namespace spt::fill
