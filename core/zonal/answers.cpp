#include "core/zonal/answers.h"

#include "core/common/error.h"

namespace spt::zonal {

Answers::Answers(std::size_t zones, int bands, std::vector<Statistic> statistics)
    : statistics_(std::move(statistics)), columns_(bands * statistics_.size()) {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Statistic::Kind kind = statistics_[i % statistics_.size()].kind;
    if (kind == Statistic::Kind::frac) {
      columns_[i].shares.resize(zones);
    } else {
      columns_[i].numbers.assign(zones, kind == Statistic::Kind::count ? 0 : kNaN);
    }
  }
}

void Answers::set(std::size_t zone, int band, std::size_t statistic, Answer&& answer) {
  Column& target = columns_[band * statistics_.size() + statistic];
  if (statistics_[statistic].kind != Statistic::Kind::frac) {
    target.numbers[zone] = answer.number;
    return;
  }
  target.shares[zone] = std::move(answer).shares;
  const std::lock_guard lock(adding_values_);
  for (const Bin& bin : target.shares[zone]) target.values.insert(bin.value);
  if (target.values.size() > Tally::kMostShares) {
    throw UnnamedError("frac makes a column for each value, and there are more than the limit of ",
                       Tally::kMostShares, ". Group the values into classes first");
  }
}

double Answers::share(std::size_t zone, int band, std::size_t statistic, double value) const {
  const std::vector<Bin>& shares = column(band, statistic).shares[zone];
  const auto found = std::ranges::lower_bound(shares, value, {}, &Bin::value);
  if (shares.empty()) return kNaN;
  return found != shares.end() && found->value == value ? found->weight : 0;
}

}  // namespace spt::zonal
