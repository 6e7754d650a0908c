#include "core/source/placed_layer.h"

#include <utility>

namespace spt::source {
namespace {

using format::Geometries;
using format::PartKind;

bool is_ring(PartKind kind) {
  return kind == PartKind::outer_ring || kind == PartKind::inner_ring;
}

void add_piece(const Path& piece, PartKind kind, const double* z, Geometries& out) {
  for (const Vertex& vertex : piece) {
    out.points.push_back(vertex.xy());
    // A polygon burns the Z of its first vertex, wherever the pieces begin.
    if (z != nullptr) out.z.push_back(is_ring(kind) ? *z : vertex.z);
  }
  out.end_part(kind);
}

// A polygon is filled even-odd over its rings, so the pieces of a ring are simply more rings.
Geometries with_pieces(const Geometries& whole,
                       std::span<const std::pair<std::uint32_t, std::vector<Path>>> cuts,
                       std::vector<bool>& cut_features) {
  Geometries out;
  cut_features.resize(whole.size());
  for (std::size_t feature = 0; feature < whole.size(); ++feature) {
    for (auto part = whole.part_starts[feature]; part < whole.part_starts[feature + 1]; ++part) {
      const std::uint32_t first = whole.point_starts[part];
      const std::uint32_t end = whole.point_starts[part + 1];
      PartKind kind = whole.part_kinds[part];
      if (cuts.empty() || cuts.front().first != part) {
        out.points.insert(out.points.end(), whole.points.begin() + first,
                          whole.points.begin() + end);
        if (!whole.z.empty())
          out.z.insert(out.z.end(), whole.z.begin() + first, whole.z.begin() + end);
        out.end_part(kind);
        continue;
      }
      cut_features[feature] = true;
      if (cuts.front().second.empty()) out.end_part(kind);
      for (const Path& piece : cuts.front().second) {
        add_piece(piece, kind, whole.z.empty() ? nullptr : &whole.z[first], out);
        if (is_ring(kind)) kind = PartKind::inner_ring;
      }
      cuts = cuts.subspan(1);
    }
    out.end_feature(whole.types[feature]);
  }
  return out;
}

}  // namespace

void Placer::wake() {
  if (transformer_) return;
  with_heights_ = layer_.to_map.make_height_transformer();
  transformer_ = project::without_heights(with_heights_);
  if (layer_.tears) cutter_.emplace(*layer_.tears, layer_.to_map.make_sampler());
}

void Placer::rest() {
  cutter_.reset();
  transformer_ = nullptr;
  with_heights_ = nullptr;
}

// Segments are straight on the map, so the box of the projected vertices holds them too.
Placer::Reach Placer::reach_of(const Box& box) {
  constexpr int kSamplesPerSide = 5;
  wake();
  if (const std::optional<Box> cut = cutter_ ? cutter_->reach_of(box) : std::nullopt)
    return {*cut, true};
  return {project::transformed_box(box, transformer_, kSamplesPerSide).value_or(Box::everything())};
}

void Placer::project(Geometries& geometries) {
  project::transform_each(with_heights_, geometries.points, geometries.z);
  // A feature without heights has zeros in their place, and keeps them.
  for (std::size_t feature = 0; !geometries.z.empty() && feature < geometries.size(); ++feature) {
    if (format::has_z(geometries.types[feature])) continue;
    std::fill_n(geometries.z.begin() + geometries.point_starts[geometries.part_starts[feature]],
                geometries.points_of_feature(feature).size(), 0);
  }
}

Path Placer::whole_on_map(std::span<const Point> stored) const {
  std::vector<Point> points(stored.begin(), stored.end());
  project::transform_each(transformer_, points);
  Path path(points.size());
  std::ranges::transform(points, path.begin(), [](Point p) { return Vertex{p.x, p.y, 0}; });
  return path;
}

std::vector<Placer::Cut> Placer::find_cuts(const Geometries& geometries,
                                           std::span<const Point> stored, Outcome& outcome) {
  const Tears& tears = *layer_.tears;
  Cutter& cutter = cutter_.value();
  std::vector<Point> converted;
  if (tears.degrees == Tears::Degrees::in_between) {
    converted.assign(stored.begin(), stored.end());
    cutter.take_to_degrees(converted);
  }
  const std::span<const Point> degrees = tears.degrees == Tears::Degrees::in_layer ? stored
                                         : tears.degrees == Tears::Degrees::on_map
                                             ? geometries.points
                                             : converted;
  std::vector<Cut> cuts;
  for (std::uint32_t part = 0; part < geometries.part_kinds.size(); ++part) {
    const std::uint32_t first = geometries.point_starts[part];
    const auto points = stored.subspan(first, geometries.point_starts[part + 1] - first);
    const PartKind kind = geometries.part_kinds[part];
    std::uint64_t jumps = 0;
    for (std::size_t i = 1; i < points.size(); ++i)
      jumps += cutter.jumps(points[i - 1], points[i]) ? 1 : 0;
    auto pieces =
        cutter.cut(kind, points, degrees.subspan(first, points.size()),
                   geometries.z.empty() ? std::span<const double>()
                                        : std::span(geometries.z).subspan(first, points.size()));
    if (view_ && (jumps > 0 || (pieces && tears.only_counts))) {
      const Path whole = whole_on_map(points);
      Box box;
      for (const Vertex& vertex : whole) box.add(vertex.xy());
      // Vertices that cannot be projected have a warning of their own.
      const bool is_drawn = std::ranges::all_of(whole, is_finite, &Vertex::xy);
      if (jumps > 0) {
        outcome.jumps += view_->shows_jump_in(box) ? jumps : 0;
      } else if (pieces && is_drawn && view_->shows_difference(whole, *pieces, is_ring(kind))) {
        ++outcome.torn_parts;
      }
    }
    if (pieces && !tears.only_counts) cuts.emplace_back(part, std::move(*pieces));
  }
  return cuts;
}

Placer::Outcome Placer::project_and_cut(Geometries& geometries, bool near_tear, Projecting when) {
  using Kind = project::Transformation::Kind;
  wake();
  const Kind kind = layer_.to_map.kind;
  const Tears* tears = near_tear ? layer_.tears.get() : nullptr;
  const bool needs_map =
      tears != nullptr && tears->degrees == Tears::Degrees::on_map && kind != Kind::none;
  Outcome outcome = {when == Projecting::always || kind == Kind::proj || needs_map};
  const std::vector<Point> copy =
      tears != nullptr && outcome.projected ? geometries.points : std::vector<Point>();
  if (outcome.projected) project(geometries);
  if (tears == nullptr) return outcome;
  const std::vector<Cut> cuts =
      find_cuts(geometries, outcome.projected ? copy : geometries.points, outcome);
  if (cuts.empty()) return outcome;
  if (!std::exchange(outcome.projected, true)) project(geometries);
  geometries = with_pieces(geometries, cuts, outcome.cut_features);
  return outcome;
}

// The pieces of a cut ring do not say which are shells and which holes, so they are repaired too.
void Placer::repair(Geometries& geometries, Outcome& outcome) const {
  const Repairs& repairs = *layer_.repairs;
  geometries.z.clear();
  geometries.m.clear();
  for (format::GeometryType& type : geometries.types)
    type = format::geometry_type(format::shape_of(type));
  Geometries out;
  for (std::size_t feature = 0; feature < geometries.size(); ++feature) {
    const bool is_cut = !outcome.cut_features.empty() && outcome.cut_features[feature];
    const bool has_rings =
        std::any_of(geometries.part_kinds.begin() + geometries.part_starts[feature],
                    geometries.part_kinds.begin() + geometries.part_starts[feature + 1], is_ring);
    if (!has_rings || !std::ranges::all_of(geometries.points_of_feature(feature), is_finite) ||
        (!is_cut && (!repairs.is_valid || repairs.is_valid(geometries, feature)))) {
      out.add_feature_of(geometries, feature);
      continue;
    }
    if (!is_cut) outcome.invalid_features.push_back(feature);
    repairs.repair(geometries, feature, out);
  }
  geometries = std::move(out);
}

Placer::Outcome Placer::place(Geometries& geometries, bool near_tear, Projecting when) {
  Outcome outcome =
      project_and_cut(geometries, near_tear, layer_.validates() ? Projecting::always : when);
  if (layer_.validates() || (layer_.repairs && !outcome.cut_features.empty()))
    repair(geometries, outcome);
  return outcome;
}

}  // namespace spt::source
