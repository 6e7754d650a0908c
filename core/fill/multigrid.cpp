#include "core/fill/multigrid.h"

namespace spt::fill {

Multigrid::Multigrid(const Problem& problem)
    : finest_(Level<Diamond>::of_size(problem.width, problem.height)) {
  LevelShape shape = {problem.width, problem.height, median_of(problem.aspects)};
  do {
    const Axes axes = shape.coarsen();
    coarse_.push_back({Level<Square>::of_size(shape.width, shape.height), axes.across, axes.down});
  } while (std::ptrdiff_t{shape.width} * shape.height > kMostCoarsestCells);
}

double Multigrid::host_bytes_needed(const Problem& problem) {
  return static_cast<double>(Multigrid(problem).lay_out(problem, nullptr)) +
         1.0 * sizeof(double) * problem.width * problem.height;
}

Multigrid::Multigrid(Machine& machine, const Problem& problem) : Multigrid(problem) {
  machine_ = &machine;
  memory_ = machine.allocate(lay_out(problem, nullptr));
  lay_out(problem, static_cast<double*>(memory_.get()));
  assemble(problem);
  machine.run(Coarsen<Diamond>{transfer(finest_, 0)});
  for (std::size_t depth = 1; depth < coarse_.size(); ++depth)
    machine.run(Coarsen<Square>{transfer(coarse_[depth - 1].level, depth)});
  factor_coarsest();
}

std::size_t Multigrid::lay_out(const Problem& problem, double* start) {
  std::ptrdiff_t used = 0;
  const auto take = [&](std::ptrdiff_t count) {
    used += count;
    return start != nullptr ? start + used - count : nullptr;
  };
  const std::ptrdiff_t size = finest_.stride();
  finest_.planes = take(Diamond::kPlanes * size);
  vectors_ = {finest_.size,
              take(size),
              take(size),
              take(size),
              take(size),
              take(size),
              take(comparison_space(size))};
  std::ptrdiff_t largest = size;
  for (Coarse& coarse : coarse_) {
    coarse.level.planes = take(Square::kPlanes * coarse.level.stride());
    coarse.right_side = take(coarse.level.stride());
    coarse.solution = take(coarse.level.stride());
    largest = std::max(largest, coarse.level.size);
  }
  scratch_ = take(largest);
  aspects_ = take(std::ssize(problem.aspects));
  const auto take_rows = [&](const Samples* samples) -> SampleRows {
    constexpr std::size_t kWords = sizeof(Sample) / sizeof(double);
    if (samples == nullptr) return {};
    return {reinterpret_cast<Sample*>(take(static_cast<std::ptrdiff_t>(samples->size() * kWords))),
            reinterpret_cast<std::size_t*>(take(std::ptrdiff_t{problem.height} + 1))};
  };
  data_ = take_rows(problem.samples);
  ties_ = take_rows(problem.ties);
  return static_cast<std::size_t>(used) * sizeof(double);
}

void Multigrid::assemble(const Problem& problem) {
  machine_->upload(aspects_, problem.aspects.data(), problem.aspects.size_bytes());
  if (problem.cells != nullptr) {
    machine_->upload(scratch_, problem.cells, sizeof(double) * problem.width * problem.height);
  } else if (!problem.absent.empty()) {
    const std::shared_ptr<void>& runs = absent_runs_ =
        machine_->allocate(problem.absent.size_bytes());
    machine_->upload(runs.get(), problem.absent.data(), problem.absent.size_bytes());
    machine_->run(Clear{finest_.size, scratch_, kUnknown});
    machine_->run(SetRuns{static_cast<const Run*>(runs.get()),
                          static_cast<int>(problem.absent.size()), problem.width, kAbsent,
                          scratch_});
  }
  for (const auto& [samples, rows] : {std::pair(problem.samples, data_), {problem.ties, ties_}}) {
    if (samples == nullptr) continue;
    machine_->upload(rows.samples, samples->all.get(), samples->size() * sizeof(Sample));
    machine_->upload(rows.starts, samples->row_starts.data(),
                     std::span(samples->row_starts).size_bytes());
  }
  machine_->run(Assemble{finest_, vectors_.right_side, problem.tension, scale_of(problem.values),
                         aspects_, problem.cells != nullptr || absent_runs_ ? scratch_ : nullptr,
                         data_, ties_});
}

template <typename Shape>
Transfer<Shape> Multigrid::transfer(const Level<Shape>& fine, std::size_t depth) const {
  return {fine, coarse_[depth].level, coarse_[depth].across, coarse_[depth].down};
}

void Multigrid::factor_coarsest() {
  const Level<Square>& level = coarse_.back().level;
  std::vector<double> planes(static_cast<std::size_t>(Square::kPlanes * level.stride()));
  machine_->download(planes.data(), level.planes, planes.size() * sizeof(double));
  std::vector<Cholesky::Entry> entries;
  for (int y = 0; y < level.height; ++y) {
    for (int x = 0; x < level.width; ++x) {
      const int row = y * level.width + x;
      const double* own = planes.data() + level.index(x, y);
      entries.push_back({row, row, std::abs(*own) * (1 + kCoarsestShift)});
      for (int plane = 1; plane < Square::kPlanes; ++plane) {
        const Offset to = offset_of(plane);
        if (const double coupling = own[plane * level.stride()]; coupling != 0)
          entries.push_back({row, row + to.y * level.width + to.x, coupling});
      }
    }
  }
  coarsest_.emplace(level.width * level.height, entries);
}

void Multigrid::solve_coarsest() {
  const Coarse& coarse = coarse_.back();
  const Level<Square>& level = coarse.level;
  std::vector<double> stored(static_cast<std::size_t>(level.size));
  const auto cell = [&](std::size_t number) -> double& {
    const auto i = static_cast<int>(number);
    return stored[static_cast<std::size_t>(level.index(i % level.width, i / level.width))];
  };
  machine_->download(stored.data(), coarse.right_side, stored.size() * sizeof(double));
  std::vector<double> in_rows(static_cast<std::size_t>(level.width) * level.height);
  for (std::size_t i = 0; i < in_rows.size(); ++i) in_rows[i] = cell(i);
  coarsest_->solve(in_rows);
  for (std::size_t i = 0; i < in_rows.size(); ++i) cell(i) = in_rows[i];
  machine_->upload(coarse.solution, stored.data(), stored.size() * sizeof(double));
}

// The colours run backwards on the way up, which makes the cycle symmetric, as conjugate gradients
// need it to be.
template <typename Shape>
void Multigrid::descend(const Level<Shape>& level, std::size_t depth, const double* right_side,
                        double* out) {
  const Coarse& next = coarse_[depth];
  const int passes = sweeps_at(depth) * Shape::kColours;
  machine_->run(Clear{level.size, out});
  for (int pass = 0; pass < passes; ++pass)
    machine_->run(Smooth<Shape>{level, right_side, out, pass % Shape::kColours});
  machine_->run(Clear{level.size, scratch_});  // Each level has its margins elsewhere.
  machine_->run(Residual<Shape>{level, right_side, out, scratch_});
  machine_->run(Restrict<Shape>{transfer(level, depth), scratch_, next.right_side});
  if (depth + 1 == coarse_.size()) {
    solve_coarsest();
  } else {
    descend(next.level, depth + 1, next.right_side, next.solution);
  }
  machine_->run(Prolong<Shape>{transfer(level, depth), next.solution, out});
  for (int pass = passes - 1; pass >= 0; --pass)
    machine_->run(Smooth<Shape>{level, right_side, out, pass % Shape::kColours});
}

void Multigrid::find_residual() {
  machine_->run(
      Residual<Diamond>{finest_, vectors_.right_side, vectors_.solution, vectors_.residual});
}

void Multigrid::multiply(const double* vector, double* out) {
  machine_->run(Multiply{finest_, vector, out});
}

void Multigrid::cycle(const double* right_side, double* out) {
  descend(finest_, 0, right_side, out);
}

}  // namespace spt::fill
