#include "lib/zonal/zone_table.h"

namespace spt {

ZoneTable::ZoneTable(const Zones& all, const zonal::Answers& answers,
                     const std::vector<std::string>& band_names,
                     const std::vector<NamedStatistic>& statistics)
    : zones(all) {
  using Kind = zonal::Statistic::Kind;
  for (int band = 0; band < std::ssize(band_names); ++band) {
    for (std::size_t i = 0; i < statistics.size(); ++i) {
      const std::string name = band_names.size() == 1
                                   ? statistics[i].name
                                   : cat(band_names[band], '_', statistics[i].name);
      if (statistics[i].kind != Kind::frac) {
        columns.push_back(
            {name, statistics[i].kind == Kind::variety,
             [numbers = answers.numbers(band, i)](std::size_t zone) { return numbers[zone]; }});
        continue;
      }
      for (const double value : answers.values(band, i)) {
        const bool is_whole = std::abs(value) < kLargestExactInteger && value == std::trunc(value);
        const auto single = static_cast<float>(value);
        const std::string text = is_whole          ? cat(static_cast<std::int64_t>(value))
                                 : single == value ? cat(single)
                                                   : cat(value);
        columns.push_back(
            {cat(name, '_', text), false, [&answers, band, i, value](std::size_t zone) {
               return answers.share(zone, band, i, value);
             }});
      }
    }
  }
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &StatisticColumn::name);
  refuse_shared_names(zones.fields(), std::move(names));
}

void refuse_shared_names(const std::vector<format::Field>& fields, std::vector<std::string> names) {
  for (const format::Field& field : fields) {
    const auto is_same = [&](const std::string& name) { return same_name(name, field.name); };
    refuse_if(std::ranges::any_of(names, is_same),
              cat("-select ", field.name, ": another column has that name. Leave one out, or ",
                  "rename the field with -sql"));
    names.push_back(field.name);
  }
}

}  // namespace spt
