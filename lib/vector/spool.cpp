#include "lib/vector/spool.h"

#include "core/common/in_order.h"
#include "driver/schema_conversion.h"
#include "driver/vsi_storage.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/guard.h"
#include "lib/gdal/thread_relay.h"
#include "lib/vector/ingest.h"
#include "lib/vector/input.h"

namespace spt::apps {
namespace {

using Pipe = InOrder<format::EncodedBlock>;

constexpr GIntBig kFeaturesForAThread = 20000;
constexpr GIntBig kRangeFeatures = 8192;
constexpr std::size_t kQueuedBytes = std::size_t{16} << 20;
// Raw points cost no time to write; beyond this many, disk space matters more.
constexpr std::uint64_t kMaxRawPoints = 32 << 20;

// A shapefile's ids are its positions, so threads that each open it can read a range apiece.
unsigned threads_for(GDALDataset& dataset, const SpoolRequest& request, GIntBig features) {
  if (!request.can_reopen || !request.where.empty() || driver::is_virtual_path(request.path) ||
      !EQUAL(dataset.GetDriverName(), "ESRI Shapefile")) {
    return 1;
  }
  return static_cast<unsigned>(
      std::clamp<GIntBig>(features / kFeaturesForAThread, 1, request.threads));
}

// Handles to the same layer, each used by one thread at a time.
class LayerHandles {
 public:
  LayerHandles(OGRLayer& layer, const SpoolRequest& request, const BurnOptions& options)
      : name_(layer.GetName()), request_(request), options_(options), idle_{&layer} {}

  std::shared_ptr<OGRLayer> borrow() {
    return {take(), [this](OGRLayer* layer) {
              const std::lock_guard lock(mutex_);
              idle_.push_back(layer);
            }};
  }

 private:
  OGRLayer* take() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      GDALDatasetUniquePtr dataset = open_vector(request_.path, options_.open_options);
      OGRLayer* layer = dataset->GetLayerByName(name_.c_str());
      if (layer == nullptr)
        throw IoError(request_.path, ": layer ", name_, " disappeared while it was being read");
      prepare_layer(*dataset, *layer, request_.where, request_.fields);
      lock.lock();
      opened_.push_back(std::move(dataset));
      return layer;
    }
    OGRLayer* layer = idle_.back();
    idle_.pop_back();
    return layer;
  }

  std::string name_;
  const SpoolRequest& request_;
  const BurnOptions& options_;
  std::mutex mutex_;
  std::vector<OGRLayer*> idle_;
  std::vector<GDALDatasetUniquePtr> opened_;
};

}  // namespace

std::unique_ptr<format::Writer> make_scratch_writer(const BurnOptions& options,
                                                    format::Schema schema) {
  auto writer = std::make_unique<format::Writer>(driver::scratch_storage_near(options.output),
                                                 "spool.spt", format::WriteMode::replace);
  writer->add_layer(std::move(schema));
  return writer;
}

std::shared_ptr<const format::Reader> spool(GDALDataset& dataset, OGRLayer& layer,
                                            const SpoolRequest& request, const BurnOptions& options,
                                            const Progress& progress) {
  prepare_layer(dataset, layer, request.where, request.fields);
  format::Schema schema;
  schema.name = layer.GetName();
  for (const int field : request.fields)
    schema.fields.push_back(driver::to_field(*layer.GetLayerDefn()->GetFieldDefn(field)));
  const std::string subject = cat(options.source, ", layer ", schema.name);
  const auto writer = make_scratch_writer(options, schema);

  const GIntBig features = layer.TestCapability(OLCFastFeatureCount) != 0 && request.where.empty()
                               ? layer.GetFeatureCount(FALSE)
                               : -1;
  const unsigned threads = threads_for(dataset, request, features);
  LayerHandles handles(layer, request, options);
  std::atomic<std::uint64_t> points = 0;
  std::atomic<std::uint64_t> curves = 0;
  std::atomic<std::uint64_t> failures = 0;
  ThreadRelay relay;
  const auto read = [&](std::size_t range, const Pipe::Emit& emit) {
    const ThreadRelay::Scope relayed(relay);
    const std::shared_ptr<OGRLayer> handle = handles.borrow();
    const ErrorTrap trap;
    const auto check = [&] {
      if (!trap.failed() || options.skip_failures) return;
      throw IoError(subject, ": cannot read it all: ", trap.first_failure(),
                    ". Repair it, or burn the rest with -skipfailures");
    };
    LayerScan scan(
        *handle, request.fields, request.keep_curves, [&](const format::Features& block) {
          check();
          const bool raw = (points += block.geometries.points.size()) <= kMaxRawPoints;
          format::EncodedBlock encoded =
              format::encode_block(block, raw ? format::Encoding::raw : format::Encoding::packed);
          const std::size_t bytes = encoded.stored_size();
          emit(std::move(encoded), bytes);
        });
    const auto first = static_cast<GIntBig>(range) * kRangeFeatures;
    threads == 1 ? scan.read_all() : scan.read_range(first, first + kRangeFeatures);
    check();
    curves += scan.skipped_curves();
    failures += trap.failures();
  };
  Pipe::run(
      threads == 1 ? 1 : static_cast<std::size_t>(divide_up(features, kRangeFeatures)), threads,
      kQueuedBytes, read,
      [&](std::size_t, format::EncodedBlock block) { writer->add_block(0, std::move(block)); },
      [&](std::size_t) {
        relay.deliver();
        progress(features > 0 ? std::min(1.0, static_cast<double>(writer->feature_count(0)) /
                                                  static_cast<double>(features))
                              : 0);
      });

  relay.deliver();
  if (failures > 0)
    driver::warn(subject, ": skipped what ", counted(failures.load(), "read error"),
                 " made unreadable");
  if (curves > 0) {
    if (request.on_skipped_curves) request.on_skipped_curves();
    driver::warn(subject, ": skipped ", counted(curves.load(), "curved feature"),
                 curves == 1 ? " or surface" : " or surfaces",
                 ", as gdal_rasterize does. Add -merge last to have them drawn");
  }
  writer->commit();
  return writer->reader(format::Verify::blocks);
}

}  // namespace spt::apps
