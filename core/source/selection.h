// Which features of a block are wanted, in which band, and with what value.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace spt::source {

/// The band of a feature that is left out.
inline constexpr std::uint16_t kNoBand = UINT16_MAX;

/// What the attributes say about each feature of a block. An empty list means that all are alike:
/// they go to band 0, or have the value 1.
struct Selection {
  std::vector<std::uint16_t> bands;
  /// The bits of a cell, a double or an int64, as the job asked.
  std::vector<std::uint64_t> values;
  std::optional<std::uint64_t> common_value;  ///< If set, it stands for that 1.
  std::vector<double> widths;                 ///< Empty unless a field gives them. Null is NaN.

  bool skips(std::size_t feature) const { return !bands.empty() && bands[feature] == kNoBand; }
};

}  // namespace spt::source
