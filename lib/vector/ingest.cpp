#include "lib/vector/ingest.h"

#include <deque>
#include <map>

#include "core/common/in_order.h"
#include "core/source/block_source.h"
#include "driver/layer.h"
#include "driver/registration.h"
#include "driver/schema_conversion.h"
#include "driver/vsi_storage.h"
#include "lib/gdal/guard.h"
#include "lib/gdal/pool.h"
#include "lib/gdal/thread_relay.h"
#include "lib/vector/input.h"
#include "lib/vector/layer_ranges.h"
#include "lib/vector/layer_scan.h"
#include "lib/vector/layer_stream.h"
#include "lib/vector/shared_stream.h"

namespace spt {
namespace {

void prepare_for(const IngestRequest& request, GDALDataset& dataset, OGRLayer& layer) {
  std::vector<int> wanted = request.fields;
  if (request.point_columns)
    wanted.insert(wanted.end(),
                  {request.point_columns->longitude, request.point_columns->latitude});
  prepare_layer(dataset, layer, request.where, wanted);
}

// A request's condition, taken from the layer and applied by us.
class OwnFilter {
 public:
  OwnFilter(OGRLayer& layer, const std::string& where) : passes_all_(where.empty()) {
    layer.SetAttributeFilter(nullptr);
    if (!passes_all_) query_.Compile(&layer, where.c_str());
  }
  bool passes(OGRFeature& feature) { return passes_all_ || query_.Evaluate(&feature) != 0; }

 private:
  bool passes_all_;
  OGRFeatureQuery query_;
};

// A failure ends the stream, and goes to GDAL's handler like that of a feature.
ArrowRows::Portion next_portion(ArrowRows& rows) {
  return guarded(ArrowRows::Portion(), [&] { return rows.next(); });
}

class Ingest {
 public:
  Ingest(GDALDataset& dataset, std::span<const IngestRequest> requests, const IngestTarget& target)
      : dataset_(dataset), requests_(requests), target_(target), reports_(requests.size()) {
    for (const IngestRequest& request : requests) {
      prepare_for(request, dataset, *request.layer);
      std::vector<format::Field>& fields = fields_.emplace_back();
      for (const int field : request.fields) fields.push_back(field_of(*request.layer, field));
    }
  }

  std::vector<IngestReport> run() {
    const IngestRequest& request = requests_[0];
    OGRLayer& layer = *request.layer;
    if (!request.is_query_result && has_shared_stream(dataset_))
      return run_alone(std::bind_front(&Ingest::read_together, this));
    if (request.area && !narrow_to(dataset_, layer, *request.area)) return reports_;
    if (layer.GetAttrQueryString() == nullptr && layer.TestCapability(OLCFastFeatureCount) != 0 &&
        layer.GetSpatialFilter() == nullptr)
      expected_features_ = layer.GetFeatureCount(FALSE);
    if (const auto stored = stored_blocks()) return run_pages(*stored);
    if (!target_.path.empty() && !driver::is_virtual_path(target_.path)) {
      const std::vector<FeatureRange> ranges = ranges_of(dataset_, request);
      if (!ranges.empty()) return run_ranges(ranges);
      if (!request.where.empty()) prepare_for(request, dataset_, layer);
    }
    layer.ResetReading();
    if (const auto rows = open_layer_stream(dataset_, layer, request)) return run_stream(*rows);
    layer.ResetReading();
    return run_alone([&](const Emit& emit) {
      scan(0, emit, [&](LayerScan& out) {
        while (const OGRFeatureUniquePtr feature{layer.GetNextFeature()}) out.add(*feature);
      });
    });
  }

 private:
  using Item = std::pair<std::size_t, format::EncodedBlock>;  // With the index of its request.
  using Emit = InOrder<Item>::Emit;
  using Work = InOrder<Item>::Work;

  std::vector<IngestReport> run_tasks(const InOrder<Item>::Next& next, std::size_t most_tasks) {
    constexpr std::size_t kQueuedBytesForAThread = 8 << 20;
    const unsigned threads = std::min<std::size_t>(target_.threads, most_tasks);
    const ErrorTrap repeats;  // It passes each warning on once, however many tasks gave it.
    ThreadRelay relay;
    const auto relayed_next = [&](std::size_t task) -> Work {
      const ThreadRelay::Scope relayed(relay);
      Work work = next(task);
      if (!work) return nullptr;
      return [&relay, work = std::move(work)](const Emit& emit) {
        const ThreadRelay::Scope relayed_work(relay);
        work(emit);
      };
    };
    std::uint64_t done = 0;
    InOrder<Item>::run(
        relayed_next, threads, threads * kQueuedBytesForAThread,
        [&](std::size_t, Item item) {
          done += item.second.entry.feature_count;
          target_.take(item.first, std::move(item.second));
        },
        [&](std::size_t) {
          target_.progress(
              expected_features_ > 0 ? std::min(1.0, fraction(done, expected_features_)) : 0);
        });
    return reports_;
  }

  std::vector<IngestReport> run_alone(const Work& work) {
    return run_tasks([&](std::size_t task) { return task == 0 ? work : nullptr; }, 1);
  }

  LayerScan start_scan(std::size_t request, std::uint64_t points_before, const ErrorTrap& trap,
                       const Emit& emit) const {
    return {requests_[request], fields_[request], trap,
            [this, request, points_before, &emit](format::Features block) mutable {
              const std::size_t points = block.geometries.points.size();
              format::EncodedBlock encoded =
                  target_.encode(request, std::move(block), points_before);
              points_before += points;
              const std::size_t bytes = encoded.stored_size();
              emit({request, std::move(encoded)}, bytes);
            }};
  }

  // Has `read` add some features of the only request.
  void scan(std::uint64_t points_before, const Emit& emit,
            const std::function<void(LayerScan&)>& read) {
    const ErrorTrap trap;
    LayerScan out = start_scan(0, points_before, trap, emit);
    read(out);
    const IngestReport report = out.finish();
    const std::lock_guard lock(reports_mutex_);
    reports_[0].add(report);
  }

  // A layer that passed over features itself could not be told from one that has ended.
  void read_together(const Emit& emit) {
    const ErrorTrap trap;
    std::deque<OwnFilter> filters;
    std::deque<LayerScan> scans;
    std::vector<OGRLayer*> wanted;
    std::multimap<const OGRLayer*, std::size_t> by_layer;
    for (const IngestRequest& request : requests_) {
      filters.emplace_back(*request.layer, request.where);
      scans.push_back(start_scan(wanted.size(), 0, trap, emit));
      by_layer.emplace(request.layer, wanted.size());
      wanted.push_back(request.layer);
    }
    read_shared_stream(dataset_, wanted, [&](OGRLayer& layer, OGRFeature& feature) {
      for (auto [entry, end] = by_layer.equal_range(&layer); entry != end; ++entry) {
        if (filters[entry->second].passes(feature)) scans[entry->second].add(feature);
      }
    });
    for (std::size_t i = 0; i < scans.size(); ++i) {
      reports_[i] = scans[i].finish();
      if (i > 0) reports_[i].failures = 0;  // They are the stream's, and count once.
    }
  }

  // The blocks of a triple or of a table in memory, if they can be copied without OGR's features.
  std::optional<source::BlockSource> stored_blocks() const {
    const IngestRequest& request = requests_[0];
    driver::SptDataset* triple = driver::as_own(dataset_);
    const auto* layer =
        triple != nullptr ? dynamic_cast<driver::SptLayer*>(request.layer) : nullptr;
    if (layer == nullptr || request.purpose != IngestRequest::Purpose::copying || request.prepare ||
        request.point_columns || !request.where.empty() ||
        request.layer->GetSpatialFilter() != nullptr)
      return std::nullopt;
    return source::BlockSource(triple->reader(), layer->index());
  }

  std::vector<IngestReport> run_pages(const source::BlockSource& stored) {
    const std::size_t pages = stored.layer().pages.size();
    const auto read_page = [&](std::size_t page, const Emit& emit) {
      scan(stored.layer().pages[page].before.points, emit, [&](LayerScan& out) {
        for (const format::BlockEntry& entry : stored.read_page(page))
          out.add(stored.chunks().read_features(entry));
      });
    };
    return run_tasks(
        [&](std::size_t page) {
          return page < pages ? Work(std::bind_front(read_page, page)) : nullptr;
        },
        pages);
  }

  // One thread at a time takes a portion from the stream, and all turn portions into blocks.
  std::vector<IngestReport> run_stream(ArrowRows& rows) {
    std::uint64_t points = 0;
    const auto next = [&](std::size_t) -> Work {
      ArrowRows::Portion portion;
      scan(0, nullptr, [&](LayerScan&) { portion = next_portion(rows); });
      if (portion.rows == 0) return nullptr;
      return
          [&, portion, before = std::exchange(points, points + portion.points)](const Emit& emit) {
            scan(before, emit, [&](LayerScan& out) { out.add(rows, portion); });
          };
    };
    // Each thread would cost a small layer more than it saves.
    constexpr GIntBig kFeaturesForAThread = 256;
    return run_tasks(
        next, expected_features_ < 0 ? SIZE_MAX : 1 + expected_features_ / kFeaturesForAThread);
  }

  struct Reopened {
    GDALDatasetUniquePtr dataset;
    OGRLayer* layer;
    std::optional<OwnFilter> filter{};
  };

  std::shared_ptr<Reopened> open_again(const std::string& name) const {
    // A range's last batch reaches into the next range, and that part of it is wasted.
    const CPLConfigOptionSetter batches("OGR_PARQUET_BATCH_SIZE", "4096", true);
    const auto opened = std::make_shared<Reopened>();
    opened->dataset = open_vector(target_.path, target_.open_options);
    opened->layer = opened->dataset->GetLayerByName(name.c_str());
    if (opened->layer == nullptr)
      throw IoError(target_.path, ": layer ", name, " disappeared while it was being read");
    prepare_for(requests_[0], *opened->dataset, *opened->layer);
    opened->filter.emplace(*opened->layer, requests_[0].where);
    return opened;
  }

  void read_range(Reopened& opened, const FeatureRange& range, LayerScan& out) const {
    using enum FeatureRange::Numbered;
    OGRLayer& layer = *opened.layer;
    GIntBig left = range.numbered == by_row ? range.end - range.first : GINTBIG_MAX;
    if (!go_to(layer, range)) return;
    if (const auto rows = range.numbered == by_record
                              ? nullptr
                              : open_layer_stream(*opened.dataset, layer, requests_[0], left)) {
      for (auto portion = next_portion(*rows); portion.rows > 0; portion = next_portion(*rows))
        out.add(*rows, portion);
      return;
    }
    for (go_to(layer, range); left > 0; --left) {
      const OGRFeatureUniquePtr feature(layer.GetNextFeature());
      if (!feature || (range.numbered == by_record && feature->GetFID() >= range.end)) break;
      if (opened.filter->passes(*feature)) out.add(*feature);
    }
  }

  std::vector<IngestReport> run_ranges(const std::vector<FeatureRange>& ranges) {
    const Pool<Reopened> handles(
        [this, name = std::string(requests_[0].layer->GetName())] { return open_again(name); });
    std::uint64_t bytes = 0;
    const auto next = [&](std::size_t task) -> Work {
      if (task == ranges.size()) return nullptr;
      const FeatureRange& range = ranges[task];
      return [&, before = std::exchange(bytes, bytes + range.bytes)](const Emit& emit) {
        const std::shared_ptr<Reopened> opened = handles.borrow();
        scan(before / sizeof(Point), emit,
             [&](LayerScan& out) { read_range(*opened, range, out); });
      };
    };
    return run_tasks(next, ranges.size());
  }

  GDALDataset& dataset_;
  std::span<const IngestRequest> requests_;
  const IngestTarget& target_;
  std::vector<std::vector<format::Field>> fields_;  ///< For each request.
  GIntBig expected_features_ = -1;                  ///< If it is known without reading them.
  std::mutex reports_mutex_;
  std::vector<IngestReport> reports_;
};

}  // namespace

format::Field field_of(OGRLayer& layer, int field) {
  return field == kIdField ? format::id_field()
                           : driver::to_field(*layer.GetLayerDefn()->GetFieldDefn(field));
}

void IngestRequest::warn_of_losses(const IngestReport& report) const {
  if (report.failures > 0)
    warn(subject, ": skipped what ", counted(report.failures, "read error"), " made unreadable");
  if (report.without_geometry == 0) return;
  const char* has = report.without_geometry == 1 ? " has" : " have";
  if (point_columns) {
    warn(subject, ": ", counted(report.without_geometry, "row"), has,
         " no position, because a coordinate is empty, is no plain number",
         point_columns->in_degrees
             ? ", or is off the globe. If they are not in degrees, give their CRS with -s_srs"
             : "");
  } else if (purpose == Purpose::drawing) {
    warn(subject, ": ", counted(report.without_geometry, "feature"), has, " no geometry");
  }
}

std::vector<IngestReport> ingest(GDALDataset& dataset, std::span<const IngestRequest> requests,
                                 const IngestTarget& target) {
  if (requests.empty()) return {};
  const auto mended = mend_conditions(dataset);
  return naming_failures(requests[0].subject,
                         [&] { return Ingest(dataset, requests, target).run(); });
}

}  // namespace spt
