// A direct solver on the host, for small voids and for multigrid's coarsest level.
#pragma once

#include <memory>
#include <span>

namespace spt::fill {

class Cholesky {
 public:
  struct Entry {
    int row;
    int column;
    double value;
  };

  /// `entries` are the upper triangle of a positive definite matrix, row by row.
  Cholesky(int size, std::span<const Entry> entries);
  ~Cholesky();

  /// Replaces a right-hand side with the solution.
  void solve(std::span<double> vector) const;

 private:
  struct Factors;
  std::unique_ptr<Factors> factors_;
};

}  // namespace spt::fill
