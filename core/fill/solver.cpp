#include "core/fill/solver.h"

#include "core/common/error.h"
#include "core/fill/multigrid.h"

namespace spt::fill {
namespace {

constexpr int kMostIterations = 2000;
constexpr int kMostRestarts = 3;
// Below this share of the range, the updated residual no longer follows the true one.
constexpr double kRounding = 1e-15;

// With M the cycle, the error is (MA)^-1 Mr, so in the energy norm it is at most |Mr| over the
// least eigenvalue of MA. This covers the change to the worst cell, and that the eigenvalue is
// estimated from above.
constexpr double kSafety = 5;

// The least eigenvalue of MA, from the Lanczos matrix that the coefficients of conjugate gradients
// form (Saad, Iterative Methods for Sparse Linear Systems, 6.7.3).
class Spectrum {
 public:
  /// A `turn` of zero starts a new block of the matrix.
  void add(double step, double turn) {
    rows_.push_back({1 / step + turn / last_step_, turn / (last_step_ * last_step_)});
    last_step_ = step;
    before_ = least_;
    Range bounds = {0, least_};
    for (int halving = 0; halving < 30; ++halving)
      (is_below_all(bounds.centre()) ? bounds.min : bounds.max) = bounds.centre();
    least_ = bounds.max;
  }

  double least() const { return least_; }
  /// The first iterations see little of the slowest errors.
  bool has_settled() const { return rows_.size() >= 4 && least_ > 0.9 * before_; }

 private:
  struct Row {
    double diagonal;
    double coupling_squared;
  };

  bool is_below_all(double shift) const {
    double pivot = 1;
    for (const Row& row : rows_) {
      pivot = row.diagonal - shift - row.coupling_squared / pivot;
      if (!(pivot > 0)) return false;
    }
    return true;
  }

  std::vector<Row> rows_;
  double last_step_ = 1;
  double least_ = 1;
  double before_ = 1;
};

// Errors and tolerances are in the units of the problem's scale.
class ConjugateGradients {
 public:
  ConjugateGradients(Machine& machine, System& system)
      : machine_(machine), system_(system), v_(system.vectors()) {}

  bool converge(double tolerance, const Progress& progress) {
    const double goal = std::max(tolerance, kRounding);
    start();
    for (int restarts = 0; restarts <= kMostRestarts && iterations_ < kMostIterations; ++restarts) {
      while (iterations_ < kMostIterations && energy_ > 0 && !is_within(goal)) {
        progress(std::clamp(std::log(error()) / std::log(std::min(goal, 0.5)), 0.0, 1.0));
        iterate();
      }
      start();
      if (error() <= tolerance && std::isfinite(energy_)) return true;
    }
    return false;
  }

  int iterations() const { return iterations_; }
  double error() const { return kSafety * correction_ / spectrum_.least(); }
  double largest_residual() { return product_of(v_.residual, v_.residual).largest; }

 private:
  bool is_within(double goal) const {
    return error() <= (spectrum_.has_settled() ? goal : std::max(goal * 1e-4, kRounding));
  }

  Totals product_of(const double* a, const double* b) {
    return compare(machine_, Comparison::product, v_.size, a, b, v_.comparison_space);
  }

  void precondition() {
    system_.cycle(v_.residual, v_.product);
    const Totals totals = product_of(v_.residual, v_.product);
    turn_ = totals.sum / energy_;
    energy_ = totals.sum;
    correction_ = totals.largest;
  }

  // From the true residual, which rounding may have parted from the updated one.
  void start() {
    system_.find_residual();
    precondition();
    turn_ = 0;
  }

  void iterate() {
    machine_.run(Combine{v_.size, turn_, v_.direction, 1, v_.product});
    system_.multiply(v_.direction, v_.product);
    const double step = energy_ / product_of(v_.direction, v_.product).sum;
    spectrum_.add(step, turn_);
    machine_.run(Combine{v_.size, 1, v_.solution, step, v_.direction});
    machine_.run(Combine{v_.size, 1, v_.residual, -step, v_.product});
    precondition();
    ++iterations_;
  }

  Machine& machine_;
  System& system_;
  const System::Vectors& v_;
  Spectrum spectrum_;
  int iterations_ = 0;
  double energy_ = 1;      ///< r'Mr.
  double correction_ = 0;  ///< The largest cell of Mr.
  double turn_ = 0;        ///< The share of the last direction in the next.
};

std::string two_digits(double value) {
  std::array<char, 32> text{};
  return {text.data(),
          std::to_chars(text.begin(), text.end(), value, std::chars_format::general, 2).ptr};
}

}  // namespace

Convergence converge(Machine& machine, System& system, const Problem& problem, double tolerance,
                     const Progress& progress) {
  const Scale scale = scale_of(problem.values);
  ConjugateGradients solver(machine, system);
  if (!solver.converge(tolerance / scale.radius, progress)) {
    throw UnnamedError("no convergence after ", counted(solver.iterations(), "iteration"),
                       ": the largest residual is ",
                       two_digits(solver.largest_residual() * scale.radius),
                       " and the error about ", two_digits(solver.error() * scale.radius),
                       ", but -tol is ", two_digits(tolerance), ". Raise -tol",
                       problem.tension < 1 ? " or -tension, or use -method harmonic" : "");
  }
  return {solver.iterations(), solver.error() * scale.radius};
}

Convergence solve(Machine& machine, const Problem& problem, double tolerance, double* out,
                  const Progress& progress) {
  Multigrid multigrid(machine, problem);
  const Convergence convergence = converge(machine, multigrid, problem, tolerance, progress);
  const System::Vectors& v = multigrid.vectors();
  machine.run(Export{multigrid.finest(), scale_of(problem.values), v.solution, v.product});
  machine.download(out, v.product, sizeof(double) * problem.width * problem.height);
  return convergence;
}

}  // namespace spt::fill
