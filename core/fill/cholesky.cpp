#include "core/fill/cholesky.h"

// The same bits on every processor.
#define EIGEN_DONT_VECTORIZE
#include <Eigen/SparseCholesky>

#include "core/common/error.h"

namespace spt::fill {

struct Cholesky::Factors : Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> {};

Cholesky::Cholesky(int size, std::span<const Entry> entries)
    : factors_(std::make_unique<Factors>()) {
  Eigen::SparseMatrix<double> lower(size, size);
  Eigen::VectorXi counts = Eigen::VectorXi::Zero(size);
  for (const Entry& entry : entries) ++counts[entry.row];
  lower.reserve(counts);
  for (const Entry& entry : entries) lower.insert(entry.column, entry.row) = entry.value;
  lower.makeCompressed();
  factors_->compute(lower);
  if (factors_->info() != Eigen::Success)
    throw UnnamedError("the known values do not decide the surface. Raise -tension");
}

Cholesky::~Cholesky() = default;

void Cholesky::solve(std::span<double> vector) const {
  Eigen::Map<Eigen::VectorXd> mapped(vector.data(), static_cast<Eigen::Index>(vector.size()));
  const Eigen::VectorXd solution = factors_->solve(mapped);
  mapped = solution;
}

}  // namespace spt::fill
