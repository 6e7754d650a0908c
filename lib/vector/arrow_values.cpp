#include "lib/vector/arrow_values.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <cpl_time.h>
#include <ogr_core.h>

#include <cstring>
#include <ctime>

#include "core/common/box.h"

namespace spt {
namespace {

using format::FieldType;

constexpr std::int64_t kSecondsOfADay = 86400;

// A decimal's format is "d:", its digits, its digits after the point, and its bits unless 128.
struct Decimal {
  int scale;
  int bits;

  explicit Decimal(std::string_view format) {
    const CPLStringList numbers(CSLTokenizeString2(std::string(format.substr(2)).c_str(), ",", 0));
    scale = numbers.size() > 1 ? static_cast<int>(CPLAtoGIntBig(numbers[1])) : 0;
    bits = numbers.size() > 2 ? static_cast<int>(CPLAtoGIntBig(numbers[2])) : 128;
  }

  double at(const ArrowView& values, std::int64_t row) const {
    const __int128_t digits = bits == 32   ? values.get<std::int32_t>(row)
                              : bits == 64 ? values.get<std::int64_t>(row)
                                           : values.get<__int128_t>(row);
    return static_cast<double>(digits) / std::pow(10.0, scale);
  }
};

// Arrow's letters for integers are c, s, i and l, for 8 to 64 bits, and capitals without a sign.
std::int64_t integer_at(const ArrowView& values, std::int64_t row) {
  switch (values.format()[0]) {
    case 'b':
      return values.boolean(row) ? 1 : 0;
    case 'c':
      return values.get<std::int8_t>(row);
    case 'C':
      return values.get<std::uint8_t>(row);
    case 's':
      return values.get<std::int16_t>(row);
    case 'S':
      return values.get<std::uint16_t>(row);
    case 'i':
      return values.get<std::int32_t>(row);
    case 'I':
      return values.get<std::uint32_t>(row);
    case 'L':
      if (values.get<std::int64_t>(row) < 0)
        throw UnnamedError("a value exceeds 2^63 - 1, the limit of OGR. Make its column a float");
      [[fallthrough]];
    default:
      return values.get<std::int64_t>(row);
  }
}

// "tdD" counts days and "tdm" milliseconds. "ts" is followed by a unit, a colon and any time zone.
void add_time(const ArrowView& values, std::int64_t row, format::Column& out) {
  const std::string_view format = values.format();
  if (format == "tdD")
    return add_timestamp(values.get<std::int32_t>(row) * kSecondsOfADay, 1, false, out);
  const std::int64_t per_second = format[2] == 's'   ? 1
                                  : format[2] == 'm' ? 1'000
                                  : format[2] == 'u' ? 1'000'000
                                                     : 1'000'000'000;
  add_timestamp(values.get<std::int64_t>(row), per_second, format.size() > std::strlen("tss:"),
                out);
}

std::optional<std::pair<FieldType, OGRFieldSubType>> types_for(std::string_view format) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> formats) {
    return std::ranges::count(formats, format) > 0;
  };
  if (format == "b") return {{FieldType::integer, OFSTBoolean}};
  if (is_one_of({"c", "C", "s"})) return {{FieldType::integer, OFSTInt16}};
  if (is_one_of({"S", "i"})) return {{FieldType::integer, OFSTNone}};
  if (is_one_of({"I", "l", "L"})) return {{FieldType::integer64, OFSTNone}};
  if (format == "f") return {{FieldType::real, OFSTFloat32}};
  if (format == "g" || (format.starts_with("d:") && Decimal(format).bits <= 128))
    return {{FieldType::real, OFSTNone}};
  if (is_one_of({"u", "U", "vu", "n"})) return {{FieldType::text, OFSTNone}};
  if (is_one_of({"z", "Z", "vz"})) return {{FieldType::binary, OFSTNone}};
  if (is_one_of({"tdD", "tdm"})) return {{FieldType::date, OFSTNone}};
  if (format.starts_with("ts")) return {{FieldType::datetime, OFSTNone}};
  return std::nullopt;
}

// Follows a dictionary's index to its value. Nothing for a null.
std::optional<std::pair<ArrowView, std::int64_t>> look_up(const ArrowView& values,
                                                          std::int64_t row) {
  if (values.is_null(row)) return std::nullopt;
  if (!values.has_dictionary()) return {{values, row}};
  const std::int64_t index = integer_at(values, row);
  if (index < 0 || index >= values.dictionary().size())
    throw UnnamedError("a column names value ", index, " of a dictionary that has ",
                       values.dictionary().size(), ". Check how the array was built");
  return look_up(values.dictionary(), index);
}

}  // namespace

std::optional<format::Field> field_for(const ArrowSchema& column) {
  const auto types = types_for((column.dictionary != nullptr ? *column.dictionary : column).format);
  if (!types) return std::nullopt;
  format::Field field;
  field.name = column.name != nullptr ? column.name : "";
  field.type = types->first;
  field.subtype = types->second;
  return field;
}

double number_at(const ArrowView& values, std::int64_t row) {
  const auto found = look_up(values, row);
  if (!found) return kNaN;
  const auto& [plain, at] = *found;
  switch (plain.format()[0]) {
    case 'g':
      return plain.get<double>(at);
    case 'f':
      return plain.get<float>(at);
    case 'd':
      return Decimal(plain.format()).at(plain, at);
    default:
      return static_cast<double>(integer_at(plain, at));
  }
}

void add_arrow_value(const ArrowView& values, std::int64_t row, format::Column& out) {
  const auto found = look_up(values, row);
  if (!found) return out.add_missing(format::Presence::null);
  const auto& [plain, at] = *found;
  if (format::is_integer(out.type)) return out.add_integer(integer_at(plain, at));
  if (out.type == FieldType::real) return out.add_real(number_at(plain, at));
  if (out.type == FieldType::date || out.type == FieldType::datetime)
    return add_time(plain, at, out);
  out.add_bytes(format::text_of(plain.bytes(at)));
}

void add_timestamp(std::int64_t count, std::int64_t per_second, bool is_utc, format::Column& out) {
  constexpr std::int64_t kMostSeconds = 30000 * 365 * kSecondsOfADay;  // A year has 16 bits.
  constexpr std::uint8_t kUtc = 100;
  const std::int64_t rest = (count % per_second + per_second) % per_second;
  const std::int64_t seconds = count / per_second - (count % per_second < 0 ? 1 : 0);
  if (seconds < -kMostSeconds || seconds > kMostSeconds)
    throw UnnamedError("a time lies over 30,000 years from now. Check its column's unit");
  std::tm time{};
  CPLUnixTimeToYMDHMS(seconds, &time);
  const format::DateTime stored = {
      static_cast<std::int16_t>(time.tm_year + 1900),
      static_cast<std::uint8_t>(time.tm_mon + 1),
      static_cast<std::uint8_t>(time.tm_mday),
      static_cast<std::uint8_t>(time.tm_hour),
      static_cast<std::uint8_t>(time.tm_min),
      is_utc ? kUtc : std::uint8_t{0},
      static_cast<float>(time.tm_sec +
                         static_cast<double>(rest) / static_cast<double>(per_second))};
  out.add_bytes({reinterpret_cast<const char*>(&stored), sizeof stored});
}

}  // namespace spt
