// The option -width, and the brush that it makes on a grid.
#pragma once

#include "core/burn/drawing.h"
#include "lib/options/command_line.h"

namespace spt {

struct Width {
  double amount = 0;  ///< Metres or pixels. Zero if a field gives it, in metres.
  bool in_pixels = false;
  std::string field{};

  /// Reads 30, 30m, 3px, or else a field's name. Throws UsageError unless it is above zero.
  static Width parse(const std::string& text, std::string_view flag);
};

/// Sets the rule, the brush and the reach. `greatest` is the greatest width that any feature has.
/// Unless it is in pixels, the drawing has its metric.
void use_width(const Width& width, double greatest, burn::Drawing& drawing);

}  // namespace spt
