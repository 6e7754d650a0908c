#include "core/burn/block_preparer.h"

#include <algorithm>

#include "core/burn/wide_lines.h"

namespace spt::burn {
namespace {

using format::PartKind;

// Whether each feature is one part, and all have the same kind of part and type of geometry. The
// directory shows that, so no chunk is read.
bool has_one_part_a_feature(const format::BlockEntry& entry) {
  const auto is_constant = [&](format::Role drawn_as) {
    return entry.chunk(drawn_as).codec == format::Codec::constant;
  };
  const auto type =
      static_cast<format::GeometryType>(entry.chunk(format::Role::geometry_types).minimum);
  return is_constant(format::Role::part_counts) && is_constant(format::Role::part_kinds) &&
         is_constant(format::Role::geometry_types) && entry.part_count == entry.feature_count &&
         format::shape_of(type) != format::Shape::collection;
}

}  // namespace

BlockPreparer::BlockPreparer(const source::PlacedLayer& layer, const Drawing& drawing,
                             const source::View& view, const Tuning& tuning)
    : layer_(layer),
      drawing_(drawing),
      untransformed_(drawing),
      estimates_(tuning.estimates),
      placer_(layer, view) {
  drawing_.pipeline = layer.to_map.pipeline;
  if (layer.make_selector) selector_ = layer.make_selector();
}

std::uint64_t BlockPreparer::common_value(const Canvas& canvas) const {
  return selection_.common_value.value_or(
      canvas.layout.integer_values ? 1 : bits_as<std::uint64_t>(1.0));
}

// Whether the blocks are plain, apart from any selection.
bool BlockPreparer::covers_lines(const Canvas& canvas) const {
  constexpr unsigned kLines = bit_of(PartKind::line);
  constexpr unsigned kPoints = bit_of(PartKind::point);
  const unsigned others =
      layer_.blocks.layer().part_kinds & (drawing_.outlines ? kPoints : ~kLines);
  return others == 0 && canvas.layout.merge == Merge::cover && drawing_.rule == LineRule::centre &&
         canvas.bands == 1;
}

// A device can neither run PROJ nor cut or validate geometries.
Way BlockPreparer::exact_way(const source::IndexedBlock& indexed) {
  constexpr std::size_t kMostCharts = 64;  // They travel with the block.
  if (indexed.near_tear || layer_.validates()) return Way::host;
  if (layer_.to_map.kind != project::Transformation::Kind::proj) return Way::formulas;
  const project::Atlas* atlas = layer_.to_map.atlas.get();
  const bool is_charted =
      atlas != nullptr && (atlas->ignores_heights() || layer_.blocks.layer().extent.z.empty()) &&
      atlas->copy_charts(indexed.entry->box, kMostCharts, project::Atlas::Gaps::refuse, charts_);
  return is_charted ? Way::charts : Way::host;
}

const project::Transformer* BlockPreparer::to_map() {
  return layer_.to_map.kind == project::Transformation::Kind::none ? nullptr
                                                                   : &placer_.transformer();
}

std::optional<PixelEstimate> BlockPreparer::estimate_for(const format::BlockEntry& entry,
                                                         const format::PointView& points) {
  if (!estimates_) return std::nullopt;
  return estimate_pixels(points, entry.box, to_map(), drawing_.grid.to_pixel,
                         layer_.to_map.earth_radius);
}

void BlockPreparer::use_estimate(const std::optional<PixelEstimate>& estimate, PreparedBlock& out) {
  if (!estimate) return;
  out.block.estimate = &estimate_.emplace(*estimate);
  out.way = Way::estimate;
}

// Leaves out the lines that are not selected, by making each of their points a line by itself.
void BlockPreparer::make_plain(PreparedBlock& out) {
  const std::span<const std::uint32_t> starts = geometries_.point_starts;
  for (std::size_t part = 0; part < selection_.bands.size(); ++part) {
    if (selection_.bands[part] != source::kNoBand) continue;
    for (std::uint32_t at = starts[part], end = starts[part + 1]; at < end; at = (at | 63) + 1)
      start_bits_[at / 64] |= ~std::uint64_t{0} >> (64 - std::min(end - at, 64U)) << at % 64;
  }
  out.block.parts = {};
}

void BlockPreparer::place_on_host(const source::IndexedBlock& indexed, PreparedBlock& out) {
  geometries_.points.resize(indexed.entry->point_count);
  format::decode_points(out.block.points, geometries_.points.data());
  // A ring that is cut as a ring is closed along the tear, and that edge is no part of an outline.
  if (indexed.near_tear && !drawing_.gdal_add &&
      drawn_as(PartKind::outer_ring, false) == DrawnAs::line) {
    for (PartKind& kind : geometries_.part_kinds)
      kind = kind == PartKind::point ? kind : PartKind::line;
  }
  source::Placer::Outcome outcome = placer_.place(
      geometries_, indexed.near_tear, source::Placer::Projecting::only_if_a_device_cannot);
  if (geometries_.points.size() > indexed.ranks && !measures()) {
    throw UsageError("Layer ", layer_.blocks.layer().schema.name,
                     ": cutting one block where the map is torn makes more than the limit of ",
                     indexed.ranks, " points. Store it in a triple with -lco BLOCK_POINTS=1024");
  }
  out.jumps = outcome.jumps;
  out.torn_parts = outcome.torn_parts;
  for (const std::size_t feature : outcome.invalid_features)
    out.invalid_features += selection_.skips(feature) ? 0 : 1;
  cut_features_ = std::move(outcome.cut_features);
  if (!outcome.projected) return;
  out.drawing = &untransformed_;
  out.block.is_on_map = true;
  out.block.to_map = nullptr;
  out.block.points = format::PointView::of_points(geometries_.points);
}

std::pair<std::uint32_t, std::uint32_t> BlockPreparer::mark_starts() {
  const std::span<const std::uint32_t> starts = geometries_.point_starts;
  const std::uint32_t points = starts.back();
  start_bits_.assign(round_up(points + 1, format::kStripPoints) / 64, 0);
  // Keeping the present word in a register spares each part a load of what was just stored.
  std::uint64_t word = 0;
  std::uint32_t previous = 0;
  for (const std::uint32_t start : starts) {
    word = (start / 64 == previous / 64 ? word : 0) | std::uint64_t{1} << start % 64;
    start_bits_[start / 64] = word;
    previous = start;
  }
  start_bits_[points / 64] &= ~(std::uint64_t{1} << points % 64);
  std::uint32_t empty = 0;
  std::uint32_t single = 0;
  for (std::size_t part = 0; part + 1 < starts.size(); ++part) {
    empty += starts[part + 1] == starts[part] ? 1 : 0;
    single += starts[part + 1] == starts[part] + 1 ? 1 : 0;
  }
  return {empty, single};
}

std::optional<Preview> BlockPreparer::preview(const source::IndexedBlock& indexed,
                                              const PointBytes& bytes, const Canvas& canvas) {
  if (selector_) return std::nullopt;
  Preview out = {layer_.blocks.chunks().check_points(*indexed.entry, bytes()), {}};
  if (!covers_lines(canvas) || exact_way(indexed) == Way::host) return out;
  out.estimate = estimate_for(*indexed.entry, out.points);
  layer_.blocks.chunks().read_structure(*indexed.entry, format::Records::skip, geometries_);
  out.short_lines = mark_starts().second;
  out.start_bits = start_bits_;
  return out;
}

PreparedBlock BlockPreparer::prepare(const source::IndexedBlock& indexed,
                                     const PointBytes& read_bytes, const Canvas& canvas,
                                     const Preview* preview) {
  const format::BlockEntry& entry = *indexed.entry;
  const format::Reader& reader = layer_.blocks.chunks();
  PreparedBlock out;
  if (selector_) {
    selector_(entry, selection_);
    if (std::ranges::count(selection_.bands, source::kNoBand) == entry.feature_count) return out;
  }
  out.drawing = &drawing_;
  out.block.entry = &entry;
  out.way = exact_way(indexed);
  out.block.to_map = to_map();
  constexpr std::size_t kPixelsInCache = 1 << 16;
  out.block.is_scattered = nearest_part(canvas.window, indexed.pixels).area() > kPixelsInCache;
  out.block.reaches_outside = !canvas.window.box().padded(2 * drawing_.reach).holds(indexed.pixels);
  if (out.way == Way::charts) out.block.charts = &charts_;
  const std::uint8_t* bytes = read_bytes();
  out.block.points = preview != nullptr ? preview->points : reader.check_points(entry, bytes);
  out.block.points.bytes = {bytes, out.block.points.bytes.size()};
  if (preview != nullptr && !preview->start_bits.empty()) {
    out.block.start_bits = preview->start_bits;
    out.selected_points = entry.point_count;
    out.short_lines = preview->short_lines;
    use_estimate(preview->estimate, out);
    return out;
  }

  const bool plain = covers_lines(canvas) && !selector_;
  const bool on_host = out.way == Way::host;
  const bool reads_z = drawing_.values_from_z ||
                       (on_host && layer_.to_map.kind == project::Transformation::Kind::proj &&
                        !layer_.blocks.layer().extent.z.empty());
  const bool by_parts = (plain || has_one_part_a_feature(entry)) && !indexed.near_tear &&
                        !layer_.validates() && !(reads_z && on_host);
  reader.read_structure(entry, by_parts ? format::Records::skip : format::Records::read,
                        geometries_);
  geometries_.z.clear();
  cut_features_.clear();
  if (reads_z) reader.read_ordinate(entry, format::Role::z, geometries_.z);
  if (on_host) place_on_host(indexed, out);
  if (out.block.points.count == 0) return {};
  const auto [empty_parts, single_points] = mark_starts();
  out.block.start_bits = start_bits_;
  if (drawing_.values_from_z) out.block.z = geometries_.z;

  const bool is_uniform = by_parts && empty_parts == 0 &&
                          (single_points == 0 || geometries_.part_kinds[0] == PartKind::point);
  if (plain) {
    out.selected_points = out.block.points.count;
    out.short_lines = single_points;
  } else if (is_uniform) {
    describe_uniform_parts(indexed.first_rank, canvas, out);
  } else {
    if (by_parts) reader.read_structure(entry, format::Records::read, geometries_);
    if (measures()) {
      list_features(indexed.first_rank, canvas, out);
    } else {
      list_parts(indexed.first_rank, canvas, out);
    }
  }
  if (drawing_.brush.has_radii) spread_radii(is_uniform, out);
  if (measures()) {
    out.block.has_rings = true;
    out.block.repairs = layer_.repairs.get();
    if (out.selected_points == 0) return {};
  }
  if (on_host || out.block.has_rings) return out;
  const bool has_wide_lines = is_uniform && out.block.parts.drawn_as == DrawnAs::line &&
                              suits_estimated_width(drawing_, canvas.layout);
  if (drawing_.rule == LineRule::centre || has_wide_lines)
    use_estimate(estimate_for(entry, out.block.points), out);
  // No point of such a block can fail, so none that was not selected is reported.
  if (!plain && is_uniform && covers_lines(canvas) && out.way == Way::estimate &&
      out.block.estimate->on_grid)
    make_plain(out);
  return out;
}

void BlockPreparer::spread_radii(bool by_parts, PreparedBlock& out) {
  format::Geometries& g = geometries_;
  g.z.resize(out.block.points.count);
  const auto start_of = [&](std::size_t feature) {
    return g.z.begin() + g.point_starts[by_parts ? feature : g.part_starts[feature]];
  };
  for (std::size_t feature = 0; feature < selection_.widths.size(); ++feature)
    std::fill(start_of(feature), start_of(feature + 1), selection_.widths[feature] / 2);
  out.block.z = g.z;
}

void BlockPreparer::describe_uniform_parts(std::uint64_t first_rank, const Canvas& canvas,
                                           PreparedBlock& out) {
  PartTable& table = out.block.parts;
  table.count = static_cast<std::uint32_t>(geometries_.part_kinds.size());
  table.starts = geometries_.point_starts.data();
  table.values = selection_.values.empty() ? nullptr : selection_.values.data();
  table.bands = selection_.bands.empty() ? nullptr : selection_.bands.data();
  table.value = common_value(canvas);
  table.first_rank = first_rank;
  table.drawn_as = drawn_as(geometries_.part_kinds[0], false);
  out.block.has_rings = table.drawn_as == DrawnAs::ring;
  std::uint32_t skipped = 0;
  for (std::size_t part = 0; part < selection_.bands.size(); ++part) {
    const std::uint32_t size = table.starts[part + 1] - table.starts[part];
    skipped += selection_.bands[part] == source::kNoBand ? size : 0;
  }
  out.selected_points = table.drawn_as == DrawnAs::skipped ? 0 : out.block.points.count - skipped;
}

DrawnAs BlockPreparer::drawn_as(PartKind kind, bool filled_collection) const {
  if (measures()) {
    if (kind == PartKind::outer_ring) return DrawnAs::shell_of_many;
    if (kind == PartKind::inner_ring) return DrawnAs::hole_of_many;
    if (drawing_.measure == Measure::share || drawing_.measure == Measure::area)
      return DrawnAs::skipped;
    return kind == PartKind::line ? DrawnAs::measured_line : DrawnAs::measured_point;
  }
  const bool measuring = drawing_.rule == LineRule::length;
  if (kind == PartKind::point || kind == PartKind::line) {
    if (filled_collection) return DrawnAs::line_as_ring;
    return kind == PartKind::line ? DrawnAs::line : measuring ? DrawnAs::skipped : DrawnAs::point;
  }
  return drawing_.outlines || measuring ? DrawnAs::line : DrawnAs::ring;
}

// Whether a feature has several polygons that are to be filled as their union, so that a pixel on
// two of them adds once. That takes rings that do not cross themselves, which a cut one may.
bool BlockPreparer::joins_polygons(std::size_t feature, const Canvas& canvas) const {
  const format::Geometries& g = geometries_;
  const bool has_own_z =
      drawing_.values_from_z && format::shape_of(g.types[feature]) == format::Shape::collection;
  return CanvasAccumulator{drawing_, canvas}.counts_once() && !drawing_.gdal_add && !has_own_z &&
         (cut_features_.empty() || !cut_features_[feature]) &&
         std::count(g.part_kinds.begin() + g.part_starts[feature],
                    g.part_kinds.begin() + g.part_starts[feature + 1], PartKind::outer_ring) > 1;
}

void BlockPreparer::list_parts(std::uint64_t first_rank, const Canvas& canvas, PreparedBlock& out) {
  const format::Geometries& g = geometries_;
  const bool summing = canvas.layout.merge == Merge::sum;
  const std::uint64_t one = common_value(canvas);
  parts_.resize(g.part_kinds.size());
  std::uint32_t count = 0;
  for (std::size_t feature = 0; feature < g.size(); ++feature) {
    const std::uint16_t band = selection_.bands.empty() ? 0 : selection_.bands[feature];
    const std::uint64_t value = selection_.values.empty() ? one : selection_.values[feature];
    const bool collection = format::shape_of(g.types[feature]) == format::Shape::collection;
    const bool filled_collection = collection && drawing_.gdal_add;
    const bool joined = joins_polygons(feature, canvas);
    // Under -add the polygons of a feature are filled even-odd as one, so overlaps cancel.
    const bool pooled = joined || (summing && (!collection || filled_collection));
    const std::uint32_t first = count;
    bool new_polygon = false;
    for (auto part = g.part_starts[feature]; part < g.part_starts[feature + 1]; ++part) {
      new_polygon = new_polygon || g.part_kinds[part] == PartKind::outer_ring;
      const std::uint32_t start = g.point_starts[part];
      const std::uint32_t size = g.point_starts[part + 1] - start;
      if (size == 0) continue;
      DrawnAs as = band == source::kNoBand ? DrawnAs::skipped
                                           : drawn_as(g.part_kinds[part], filled_collection);
      if (joined && as == DrawnAs::ring)
        as = g.part_kinds[part] == PartKind::outer_ring ? DrawnAs::shell_of_many
                                                        : DrawnAs::hole_of_many;
      Part& listed = parts_[count] = {value, first_rank + start, start, size, count, band, as};
      if (count > first) {
        const Part& previous = parts_[count - 1];
        const bool joins = listed.is_ring() ? previous.is_ring() && (pooled || !new_polygon)
                                            : as == DrawnAs::line && previous.drawn_as == as;
        if (joins || drawing_.rule == LineRule::wide) listed.unit = previous.unit;
      }
      new_polygon = false;
      ++count;
      out.block.has_rings = out.block.has_rings || listed.is_ring();
      out.selected_points += as == DrawnAs::skipped ? 0 : size;
      out.short_lines += as == DrawnAs::line && size == 1 ? 1 : 0;
    }
  }
  out.block.parts = {count, parts_.data()};
}

// Each feature is one unit, of its parts of the highest dimension.
void BlockPreparer::list_features(std::uint64_t first_rank, const Canvas& canvas,
                                  PreparedBlock& out) {
  const format::Geometries& g = geometries_;
  const auto size_of = [&](std::uint32_t part) {
    return g.point_starts[part + 1] - g.point_starts[part];
  };
  // The kinds are in the order of their dimensions.
  const auto dimension_of = [&](std::uint32_t part) {
    return std::min(g.part_kinds[part], PartKind::outer_ring);
  };
  parts_.clear();
  for (std::size_t feature = 0; feature < g.size(); ++feature) {
    const std::uint16_t band = selection_.bands.empty() ? 0 : selection_.bands[feature];
    const std::uint64_t value =
        selection_.values.empty() ? common_value(canvas) : selection_.values[feature];
    PartKind highest = PartKind::point;
    for (auto part = g.part_starts[feature]; part < g.part_starts[feature + 1]; ++part)
      highest = size_of(part) > 0 ? std::max(highest, dimension_of(part)) : highest;
    std::optional<std::uint32_t> leader;
    for (auto part = g.part_starts[feature]; part < g.part_starts[feature + 1]; ++part) {
      if (size_of(part) == 0) continue;
      const DrawnAs as = band == source::kNoBand || dimension_of(part) != highest
                             ? DrawnAs::skipped
                             : drawn_as(g.part_kinds[part], false);
      const auto index = static_cast<std::uint32_t>(parts_.size());
      if (!leader && as != DrawnAs::skipped) leader = index;
      const std::uint32_t start = g.point_starts[part];
      parts_.push_back(
          {value, first_rank + start, start, size_of(part), leader.value_or(index), band, as});
      out.selected_points += as == DrawnAs::skipped ? 0 : size_of(part);
    }
  }
  out.block.parts = {static_cast<std::uint32_t>(parts_.size()), parts_.data()};
}

}  // namespace spt::burn
