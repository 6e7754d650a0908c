// GDAL's data types and the cells that we compute.
#pragma once

#include <gdal_priv.h>

#include <optional>
#include <span>
#include <string>

#include "core/common/cell.h"

namespace spt {

/// The type in which we compute a band's cells. GDAL converts the rest: complex types and Float16.
GDALDataType working_type(GDALDataType type);
CellType cell_type(GDALDataType type);

bool holds_exactly(GDALDataType type, double value);
/// What a cell of that type reads as, after `value` has been written to it.
double stored_as(GDALDataType type, double value);
GDALDataType smallest_type_for(std::span<const double> values);

/// The nodata value as the band declares it.
std::optional<double> nodata_of(GDALRasterBand& band);
/// A nodata value as it reads back from a cell. A real type of less than 64 bits rounds it.
double as_stored_nodata(GDALDataType type, double nodata);
std::optional<double> stored_nodata_of(GDALRasterBand& band);

}  // namespace spt
