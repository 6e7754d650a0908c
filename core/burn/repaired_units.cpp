#include "core/burn/repaired_units.h"

namespace spt::burn {

void RepairedUnits::add(std::span<const Part> unit, const Point* vertices,
                        const source::Repairs& repairs) {
  using format::PartKind;
  format::Geometries given;
  for (const Part& part : unit) {
    if (!part.is_ring()) continue;
    const Point* ring = vertices + (part.first_point - unit.front().first_point);
    given.points.insert(given.points.end(), ring, ring + part.point_count);
    const bool is_shell = part.drawn_as == DrawnAs::shell_of_many || given.part_kinds.empty();
    given.end_part(is_shell ? PartKind::outer_ring : PartKind::inner_ring);
  }
  given.end_feature(format::geometry_type(format::Shape::multi_polygon));
  format::Geometries valid;
  repairs.repair(given, 0, valid);

  Part part = unit.front();
  part.unit = static_cast<std::uint32_t>(parts.size());
  for (std::size_t i = 0; i < valid.part_kinds.size(); ++i) {
    part.first_point = static_cast<std::uint32_t>(points.size()) + valid.point_starts[i];
    part.point_count = valid.point_starts[i + 1] - valid.point_starts[i];
    part.drawn_as = valid.part_kinds[i] == PartKind::outer_ring ? DrawnAs::shell_of_many
                                                                : DrawnAs::hole_of_many;
    if (part.point_count > 0) parts.push_back(part);
  }
  points.insert(points.end(), valid.points.begin(), valid.points.end());
}

std::span<const Part> unit_at(std::span<const Part> parts, std::uint32_t leader) {
  std::size_t end = leader + 1;
  while (end < parts.size() && parts[end].unit == leader) ++end;
  return parts.subspan(leader, end - leader);
}

}  // namespace spt::burn
