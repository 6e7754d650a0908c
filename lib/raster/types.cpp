#include "lib/raster/types.h"

#include "lib/options/command_line.h"

namespace spt::apps {

GDALDataType working_type(GDALDataType type) {
  type = GDALGetNonComplexDataType(type);
  return GDALDataTypeIsFloating(type) != 0 && GDALGetDataTypeSizeBytes(type) < 4 ? GDT_Float64
                                                                                 : type;
}

burn::CellType cell_type(GDALDataType type) {
  type = working_type(type);
  using enum burn::CellKind;
  const auto integer_kind = GDALDataTypeIsSigned(type) != 0 ? signed_integer : unsigned_integer;
  return {GDALDataTypeIsFloating(type) != 0 ? real : integer_kind,
          static_cast<std::uint8_t>(GDALGetDataTypeSizeBytes(type))};
}

GDALDataType parse_data_type(const std::string& name) {
  const GDALDataType type = GDALGetDataTypeByName(same_name(name, "UInt8") ? "Byte" : name.c_str());
  if (type != GDT_Unknown) return type;
  std::vector<std::string> names;
  for (int known = 1; known < GDT_TypeCount; ++known)
    names.emplace_back(GDALGetDataTypeName(static_cast<GDALDataType>(known)));
  throw UsageError("-ot needs one of ", join(names, ", "), ", not '", name, "'");
}

bool holds_exactly(GDALDataType type, double value) {
  const burn::CellType cell = cell_type(type);
  if (std::isnan(value)) return cell.kind == burn::CellKind::real;
  return burn::cell_to_double(burn::to_cell(value, cell), cell) == value;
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

std::uint64_t parse_cell(const std::string& number, burn::CellType type) {
  const bool negative = number.starts_with('-');
  const char* end = number.data() + number.size();
  std::uint64_t magnitude = 0;
  const auto parsed = std::from_chars(number.data() + (negative ? 1 : 0), end, magnitude);
  if (parsed.ec == std::errc() && parsed.ptr == end) {
    return burn::integer_to_cell(negative ? -static_cast<__int128_t>(magnitude) : magnitude, type);
  }
  return burn::to_cell(parse_number(number).value_or(0), type);
}

}  // namespace spt::apps
