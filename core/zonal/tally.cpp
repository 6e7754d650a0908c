#include "core/zonal/tally.h"

#include <utility>

namespace spt::zonal {
namespace {

using Kind = Statistic::Kind;

// Follows the values of a zone in order, until the weight so far passes a share of the whole. If it
// ends just there, the quantile lies midway to the next value, as the median of two numbers does.
class QuantileSearch {
 public:
  QuantileSearch(double share, double whole)
      : target_(share * static_cast<long double>(whole)), rounding_(0x1p-50L * target_) {}

  void see(double value, long double weight_so_far) {
    if (is_tied_) found_ = found_ / 2 + value / 2;
    is_done_ = std::exchange(is_tied_, false) || is_done_;
    if (is_done_) return;
    found_ = value;
    is_tied_ = std::abs(weight_so_far - target_) <= rounding_;
    is_done_ = weight_so_far > target_;
  }
  double found() const { return found_; }

 private:
  long double target_;
  long double rounding_;
  double found_ = kNaN;
  bool is_tied_ = false;
  bool is_done_ = false;
};

}  // namespace

Tally::Tally(std::vector<Statistic> wanted, BinStore& store)
    : wanted_(std::move(wanted)),
      store_(store),
      needs_histogram_(std::ranges::any_of(wanted_, &Statistic::needs_histogram)),
      needs_squares_(std::ranges::any_of(wanted_, &Statistic::needs_squares)),
      answers_(wanted_.size()) {}

void Tally::add_whole_cells(const double* values, std::size_t count) {
  constexpr std::size_t kFull = kBatch * 3 / 4;
  for (std::size_t step = 0; count > 0; values += step, count -= step) {
    step = std::min(count, kBatch - whole_);
    whole_ += copy_numbers(values, step, &whole_values_[whole_]);
    if (whole_ >= kFull) flush_whole();
  }
}

void Tally::flush_whole() {
  const std::size_t count = std::exchange(whole_, 0);
  if (count == 0) return;
  double* values = whole_values_.data();
  range_.add(range_of(values, count));
  if (needs_histogram_) histogram_.add(values, nullptr, count);
  if (needs_squares_) {
    multiply_exactly(values, values, count, high_.data(), low_.data());
    for (Batch* terms : {&high_, &low_}) moments_[2].add_all(terms->data(), count);
  }
  moments_[0].add(static_cast<double>(count));
  moments_[1].add_all(values, count);
}

void Tally::flush_weighed() {
  const std::size_t count = std::exchange(weighed_, 0);
  if (count == 0) return;
  const double* values = weighed_values_.data();
  range_.add(range_of(values, count));
  if (needs_histogram_) histogram_.add(values, weights_.data(), count);
  multiply_exactly(values, weights_.data(), count, high_.data(), low_.data());
  moments_[0].add_all(weights_.data(), count);
  for (Batch* product : {&high_, &low_}) {
    if (needs_squares_) {
      multiply_exactly(product->data(), values, count, weights_.data(), spare_.data());
      for (Batch* terms : {&weights_, &spare_}) moments_[2].add_all(terms->data(), count);
    }
    moments_[1].add_all(product->data(), count);
  }
}

void Tally::gather(const SavedTally* saved) {
  flush_whole();
  flush_weighed();
  if (saved == nullptr) return;
  range_.add(saved->range);
  for (std::size_t power = 0; power < moments_.size(); ++power) {
    for (const double part : saved->moments.at(power)) moments_.at(power).add(part);
  }
}

void Tally::move_to(SavedTally& saved) {
  gather(&saved);
  saved.range = std::exchange(range_, {});
  for (std::size_t power = 0; power < moments_.size(); ++power)
    moments_.at(power).move_to(saved.moments.at(power));
  if (needs_histogram_) saved.bins.push_back(store_.keep(histogram_.take()));
}

// The difference of the two products is exact, so a large mean costs no digits. It uses up the
// sums.
double Tally::variance() {
  const double weight = moments_[0].rounded();
  for (std::size_t power = 0; power < moments_.size(); ++power)
    moments_.at(power).move_to(parts_.at(power));
  Total& difference = moments_[0];
  for (const double a : parts_[0]) {
    for (const double b : parts_[2]) difference.add_product(a, b);
  }
  for (const double a : parts_[1]) {
    for (const double b : parts_[1]) difference.add_product(-a, b);
  }
  return difference.rounded() / weight / weight;
}

void Tally::answer_by_values(std::span<const BinList> lists, double weight,
                             const Checkpoint& checkpoint) {
  constexpr std::size_t kValuesBetweenCheckpoints = 1 << 18;
  std::vector<QuantileSearch> searches;
  for (const Statistic& statistic : wanted_) {
    if (statistic.kind == Kind::quantile) searches.emplace_back(statistic.quantile, weight);
  }
  const bool wants_shares = std::ranges::count(wanted_, Kind::frac, &Statistic::kind) > 0;
  long double weight_so_far = 0;
  Bin most = {kNaN, 0};
  Bin least = {kNaN, kInfinity};
  std::size_t variety = 0;
  std::vector<Bin> shares;
  store_.for_each_value(lists, [&](Bin bin) {
    if (++variety % kValuesBetweenCheckpoints == 0) checkpoint();
    weight_so_far += bin.weight;
    for (QuantileSearch& search : searches) search.see(bin.value, weight_so_far);
    if (bin.weight >= most.weight) most = bin;
    if (bin.weight < least.weight) least = bin;
    if (wants_shares && shares.size() <= kMostShares)
      shares.push_back({bin.value, bin.weight / weight});
  });
  auto search = searches.begin();
  for (std::size_t i = 0; i < wanted_.size(); ++i) {
    const Kind kind = wanted_[i].kind;
    if (kind == Kind::quantile) answers_[i].number = (search++)->found();
    if (kind == Kind::majority) answers_[i].number = most.value;
    if (kind == Kind::minority) answers_[i].number = least.value;
    if (kind == Kind::variety) answers_[i].number = static_cast<double>(variety);
    if (kind == Kind::frac) answers_[i].shares = shares;
  }
}

std::span<Answer> Tally::finish(SavedTally* saved, const Checkpoint& checkpoint) {
  gather(saved);
  const Range range = std::exchange(range_, {});
  const double weight = moments_[0].rounded();
  const double sum = moments_[1].rounded();
  const double spread = needs_squares_ && weight != 0 ? variance() : kNaN;
  for (Total& moment : moments_) moment.clear();
  const auto number_for = [&](Kind kind) {
    if (range.empty()) return kind == Kind::count ? 0 : kNaN;
    switch (kind) {
      case Kind::count:
      case Kind::area:
        return weight;
      case Kind::sum:
        return sum;
      case Kind::mean:
        return weight == 0 ? kNaN : range.min == range.max ? range.min + 0.0 : sum / weight;
      case Kind::min:
        return range.min + 0.0;
      case Kind::max:
        return range.max + 0.0;
      case Kind::variance:
        return spread;
      case Kind::stdev:
        return std::sqrt(spread);
      default:
        return kNaN;
    }
  };
  for (std::size_t i = 0; i < wanted_.size(); ++i) answers_[i] = {number_for(wanted_[i].kind)};
  if (!needs_histogram_ || range.empty()) return answers_;

  std::vector<BinList> lists = saved != nullptr ? std::move(saved->bins) : std::vector<BinList>();
  if (!lists.empty()) store_.release(lists);
  lists.push_back({histogram_.take()});
  answer_by_values(lists, weight, checkpoint);
  return answers_;
}

}  // namespace spt::zonal
