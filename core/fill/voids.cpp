#include "core/fill/voids.h"

#include <utility>

#include "core/fill/multigrid.h"
#include "core/fill/sparse_multigrid.h"

namespace spt::fill {

namespace {

Runs rim_of(const Runs& chosen, const Parts& parts, const Runs& missing,
            std::optional<double> tension) {
  const int least_depth = Void::rim_depth(tension, 1);
  std::vector<Run> deep;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (Void::rim_depth(tension, Bounds::of(parts[i]).cells) > least_depth)
      deep.insert(deep.end(), parts[i].begin(), parts[i].end());
  }
  std::ranges::sort(deep, {}, &Run::first);
  Runs large(chosen.width(), chosen.height());
  for (const Run& run : deep) large.add(run.y, run.left, run.right);
  return without(united(widened(chosen, least_depth), widened(large, Void::kDeepestRim)), missing);
}

}  // namespace

Voids::Voids(const Runs& missing, Runs chosen, std::optional<double> tension,
             std::span<const double> aspects)
    : tension_(tension),
      aspects_(aspects),
      filled_(std::move(chosen)),
      parts_(filled_.runs, tension == 1 ? 1 : 2),
      rim_(rim_of(filled_.runs, parts_, missing, tension)) {}

Bounds Voids::window(std::size_t index) const {
  const Bounds own = Bounds::of(parts_[index]);
  const int depth = Void::rim_depth(tension_, own.cells);
  return {std::max(own.left - depth, 0), std::max(own.top - depth, 0),
          std::min(own.right, rim_.runs.width() - depth) + depth,
          std::min(own.bottom, rim_.runs.height() - depth) + depth, own.cells};
}

bool Voids::is_direct(std::size_t index) const {
  constexpr std::size_t kMostDirectCells = 1000;
  return window(index).cells <= kMostDirectCells;
}

bool Voids::is_thin(std::size_t index) const {
  // At this share of the rectangle, with its margins, both ways take about the same memory.
  constexpr std::size_t kOneIn = 4;
  const Bounds box = window(index);
  return box.cells <= SparseMultigrid::kMostCells &&
         std::cmp_less(box.cells * kOneIn, Level<Diamond>::of_size(box.width(), box.height()).size);
}

double Voids::bytes_needed(std::size_t index) const {
  const Bounds box = window(index);
  if (is_thin(index)) return SparseMultigrid::kBytesPerCell * static_cast<double>(box.cells);
  return Multigrid::host_bytes_needed({box.width(),
                                       box.height(),
                                       1,
                                       aspects_.subspan(box.top, box.height() + std::size_t{2}),
                                       nullptr,
                                       nullptr,
                                       {}});
}

void Voids::store(std::size_t index, const Void& hole, std::span<const double> reduced) const {
  const Scale scale = scale_of(hole.outline().values);
  auto next = reduced.begin();
  for (const Run& run : parts_[index])
    std::generate_n(filled_.of(run), run.size(),
                    [&] { return hole.finished(scale.restored(*next++)); });
}

void Voids::solve_directly(std::size_t index) const {
  const Void hole = void_at(index);
  const Runs& unknowns = hole.unknowns();
  std::vector<Cholesky::Entry> entries;
  std::vector<double> vector(unknowns.cells());
  unknowns.for_each([&](int x, int y, std::size_t row) {
    Equation equation = hole.equation_at(x, y, vector[row]);
    for (int plane = 0; plane < Diamond::kPlanes; ++plane) {
      const Offset to = offset_of(plane);
      if (equation(to.x, to.y) == 0) continue;
      entries.push_back({static_cast<int>(row),
                         static_cast<int>(unknowns.find(x + to.x, y + to.y).value()),
                         equation(to.x, to.y)});
    }
  });
  Cholesky(static_cast<int>(vector.size()), entries).solve(vector);
  store(index, hole, vector);
}

Convergence Voids::solve_on(Machine& machine, std::size_t index, std::optional<double> tolerance,
                            unsigned threads, const Progress& progress) const {
  const Void hole = void_at(index);
  Problem problem = hole.outline();
  const double allowed = tolerance.value_or(default_tolerance(problem.values));
  if (is_thin(index)) {
    SparseMultigrid multigrid(machine, hole, threads, progress);
    const Convergence convergence = converge(machine, multigrid, problem, allowed, progress);
    store(index, hole, multigrid.solution());
    return convergence;
  }
  const Bounds box = window(index);
  const std::shared_ptr<double[]> cells = host_array<double>(box.area());
  hole.write_cells(cells.get());
  problem.cells = cells.get();
  const Convergence convergence = solve(machine, problem, allowed, cells.get(), progress);
  for (const Run& run : parts_[index]) {
    const double* first =
        cells.get() + std::ptrdiff_t{run.y - box.top} * box.width() + (run.left - box.left);
    std::transform(first, first + run.size(), filled_.of(run),
                   [&](double value) { return hole.finished(value); });
  }
  return convergence;
}

}  // namespace spt::fill
