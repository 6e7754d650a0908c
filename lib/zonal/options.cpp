#include "lib/zonal/options.h"

namespace spt {
namespace {

using StatisticKind = zonal::Statistic::Kind;

// In the order of the kinds.
constexpr std::array<std::string_view, 13> kStatisticNames = {
    "count", "area",   "sum",      "mean",     "min",     "max", "variance",
    "stdev", "median", "majority", "minority", "variety", "frac"};

// From 0 to 1, for quantile(q=0.25), quantile_25 and q25.
std::optional<double> quantile_named(std::string_view name) {
  constexpr std::string_view kCall = "quantile(q=";
  if (name.starts_with(kCall) && name.ends_with(')'))
    return parse_number(name.substr(kCall.size(), name.size() - kCall.size() - 1));
  for (const std::string_view prefix : {"quantile_", "q"}) {
    if (!name.starts_with(prefix)) continue;
    const std::optional<double> percent = parse_number(name.substr(prefix.size()));
    if (!percent) continue;
    refuse_if(
        *percent > 0 && *percent < 1,
        cat("-stat ", name,
            " may mean a share or a percentage. Write quantile(q=...), with a share from 0 to 1"));
    return *percent / 100;
  }
  return std::nullopt;
}

NamedStatistic statistic_named(const std::string& given) {
  constexpr std::string_view kWeighted = "weighted_";
  std::string name = lower_case(given);
  std::erase(name, ' ');
  const bool is_weighted = name.starts_with(kWeighted);
  const std::string plain = name.substr(is_weighted ? kWeighted.size() : 0);
  if (const std::optional<double> quantile = quantile_named(plain)) {
    refuse_if(!(*quantile >= 0 && *quantile <= 1),
              cat("-stat ", given, " is no quantile. Write q25 or quantile(q=0.25) for a quarter"));
    return {{StatisticKind::quantile, is_weighted, *quantile},
            cat(is_weighted ? kWeighted : "", "quantile_", CPLSPrintf("%.12g", *quantile * 100))};
  }
  const auto* found = std::ranges::find(kStatisticNames, plain);
  refuse_if(found == kStatisticNames.end(),
            cat("-stat has no '", given, "'. It has ", join(kStatisticNames, ", "),
                ", quantiles such as q25, and weighted forms such as weighted_mean"));
  const auto kind = static_cast<StatisticKind>(found - kStatisticNames.begin());
  refuse_if(is_weighted && (kind == StatisticKind::count || kind == StatisticKind::area ||
                            kind == StatisticKind::min || kind == StatisticKind::max ||
                            kind == StatisticKind::variety),
            cat("-stat ", plain, " has no weighted form"));
  return {{kind, is_weighted}, name};
}

}  // namespace

Flags ZonalOptions::flags() {
  const auto read_statistics = [this](Values& v) {
    const std::vector<std::string> names = split_list(v.text());
    refuse_if(names.empty(), "-stat lists nothing. Write -stat mean, or -stat mean,median");
    for (const std::string& name : names) {
      NamedStatistic statistic = statistic_named(name);
      if (std::ranges::count(statistics, statistic.name, &NamedStatistic::name) == 0)
        statistics.push_back(std::move(statistic));
    }
  };
  const auto read_pixels = [this](Values& v) {
    pixels = v.takes("center") ? Pixels::centre
                               : static_cast<Pixels>(v.choice({"exact", "centre", "touched"}));
  };
  const auto read_fields = [this](Values& v) {
    std::ranges::copy(split_list(v.text()), std::back_inserter(fields));
  };
  const Flags counting = {
      {"-stat", "NAME,...",
       "count, sum, mean, min, max, variance, stdev, median, q25, majority, minority, variety, "
       "frac, area, or weighted_mean and its like. Default: count,mean,min,max",
       read_statistics},
      {"-weights", "RASTER", "The weights of the weighted forms, on the same grid",
       into(weights.name)},
      {"-pixels", "exact|centre|touched", "The cells of a zone. Default: exact, by their shares",
       read_pixels},
      {"-b", "BAND...", "The bands to use. Default: all",
       [this](Values& v) { read_bands(v, bands, false); }},
      {"-wrapdateline", "", "Take segments the short way over the antimeridian",
       into(wrap_dateline)},
  };
  const Flags writing = {
      {"-select", "FIELD,...", "The zones' fields to copy. Default: none", read_fields},
      {"-nln", "NAME", "The output layer. Default: the file's name", into(layer_name)},
      {"-dsco", "NAME=VALUE", "A data set creation option", into_settings(output.creation_options)},
      {"-lco", "NAME=VALUE", "A layer creation option", into_settings(layer_options)},
  };
  return joined({counting, measuring.flags(), source.flags(), writing,
                 picked(output.flags(), {{"-of"}, {"-overwrite"}}), resources.flags()});
}

void ZonalOptions::set_paths(const std::vector<std::string>& paths) {
  require_paths(paths, std::max<std::size_t>(paths.size(), 3), "zones, a raster and an output");
  std::vector<DatasetRef> inputs(paths.size() - 2);
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i].name = paths[i];
  source.set_inputs(std::move(inputs));
  raster.name = paths[paths.size() - 2];
  output.name = paths.back();
}

void ZonalOptions::finish() {
  source.check();
  if (statistics.empty()) {
    for (const char* name : {"count", "mean", "min", "max"})
      statistics.push_back(statistic_named(name));
  }
  const auto weighted = std::ranges::find_if(statistics, &NamedStatistic::is_weighted);
  if (weighted != statistics.end() && !weights.is_given())
    throw UsageError("-stat ", weighted->name, " needs -weights RASTER");
  refuse_if(weighted == statistics.end() && weights.is_given(),
            "-weights needs a weighted statistic, such as -stat weighted_mean");
}

}  // namespace spt
