// The result: a row for each zone, with its own fields and then its statistics.
#pragma once

#include "core/zonal/answers.h"
#include "lib/zonal/options.h"
#include "lib/zonal/zones.h"

namespace spt {

struct StatisticColumn {
  std::string name;
  bool is_integer;
  std::function<double(std::size_t zone)> number_of;  ///< NaN for null.
};

struct ZoneTable {
  const Zones& zones;
  std::vector<StatisticColumn> columns;

  /// `answers` outlive it.
  ZoneTable(const Zones& all, const zonal::Answers& answers,
            const std::vector<std::string>& band_names,
            const std::vector<NamedStatistic>& statistics);
};

/// Throws UsageError if a kept field has the name of a statistic's column, or of another.
void refuse_shared_names(const std::vector<format::Field>& fields, std::vector<std::string> names);

}  // namespace spt
