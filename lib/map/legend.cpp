#include "lib/map/legend.h"

#include "lib/map/font.h"

namespace spt {
namespace {

void paint_box(Pixmap& image, const Window& box, const std::function<Colour(double)>& colour_at) {
  for (int row = box.top; row < box.bottom; ++row) {
    for (int column = box.left; column < box.right; ++column) {
      if (image.window().holds(column, row))
        image.set(column, row, {colour_at(fraction(column - box.left, box.width())), 1});
    }
  }
}

}  // namespace

RampLabels RampLabels::of(const MapData& data) {
  if (data.style.attribute.empty()) return {"Density", "low", "high"};
  const Range& range = data.palette.value().range();
  const auto text = [](double value) -> std::string { return CPLSPrintf("%.12g", value); };
  return {data.style.attribute, "≤ " + text(range.min), "≥ " + text(range.max)};
}

Pixmap draw_legend(const MapData& data, const Window& picture) {
  const Palette& palette = data.palette.value();
  const int em = std::clamp(std::max(picture.width(), picture.height()) / 120, 12, 120);
  const int line = em * 3 / 2;
  const Font font(em);
  const bool has_ramp = !palette.ramp().stops.empty();
  const RampLabels labels = RampLabels::of(data);
  const std::string title = has_ramp ? labels.title : data.style.by ? data.style.by->field : "";
  const int first_row = title.empty() ? 0 : 1;
  std::vector<Palette::Entry> entries =
      has_ramp ? std::vector<Palette::Entry>() : palette.entries();
  const int rows = has_ramp ? 2
                            : std::clamp(picture.height() * 3 / 4 / line, 1,
                                         std::max(static_cast<int>(entries.size()), 1));
  int column_width =
      has_ramp ? std::max(12 * em, font.width_of(labels.low + labels.high) + 2 * em) : 0;
  for (const Palette::Entry& entry : entries)
    column_width = std::max(column_width, font.width_of(entry.name) + line + em);
  // It takes at most a third of the picture's width, unless one column needs more.
  const auto room =
      static_cast<std::size_t>(rows) * std::max(picture.width() / 3 / std::max(column_width, 1), 1);
  if (entries.size() > room) {
    entries[room - 1] = {cat("and ", entries.size() - room + 1, " more"), data.style.background};
    entries.resize(room);
    column_width = std::max(column_width, font.width_of(entries.back().name) + line + em);
  }
  const auto count = static_cast<int>(entries.size());
  const int width =
      std::max(std::max(divide_up(count, rows), 1) * column_width, font.width_of(title) + em) + em;
  const int height = (first_row + rows) * line + em;
  const Window panel = {picture.left + em, picture.bottom - em - height,
                        picture.left + em + std::min(width, picture.width()), picture.bottom - em};

  const bool is_dark = data.style.background.is_dark();
  const Colour ink = Colour::of(is_dark ? 0xE8E8E8 : 0x202020);
  Pixmap image(panel, {data.style.background.towards(ink, 0.06F), 0.9F});
  const int left = panel.left + em;
  const auto baseline = [&](int row) { return panel.top + em / 2 + row * line + em * 9 / 8; };
  font.write(title, left, baseline(0), ink, image);
  for (int i = 0; i < count; ++i) {
    const int x = left + i / rows * column_width;
    const int y = baseline(first_row + i % rows);
    paint_box(image, {x, y - em * 3 / 4, x + em, y}, [&](double) { return entries[i].colour; });
    font.write(entries[i].name, x + line, y, ink, image);
  }
  if (!has_ramp) return image;
  const int right = left + column_width - em;
  paint_box(image, {left, baseline(1) - em * 3 / 4, right, baseline(1) + em / 4},
            [&](double place) { return palette.ramp().at(place); });
  font.write(labels.low, left, baseline(2), ink, image);
  font.write(labels.high, right - font.width_of(labels.high), baseline(2), ink, image);
  return image;
}

}  // namespace spt
