#include "core/change/streaming_cca.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/common/error.h"

namespace spt::change {
namespace {

constexpr std::size_t kRowsWithoutWindow = 4096;
// Samples wait until there are this many, or the moments are asked for. One alone would cost a
// whole pass over the sums.
constexpr std::size_t kRowsWorthApplying = 256;
// The sums may have been this many times the centred result, at a cost of three digits.
constexpr double kMostCancellation = 1024;
// One core copies samples more slowly than a GPU sums them, and these keep up.
constexpr unsigned kMostCopiers = 8;
constexpr std::size_t kBytesWorthSharing = std::size_t{1} << 20;
constexpr std::size_t kBytesPerTask = std::size_t{96} << 10;

}  // namespace

BankLayout StreamSettings::layout() const {
  return {x_count + y_count, window > 0 ? window : kRowsWithoutWindow};
}

std::size_t StreamSettings::least_samples() const {
  const std::size_t most = sampling.count > 0 ? sampling.count : SIZE_MAX;
  return std::min(x_count, most) + std::min(y_count, most) + 1;
}

StreamingCca::StreamingCca(const StreamSettings& settings, std::unique_ptr<WindowBackend> backend)
    : settings_(settings),
      layout_(settings.layout()),
      backend_(std::move(backend)),
      retired_(layout_.variables) {
  for (Bank& bank : banks_) {
    bank.weights.resize(layout_.rows);
    bank.shift.resize(layout_.stride());
  }
}

void StreamingCca::update(std::size_t count, const double* x, const double* y,
                          const double* weights) {
  for (std::size_t n = 0; weights != nullptr && n < count; ++n) {
    if (!(weights[n] >= 0 && std::isfinite(weights[n])))
      throw UsageError("Weight ", n, " is ", weights[n], ". Weights must be finite, and 0 or more");
  }
  const std::size_t most_rows =
      std::max<std::size_t>(1, WindowBackend::kMostStoredBytes / sizeof(double) / layout_.stride());
  for (std::size_t done = 0; done < count;) {
    is_exact_ = is_checked_ = false;
    if (stored_ == layout_.rows) turn();
    const std::size_t size = std::min({count - done, layout_.rows - stored_, most_rows});
    admit(size, x + done * settings_.x_count, y + done * settings_.y_count,
          weights != nullptr ? weights + done : nullptr);
    done += size;
    if (stored_ - applied_ >= kRowsWorthApplying) apply_pending();
  }
}

void StreamingCca::write_rows(std::size_t count, const double* x, const double* y,
                              const double* weights, double* rows) {
  const std::size_t p = settings_.x_count;
  const std::size_t q = settings_.y_count;
  const std::size_t stride = layout_.stride();
  const auto write = [&](std::size_t first, std::size_t end) {
    for (std::size_t n = first; n < end; ++n) {
      double* row = rows + n * stride;
      const double weight = weights != nullptr ? weights[n] : 1;
      const bool counts =
          weight > 0 && copy_finite(x + n * p, p, row) && copy_finite(y + n * q, q, row + p);
      std::fill(row + (counts ? p + q : 0), row + stride, 0.0);
      row[p + q] = 1;
      row[layout_.weight_column()] = counts ? weight : 0;
    }
  };
  const std::size_t bytes = count * stride * sizeof(double);
  if (bytes < kBytesWorthSharing) return write(0, count);
  if (!copiers_) copiers_.emplace(std::min(settings_.threads, kMostCopiers));
  const std::size_t tasks = bytes / kBytesPerTask;
  copiers_->run(static_cast<int>(tasks),
                [&](int task) { write(count * task / tasks, count * (task + 1) / tasks); });
}

void StreamingCca::admit(std::size_t count, const double* x, const double* y,
                         const double* weights) {
  Bank& bank = banks_[arriving_];
  Bank& leaving = banks_[1 - arriving_];
  const bool was_empty = bank.samples == 0;
  backend_->store(arriving_, stored_, count, [&](double* rows) {
    write_rows(count, x, y, weights, rows);
    for (std::size_t n = 0; n < count; ++n) {
      const double* row = rows + n * layout_.stride();
      const double weight = row[layout_.weight_column()];
      bank.weights[stored_ + n] = weight;
      if (weight > 0 && bank.samples++ == 0)
        std::copy_n(row, layout_.variables, bank.shift.begin());
      if (leaving.samples > 0 && leaving.weights[stored_ + n] > 0) --leaving.samples;
    }
  });
  stored_ += count;
  if (was_empty && bank.samples > 0) backend_->reset(arriving_, bank.shift.data());
}

void StreamingCca::apply_pending() {
  std::array<RowChange, 2> changes;
  std::size_t count = 0;
  for (const std::size_t bank : {arriving_, 1 - arriving_}) {
    if (banks_[bank].samples > 0 && stored_ > applied_)
      changes[count++] = {bank, applied_, stored_ - applied_, bank == arriving_ ? 1.0 : -1.0};
  }
  backend_->apply(std::span(changes).first(count));
  applied_ = stored_;
}

void StreamingCca::turn() {
  apply_pending();
  if (settings_.window > 0) {
    arriving_ = 1 - arriving_;
  } else {
    retired_.merge(moments_of_banks());
    retired_samples_ += std::exchange(banks_[arriving_].samples, 0);
  }
  stored_ = applied_ = 0;
}

RowChange StreamingCca::rows_in_window(std::size_t bank) const {
  return bank == arriving_ ? RowChange{bank, 0, stored_}
                           : RowChange{bank, stored_, layout_.rows - stored_};
}

void StreamingCca::sum_again(const std::vector<double>& shift) {
  for (std::size_t bank = 0; bank < banks_.size(); ++bank) {
    if (banks_[bank].samples == 0) continue;
    std::copy_n(shift.begin(), layout_.variables, banks_[bank].shift.begin());
    backend_->reset(bank, banks_[bank].shift.data());
    const RowChange rows = rows_in_window(bank);
    backend_->apply({&rows, 1});
  }
}

Moments StreamingCca::read_banks(bool& is_precise) {
  const std::size_t last = layout_.variables;
  const std::size_t stride = layout_.stride();
  Moments out(last);
  std::vector<double> peaks(last + 1);
  for (const std::size_t bank : {1 - arriving_, arriving_}) {
    if (banks_[bank].samples == 0) continue;
    const double* sums = backend_->sums(bank);
    out.add_sums(banks_[bank].shift.data(),
                 [=](std::size_t i, std::size_t j) { return sums[i * stride + j]; });
    for (std::size_t i = 0; i <= last; ++i) peaks[i] += sums[layout_.peaks_offset() + i];
  }
  const double allowed = kMostCancellation * out.weight();
  is_precise = peaks[last] <= allowed;
  for (std::size_t i = 0; i < last && peaks[last] > 0; ++i)
    is_precise =
        is_precise && std::isfinite(peaks[i]) && peaks[i] <= allowed * out.covariance(i, i);
  return out;
}

Moments StreamingCca::moments_of_banks() {
  bool is_precise = false;
  if (Moments out = read_banks(is_precise); is_precise) return out;
  // First about a sample, which makes the mean of a constant exact, and then about the mean.
  const std::size_t bank = banks_[arriving_].samples > 0 ? arriving_ : 1 - arriving_;
  const RowChange rows = rows_in_window(bank);
  const double* weights = banks_[bank].weights.data();
  const double* heaviest =
      std::max_element(weights + rows.first, weights + rows.first + rows.count);
  std::vector<double> sample(layout_.stride());
  backend_->read_row(bank, static_cast<std::size_t>(heaviest - weights), sample.data());
  sum_again(sample);
  Moments out = read_banks(is_precise);
  if (is_precise || !out.is_finite()) return out;
  sum_again(out.means());
  return read_banks(is_precise);
}

Moments StreamingCca::moments() {
  apply_pending();
  if (retired_samples_ == 0) return moments_of_banks();
  Moments out = retired_;
  out.merge(moments_of_banks());
  return out;
}

const Canonical& StreamingCca::solve(bool force) {
  if (is_exact_ || (is_checked_ && !force)) return solution_;
  if (samples() < settings_.least_samples()) {
    throw UsageError("The window has ", counted(samples(), "valid sample"), ", and needs ",
                     settings_.least_samples(), " for so many variables. Add more");
  }
  Moments now = moments();
  if (!now.is_finite())
    throw UsageError("The samples are too large to square. Scale them, or give NaN for nodata");
  if (force || !solved_for_ || settings_.threshold == 0 ||
      now.change_since(*solved_for_) > settings_.threshold) {
    solution_ = solve_cca(now, settings_.x_count, settings_.sampling);
    solved_for_ = std::move(now);
    is_exact_ = true;
    ++solves_;
  } else {
    solution_.means = now.means();  // They can move while the covariances do not.
  }
  is_checked_ = true;
  return solution_;
}

}  // namespace spt::change
