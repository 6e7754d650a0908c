#include "core/source/placed_layer.h"

namespace spt::source {

void Placer::project(std::span<Point> points) {
  if (!transformer_) transformer_ = layer_.to_map.make_transformer();
  format::Strip strip;
  for (std::size_t first = 0; first < points.size(); first += format::kStripPoints) {
    const auto part = points.subspan(first, std::min(std::size(strip.x), points.size() - first));
    std::ranges::transform(part, strip.x, &Point::x);
    std::ranges::transform(part, strip.y, &Point::y);
    transformer_(strip.x, strip.y, part.size());
    for (std::size_t i = 0; i < part.size(); ++i) part[i] = {strip.x[i], strip.y[i]};
  }
}

Placer::Outcome Placer::place(format::Geometries& geometries, bool at_dateline, Projecting when) {
  const Dateline* dateline = at_dateline && layer_.dateline ? &*layer_.dateline : nullptr;
  const bool wraps_map = dateline != nullptr && dateline->after_transform;
  Outcome outcome = {when == Projecting::always || wraps_map ||
                     layer_.to_map.kind == project::Transformation::Kind::proj};
  if (wraps_map) project(geometries.points);
  if (dateline != nullptr && dateline->wrap) geometries = wrapped(geometries, dateline->span);
  if (dateline != nullptr && !dateline->wrap)
    outcome.jumps = count_jumps(geometries, dateline->span);
  if (outcome.projected && !wraps_map) project(geometries.points);
  return outcome;
}

}  // namespace spt::source
