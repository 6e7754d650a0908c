// What was met while features were read.
#pragma once

#include <cstdint>

namespace spt {

struct IngestReport {
  std::uint64_t curves = 0;  ///< Features that were turned into line segments.
  std::uint64_t without_geometry = 0;
  std::uint64_t failures = 0;
  bool text_is_utf8 = true;  ///< Known only when copying.

  void add(const IngestReport& other) {
    curves += other.curves;
    without_geometry += other.without_geometry;
    failures += other.failures;
    text_is_utf8 = text_is_utf8 && other.text_is_utf8;
  }
};

}  // namespace spt
