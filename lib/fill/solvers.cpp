#include "lib/fill/solvers.h"

#include <cpl_vsi.h>

#include <mutex>

#include "core/common/parallel.h"
#include "core/fill/multigrid.h"
#include "cuda/fill/gpu_machine.h"
#include "cuda/runtime/device.h"
#include "lib/runtime/resources.h"

namespace spt::apps {
namespace {

// A smaller window is too little to share out, so it gets one thread while others get the rest.
constexpr std::size_t kLeastSharedCells = 1 << 18;

// What a core takes to solve a cell, roughly.
constexpr double kCoreSecondsPerCell = 4e-6;

// For a problem that is too large to plan exactly.
constexpr double kRoughBytesPerCell = 155;

std::string in_gigabytes(double bytes) {
  return cat(std::round(bytes / 1e7) / 100, " GB");
}

std::string problem_of(int width, int height) {
  return cat("a problem of ", width, " x ", height, " cells");
}

// Gives the solver's own failures, which know no file, their subject.
template <typename Work>
auto naming_failures(const std::function<std::string()>& subject, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    if (typeid(error) != typeid(Error)) throw;
    throw Error(subject(), ": ", error.what());
  }
}

}  // namespace

Solvers::Solvers(const FillOptions& options, const Notify& notify)
    : options_(options),
      notify_(notify),
      threads_(thread_count(options.common.threads)),
      wants_gpu_(options.common.device == Device::gpu) {
  // A machine without a driver says so at once.
  if (wants_gpu_ && cuda::start().wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    confirm_device();
}

void Solvers::confirm_device() const {
  if (options_.common.device == Device::gpu)
    explaining_gpu_failure([] { return cuda::start().get(); });
}

void Solvers::require_memory(double bytes, const std::string& what) const {
  const auto memory = static_cast<double>(CPLGetUsablePhysicalRAM());
  if (memory <= 0 || bytes <= memory) return;
  throw UsageError(options_.common.source, ": ", what, " needs ", in_gigabytes(bytes),
                   " but this machine has ", in_gigabytes(memory), " of memory. ",
                   options_.reads_vectors()
                       ? "Check that -tr is in the units of the CRS, or use larger cells or a "
                         "smaller -te"
                       : "Fill less with -inner, -max_hole or -md, or use larger cells");
}

void Solvers::require_room_for(int width, int height) const {
  const double cells = 1.0 * width * height;
  if (cells * sizeof(double) > static_cast<double>(CPLGetUsablePhysicalRAM()))
    require_memory(cells * kRoughBytesPerCell, problem_of(width, height));
  if (std::max(width, height) > fill::kLongestSide) {
    throw UsageError(options_.common.source, ": ", problem_of(width, height),
                     " is above the limit of ", fill::kLongestSide, " a side. Use larger cells");
  }
}

void Solvers::expect(double cells) {
  expected_cells_ += cells;
  const double seconds =
      expected_cells_ * kCoreSecondsPerCell / std::min(threads_, available_cores());
  if (wants_gpu_ || gpu_failed_ || options_.common.device != Device::automatic ||
      !is_worth_a_gpu(seconds))
    return;
  wants_gpu_ = true;
  cuda::start();
}

fill::Convergence Solvers::on_best_machine(const fill::Problem& outline, const Work& work) {
  const auto on_gpu = [&] {
    if (!gpu_) gpu_ = cuda::make_fill_machine();
    const fill::Convergence convergence = work(*gpu_);
    gpu_used_ = cuda::start().get();
    return convergence;
  };
  if (options_.common.device == Device::gpu) return explaining_gpu_failure(on_gpu);
  if (wants_gpu_) {
    try {
      return on_gpu();
    } catch (const DeviceError& error) {
      notify_(gpu_unused_notice(error.what()));
      wants_gpu_ = false;
      gpu_failed_ = true;
    }
  }
  require_memory(static_cast<double>(fill::Multigrid::bytes_needed(outline)) +
                     1.0 * sizeof(double) * outline.width * outline.height,
                 problem_of(outline.width, outline.height));
  return work(*fill::make_cpu_machine(threads_));
}

fill::Convergence Solvers::solve(const fill::Problem& problem, double* out,
                                 const Progress& progress) {
  const double tolerance = options_.tolerance.value_or(fill::default_tolerance(problem.values));
  const Work work = [&](fill::Machine& machine) {
    return fill::solve(machine, problem, tolerance, out, progress);
  };
  return naming_failures([&] { return options_.common.source; },
                         [&] { return on_best_machine(problem, work); });
}

fill::Convergence Solvers::solve(const fill::Voids& voids, const std::string& subject,
                                 const Progress& progress) {
  std::vector<std::size_t> large;
  std::vector<std::size_t> small;
  for (std::size_t i = 0; i < voids.size(); ++i) {
    const fill::Bounds window = voids.window(i);
    const bool is_large = !voids.is_direct(i) && (window.area() >= kLeastSharedCells ||
                                                  options_.common.device == Device::gpu);
    (is_large ? large : small).push_back(i);
    if (!is_large) continue;
    require_room_for(window.width(), window.height());
    expect(static_cast<double>(window.area()));
  }

  std::atomic<std::size_t> cells_done = 0;
  const auto report = [&](double more_cells) {
    progress((static_cast<double>(cells_done) + more_cells) /
             static_cast<double>(voids.filled().runs.cells()));
  };
  std::mutex mutex;
  fill::Convergence worst;
  const auto solve_one = [&](std::size_t index, const auto& how) {
    const fill::Bounds window = voids.window(index);
    const auto place = [&] {
      return cat(subject, ", the void near column ", window.left, ", row ", window.top);
    };
    const fill::Convergence convergence = naming_failures(place, how);
    cells_done += window.cells;
    const std::lock_guard lock(mutex);
    worst.add(convergence);
  };

  parallel_for(small.size(), threads_, [&](std::size_t i, unsigned thread) {
    const fill::Tick tick = [&](double) {
      if (thread == 0) report(0);
    };
    tick(0);
    solve_one(small[i], [&] {
      if (!voids.is_direct(small[i]))
        return voids.solve_on(*fill::make_cpu_machine(1), small[i], options_.tolerance, tick);
      voids.solve_directly(small[i]);
      return fill::Convergence();
    });
  });
  for (const std::size_t index : large) {
    const auto cells = static_cast<double>(voids.window(index).cells);
    const Work work = [&](fill::Machine& machine) {
      return voids.solve_on(machine, index, options_.tolerance,
                            [&](double done) { report(done * cells); });
    };
    solve_one(index, [&] { return on_best_machine(voids.outline(index), work); });
  }
  return worst;
}

}  // namespace spt::apps
