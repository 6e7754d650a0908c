#include "core/fill/cpu_machine.h"

namespace spt::fill {

std::unique_ptr<Machine> make_cpu_machine(unsigned threads) {
  return std::make_unique<CpuMachine<Step>>(threads);
}

}  // namespace spt::fill
