// GDAL's data types and the cells that we compute.
#pragma once

#include <gdal_priv.h>

#include <optional>
#include <span>
#include <string>

#include "core/common/cell.h"

namespace spt::apps {

/// The type in which we compute a band's cells. GDAL converts the rest: complex types and Float16.
GDALDataType working_type(GDALDataType type);
burn::CellType cell_type(GDALDataType type);

/// Throws UsageError for a name that this GDAL does not know.
GDALDataType parse_data_type(const std::string& name);

bool holds_exactly(GDALDataType type, double value);
/// What a cell of that type reads as, after `value` has been written to it.
double stored_as(GDALDataType type, double value);
GDALDataType smallest_type_for(std::span<const double> values);

/// As the band declares it.
std::optional<double> nodata_of(GDALRasterBand& band);
/// As cells read when they hold it, which for a short real type is rounded.
double as_stored_nodata(GDALDataType type, double nodata);
std::optional<double> stored_nodata_of(GDALRasterBand& band);

/// Keeps all 64 bits of an integer that a double would round.
std::uint64_t parse_cell(const std::string& number, burn::CellType type);

}  // namespace spt::apps
