#include "lib/vector/spool.h"

#include <deque>

#include "core/common/in_order.h"
#include "driver/schema_conversion.h"
#include "driver/vsi_storage.h"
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
unsigned threads_for(GDALDataset& dataset, const SpoolSettings& settings, GIntBig features) {
  const bool by_ranges = !settings.path.empty() && !driver::is_virtual_path(settings.path) &&
                         is_of_driver(dataset, {"ESRI Shapefile"});
  return by_ranges ? std::clamp<GIntBig>(features / kFeaturesForAThread, 1, settings.threads) : 1;
}

std::shared_ptr<OGRLayer> open_again(const std::string& name, const IngestRequest& request,
                                     const SpoolSettings& settings) {
  const std::shared_ptr<GDALDataset> dataset = open_vector(settings.path, settings.open_options);
  OGRLayer* layer = dataset->GetLayerByName(name.c_str());
  if (layer == nullptr)
    throw IoError(settings.path, ": layer ", name, " disappeared while it was being read");
  prepare_ingest(*dataset, *layer, request);
  return {dataset, layer};
}

format::Schema schema_of(const IngestRequest& request) {
  format::Schema schema;
  schema.name = request.layer->GetName();
  for (const int field : request.fields)
    schema.fields.push_back(driver::to_field(*request.layer->GetLayerDefn()->GetFieldDefn(field)));
  return schema;
}

// The number of features to come, or -1 if only reading them would tell.
GIntBig expected_features(GDALDataset& dataset, std::span<const IngestRequest> requests) {
  if (requests.size() > 1 || !requests[0].where.empty()) return -1;
  OGRLayer& layer = *requests[0].layer;
  prepare_ingest(dataset, layer, requests[0]);
  return layer.TestCapability(OLCFastFeatureCount) != 0 ? layer.GetFeatureCount(FALSE) : -1;
}

}  // namespace

std::vector<SpooledLayer> spool_layers(GDALDataset& dataset,
                                       std::span<const IngestRequest> requests,
                                       const SpoolSettings& settings, const Progress& progress) {
  using Item = std::pair<std::size_t, format::EncodedBlock>;  // With the index of its request.
  std::deque<source::Spool> spools;
  for (const IngestRequest& request : requests)
    spools.emplace_back(settings.scratch, schema_of(request));
  const GIntBig features = expected_features(dataset, requests);
  const unsigned threads = threads_for(dataset, settings, features);
  const Pool<OGRLayer> handles(
      [&, name = std::string(requests[0].layer->GetName())] {
        return open_again(name, requests[0], settings);
      },
      {{requests[0].layer, [](OGRLayer*) {}}});
  // One for each request, or with several threads, for each range.
  std::vector<IngestReport> reports(threads == 1 ? 1 : divide_up(features, kRangeFeatures));
  std::atomic<std::uint64_t> points = 0;
  ThreadRelay relay;
  const auto read = [&](std::size_t task, const InOrder<Item>::Emit& emit) {
    const ThreadRelay::Scope relayed(relay);
    const auto encode = [&](std::size_t request, const format::Features& block) {
      const bool raw = (points += block.geometries.points.size()) <= kMaxRawPoints;
      emit_encoded(block, raw ? format::Encoding::raw : format::Encoding::packed,
                   [&](format::EncodedBlock encoded, std::size_t bytes) {
                     emit({request, std::move(encoded)}, bytes);
                   });
    };
    const auto first = static_cast<GIntBig>(task) * kRangeFeatures;
    if (threads == 1) {
      reports = ingest(dataset, requests, encode);
    } else {
      reports[task] = ingest_range(*handles.borrow(), requests[0], {first, first + kRangeFeatures},
                                   std::bind_front(encode, 0));
    }
  };
  std::uint64_t done = 0;
  const auto write = [&](std::size_t, Item item) {
    done += item.second.entry.feature_count;
    spools[item.first].add(std::move(item.second));
  };
  InOrder<Item>::run(reports.size(), threads, kQueuedBytes, read, write, [&](std::size_t) {
    relay.deliver();
    progress(features > 0 ? std::min(1.0, fraction(done, features)) : 0);
  });
  std::vector<SpooledLayer> layers(spools.size());
  for (std::size_t i = 0; i < reports.size(); ++i)
    layers[threads == 1 ? i : 0].report.add(reports[i]);
  for (std::size_t i = 0; i < spools.size(); ++i) layers[i].blocks = spools[i].finish();
  return layers;
}

}  // namespace spt
