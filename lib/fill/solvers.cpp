#include "lib/fill/solvers.h"

#include <mutex>

#include "core/common/parallel.h"
#include "core/fill/multigrid.h"
#include "cuda/fill/gpu_machine.h"

namespace spt {
namespace {

// A smaller window is too little to share out, so it gets one thread while others get the rest.
constexpr std::size_t kLeastSharedCells = 1 << 18;

// What a core takes to solve a cell, roughly.
constexpr double kCoreSecondsPerCell = 4e-6;

constexpr std::size_t kCostOfAThinCell = 2;  // In cells of a whole rectangle.

// An estimate, for the message about a problem that is too large to plan exactly.
constexpr double kRoughBytesPerCell = 155;

std::string problem_of(int width, int height) {
  return cat("a problem of ", width, " x ", height, " cells");
}

}  // namespace

Solvers::Solvers(const FillOptions& options, const Notify& notify)
    : options_(options),
      notify_(notify),
      threads_(options.resources.thread_count()),
      device_(options.resources.device) {}

void Solvers::require_memory(double bytes, const std::string& what) const {
  const std::optional<std::string> lack = lack_of_memory(bytes);
  if (!lack) return;
  throw UsageError(options_.source.name, ": ", what, ' ', *lack, ". ",
                   options_.reads_vectors()
                       ? "Check that -tr is in the units of the CRS, or use larger cells or a "
                         "smaller -te"
                       : "Fill less with -inner, -max_hole or -md, or use larger cells");
}

void Solvers::require_room_for(int width, int height) const {
  const double cells = 1.0 * width * height;
  if (lack_of_memory(cells * sizeof(double)))
    require_memory(cells * kRoughBytesPerCell, problem_of(width, height));
  if (std::max(width, height) > fill::kLongestSide) {
    throw UsageError(options_.source.name, ": ", problem_of(width, height),
                     " is above the limit of ", fill::kLongestSide, " a side. Use larger cells");
  }
}

void Solvers::expect(double cells) {
  expected_cells_ += cells;
  device_.consider(options_.resources.wall_seconds(expected_cells_ * kCoreSecondsPerCell));
}

fill::Convergence Solvers::on_best_machine(double host_bytes, const std::string& what,
                                           const Work& work) {
  const auto on_gpu = [&] {
    if (!gpu_) gpu_ = cuda::make_fill_machine();
    const fill::Convergence convergence = work(*gpu_);
    gpu_used_ = cuda::start().get();
    return convergence;
  };
  const auto on_cpu = [&] {
    require_memory(host_bytes, what);
    return work(*fill::make_cpu_machine(threads_));
  };
  return device_.run(on_gpu, on_cpu, notify_);
}

fill::Convergence Solvers::solve(const fill::Problem& problem, double* out,
                                 const Progress& progress) {
  const double tolerance = options_.tolerance.value_or(fill::default_tolerance(problem.values));
  const Work work = [&](fill::Machine& machine) {
    return fill::solve(machine, problem, tolerance, out, progress);
  };
  return naming_failures(options_.source.name, [&] {
    return on_best_machine(fill::Multigrid::host_bytes_needed(problem),
                           problem_of(problem.width, problem.height), work);
  });
}

fill::Convergence Solvers::solve(const fill::Voids& voids, const std::string& subject,
                                 const Progress& progress) {
  std::vector<std::size_t> large;
  std::vector<std::size_t> small;
  for (std::size_t i = 0; i < voids.size(); ++i) {
    const fill::Bounds window = voids.window(i);
    const std::size_t cells = voids.is_thin(i) ? kCostOfAThinCell * window.cells : window.area();
    const bool is_large = !voids.is_direct(i) &&
                          (cells >= kLeastSharedCells || options_.resources.device == Device::gpu);
    (is_large ? large : small).push_back(i);
    if (!is_large) continue;
    if (!voids.is_thin(i)) require_room_for(window.width(), window.height());
    expect(static_cast<double>(cells));
  }

  std::atomic<std::size_t> cells_done = 0;
  const auto report = [&](double more_cells) {
    progress(fraction(cells_done + more_cells, voids.filled().runs.cells()));
  };
  std::mutex mutex;
  fill::Convergence worst;
  const auto solve_one = [&](std::size_t index, const auto& how) {
    const fill::Bounds window = voids.window(index);
    const std::string place =
        cat(subject, ", the void near column ", window.left, ", row ", window.top);
    const fill::Convergence convergence = naming_failures(place, how);
    cells_done += window.cells;
    const std::lock_guard lock(mutex);
    worst.add(convergence);
  };

  parallel_for(small.size(), threads_, [&](std::size_t i, unsigned thread) {
    const Progress tick = [&](double) {
      if (thread == 0) report(0);
    };
    tick(0);
    solve_one(small[i], [&] {
      if (!voids.is_direct(small[i]))
        return voids.solve_on(*fill::make_cpu_machine(1), small[i], options_.tolerance, 1, tick);
      voids.solve_directly(small[i]);
      return fill::Convergence();
    });
  });
  for (const std::size_t index : large) {
    const fill::Bounds window = voids.window(index);
    const auto cells = static_cast<double>(window.cells);
    const std::string what = voids.is_thin(index) ? cat("a void of ", window.cells, " cells")
                                                  : problem_of(window.width(), window.height());
    // The host builds a thin void's matrices for either device.
    if (voids.is_thin(index)) require_memory(voids.bytes_needed(index) / 2, what);
    const Work work = [&](fill::Machine& machine) {
      return voids.solve_on(machine, index, options_.tolerance, threads_,
                            [&](double done) { report(done * cells); });
    };
    solve_one(index, [&] { return on_best_machine(voids.bytes_needed(index), what, work); });
  }
  return worst;
}

}  // namespace spt
