#include "lib/fill/vector_samples.h"

#include "core/common/parallel.h"
#include "core/source/block_index.h"
#include "lib/gdal/guard.h"
#include "lib/gdal/thread_relay.h"
#include "lib/vector/selector.h"

namespace spt::apps {
namespace {

// In a growing list, and then in the sorted one.
constexpr double kBytesPerSample = 3 * sizeof(fill::Sample);

struct Tally {
  std::atomic<std::uint64_t> samples = 0;
  std::atomic<std::uint64_t> bad_vertices = 0;
  std::atomic<std::uint64_t> features_without_z = 0;
  std::atomic<std::uint64_t> jumps = 0;
};

// For one thread.
class BlockSampler {
 public:
  BlockSampler(const burn::LayerJob& job, fill::SampleCollector& collector, Tally& tally)
      : job_(job),
        styler_(job.make_styler ? job.make_styler() : nullptr),
        transform_(job.make_transformer()),
        collector_(collector),
        tally_(tally) {}

  void add_block(const format::BlockEntry& block) {
    const std::size_t before = collector_.size();
    if (styler_) styler_(block, styles_);
    job_.reader->read_geometries(block, geometries_);
    if (job_.seam && !job_.seam->after_transform) cross_seam();
    project();
    if (job_.seam && job_.seam->after_transform) cross_seam();
    for (std::size_t feature = 0; feature < geometries_.size(); ++feature) {
      if (styles_.bands.empty() || styles_.bands[feature] != burn::FeatureStyles::kSkipped)
        add_feature(feature);
    }
    tally_.samples += collector_.size() - before;
  }

 private:
  // Rings become lines first, or they would be closed along the seam.
  void cross_seam() {
    if (!job_.seam->wrap) {
      tally_.jumps += burn::count_jumps(geometries_, job_.seam->span);
      return;
    }
    for (format::PartKind& kind : geometries_.part_kinds)
      kind = kind == format::PartKind::point ? kind : format::PartKind::line;
    geometries_ = burn::wrapped(geometries_, job_.seam->span);
  }

  void project() {
    std::vector<Point>& points = geometries_.points;
    x_.resize(points.size());
    y_.resize(points.size());
    std::ranges::transform(points, x_.begin(), &Point::x);
    std::ranges::transform(points, y_.begin(), &Point::y);
    transform_(x_.data(), y_.data(), points.size());
    for (std::size_t i = 0; i < points.size(); ++i) points[i] = {x_[i], y_[i]};
  }

  void add_feature(std::size_t feature) {
    const format::Geometries& g = geometries_;
    const bool from_z = job_.drawing.values_from_z;
    if (from_z && !format::has_z(g.types[feature])) {
      tally_.features_without_z += g.points_of_feature(feature).empty() ? 0 : 1;
      return;
    }
    const double constant = from_z ? 0 : std::bit_cast<double>(styles_.values[feature]);
    for (std::uint32_t part = g.part_starts[feature]; part < g.part_starts[feature + 1]; ++part) {
      const bool is_point = g.point_starts[part + 1] - g.point_starts[part] == 1;
      fill::Vertex last{};
      bool has_last = false;
      for (std::uint32_t i = g.point_starts[part]; i < g.point_starts[part + 1]; ++i) {
        const Point pixel = job_.drawing.grid.to_pixel(g.points[i]);
        const fill::Vertex vertex = {pixel.x, pixel.y, from_z ? g.z[i] : constant};
        const bool is_good = is_finite(pixel) && std::isfinite(vertex.value);
        if (!is_good) ++tally_.bad_vertices;
        if (is_good && is_point) collector_.add_point(vertex);
        if (is_good && has_last) collector_.add_segment(last, vertex);
        last = vertex;
        has_last = is_good;
      }
    }
  }

  const burn::LayerJob& job_;
  burn::Styler styler_;
  burn::Transformer transform_;
  fill::SampleCollector& collector_;
  Tally& tally_;
  burn::FeatureStyles styles_;
  format::Geometries geometries_;
  std::vector<double> x_;
  std::vector<double> y_;
};

void sample_layer(const burn::LayerJob& job, std::span<fill::SampleCollector> collectors,
                  Tally& tally, const Solvers& solvers, const Progress& progress) {
  const burn::Window window = {0, 0, job.drawing.grid.width, job.drawing.grid.height};
  const burn::BlockIndex index({&job, 1}, window, solvers.threads());
  const auto sections = index.sections(window, 0);
  std::atomic<std::size_t> next = 0;
  ThreadRelay relay;
  const auto threads =
      static_cast<unsigned>(std::clamp<std::size_t>(sections.size(), 1, collectors.size()));
  run_on_threads(threads, [&](unsigned thread, std::atomic<bool>& failed) {
    const ThreadRelay::Scope relayed(relay);
    BlockSampler sampler(job, collectors[thread], tally);
    for (std::size_t i = next++; i < sections.size() && !failed; i = next++) {
      if (thread == 0) progress(static_cast<double>(i) / static_cast<double>(sections.size()));
      for (const std::size_t block : sections[i]) sampler.add_block(*index.blocks()[block].entry);
      const std::uint64_t samples = tally.samples;
      if (i % 64 == 0) {
        solvers.require_memory(static_cast<double>(samples) * kBytesPerSample,
                               cat("just the first ", samples, " samples of its lines"));
      }
    }
  });
}

void report_omissions(const BurnOptions& options, const Tally& tally) {
  if (tally.features_without_z > 0)
    driver::warn(options.source, ": -3d ignores ",
                 counted(tally.features_without_z.load(), "feature"), " without Z");
  if (tally.bad_vertices > 0) {
    driver::warn(options.source, ": left out ", counted(tally.bad_vertices.load(), "point"),
                 " whose position or value is not finite, or that cannot be projected");
  }
  if (tally.jumps > 0) {
    driver::warn(options.source, ": ", counted(tally.jumps.load(), "segment"),
                 " would be shorter across the antimeridian. Add -wrapdateline to take that way");
  }
  if (tally.samples == 0 && tally.features_without_z > 0)
    throw UsageError(options.source,
                     ": no feature on the grid has Z. Name a field of heights with -a");
  if (tally.samples == 0) {
    throw UsageError(options.source, ": no point or line with ",
                     options.use_z ? "Z" : "a value of " + options.attribute,
                     " lies on the grid, so there is nothing to fill from. Check ",
                     options.where.empty() ? "" : "-where, ", "the extent and the CRS");
  }
}

}  // namespace

fill::Samples sample_layers(const BurnOptions& options, double weight,
                            const std::vector<SourceLayer>& layers, const Placement& placement,
                            const Solvers& solvers, const Progress& progress) {
  std::vector<fill::SampleCollector> collectors(
      solvers.threads(), {placement.raster.width, placement.raster.height, weight});
  ValueForm form;
  if (!options.use_z) form = {ValueForm::Kind::real_addend, {}, true, true, true};
  Tally tally;
  const auto count = static_cast<double>(layers.size());
  for (std::size_t i = 0; i < layers.size(); ++i) {
    burn::LayerJob job = geometry_job(options, placement, layers, i);
    job.make_styler = styler_factory(options, layers[i], form, nullptr);
    const auto done = static_cast<double>(i);
    sample_layer(job, collectors, tally, solvers,
                 part_of(progress, done / count, (done + 1) / count));
  }
  report_omissions(options, tally);
  return fill::SampleCollector::sorted(collectors, solvers.threads());
}

}  // namespace spt::apps
