#include "lib/drawing/width.h"

#include "core/burn/wide_rule.h"

namespace spt {

Width Width::parse(const std::string& text, std::string_view flag) {
  std::string word = lower_case(text);
  std::erase(word, ' ');
  const bool in_pixels = word.ends_with("px");
  word.resize(word.size() - (in_pixels ? 2 : word.ends_with('m') ? 1 : 0));
  const std::optional<double> amount = parse_number(word);
  const bool is_name = !amount && !text.empty() && text.find_first_of("0123456789.-") != 0;
  if (is_name) return {0, false, text};
  refuse_if(
      !amount || !(*amount > 0 && std::isfinite(*amount)),
      cat(flag, " needs metres such as 30, pixels such as 3px, or a field, and not '", text, "'"));
  return {amount.value(), in_pixels};
}

void use_width(const Width& width, double greatest, burn::Drawing& drawing) {
  constexpr double kMostRows = 1 << 20;
  constexpr double kMostReach = 1 << 28;
  constexpr int kSteps = 64;
  drawing.rule = burn::LineRule::wide;
  burn::Brush& brush = drawing.brush;
  brush.radius = width.amount / 2;
  brush.has_radii = !width.field.empty();
  brush.follows_ground = !width.in_pixels && !drawing.metric.is_plane();
  if (!width.in_pixels) brush.frame = burn::Frame::of(drawing.metric.from_pixel);
  double columns = 0;  // That a step of one unit can span.
  double rows = 0;
  const auto allow_for = [&](const burn::Frame& frame) {
    columns = std::max(columns, std::hypot(1 / frame.across, frame.shear / frame.down));
    rows = std::max(rows, 1 / frame.down);
  };
  if (brush.follows_ground) {
    const Grid& grid = drawing.grid;
    for (int i = 0; i <= kSteps; ++i) {
      for (int j = 0; j <= kSteps; ++j)
        allow_for(burn::frame_on_ground(drawing.metric, {0.5 + (grid.width - 1.0) * i / kSteps,
                                                         0.5 + (grid.height - 1.0) * j / kSteps}));
    }
    constexpr double kBetweenSamples = 1.1;
    columns *= kBetweenSamples;
    brush.frame.down = 1 / (rows *= kBetweenSamples);
  } else {
    allow_for(brush.frame);
  }
  refuse_if(!(greatest * rows <= kMostRows),
            cat("-width ", greatest, " is more than the limit of ", kMostRows,
                " pixels. It is in metres, or in pixels as 3px"));
  drawing.reach =
      static_cast<int>(std::min(greatest / 2 * std::max(columns, rows), kMostReach)) + 2;
}

}  // namespace spt
