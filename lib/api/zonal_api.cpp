// The C API's zonal statistics, and the Python package's own way to them.
#include "lib/api/endpoints.h"
#include "lib/vector/table_arrays.h"
#include "lib/zonal/zonal.h"

using namespace spt;
using namespace spt::api;

struct SPTZonalOptions : ZonalOptions {
  std::vector<DatasetRef> more_sources;
};

namespace {

ZonalOptions options_for(const SPTZonalOptions* given, const char* output, const char* zones,
                         GDALDatasetH zones_dataset) {
  ZonalOptions options = required(given, "options");
  set_sources(options.source, zones, zones_dataset, given->more_sources);
  set_output(options.output, output);
  refuse_if(options.output.name.empty() && !options.output.format.empty(), "-of needs an output");
  return options;
}

ZonalResult run(const ZonalOptions& options, GDALProgressFunc progress, void* progress_data,
                const std::function<void(const ZoneTable&)>& take) {
  Reporter reporter(progress, progress_data);
  ZonalResult result = zonal_statistics(options, reporter.progress(),
                                        reporter.notify(options.resources.quiet), take);
  reporter.notify(!options.resources.timing)(result.as_json());
  return result;
}

// python/gdal_spt/_zonal_rasters.py mirrors this.
struct RasterParts {
  const char* name;
  GDALDatasetH dataset;
  /// Null for a raster that GDAL reads. Otherwise the data set gives only the grid, and this is a
  /// CellSource::Reader that returns 0 if it has raised an exception.
  int (*read)(int left, int top, int right, int bottom, int first, int count, double* out);
  const char* const* band_names;
  int block_width;
  int block_height;
};

ZonalRaster raster_of(const RasterParts& parts) {
  if (parts.read == nullptr) return {input_of(parts.name, parts.dataset, "raster")};
  const zonal::CellSource::Reader reader = [read = parts.read](const Window& at, int first,
                                                               int count, double* out) {
    if (read(at.left, at.top, at.right, at.bottom, first, count, out) == 0) throw Cancelled();
  };
  return {{parts.name, GDALDataset::FromHandle(parts.dataset)},
          zonal::CellSource{parts.name, to_arguments(parts.band_names), parts.block_width,
                            parts.block_height,
                            [reader] { return zonal::CellSource::Reader(reader); }}};
}

using TakeColumn = void (*)(const ValueArray* column, std::int64_t rows);

// Whatever is no number becomes text.
void hand_over_field(const Zones& zones, std::size_t number, TakeColumn take) {
  const format::Field& field = zones.fields()[number];
  format::Column all =
      format::Column::of_nulls(is_number(field.type) ? field.type : format::FieldType::text, 0);
  zones.for_each_block([&](const SourceLayer& layer, format::LazyBlock& block, const auto& rows) {
    const format::Column column = zones.values_in(layer, block, number);
    for (const std::uint32_t row : rows) {
      if (!column.is_set(row)) {
        all.add_missing(format::Presence::null);
      } else if (is_number(field.type)) {
        all.add_integer(column.words[row]);
      } else {
        all.add_bytes(format::value_as_text(column, row));
      }
    }
  });
  const std::vector<std::int64_t> starts(all.entry_starts.begin(), all.entry_starts.end());
  const ValueArray array = {
      field.name.c_str(),    static_cast<std::int32_t>(all.type),
      field.subtype,         reinterpret_cast<const std::uint8_t*>(all.presence.data()),
      all.words.data(),      starts.data(),
      all.entry_bytes.data()};
  take(&array, static_cast<std::int64_t>(all.size()));
}

void hand_over(const ZoneTable& table, TakeColumn take) {
  for (std::size_t field = 0; field < table.zones.fields().size(); ++field)
    hand_over_field(table.zones, field, take);
  std::vector<std::int64_t> words(table.zones.count());
  for (const StatisticColumn& column : table.columns) {
    for (std::size_t zone = 0; zone < words.size(); ++zone)
      words[zone] = std::bit_cast<std::int64_t>(column.number_of(zone));
    const ValueArray array = {column.name.c_str(),
                              static_cast<std::int32_t>(format::FieldType::real),
                              0,
                              nullptr,
                              words.data(),
                              nullptr,
                              nullptr};
    take(&array, std::ssize(words));
  }
}

}  // namespace

SPTZonalOptions* SPTZonalOptionsNew(CSLConstList arguments) {
  return new_options<SPTZonalOptions>(arguments);
}

void SPTZonalOptionsFree(SPTZonalOptions* options) {
  delete options;
}

CPLErr SPTZonalOptionsAddSource(SPTZonalOptions* options, const char* path, GDALDatasetH dataset) {
  return api_call(CE_Failure, [&] {
    required(options, "options").more_sources.push_back(input_of(path, dataset, "path"));
    return CE_None;
  });
}

GDALDatasetH SPTZonal(const char* output, const char* zones, GDALDatasetH zones_dataset,
                      const char* raster, GDALDatasetH raster_dataset,
                      const SPTZonalOptions* options, GDALProgressFunc progress,
                      void* progress_data) {
  return api_call<GDALDatasetH>(nullptr, [&]() -> GDALDatasetH {
    ZonalOptions chosen = options_for(options, output, zones, zones_dataset);
    chosen.raster = {input_of(raster, raster_dataset, "raster")};
    const std::string location = location_of(chosen.output.name);
    ZonalResult result = run(chosen, progress, progress_data, nullptr);
    return result.in_memory ? result.in_memory.release() : open_result(location, GDAL_OF_VECTOR);
  });
}

/// No part of the C API. `rasters` are two RasterParts, of which the weights' may have no name.
/// Without an output, `take` gets each column.
extern "C" SPT_API CPLErr SPTPrivateZonal(const char* output, const char* zones,
                                          GDALDatasetH zones_dataset, const void* rasters,
                                          const SPTZonalOptions* options, TakeColumn take,
                                          GDALProgressFunc progress, void* progress_data) {
  return api_call(CE_Failure, [&] {
    const auto* parts = static_cast<const RasterParts*>(rasters);
    ZonalOptions chosen = options_for(options, output, zones, zones_dataset);
    chosen.raster = raster_of(parts[0]);
    if (chosen.weights.is_given()) chosen.weights = raster_of(parts[1]);
    const std::function<void(const ZoneTable&)> to_python = [&](const ZoneTable& table) {
      hand_over(table, take);
    };
    run(chosen, progress, progress_data, output == nullptr ? to_python : nullptr);
    return CE_None;
  });
}
