#include "lib/raster/types.h"

#include <algorithm>
#include <array>

namespace spt {

GDALDataType working_type(GDALDataType type) {
  type = GDALGetNonComplexDataType(type);
  return GDALDataTypeIsFloating(type) != 0 && GDALGetDataTypeSizeBytes(type) < 4 ? GDT_Float64
                                                                                 : type;
}

CellType cell_type(GDALDataType type) {
  type = working_type(type);
  using enum CellKind;
  const auto integer_kind = GDALDataTypeIsSigned(type) != 0 ? signed_integer : unsigned_integer;
  return {GDALDataTypeIsFloating(type) != 0 ? real : integer_kind,
          static_cast<std::uint8_t>(GDALGetDataTypeSizeBytes(type))};
}

bool holds_exactly(GDALDataType type, double value) {
  const CellType cell = cell_type(type);
  if (std::isnan(value)) return cell.kind == CellKind::real;
  return cell_to_double(to_cell(value, cell), cell) == value;
}

double stored_as(GDALDataType type, double value) {
  std::array<double, 2> cell{};
  GDALCopyWords(&value, GDT_Float64, 0, cell.data(), type, 0, 1);
  GDALCopyWords(cell.data(), type, 0, &value, GDT_Float64, 0, 1);
  return value;
}

GDALDataType smallest_type_for(std::span<const double> values) {
  for (const GDALDataType type :
       {GDT_Byte, GDT_UInt16, GDT_Int16, GDT_UInt32, GDT_Int32, GDT_Float32}) {
    if (std::ranges::all_of(values, [&](double value) { return holds_exactly(type, value); }))
      return type;
  }
  return GDT_Float64;
}

std::optional<double> nodata_of(GDALRasterBand& band) {
  int present = FALSE;
  const GDALDataType type = band.GetRasterDataType();
  const double value = type == GDT_Int64 ? static_cast<double>(band.GetNoDataValueAsInt64(&present))
                       : type == GDT_UInt64
                           ? static_cast<double>(band.GetNoDataValueAsUInt64(&present))
                           : band.GetNoDataValue(&present);
  return present != 0 ? std::optional(value) : std::nullopt;
}

double as_stored_nodata(GDALDataType type, double nodata) {
  // The limits of Float32 are often written with too few digits, and lie just outside it.
  if (type == GDT_Float32) return GDALAdjustValueToDataType(type, nodata, nullptr, nullptr);
  return GDALDataTypeIsFloating(type) != 0 ? stored_as(type, nodata) : nodata;
}

std::optional<double> stored_nodata_of(GDALRasterBand& band) {
  const std::optional<double> declared = nodata_of(band);
  return declared ? as_stored_nodata(band.GetRasterDataType(), *declared) : declared;
}

}  // namespace spt
