#include "lib/vector/layer_scan.h"

namespace spt {

LayerScan::LayerScan(const IngestRequest& request, std::span<const format::Field> fields,
                     const ErrorTrap& trap, Emit emit)
    : request_(request),
      trap_(trap),
      emit_(std::move(emit)),
      builder_(request.purpose == IngestRequest::Purpose::copying ? request.subject : "",
               request.limits) {
  for (std::size_t i = 0; i < fields.size(); ++i) builder_.add_column(fields[i], request.fields[i]);
}

void LayerScan::add(OGRFeature& feature) {
  OGRGeometry* geometry = feature.GetGeometryRef();
  std::optional<OGRPoint> point;
  if (request_.point_columns) {
    if (const auto at = request_.point_columns->position_of(feature))
      geometry = &point.emplace(at->x, at->y);
  }
  report_.without_geometry += geometry == nullptr ? 1 : 0;
  report_.curves += geometry != nullptr && geometry->hasCurveGeometry() != 0 ? 1 : 0;
  if (geometry != nullptr && request_.prepare) request_.prepare(*geometry, feature.GetFID());
  builder_.add(feature, geometry);
  if (builder_.full()) flush();
}

void LayerScan::add(const ArrowRows& rows, const ArrowRows::Portion& portion) {
  rows.read(portion, builder_.block(), report_, [this] {
    if (builder_.full()) flush();
  });
}

void LayerScan::add(const format::Features& stored) {
  format::Features& block = builder_.block();
  for (std::size_t row = 0; row < stored.size(); ++row) {
    block.geometries.add_feature_of(stored.geometries, row);
    for (std::size_t i = 0; i < request_.fields.size(); ++i)
      block.columns[i].add_row_of(stored.columns.at(request_.fields[i]), row);
    if (builder_.full()) flush();
  }
}

IngestReport LayerScan::finish() {
  flush();
  report_.failures = trap_.failures();
  report_.text_is_utf8 = builder_.text_is_utf8();
  return report_;
}

void LayerScan::flush() {
  if (trap_.failed() && !request_.skips_failures)
    throw IoError(request_.subject, ": cannot read it all: ", trap_.first_failure(),
                  request_.remedy);
  if (builder_.block().size() == 0) return;
  // The next block is likely as large as this one, unless one huge feature filled that.
  const std::size_t points =
      std::min<std::size_t>(builder_.block().geometries.points.capacity(), 1 << 16);
  emit_(builder_.take());
  builder_.block().geometries.points.reserve(points);
}

}  // namespace spt
