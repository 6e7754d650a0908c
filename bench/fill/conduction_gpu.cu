#include "bench/fill/conduction.h"
#include "cuda/fill/gpu_machine.cuh"

spt::fill::Temperatures spt::fill::solve_conduction_on_gpu(const Conduction& problem) {
  cuda::GpuMachine<ConductionStep> machine;
  return solve_conduction(machine, problem);
}
