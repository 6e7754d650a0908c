#include "lib/fill/vector_samples.h"

#include "core/common/parallel.h"
#include "core/source/block_index.h"
#include "lib/gdal/guard.h"
#include "lib/gdal/thread_relay.h"
#include "lib/vector/selector.h"

namespace spt {
namespace {

// A sample takes up to two places in a growing list, and then one in the sorted list.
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
  BlockSampler(const source::PlacedLayer& layer, const source::View& view,
               fill::SampleCollector& collector, Tally& tally)
      : layer_(layer),
        to_pixel_(view.to_pixel),
        select_(layer.make_selector ? layer.make_selector() : nullptr),
        placer_(layer, view),
        collector_(collector),
        tally_(tally) {}

  void add_block(const source::IndexedBlock& indexed) {
    const format::BlockEntry& block = *indexed.entry;
    const std::size_t before = collector_.size();
    if (select_) select_(block, selection_);
    layer_.blocks.chunks().read_geometries(block, geometries_);
    // Rings become lines, or cutting them at a tear would close them along it.
    for (format::PartKind& kind : geometries_.part_kinds)
      kind = kind == format::PartKind::point ? kind : format::PartKind::line;
    const source::Placer::Outcome outcome = placer_.place(geometries_, indexed.near_tear);
    tally_.jumps += outcome.jumps + outcome.torn_parts;
    for (std::size_t feature = 0; feature < geometries_.size(); ++feature) {
      if (!selection_.skips(feature)) add_feature(feature);
    }
    tally_.samples += collector_.size() - before;
  }

 private:
  void add_feature(std::size_t feature) {
    const format::Geometries& g = geometries_;
    const bool from_z = selection_.values.empty();
    if (from_z && !format::has_z(g.types[feature])) {
      tally_.features_without_z += g.points_of_feature(feature).empty() ? 0 : 1;
      return;
    }
    const double constant = from_z ? 0 : std::bit_cast<double>(selection_.values[feature]);
    for (std::uint32_t part = g.part_starts[feature]; part < g.part_starts[feature + 1]; ++part) {
      const bool is_point = g.point_starts[part + 1] - g.point_starts[part] == 1;
      fill::Vertex last{};
      bool has_last = false;
      for (std::uint32_t i = g.point_starts[part]; i < g.point_starts[part + 1]; ++i) {
        const Point pixel = to_pixel_(g.points[i]);
        const fill::Vertex vertex = {pixel.x, pixel.y, from_z ? g.z[i] : constant};
        const bool is_good = is_finite(pixel) && std::isfinite(vertex.value);
        if (!is_good) ++tally_.bad_vertices;
        if (is_good && is_point) collector_.add_point(vertex);
        if (is_good && has_last) collector_.add_segment(last, vertex);
        if (is_good && !is_point &&
            (i == g.point_starts[part] || i + 1 == g.point_starts[part + 1]))
          collector_.add_end_of_line(vertex);
        last = vertex;
        has_last = is_good;
      }
    }
  }

  const source::PlacedLayer& layer_;
  Affine to_pixel_;
  source::Selector select_;
  source::Placer placer_;
  fill::SampleCollector& collector_;
  Tally& tally_;
  source::Selection selection_;
  format::Geometries geometries_;
};

void sample_layer(const source::PlacedLayer& layer, const Grid& grid,
                  std::span<fill::SampleCollector> collectors, Tally& tally, const Solvers& solvers,
                  const Progress& progress) {
  constexpr int kReach = 1;  // Pixels by which a block may miss the grid and still be read.
  constexpr std::size_t kBlocksBetweenChecks = 64;
  source::BlockIndex index({&layer, 1}, grid.to_pixel, kReach, solvers.threads());
  index.focus({0, 0, grid.width, grid.height});
  ThreadRelay relay;
  std::vector<std::optional<BlockSampler>> samplers(collectors.size());
  parallel_for(index.blocks().size(), solvers.threads(), [&](std::size_t i, unsigned thread) {
    const ThreadRelay::Scope relayed(relay);
    if (thread == 0) progress(fraction(i, index.blocks().size()));
    if (!samplers[thread]) samplers[thread].emplace(layer, index.view(), collectors[thread], tally);
    samplers[thread]->add_block(index.blocks()[i]);
    if (const std::uint64_t samples = tally.samples; i % kBlocksBetweenChecks == 0)
      solvers.require_memory(samples * kBytesPerSample,
                             cat("just the first ", samples, " samples of its lines"));
  });
}

void report_omissions(const FillOptions& options, const Tally& tally) {
  if (tally.features_without_z > 0)
    warn(options.source.name, ": -3d ignores ", counted(tally.features_without_z.load(), "feature"),
         " without Z");
  if (tally.bad_vertices > 0) {
    warn(options.source.name, ": left out ", counted(tally.bad_vertices.load(), "point"),
         " whose position or value is not finite, or that cannot be projected");
  }
  if (tally.jumps > 0) {
    warn(options.source.name, ": ", counted(tally.jumps.load(), "segment"),
         " would be shorter across the antimeridian. Add -wrapdateline to take that way");
  }
  if (tally.samples == 0 && tally.features_without_z > 0)
    throw UsageError(options.source.name,
                     ": no feature on the grid has Z. Name a field of heights with -a");
  if (tally.samples == 0) {
    throw UsageError(options.source.name, ": no point or line with ",
                     options.use_z ? "Z" : "a value of " + options.attribute,
                     " lies on the grid, so there is nothing to fill from. Check ",
                     options.source.where.empty() ? "" : "-where, ", "the extent and the CRS");
  }
}

}  // namespace

fill::Samples sample_layers(const FillOptions& options, const std::vector<SourceLayer>& layers,
                            const Placement& placement, const Solvers& solvers,
                            const Progress& progress) {
  std::vector<fill::SampleCollector> collectors(
      solvers.threads(), {placement.raster.width, placement.raster.height, options.weight});
  ValueForm form;
  if (!options.use_z) form = {ValueForm::Kind::real_addend, {}, true, true, true};
  Tally tally;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    source::PlacedLayer layer = placement.layers[i];
    layer.make_selector = selector_factory(layers[i], form, nullptr);
    sample_layer(layer, placement.grid, collectors, tally, solvers,
                 step_of(progress, i, layers.size()));
  }
  report_omissions(options, tally);
  return fill::SampleCollector::sorted(collectors, solvers.threads());
}

}  // namespace spt
