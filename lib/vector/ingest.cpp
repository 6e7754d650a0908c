#include "lib/vector/ingest.h"

#include <deque>
#include <map>

#include "driver/block_builder.h"
#include "driver/geometry_conversion.h"
#include "driver/schema_conversion.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/guard.h"
#include "lib/vector/arrow_rows.h"
#include "lib/vector/input.h"
#include "lib/vector/shared_stream.h"
#include "lib/vector/wkb_reader.h"

namespace spt {
namespace {

class LayerScan {
 public:
  LayerScan(OGRLayer& layer, const IngestRequest& request, const ErrorTrap& trap,
            std::function<void(format::Features)> emit)
      : layer_(layer),
        request_(request),
        trap_(trap),
        emit_(std::move(emit)),
        builder_(request.purpose == IngestRequest::Purpose::copying ? request.subject : "",
                 request.limits) {
    for (const int field : request.fields)
      builder_.add_column(driver::to_field(*layer.GetLayerDefn()->GetFieldDefn(field)), field);
  }

  void add(OGRFeature& feature) {
    OGRGeometry* geometry = feature.GetGeometryRef();
    std::optional<OGRPoint> point;
    if (request_.point_columns) {
      if (const auto at = request_.point_columns->position_of(feature))
        geometry = &point.emplace(at->x, at->y);
    }
    count(geometry);
    if (geometry != nullptr && request_.prepare) request_.prepare(*geometry, feature.GetFID());
    builder_.add(feature, geometry);
    if (builder_.full()) flush();
  }

  void read_features(GIntBig end_id = GINTBIG_MAX) {
    while (const OGRFeatureUniquePtr feature{layer_.GetNextFeature()}) {
      if (end_id < GINTBIG_MAX && feature->GetFID() >= end_id) break;
      add(*feature);
    }
  }

  // Returns false, having added nothing, if the stream turns out to be of no use.
  bool read_arrow_stream() {
    ArrowRows rows(layer_, request_.fields, builder_.block().columns);
    while (rows.is_usable() && rows.next()) {
      add_wkb(rows.geometry());
      rows.add_values_to(builder_.block().columns);
      if (builder_.full()) flush();
    }
    return rows.is_usable();
  }

  IngestReport finish() {
    flush();
    report_.failures = trap_.failures();
    report_.text_is_utf8 = builder_.text_is_utf8();
    return report_;
  }

 private:
  void flush() {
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

  void count(const OGRGeometry* geometry) {
    if (geometry == nullptr) {
      ++report_.without_geometry;
    } else if (geometry->hasCurveGeometry() != 0) {
      ++report_.curves;
    }
  }

  void add_wkb(format::ByteView wkb) {
    format::Geometries& geometries = builder_.block().geometries;
    OGRGeometry* parsed = nullptr;
    if (!wkb.empty()) {
      if (add_simple_wkb(wkb, geometries)) return;
      if (OGRGeometryFactory::createFromWkb(wkb.data(), nullptr, &parsed, wkb.size()) !=
          OGRERR_NONE)
        CPLError(CE_Failure, CPLE_AppDefined, "a geometry is not valid well-known binary");
    }
    const std::unique_ptr<OGRGeometry> owner(parsed);
    count(parsed);
    driver::add_geometry(parsed, geometries);
  }

  OGRLayer& layer_;
  const IngestRequest& request_;
  const ErrorTrap& trap_;
  std::function<void(format::Features)> emit_;
  driver::BlockBuilder builder_;
  IngestReport report_;
};

IngestReport ingest_alone(GDALDataset& dataset, const IngestRequest& request,
                          const std::function<void(format::Features)>& emit) {
  OGRLayer& layer = *request.layer;
  prepare_ingest(dataset, layer, request);
  const ErrorTrap trap;
  LayerScan scan(layer, request, trap, emit);
  const bool may_stream = request.purpose == IngestRequest::Purpose::drawing &&
                          !request.is_query_result && !request.point_columns &&
                          suits_arrow_stream(dataset, layer, request.fields);
  if (!may_stream || !scan.read_arrow_stream()) {
    layer.ResetReading();
    scan.read_features();
  }
  return scan.finish();
}

std::vector<IngestReport> ingest_together(
    GDALDataset& dataset, std::span<const IngestRequest> requests,
    const std::function<void(std::size_t, format::Features)>& emit) {
  // A layer that passed over features itself could not be told from one that has ended.
  std::deque<OGRFeatureQuery> conditions(requests.size());
  std::vector<OGRLayer*> wanted;
  std::multimap<const OGRLayer*, std::size_t> by_layer;
  for (const IngestRequest& request : requests) {
    prepare_ingest(dataset, *request.layer, request);
    request.layer->SetAttributeFilter(nullptr);
    if (!request.where.empty())
      conditions[wanted.size()].Compile(request.layer, request.where.c_str());
    by_layer.emplace(request.layer, wanted.size());
    wanted.push_back(request.layer);
  }
  const ErrorTrap trap;
  std::deque<LayerScan> scans;
  for (const IngestRequest& request : requests)
    scans.emplace_back(*request.layer, request, trap,
                       std::bind_front(std::cref(emit), scans.size()));
  read_shared_stream(dataset, wanted, [&](OGRLayer& layer, OGRFeature& feature) {
    for (auto [entry, end] = by_layer.equal_range(&layer); entry != end; ++entry) {
      const std::size_t i = entry->second;
      if (requests[i].where.empty() || conditions[i].Evaluate(&feature) != 0) scans[i].add(feature);
    }
  });
  std::vector<IngestReport> reports;
  for (LayerScan& scan : scans) {
    reports.push_back(scan.finish());
    if (reports.size() > 1) reports.back().failures = 0;  // They are the stream's, and count once.
  }
  return reports;
}

}  // namespace

void IngestReport::add(const IngestReport& other) {
  curves += other.curves;
  without_geometry += other.without_geometry;
  failures += other.failures;
  text_is_utf8 = text_is_utf8 && other.text_is_utf8;
}

void IngestReport::warn_of_losses(const IngestRequest& request) const {
  if (failures > 0)
    warn(request.subject, ": skipped what ", counted(failures, "read error"), " made unreadable");
  if (without_geometry == 0) return;
  const char* has = without_geometry == 1 ? " has" : " have";
  if (request.point_columns) {
    warn(request.subject, ": ", counted(without_geometry, "row"), has,
         " no position, because a coordinate is empty, is no plain number",
         request.point_columns->in_degrees
             ? ", or is off the globe. If they are not in degrees, give their CRS with -s_srs"
             : "");
  } else if (request.purpose == IngestRequest::Purpose::drawing) {
    warn(request.subject, ": ", counted(without_geometry, "feature"), has, " no geometry");
  }
}

void prepare_ingest(GDALDataset& dataset, OGRLayer& layer, const IngestRequest& request) {
  std::vector<int> wanted = request.fields;
  if (request.point_columns)
    wanted.insert(wanted.end(),
                  {request.point_columns->longitude, request.point_columns->latitude});
  prepare_layer(dataset, layer, request.where, wanted);
}

IngestReport ingest_range(OGRLayer& layer, const IngestRequest& request, IdRange range,
                          const std::function<void(format::Features)>& emit) {
  return naming_failures(request.subject, [&] {
    const ErrorTrap trap;
    LayerScan scan(layer, request, trap, emit);
    if (layer.SetNextByIndex(range.first) == OGRERR_NONE) scan.read_features(range.end);
    return scan.finish();
  });
}

std::vector<IngestReport> ingest(GDALDataset& dataset, std::span<const IngestRequest> requests,
                                 const std::function<void(std::size_t, format::Features)>& emit) {
  if (!requests.empty() && !requests[0].is_query_result && has_shared_stream(dataset)) {
    return naming_failures(requests[0].subject,
                           [&] { return ingest_together(dataset, requests, emit); });
  }
  std::vector<IngestReport> reports;
  for (const IngestRequest& request : requests) {
    reports.push_back(naming_failures(request.subject, [&] {
      return ingest_alone(dataset, request, std::bind_front(std::cref(emit), reports.size()));
    }));
  }
  return reports;
}

}  // namespace spt
