#include "core/fill/voids.h"

#include "core/fill/cholesky.h"

namespace spt::fill {
namespace {

constexpr std::size_t kMostDirectCells = 1000;
constexpr std::size_t kMostThinCells = 1 << 17;
constexpr std::size_t kThinShare = 16;  // Of its window, a thin void covers less than one in this.

// Calls visit(x, y, value) for the cells of a row from `left` to before `right`.
template <typename Visit>
void visit_row(const Cells& cells, int y, int left, std::int64_t right, Visit visit) {
  for (const Run& run : cells.runs.row_from(left, y)) {
    if (run.left >= right) break;
    for (int x = std::max(left, run.left); x < std::min<std::int64_t>(right, run.right); ++x)
      visit(x, y, cells.of(run)[x - run.left]);
  }
}

// The same for every cell within `reach` moves of `runs`, some of them several times.
template <typename Visit>
void visit_around(const Cells& cells, std::span<const Run> runs, int reach, Visit visit) {
  for (const Run& run : runs) {
    for (int down = -reach; down <= reach; ++down) {
      const int across = reach - std::abs(down);
      visit_row(cells, run.y + down, run.left - across, std::int64_t{run.right} + across, visit);
    }
  }
}

}  // namespace

Cells::Cells(Runs set) : runs(std::move(set)), values(host_array<double>(runs.cells())) {}

Voids::Voids(const Runs& missing, Runs chosen, double tension, std::span<const double> aspects)
    : tension_(tension),
      reach_(tension == 1 ? 1 : 2),
      aspects_(aspects),
      rim_(without(widened(chosen, reach_), missing)),
      filled_(std::move(chosen)),
      parts_(filled_.runs, reach_) {}

Bounds Voids::window(std::size_t index) const {
  const Bounds own = Bounds::of(parts_[index]);
  return {std::max(own.left - reach_, 0), std::max(own.top - reach_, 0),
          std::min(own.right, rim_.runs.width() - reach_) + reach_,
          std::min(own.bottom, rim_.runs.height() - reach_) + reach_, own.cells};
}

bool Voids::is_direct(std::size_t index) const {
  const Bounds box = window(index);
  return box.cells <= kMostDirectCells ||
         (box.cells <= kMostThinCells && box.cells * kThinShare < box.area());
}

Problem Voids::outline(std::size_t index) const {
  const Bounds box = window(index);
  Problem problem;
  problem.width = box.width();
  problem.height = box.height();
  problem.tension = tension_;
  problem.aspects = aspects_.subspan(static_cast<std::size_t>(box.top),
                                     static_cast<std::size_t>(box.height()) + 2);
  return problem;
}

Range Voids::rim_values(std::span<const Run> runs) const {
  Range values;
  visit_around(rim_, runs, reach_, [&](int, int, double value) { values.add(value); });
  return values;
}

// The exact harmonic surface stays within its rim's values, so this only removes error.
double Voids::finished(double value, const Range& rim) const {
  return tension_ == 1 ? std::clamp(value, rim.min, rim.max) : value;
}

void Voids::solve_directly(std::size_t index) const {
  const std::span<const Run> runs = parts_[index];
  const Range values = rim_values(runs);
  const Scale scale = scale_of(values);
  Runs unknowns(rim_.runs.width(), rim_.runs.height());
  const int top = runs.front().y;
  for (const Run& run : runs) unknowns.add(run.y - top, run.left, run.right);

  std::vector<Cholesky::Entry> entries;
  std::vector<double> vector;
  const auto add_equation = [&](int x, int y) {
    const auto row = static_cast<int>(vector.size());
    Equation equation = smoothness_equation(tension_, &aspects_[y + 1U], [&](int dx, int dy) {
      return unknowns.find(x + dx, y + dy - top) || rim_.runs.find(x + dx, y + dy);
    });
    double sum = 0;
    for (int dy = -2; dy <= 2; ++dy) {
      for (int dx = -2; dx <= 2; ++dx) {
        if (equation(dx, dy) == 0) continue;
        if (const auto known = rim_.runs.find(x + dx, y + dy)) {
          sum -= equation(dx, dy) * scale.reduced(rim_.values.get()[*known]);
        } else if (dy > 0 || (dy == 0 && dx >= 0)) {
          entries.push_back(
              {row, static_cast<int>(*unknowns.find(x + dx, y + dy - top)), equation(dx, dy)});
        }
      }
    }
    vector.push_back(sum);
  };
  for (const Run& run : runs) {
    for (int x = run.left; x < run.right; ++x) add_equation(x, run.y);
  }
  Cholesky(static_cast<int>(vector.size()), entries).solve(vector);
  auto next = vector.begin();
  for (const Run& run : runs) {
    std::generate_n(filled_.of(run), run.size(),
                    [&] { return finished(scale.restored(*next++), values); });
  }
}

Convergence Voids::solve_on(Machine& machine, std::size_t index, std::optional<double> tolerance,
                            const Progress& progress) const {
  const std::span<const Run> runs = parts_[index];
  const Bounds box = window(index);
  const std::shared_ptr<double[]> cells = host_array<double>(box.area());
  const auto cell = [&](int x, int y) {
    return cells.get() + std::ptrdiff_t{y - box.top} * box.width() + (x - box.left);
  };
  std::fill_n(cells.get(), box.area(), kAbsent);
  for (const Run& run : runs) std::fill_n(cell(run.left, run.y), run.size(), kUnknown);
  visit_around(rim_, runs, reach_, [&](int x, int y, double value) { *cell(x, y) = value; });

  Problem problem = outline(index);
  problem.cells = cells.get();
  problem.values = rim_values(runs);
  const Convergence convergence =
      solve(machine, problem, tolerance.value_or(default_tolerance(problem.values)), cells.get(),
            progress);
  for (const Run& run : runs) {
    std::transform(cell(run.left, run.y), cell(run.right, run.y), filled_.of(run),
                   [&](double value) { return finished(value, problem.values); });
  }
  return convergence;
}

}  // namespace spt::fill
