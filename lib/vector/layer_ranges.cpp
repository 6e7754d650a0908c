#include "lib/vector/layer_ranges.h"

#include <utility>

#include "lib/gdal/datasets.h"
#include "lib/gdal/error_trap.h"

namespace spt {
namespace {

using Numbered = FeatureRange::Numbered;

// Several blocks' worth. A file of less than two ranges does not repay opening it again.
std::uint64_t range_bytes() {
  return std::max(1.0, configured_number("SPT_RANGE_BYTES", 4 << 20));
}

std::string as_sql_name(std::string_view name) {
  return cat('"', CPLString(name.data(), name.size()).replaceAll('"', "\"\""), '"');
}

std::string as_sql_text(std::string_view text) {
  return cat('\'', CPLString(text.data(), text.size()).replaceAll('\'', "''"), '\'');
}

// The first column of the first row, unless it is null or the query fails.
std::optional<GIntBig> queried_number(GDALDataset& dataset, const std::string& query) {
  const ErrorTrap quiet;
  OGRLayer* result = dataset.ExecuteSQL(query.c_str(), nullptr, nullptr);
  if (result == nullptr) return std::nullopt;
  std::optional<GIntBig> number;
  if (const OGRFeatureUniquePtr row{result->GetNextFeature()};
      row && row->GetFieldCount() > 0 && row->IsFieldSetAndNotNull(0) != 0)
    number = row->GetFieldAsInteger64(0);
  dataset.ReleaseResultSet(result);
  return number;
}

// A view has no key that its rows are ordered by.
bool is_keyed_table(GDALDataset& dataset, OGRLayer& layer) {
  return *layer.GetFIDColumn() != '\0' &&
         queried_number(dataset,
                        "SELECT COUNT(*) FROM sqlite_master WHERE type = 'table' AND name = " +
                            as_sql_text(layer.GetName())) == 1;
}

std::uint64_t bytes_of_a_layer(GDALDataset& dataset) {
  VSIStatBufL status;
  const bool is_file =
      VSIStatL(dataset.GetDescription(), &status) == 0 && VSI_ISREG(status.st_mode);
  return is_file ? status.st_size / dataset.GetLayerCount() : 0;
}

std::vector<FeatureRange> even_ranges(Numbered numbered, GIntBig first, GIntBig last,
                                      std::uint64_t bytes) {
  std::vector<FeatureRange> ranges;
  const __int128_t numbers = __int128_t{last} - first + 1;
  const __int128_t count = std::min<__int128_t>(numbers, bytes / range_bytes());
  const auto edge = [&](__int128_t i) { return static_cast<GIntBig>(first + numbers * i / count); };
  for (__int128_t i = 0; i < count && last < GINTBIG_MAX; ++i)
    ranges.push_back({numbered, edge(i), edge(i + 1), static_cast<std::uint64_t>(bytes / count)});
  return ranges;
}

std::vector<FeatureRange> ranges_of_keys(GDALDataset& dataset, OGRLayer& layer,
                                         std::uint64_t bytes) {
  const auto extreme = [&](std::string_view function) {
    return queried_number(dataset, cat("SELECT ", function, '(', as_sql_name(layer.GetFIDColumn()),
                                       ") + 0 FROM ", as_sql_name(layer.GetName())));
  };
  if (!is_keyed_table(dataset, layer)) return {};
  const std::optional<GIntBig> first = extreme("MIN");
  const std::optional<GIntBig> last = extreme("MAX");
  if (!first || !last) return {};
  return even_ranges(Numbered::by_key, *first, *last, bytes);
}

// GDAL's stream can start only where a row group does.
std::vector<FeatureRange> ranges_of_row_groups(OGRLayer& layer, std::uint64_t bytes) {
  const auto item = [&](const std::string& name) {
    const char* text = layer.GetMetadataItem(name.c_str(), "_PARQUET_");
    return text != nullptr ? CPLAtoGIntBig(text) : 0;
  };
  const GIntBig rows = layer.GetFeatureCount(FALSE);
  std::vector<FeatureRange> ranges;
  GIntBig end = 0;
  for (GIntBig group = 0, groups = item("NUM_ROW_GROUPS"); group < groups && rows > 0; ++group) {
    const GIntBig size = item(cat("ROW_GROUPS[", group, "].NUM_ROWS"));
    if (size == 0) continue;
    // Starting a stream costs more than in the other formats.
    if (ranges.empty() || ranges.back().bytes >= 2 * range_bytes())
      ranges.push_back({Numbered::by_row, end, end, 0});
    ranges.back().end = end += size;
    ranges.back().bytes += static_cast<std::uint64_t>(__int128_t{bytes} * size / rows);
  }
  return end == rows ? ranges : std::vector<FeatureRange>();
}

}  // namespace

std::vector<FeatureRange> ranges_of(GDALDataset& dataset, const IngestRequest& request) {
  OGRLayer& layer = *request.layer;
  const std::uint64_t bytes = bytes_of_a_layer(dataset);
  if (bytes < 2 * range_bytes() || request.is_query_result || layer.GetSpatialFilter() != nullptr)
    return {};
  std::vector<FeatureRange> ranges;
  if (is_of_driver(dataset, {"ESRI Shapefile"})) {
    layer.SetAttributeFilter(nullptr);
    ranges = even_ranges(Numbered::by_record, 0, layer.GetFeatureCount(FALSE) - 1, bytes);
  } else if (layer.GetAttrQueryString() != nullptr) {
    return {};  // The driver may have an index for the condition, and an order of its own.
  } else if (is_of_driver(dataset, {"GPKG"})) {
    ranges = ranges_of_keys(dataset, layer, bytes);
  } else if (is_of_driver(dataset, {"Parquet"}) &&
             layer.TestCapability(OLCFastSetNextByIndex) != 0) {
    ranges = ranges_of_row_groups(layer, bytes);
  }
  if (ranges.size() < 2) ranges.clear();
  return ranges;
}

bool go_to(OGRLayer& layer, const FeatureRange& range) {
  const std::string key = as_sql_name(layer.GetFIDColumn());
  if (range.numbered != Numbered::by_key) return layer.SetNextByIndex(range.first) == OGRERR_NONE;
  return layer.SetAttributeFilter(
             cat(key, " >= ", range.first, " AND ", key, " < ", range.end).c_str()) == OGRERR_NONE;
}

bool can_narrow(GDALDataset& dataset, const IngestRequest& request) {
  OGRLayer& layer = *request.layer;
  if (layer.TestCapability(OLCFastGetExtent) == 0) return false;
  // Even without an index, a shapefile's header may show that all of it can be left out.
  if (is_of_driver(dataset, {"ESRI Shapefile"})) return true;
  return layer.TestCapability(OLCFastSpatialFilter) != 0 &&
         (is_of_driver(dataset, {"FlatGeobuf", "Parquet"}) ||
          (is_of_driver(dataset, {"GPKG"}) && request.where.empty() &&
           is_keyed_table(dataset, layer)));
}

bool pays_to_narrow(OGRLayer& layer, const Box& extent, const Box& area) {
  constexpr double kMostShare = 0.125;
  if (!extent.meets(area)) return true;
  const auto share = [](const Range& all, const Range& part) {
    return (std::min(all.max, part.max) - std::max(all.min, part.min)) / all.size();
  };
  return layer.TestCapability(OLCFastSpatialFilter) != 0 &&
         share(extent.x, area.x) * share(extent.y, area.y) <= kMostShare;
}

bool narrow_to(GDALDataset& dataset, OGRLayer& layer, const Box& area) {
  if (area.empty() || layer.TestCapability(OLCFastSpatialFilter) == 0) return false;
  if (!is_of_driver(dataset, {"GPKG"})) {
    layer.SetSpatialFilterRect(area.x.min, area.y.min, area.x.max, area.y.max);
    return true;
  }
  // GDAL's own spatial filter would give the features in the order of the R-tree.
  const std::string tree =
      as_sql_name(cat("rtree_", layer.GetName(), '_', layer.GetGeometryColumn()));
  layer.SetAttributeFilter(cat(as_sql_name(layer.GetFIDColumn()), " IN (SELECT id FROM ", tree,
                               " WHERE maxx >= ", area.x.min, " AND minx <= ", area.x.max,
                               " AND maxy >= ", area.y.min, " AND miny <= ", area.y.max, ')')
                               .c_str());
  return true;
}

}  // namespace spt
