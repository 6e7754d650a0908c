#include "lib/map/scene.h"

#include "driver/attribute_filter.h"
#include "lib/drawing/drawing_report.h"
#include "lib/gdal/error_trap.h"
#include "lib/map/looks.h"

namespace spt {
namespace {

using format::PartKind;

// GDAL's complaint, or nothing if the layer can take the condition.
std::optional<std::string> fault_of(const std::string& condition, OGRLayer& layer) {
  const ErrorTrap trap;
  OGRFeatureQuery query;
  if (query.Compile(&layer, condition.c_str()) == OGRERR_NONE) return std::nullopt;
  return trap.first_failure();
}

std::optional<Colour> only_colour_of(const MapData& data) {
  const std::vector<Palette::Entry>& entries = data.palette.value().entries();
  const bool varies = !data.style.attribute.empty() || data.style.outline ||
                      data.style.colours.size() > 1 ||
                      std::ranges::any_of(entries, [&](const auto& entry) {
                        return entry.colour.bits() != entries[0].colour.bits();
                      });
  if (entries.empty() || data.style.ramps_density()) return Colour();
  return varies ? std::nullopt : std::optional(entries[0].colour);
}

// The middle vertices of some features that are shown, spread over the layers by their size.
std::vector<Point> anchors_of(const std::vector<source::PlacedLayer>& layers) {
  constexpr std::uint64_t kAnchors = 24;
  std::uint64_t all = 1;
  for (const source::PlacedLayer& layer : layers) all += layer.blocks.layer().counts().points;
  std::vector<Point> anchors;
  std::uint64_t so_far = 0;
  for (const source::PlacedLayer& layer : layers) {
    const std::uint64_t before =
        std::exchange(so_far, so_far + layer.blocks.layer().counts().points);
    const std::uint64_t wanted =
        divide_up(so_far * kAnchors, all) - divide_up(before * kAnchors, all);
    if (wanted == 0) continue;
    const source::Selector select = layer.make_selector();
    std::vector<Point> points;
    for_some_blocks(layer.blocks, wanted, [&](format::LazyBlock& block) {
      source::Selection selection;
      select(block.entry(), selection);
      std::vector<Point> shown;
      for (std::size_t row = 0; row < block.entry().feature_count; ++row) {
        if (!selection.skips(row))
          std::ranges::copy(block.geometries().points_of_feature(row), std::back_inserter(shown));
      }
      const std::size_t count =
          shown.empty() ? 0 : divide_up<std::size_t>(wanted, layer.blocks.layer().counts().blocks);
      for (std::size_t i = 0; i < count; ++i)
        points.push_back(shown[(2 * i + 1) * shown.size() / (2 * count)]);
    });
    project::transform_each(layer.to_map.make_sampler(), points);
    std::ranges::copy_if(points, std::back_inserter(anchors),
                         [](Point point) { return is_finite(point); });
  }
  return anchors;
}

burn::PixelLayout ink_layout(bool has_colours) {
  burn::PixelLayout layout;
  layout.merge = burn::Merge::ink;
  layout.words = (has_colours ? burn::kBlueWord : burn::kInkWord) + 1;
  return layout;
}

burn::Drawing thin_drawing(const Grid& grid) {
  burn::Drawing drawing;
  drawing.grid = grid;
  drawing.rule = burn::LineRule::ink;
  drawing.outlines = true;
  drawing.reach = 2;
  return drawing;
}

}  // namespace

Scene::Scene(const MapData& data, Easel& easel, const Choice& choice)
    : data_(data), easel_(easel), only_colour_(only_colour_of(data)) {
  std::vector<std::string> faults;
  for (std::size_t i = 0; i < data.layers.size(); ++i) {
    SourceLayer& layer = filtered_.emplace_back(data.layers[i]);
    if (!choice.filter.empty()) {
      if (const auto fault = fault_of(choice.filter, *layer.definition)) {
        faults.push_back(*fault);
        continue;
      }
      layer.pending_where = layer.pending_where.empty()
                                ? choice.filter
                                : cat('(', layer.pending_where, ") AND (", choice.filter, ')');
    }
    if (!data.classes && choice.hidden.contains(data.palette.value().entry_of(i, 0))) continue;
    source::PlacedLayer placed = data.placement.layers[i];
    if ((placed.blocks.layer().part_kinds & bit_of(PartKind::outer_ring)) != 0 &&
        data.style.fill_opacity != 0)
      fills_.layers.emplace_back(placed).make_selector =
          look_selectors(data, layer, i, choice.hidden, Painted::fills);
    shown_.emplace_back(placed).make_selector =
        look_selectors(data, layer, i, choice.hidden, Painted::either);
    inks_.layers.emplace_back(placed).make_selector =
        look_selectors(data, layer, i, choice.hidden, Painted::inks);
  }
  if (faults.size() == data.layers.size()) throw UsageError(faults.front());
  anchors_ = anchors_of(inks_.layers);
}

// Draws the squares of a lattice that hold the anchors, with nothing wider than a pixel.
Shading Scene::sample_shading(double pixel_size, const Progress& progress) {
  constexpr int kSide = 48;
  std::set<std::pair<double, double>> squares;
  for (const Point anchor : anchors_)
    squares.emplace(std::floor(anchor.x / pixel_size / kSide),
                    std::floor(anchor.y / pixel_size / kSide));
  std::vector<float> inks;
  for (const auto& [across, up] : squares) {
    burn::Drawing drawing = thin_drawing(
        {kSide, kSide, {-across * kSide, 1 / pixel_size, 0, -up * kSide, 0, 1 / pixel_size}});
    drawing.inking.pixels_per_metre = static_cast<float>(1 / (pixel_size * data_.metres_per_unit));
    const auto layout = [](std::uint64_t) { return ink_layout(false); };
    collect_inks(easel_.draw(inks_, drawing, {0, 0, kSide, kSide}, layout, part_of(progress, 0, 0))
                     .tile.canvas,
                 inks);
  }
  const double filled =
      fraction(inks.size(), std::max<std::size_t>(squares.size(), 1) * kSide * kSide);
  return {std::move(inks), filled};
}

std::shared_ptr<const Shading> Scene::shading_at(double pixel_size, const Progress& progress) {
  constexpr std::chrono::milliseconds kPatience{5};
  const auto step = static_cast<int>(std::lround(2 * std::log2(pixel_size)));
  std::unique_lock finding(levels_mutex_);
  Level& level = levels_[step];
  finding.unlock();
  std::unique_lock turn(level.mutex, std::defer_lock);
  while (!turn.try_lock_for(kPatience)) progress(0);
  if (!level.shading)
    level.shading = std::make_shared<Shading>(sample_shading(std::exp2(step / 2.0), progress));
  return level.shading;
}

burn::Drawing Scene::ink_drawing(const MapView& view, const Shading& shading,
                                 double pixel_size) const {
  const Style& style = data_.style;
  burn::Drawing drawing = thin_drawing(view.grid);
  burn::Inking& inking = drawing.inking;
  inking.pixel_ratio = static_cast<float>(view.pixel_ratio);
  inking.pixels_per_metre = static_cast<float>(1 / (pixel_size * data_.metres_per_unit));
  const auto pixels_of = [&](const Width& width) {
    const double amount = width.field.empty() ? width.amount : data_.greatest_field_width;
    return static_cast<float>(amount) *
           (width.in_pixels ? inking.pixel_ratio : inking.pixels_per_metre);
  };
  // Where a map is crowded, the finest lines that the screen has show most.
  const auto automatic = [&](float pixels) { return pixels > 1 ? pixels * inking.pixel_ratio : 1; };
  const bool has_width = style.widths.contains("") && style.width_field().empty();
  inking.line_width = has_width ? pixels_of(style.widths.at("")) : automatic(shading.line_width());
  inking.point_size = style.point_size ? static_cast<float>(*style.point_size) * inking.pixel_ratio
                                       : automatic(shading.point_size());
  inking.widest = std::max(inking.line_width, data_.has(PartKind::point) ? inking.point_size : 1);
  for (const auto& [name, width] : style.widths)
    inking.widest = std::max(inking.widest, pixels_of(width));
  inking.widest = std::min<float>(inking.widest, Style::kWidestPixels * view.pixel_ratio);
  drawing.reach += static_cast<int>(inking.widest / 2);
  return drawing;
}

Pixmap Scene::draw(const MapView& view, const Progress& progress) {
  const Affine& a = view.grid.to_pixel;
  const double pixel_size = 1 / std::sqrt(std::abs(a.xx * a.yy - a.xy * a.yx));
  const std::shared_ptr<const Shading> shading = shading_at(pixel_size, progress);

  constexpr int kFiner = kFillSamples;
  const Window& window = view.window;
  burn::Drawing filling;
  filling.grid = {
      view.grid.width * kFiner,
      view.grid.height * kFiner,
      {a.x0 * kFiner, a.xx * kFiner, a.xy * kFiner, a.y0 * kFiner, a.yx * kFiner, a.yy * kFiner}};
  const Easel::Drawn fills = easel_.draw(
      fills_, filling,
      {window.left * kFiner, window.top * kFiner, window.right * kFiner, window.bottom * kFiner},
      [](std::uint64_t ranks) {
        return burn::choosing_layout(burn::Merge::last, {CellKind::unsigned_integer, 4}, ranks);
      },
      part_of(progress, 0, 0));
  const Easel::Drawn inks = easel_.draw(
      inks_, ink_drawing(view, *shading, pixel_size), window,
      [&](std::uint64_t) { return ink_layout(!only_colour_); }, progress);
  if (inks.jumps > 0 && !has_warned_of_jumps_.exchange(true))
    warn_of_jumps(data_.options.source.name, inks.jumps);
  if (fills.tile.reaches(fills.tile.canvas.window, 0) ||
      inks.tile.reaches(inks.tile.canvas.window, 0))
    has_drawn_ = true;
  return compose(data_, *shading, window, fills.tile, inks.tile, only_colour_.value_or(Colour()),
                 easel_.threads());
}

}  // namespace spt
