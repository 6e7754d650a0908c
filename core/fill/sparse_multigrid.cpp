#include "core/fill/sparse_multigrid.h"

#include <numeric>

#include "core/common/parallel.h"

namespace spt::fill {
namespace {

constexpr int kChildren = 16;
constexpr int kParents = 4;

// After the cell itself come the offsets of the planes, each forwards and then backwards.
Offset offset_of_slot(int slot) {
  const Offset to = offset_of((slot + 1) / 2);
  return slot % 2 == 1 ? to : Offset{-to.x, -to.y};
}

struct HostMatrix : SparseMatrix {
  HostMatrix(std::size_t row_count, int slot_count)
      : own_columns(row_count * slot_count), own_values(own_columns.size()) {
    static_cast<SparseMatrix&>(*this) = {static_cast<int>(row_count), slot_count,
                                         own_columns.data(), own_values.data()};
  }
  HostMatrix(HostMatrix&&) = default;
  HostMatrix& operator=(HostMatrix&&) = default;

  void set(int row, int slot, int column, double value) const {
    columns[place(row, slot)] = column;
    values[place(row, slot)] = value;
  }

  std::vector<int> own_columns;
  std::vector<double> own_values;
};

// A level on the host. Its cells are numbered colour by colour.
struct HostLevel {
  HostLevel(Runs set, int planes)
      : cells(std::move(set)), rows(cells.cells()), matrix(cells.cells(), 2 * planes - 1) {
    const auto colour_of = [](int x, int y) { return x % 3 + y % 3 * 3; };
    cells.for_each([&](int x, int y, std::size_t) { ++colour_starts[colour_of(x, y) + 1]; });
    std::partial_sum(colour_starts.begin(), colour_starts.end(), colour_starts.begin());
    auto next = colour_starts;
    cells.for_each([&](int x, int y, std::size_t cell) { rows[cell] = next[colour_of(x, y)]++; });
  }

  std::optional<int> row_of(int x, int y) const {
    const std::optional<std::size_t> cell = cells.find(x, y);
    return cell ? std::optional(rows[*cell]) : std::nullopt;
  }

  void for_each_row(unsigned threads, const Progress& progress, const auto& visit) const {
    constexpr std::size_t kRunsAtOnce = 32;
    const std::span<const Run> runs = cells.all();
    parallel_for(
        divide_up(runs.size(), kRunsAtOnce), threads, [&](std::size_t part, unsigned thread) {
          if (thread == 0) progress(0);
          const std::size_t first = part * kRunsAtOnce;
          for (const Run& run : runs.subspan(first, std::min(kRunsAtOnce, runs.size() - first))) {
            for (int x = run.left; x < run.right; ++x)
              visit(x, run.y, rows[run.first + (x - run.left)]);
          }
        });
  }

  void set_row(int x, int y, int row, const auto& coupling) const {
    for (int slot = 0; slot < matrix.slots; ++slot) {
      const Offset to = offset_of_slot(slot);
      // Rows of one colour are smoothed at once, so an unused slot names the row itself.
      const std::optional<int> column = row_of(x + to.x, y + to.y);
      matrix.set(row, slot, column.value_or(row), column ? coupling(to) : 0);
    }
  }

  Runs cells;
  std::vector<int> rows;
  std::array<int, Square::kColours + 1> colour_starts{};
  HostMatrix matrix;
};

Runs parents_of(const Runs& fine, const Axes& axes, const LevelShape& shape) {
  Runs coarse(shape.width, shape.height);
  std::vector<std::pair<int, int>> stretches;
  for (int y = 0; y < shape.height; ++y) {
    stretches.clear();
    const int top = axes.down.first_child(y);
    for (const Run& run : fine.rows(top, top + 4)) {
      if (axes.down.share(run.y - top) == 0) continue;
      stretches.emplace_back(axes.across.first_parent(run.left),
                             axes.across.first_parent(run.right - 1) + axes.across.ratio);
    }
    std::ranges::sort(stretches);
    for (const auto& [left, right] : stretches) coarse.add(y, left, right);
  }
  return coarse;
}

// Sets a coarse cell's row of the restriction P' and of the matrix P'AP.
void coarsen_cell(int x, int y, int row, const Axes& axes, const HostLevel& fine,
                  const HostLevel& coarse, const HostMatrix& restriction) {
  Axes::Patch patch = {};
  for (int number = 0; number < kChildren; ++number) {
    const int i = number % 4;
    const int j = number / 4;
    const auto child = fine.row_of(axes.across.first_child(x) + i, axes.down.first_child(y) + j);
    if (!child) continue;
    const double share = axes.across.share(i) * axes.down.share(j);
    restriction.set(row, number, *child, share);
    for (int slot = 0; slot < fine.matrix.slots; ++slot) {
      const Offset to = offset_of_slot(slot);
      patch[j + 2 + to.y][i + 2 + to.x] +=
          share * fine.matrix.values[fine.matrix.place(*child, slot)];
    }
  }
  // Both cells of a coupling must give it the same bits, so the later one's is set afterwards.
  coarse.set_row(x, y, row, [&](Offset to) { return to.y < 0 ? 0 : axes.coupling(patch, to); });
}

void mirror_couplings(int row, const SparseMatrix& matrix) {
  for (int slot = 2; slot < matrix.slots; slot += 2) {
    const int column = matrix.columns[matrix.place(row, slot)];
    if (column != row)
      matrix.values[matrix.place(row, slot)] = matrix.values[matrix.place(column, slot - 1)];
  }
}

void interpolate_cell(int x, int y, int row, const Axes& axes, const HostLevel& coarse,
                      const HostMatrix& prolongation) {
  const double u = axes.across.first_share(x);
  const double v = axes.down.first_share(y);
  for (int number = 0; number < kParents; ++number) {
    const int i = number % 2;
    const int j = number / 2;
    if (const auto parent =
            coarse.row_of(axes.across.first_parent(x) + i, axes.down.first_parent(y) + j))
      prolongation.set(row, number, *parent, (i == 0 ? u : 1 - u) * (j == 0 ? v : 1 - v));
  }
}

std::vector<Cholesky::Entry> upper_triangle(const SparseMatrix& matrix) {
  std::vector<Cholesky::Entry> entries;
  for (int row = 0; row < matrix.rows; ++row) {
    entries.push_back({row, row, matrix.values[row] * (1 + kCoarsestShift)});
    for (int slot = 1; slot < matrix.slots; ++slot) {
      const std::ptrdiff_t place = matrix.place(row, slot);
      if (matrix.columns[place] > row)
        entries.push_back({row, matrix.columns[place], matrix.values[place]});
    }
  }
  return entries;
}

}  // namespace

template <typename Item>
Item* SparseMultigrid::allocate(std::size_t count) {
  return static_cast<Item*>(
      memory_
          .emplace_back(machine_.allocate(round_up<std::size_t>(count, kVectorLine) * sizeof(Item)))
          .get());
}

SparseMatrix SparseMultigrid::upload(const SparseMatrix& matrix) {
  const auto count = static_cast<std::size_t>(matrix.place(0, matrix.slots));
  const SparseMatrix copy = {matrix.rows, matrix.slots, allocate<int>(count),
                             allocate<double>(count)};
  machine_.upload(copy.columns, matrix.columns, count * sizeof(int));
  machine_.upload(copy.values, matrix.values, count * sizeof(double));
  return copy;
}

SparseMultigrid::SparseMultigrid(Machine& machine, const Void& hole, unsigned threads,
                                 const Progress& progress)
    : machine_(machine) {
  HostLevel fine(hole.unknowns(), Diamond::kPlanes);
  rows_ = fine.rows;
  const auto size = round_up<std::ptrdiff_t>(std::ssize(rows_), kVectorLine);
  const auto vector = [&] { return allocate<double>(size); };
  vectors_ = {size,
              vector(),
              vector(),
              vector(),
              vector(),
              vector(),
              allocate<double>(comparison_space(size))};
  std::vector<double> right_side(rows_.size());
  fine.for_each_row(threads, progress, [&](int x, int y, int row) {
    Equation equation = hole.equation_at(x, y, right_side[row]);
    fine.set_row(x, y, row, [&](Offset to) { return equation(to.x, to.y); });
  });
  machine.upload(vectors_.right_side, right_side.data(), right_side.size() * sizeof(double));
  stages_.push_back({fine.colour_starts, upload(fine.matrix), {}, {}});

  const Problem outline = hole.outline();
  std::size_t largest = rows_.size();
  for (LevelShape shape = {outline.width, outline.height, median_of(outline.aspects)};
       fine.matrix.rows > kMostCoarsestCells;) {
    const Axes axes = shape.coarsen();
    HostLevel coarse(parents_of(fine.cells, axes, shape), Square::kPlanes);
    const std::size_t count = coarse.rows.size();
    const HostMatrix restriction(count, kChildren);
    const HostMatrix prolongation(fine.rows.size(), kParents);
    coarse.for_each_row(threads, progress, [&](int x, int y, int row) {
      coarsen_cell(x, y, row, axes, fine, coarse, restriction);
    });
    coarse.for_each_row(threads, progress,
                        [&](int, int, int row) { mirror_couplings(row, coarse.matrix); });
    fine.for_each_row(threads, progress, [&](int x, int y, int row) {
      interpolate_cell(x, y, row, axes, coarse, prolongation);
    });
    fine = std::move(coarse);
    stages_.push_back({fine.colour_starts, upload(fine.matrix), upload(restriction),
                       upload(prolongation), allocate<double>(count), allocate<double>(count)});
    largest = std::max(largest, count);
  }
  scratch_ = allocate<double>(largest);
  coarsest_.emplace(fine.matrix.rows, upper_triangle(fine.matrix));
}

void SparseMultigrid::find_residual() {
  machine_.run(SparseProduct{vectors_.right_side, -1, stages_[0].matrix, vectors_.solution,
                             vectors_.residual});
}

void SparseMultigrid::multiply(const double* vector, double* out) {
  machine_.run(SparseProduct{nullptr, 1, stages_[0].matrix, vector, out});
}

void SparseMultigrid::descend(std::size_t depth, const double* right_side, double* out) {
  const Stage& stage = stages_[depth];
  if (depth + 1 == stages_.size()) {
    std::vector<double> values(stage.matrix.rows);
    machine_.download(values.data(), right_side, values.size() * sizeof(double));
    coarsest_.value().solve(values);
    return machine_.upload(out, values.data(), values.size() * sizeof(double));
  }
  const Stage& next = stages_[depth + 1];
  const int passes = sweeps_at(depth) * Square::kColours;
  const auto smooth = [&](int pass) {
    const int first = stage.colour_starts[pass % Square::kColours];
    const int end = stage.colour_starts[pass % Square::kColours + 1];
    if (first < end) machine_.run(SparseSmooth{stage.matrix, right_side, out, first, end});
  };
  machine_.run(Clear{round_up(stage.matrix.rows, kVectorLine), out});
  for (int pass = 0; pass < passes; ++pass) smooth(pass);
  machine_.run(SparseProduct{right_side, -1, stage.matrix, out, scratch_});
  machine_.run(SparseProduct{nullptr, 1, next.restriction, scratch_, next.right_side});
  descend(depth + 1, next.right_side, next.solution);
  machine_.run(SparseProduct{out, 1, next.prolongation, next.solution, out});
  for (int pass = passes - 1; pass >= 0; --pass) smooth(pass);
}

std::vector<double> SparseMultigrid::solution() const {
  std::vector<double> by_row(rows_.size());
  machine_.download(by_row.data(), vectors_.solution, by_row.size() * sizeof(double));
  std::vector<double> by_cell(rows_.size());
  std::ranges::transform(rows_, by_cell.begin(), [&](int row) { return by_row[row]; });
  return by_cell;
}

}  // namespace spt::fill
