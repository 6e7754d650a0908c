#include "lib/vector/band_classes.h"

#include <atomic>
#include <mutex>
#include <set>
#include <unordered_map>

#include "core/source/selection.h"
#include "lib/gdal/guard.h"

namespace spt {
namespace {

// A number has one spelling, whether it is stored as an integer or as a real.
std::string spelling_of(double number) {
  return std::abs(number) < 0x1p53 && number == std::floor(number)
             ? cat(static_cast<std::int64_t>(number))
             : cat(number);
}

std::string spelling_of(const format::Column& column, std::size_t row) {
  return column.type == format::FieldType::real ? spelling_of(column.real(row))
                                                : format::value_as_text(column, row);
}

// Calls `band_of` once for each distinct value, and `assign` for each row that has a value.
template <typename BandOf, typename Assign>
void for_distinct_values(const format::Column& column, BandOf band_of, Assign assign) {
  std::vector<int> by_entry(column.entry_count(), -1);
  std::unordered_map<std::int64_t, int> by_number;
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (!column.is_set(row) ||
        (column.type == format::FieldType::real && std::isnan(column.real(row))))
      continue;
    int& band = format::is_number(column.type)
                    ? by_number.try_emplace(column.words[row], -1).first->second
                    : by_entry[static_cast<std::size_t>(column.words[row])];
    if (band < 0) band = band_of(spelling_of(column, row));
    assign(row, static_cast<std::uint16_t>(band));
  }
}

std::vector<std::string> all_values(const std::string& field,
                                    const std::vector<SourceLayer>& layers, std::size_t limit,
                                    unsigned threads, std::atomic<bool>& has_nulls) {
  std::set<std::string> values;
  std::mutex mutex;
  const auto note = [&](const std::string& value) {
    const std::lock_guard lock(mutex);
    values.insert(value);
    BandClasses::refuse_too_many(field, values.size(), limit);
    return 0;
  };
  for (const SourceLayer& layer : layers) {
    layer.unfiltered.for_each_block(threads, [&](format::LazyBlock& block, unsigned) {
      std::size_t rows = 0;
      for_distinct_values(SourceLayer::values_in(block, layer.band_field.value()), note,
                          [&](std::size_t, std::uint16_t) { ++rows; });
      if (rows < block.entry().feature_count) has_nulls = true;
    });
  }
  if (values.empty())
    throw UsageError("-by ", field, " makes no bands, because the field is null in every feature");
  return {values.begin(), values.end()};
}

}  // namespace

void BandClasses::refuse_too_many(const std::string& field, std::size_t count, std::size_t limit) {
  if (count <= limit) return;
  throw UsageError("-by ", field, " would make more than the limit of ", limit,
                   limit == kMaxBands ? " bands" : " codes", ". List the values you want: -by ",
                   field, "=A,B,C");
}

BandSplit BandSplit::parse(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) return {text, {}};
  BandSplit split = {text.substr(0, equals), split_list(text.substr(equals + 1))};
  if (split.values.empty())
    throw UsageError("-by ", text, " lists no values. Write -by FIELD or -by FIELD=A,B,C");
  return split;
}

BandClasses::BandClasses(const BandSplit& split, const std::vector<SourceLayer>& layers,
                         std::size_t limit, unsigned threads, bool keeps_nulls)
    : names_(split.values) {
  const bool numeric = std::ranges::all_of(layers, [](const SourceLayer& layer) {
    return format::is_number(layer.field(layer.band_field.value()).type);
  });
  refuse_too_many(split.field, names_.size(), limit);
  std::atomic<bool> has_nulls = false;
  if (names_.empty()) {
    names_ = all_values(split.field, layers, limit, threads, has_nulls);
    if (numeric)
      std::ranges::stable_sort(names_, {},
                               [](const std::string& name) { return parse_number(name); });
  }
  for (const std::string& name : names_) {
    const std::optional<double> number = parse_number(name);
    if (numeric && !number)
      throw UsageError("-by ", split.field, " holds numbers, and '", name, "' is not one");
    const std::string value = numeric && std::abs(*number) < 0x1p53 ? spelling_of(*number) : name;
    if (!band_by_value_.emplace(value, band_by_value_.size()).second)
      throw UsageError("-by lists ", name, " twice");
  }
  if (keeps_nulls && has_nulls) {
    null_band_ = static_cast<std::uint16_t>(names_.size());
    names_.emplace_back("no value");
  }
  if (!split.values.empty() && std::ranges::none_of(layers, &SourceLayer::is_narrowed))
    warn_of_absent(split.field, layers, threads);
}

void BandClasses::warn_of_absent(const std::string& field, const std::vector<SourceLayer>& layers,
                                 unsigned threads) const {
  std::vector<std::atomic<bool>> is_met(names_.size());
  std::atomic<std::size_t> met = 0;
  const auto note = [&](const std::string& value) {
    const auto found = band_by_value_.find(value);
    if (found != band_by_value_.end() && !is_met[found->second].exchange(true)) ++met;
    return 0;
  };
  for (const SourceLayer& layer : layers) {
    layer.unfiltered.for_each_block(threads, [&](format::LazyBlock& block, unsigned) {
      if (met < names_.size())
        for_distinct_values(SourceLayer::values_in(block, layer.band_field.value()), note,
                            [](std::size_t, std::uint16_t) {});
    });
  }
  std::vector<std::string> absent;
  for (std::size_t band = 0; band < names_.size(); ++band) {
    if (!is_met[band]) absent.push_back(names_[band]);
  }
  if (!absent.empty())
    warn("-by: no feature has ", field, " = ", join(absent, " or "),
         ", so that band stays empty. Check the spelling and the case");
}

void BandClasses::classify(const format::Column& column, std::vector<std::uint16_t>& bands) const {
  bands.assign(column.size(), null_band_);
  const auto band_of = [&](const std::string& value) {
    const auto found = band_by_value_.find(value);
    return found == band_by_value_.end() ? source::kNoBand : found->second;
  };
  for_distinct_values(column, band_of,
                      [&](std::size_t row, std::uint16_t band) { bands[row] = band; });
}

}  // namespace spt
