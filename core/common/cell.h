// Raster cell types, and GDAL's conversion of a burn value to each.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

#include "core/common/portable.h"

namespace spt {

enum class CellKind : std::uint8_t { unsigned_integer, signed_integer, real };

/// A cell's value travels as its bits, in the low bytes of a 64-bit word.
struct CellType {
  CellKind kind = CellKind::real;
  std::uint8_t bytes = 8;

  SPT_PORTABLE std::uint64_t mask() const { return ~std::uint64_t{0} >> (64 - 8 * bytes); }
  SPT_PORTABLE std::uint64_t sign_bit() const { return std::uint64_t{1} << (8 * bytes - 1); }
  bool operator==(const CellType&) const = default;
};

/// Integers are rounded, halves away from zero, and clamped; NaN becomes zero.
SPT_PORTABLE std::uint64_t to_cell(double value, CellType type) {
  if (type.kind == CellKind::real) {
    // Devices disagree on the sign and payload of a computed NaN.
    if (value != value) return type.bytes == 8 ? 0x7FF8000000000000 : 0x7FC00000;
    return type.bytes == 8 ? bits_as<std::uint64_t>(value)
                           : bits_as<std::uint32_t>(static_cast<float>(value));
  }
  if (value != value) return 0;
  const double rounded = fabs(value) < 0x1p52 ? value + copysign(0.5, value) : value;
  const auto half_range = static_cast<double>(type.sign_bit());
  if (type.kind == CellKind::unsigned_integer) {
    if (rounded <= 0) return 0;
    return rounded >= 2 * half_range ? type.mask() : static_cast<std::uint64_t>(rounded);
  }
  if (rounded <= -half_range) return type.sign_bit();
  if (rounded >= half_range) return type.sign_bit() - 1;
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(rounded)) & type.mask();
}

/// Converts exactly where the type allows, and otherwise clamps.
inline std::uint64_t integer_to_cell(__int128_t value, CellType type) {
  if (type.kind == CellKind::real) return to_cell(static_cast<double>(value), type);
  const __int128_t low =
      type.kind == CellKind::signed_integer ? -static_cast<__int128_t>(type.sign_bit()) : 0;
  return static_cast<std::uint64_t>(clamped(value, low, low + type.mask())) & type.mask();
}

/// A number that a user gave for a cell. A 64-bit cell can hold more digits than a double.
struct CellValue {
  double real = 0;
  std::optional<__int128_t> integer{};  ///< Set if it was written as one.

  std::uint64_t as(CellType type) const {
    return integer && type.kind != CellKind::real ? integer_to_cell(*integer, type)
                                                  : to_cell(real, type);
  }
};

/// `type` must be an integer type.
inline __int128_t cell_to_integer(std::uint64_t cell, CellType type) {
  if (type.kind == CellKind::unsigned_integer) return cell;
  return static_cast<__int128_t>(cell ^ type.sign_bit()) - type.sign_bit();
}

inline double cell_to_double(std::uint64_t cell, CellType type) {
  if (type.kind == CellKind::real) {
    return type.bytes == 8 ? bits_as<double>(cell)
                           : bits_as<float>(static_cast<std::uint32_t>(cell));
  }
  if (type.kind == CellKind::unsigned_integer) return static_cast<double>(cell);
  return static_cast<double>(static_cast<std::int64_t>((cell ^ type.sign_bit()) - type.sign_bit()));
}

/// Above this, a double no longer holds every integer.
inline constexpr double kLargestExactInteger = 0x1p53;

/// Whether to_cell() changes `value` by more than rounding, because the type's range ends before
/// it.
inline bool is_clamped(double value, CellType type) {
  const double stored = cell_to_double(to_cell(value, type), type);
  return type.kind == CellKind::real ? std::isinf(stored) && !std::isinf(value)
                                     : std::abs(stored - value) > 0.5;
}

/// Whether integer_to_cell() clamps `value`, or rounds one that not even a double would hold.
inline bool is_altered(__int128_t value, CellType type) {
  const std::uint64_t cell = integer_to_cell(value, type);
  if (type.kind != CellKind::real) return cell_to_integer(cell, type) != value;
  return std::abs(static_cast<double>(value)) >= kLargestExactInteger &&
         static_cast<__int128_t>(cell_to_double(cell, type)) != value;
}

/// An unsigned number that is ordered as the cell's values are.
SPT_PORTABLE std::uint64_t to_order_key(std::uint64_t cell, CellType type) {
  if (type.kind == CellKind::unsigned_integer) return cell;
  const bool negative_real = type.kind == CellKind::real && (cell & type.sign_bit()) != 0;
  return cell ^ (negative_real ? type.mask() : type.sign_bit());
}

inline std::uint64_t from_order_key(std::uint64_t key, CellType type) {
  if (type.kind == CellKind::unsigned_integer) return key;
  const bool negative_real = type.kind == CellKind::real && (key & type.sign_bit()) == 0;
  return key ^ (negative_real ? type.mask() : type.sign_bit());
}

}  // namespace spt
