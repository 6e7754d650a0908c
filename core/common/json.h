// Writes the JSON of reports and of -timing. GDAL's writers round numbers, or need a newer release
// than ours may be.
#pragma once

#include <cmath>
#include <vector>

#include "core/common/text.h"

namespace spt {

/// Keys and strings are the project's own words, so nothing is escaped.
class JsonObject {
 public:
  /// `value` is a bool, a number, a string, another object, or a vector or span of any of these. A
  /// number reads back exactly, or is null if it is not finite.
  JsonObject& add(std::string_view key, const auto& value) {
    members_.push_back(cat('"', key, "\": ", text_of(value)));
    return *this;
  }
  /// Rounds to the microsecond.
  JsonObject& add_seconds(std::string_view key, double seconds) {
    return add(key, std::round(seconds * 1e6) / 1e6);
  }

  std::string line() const { return cat('{', join(members_, ", "), '}'); }
  /// With each member on a line of its own.
  std::string page() const { return indented('{', members_, '}'); }

 private:
  static std::string indented(char open, const std::vector<std::string>& items, char close) {
    std::string text(1, open);
    for (const char c : '\n' + join(items, ",\n")) text += c == '\n' ? "\n  " : std::string(1, c);
    return cat(text, '\n', close);
  }

  template <typename T>
  static std::string text_of(const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      return value ? "true" : "false";
    } else if constexpr (std::is_arithmetic_v<T>) {
      return std::isfinite(value) ? cat(value) : "null";
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      return cat('"', value, '"');
    } else if constexpr (std::is_same_v<T, JsonObject>) {
      return value.page();
    } else {
      std::vector<std::string> items(value.size());
      std::ranges::transform(value, items.begin(), text_of<typename T::value_type>);
      const bool flat = items.empty() || std::is_arithmetic_v<typename T::value_type>;
      return flat ? cat('[', join(items, ", "), ']') : indented('[', items, ']');
    }
  }

  std::vector<std::string> members_;
};

}  // namespace spt
