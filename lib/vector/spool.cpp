#include "lib/vector/spool.h"

#include "core/common/in_order.h"
#include "driver/schema_conversion.h"
#include "driver/vsi_storage.h"
#include "lib/gdal/guard.h"
#include "lib/gdal/pool.h"
#include "lib/gdal/thread_relay.h"
#include "lib/vector/input.h"

namespace spt {
namespace {

constexpr GIntBig kFeaturesForAThread = 20000;  ///< Fewer do not repay opening the file again.
constexpr GIntBig kRangeFeatures = 8192;        ///< A thread reads this many at a time.
constexpr std::size_t kQueuedBytes = 16 << 20;  ///< Blocks that may wait for their turn.
// Raw points cost no time to write; beyond this many, disk space matters more.
constexpr std::uint64_t kMaxRawPoints = 32 << 20;

// A shapefile's ids are its positions, so threads that each open it can read a range apiece.
unsigned threads_for(GDALDataset& dataset, const SpoolRequest& request, GIntBig features) {
  const bool by_ranges = !request.path.empty() && !driver::is_virtual_path(request.path) &&
                         EQUAL(dataset.GetDriverName(), "ESRI Shapefile");
  return by_ranges ? std::clamp<GIntBig>(features / kFeaturesForAThread, 1, request.threads) : 1;
}

std::shared_ptr<OGRLayer> open_again(const std::string& name, const SpoolRequest& request) {
  const std::shared_ptr<GDALDataset> dataset = open_vector(request.path, request.open_options);
  OGRLayer* layer = dataset->GetLayerByName(name.c_str());
  if (layer == nullptr)
    throw IoError(request.path, ": layer ", name, " disappeared while it was being read");
  prepare_layer(*dataset, *layer, request.where, request.ingest.fields);
  return {dataset, layer};
}

}  // namespace

source::BlockSource spool_layer(GDALDataset& dataset, OGRLayer& layer, const SpoolRequest& request,
                                source::Spool& spool, IngestReport& report,
                                const Progress& progress) {
  prepare_layer(dataset, layer, request.where, request.ingest.fields);
  format::Schema schema;
  schema.name = layer.GetName();
  for (const int field : request.ingest.fields)
    schema.fields.push_back(driver::to_field(*layer.GetLayerDefn()->GetFieldDefn(field)));
  spool.begin_layer(schema);

  const bool is_counted = layer.TestCapability(OLCFastFeatureCount) != 0 && request.where.empty();
  const GIntBig features = is_counted ? layer.GetFeatureCount(FALSE) : -1;
  const unsigned threads = threads_for(dataset, request, features);
  const Pool<OGRLayer> handles([&] { return open_again(schema.name, request); },
                               {{&layer, [](OGRLayer*) {}}});
  std::vector<IngestReport> reports(threads == 1 ? 1 : divide_up(features, kRangeFeatures));
  std::atomic<std::uint64_t> points = 0;
  ThreadRelay relay;
  const auto read = [&](std::size_t task, const InOrder<format::EncodedBlock>::Emit& emit) {
    const ThreadRelay::Scope relayed(relay);
    const auto encode = [&](const format::Features& block) {
      const bool raw = (points += block.geometries.points.size()) <= kMaxRawPoints;
      emit_encoded(block, raw ? format::Encoding::raw : format::Encoding::packed, emit);
    };
    const auto first = static_cast<GIntBig>(task) * kRangeFeatures;
    const IdRange range = {first, first + kRangeFeatures};
    reports[task] = ingest(*handles.borrow(), request.ingest, encode,
                           threads == 1 ? std::nullopt : std::optional(range));
  };
  std::uint64_t done = 0;
  const auto write = [&](std::size_t, format::EncodedBlock block) {
    done += block.entry.feature_count;
    spool.add(std::move(block));
  };
  InOrder<format::EncodedBlock>::run(
      reports.size(), threads, kQueuedBytes, read, write, [&](std::size_t) {
        relay.deliver();
        progress(features > 0 ? std::min(1.0, fraction(done, features)) : 0);
      });
  relay.deliver();

  report = {};
  for (const IngestReport& part : reports)
    report = {report.skipped_curves + part.skipped_curves, report.failures + part.failures};
  const std::string& subject = request.ingest.subject;
  if (report.failures > 0)
    warn(subject, ": skipped what ", counted(report.failures, "read error"), " made unreadable");
  if (report.skipped_curves > 0) {
    warn(subject, ": skipped ", counted(report.skipped_curves, "curved feature"),
         report.skipped_curves == 1 ? " or surface" : " or surfaces",
         ", as gdal_rasterize does. Add -merge last to have them drawn");
  }
  return spool.end_layer();
}

}  // namespace spt
