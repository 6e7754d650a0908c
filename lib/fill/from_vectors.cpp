// Fits a surface to contours, spot heights or lines with Z.
#include "core/common/stopwatch.h"
#include "lib/fill/cell_aspects.h"
#include "lib/fill/sources.h"
#include "lib/fill/surface_writer.h"
#include "lib/fill/vector_samples.h"
#include "lib/vector/input.h"

namespace spt::apps {
namespace {

// Of the whole fill.
constexpr double kSpooled = 0.1;
constexpr double kSampled = 0.2;
constexpr double kSurfaceSolved = 0.85;

// The cells that are more than `distance` from every cell with a sample in it.
fill::Runs far_from(const fill::Samples& samples, const Georeference& grid, double distance) {
  const auto cell_of = [](double position, int cells) {
    return std::min(static_cast<int>(std::floor(position + 0.5)), cells - 1);
  };
  fill::Runs reached(grid.width, grid.height);
  std::vector<int> columns;
  for (int y = 0; y < grid.height; ++y) {
    columns.clear();
    const auto row = static_cast<std::size_t>(y);
    for (std::size_t i = samples.row_starts[y > 0 ? row - 1 : 0]; i < samples.row_starts[row + 1];
         ++i) {
      const fill::Sample& sample = samples.all.get()[i];
      if (cell_of(sample.y, grid.height) == y) columns.push_back(cell_of(sample.x, grid.width));
    }
    std::ranges::sort(columns);
    for (const int x : columns) reached.add(y, x, x + 1);
  }
  return fill::deeper_than(fill::complement(reached), distance);
}

Source open_vector_source(const BurnOptions& options) {
  try {
    return Source(options);
  } catch (const IoError&) {
    if (!opens_as(options.source, GDAL_OF_RASTER)) throw;
    throw UsageError(options.source, " is a raster. To fill its holes, leave out -a and -3d");
  }
}

}  // namespace

FillResult fill_from_vectors(const FillOptions& options, Solvers& solvers, const Progress& progress,
                             const Notify& notify) {
  Stopwatch watch;
  const BurnOptions& common = options.common;
  Source source = open_vector_source(common);
  std::vector<std::string> inputs = source.files();
  inputs.push_back(common.like);
  check_fill_output(common, inputs);
  // The grid is the burn's in either of its modes, but curves are always kept.
  const bool automatic_extent =
      common.like.empty() &&
      (!common.extent || (same_name(common.target_crs, "utm") && common.extent_crs.empty()));
  std::vector<SourceLayer> layers = source.read_layers({false, automatic_extent, solvers.threads()},
                                                       part_of(progress, 0, kSpooled));
  const Placement placement =
      place(common, common.is_compatible(false), layers, nullptr, solvers.threads(), notify);
  const Georeference& grid = placement.raster;
  solvers.require_room_for(grid.width, grid.height);
  const std::size_t area = static_cast<std::size_t>(grid.width) * grid.height;
  solvers.expect(static_cast<double>(area));

  const fill::Samples samples = sample_layers(common, options.weight, layers, placement, solvers,
                                              part_of(progress, kSpooled, kSampled));
  const fill::Runs unfilled = options.limits.farthest
                                  ? far_from(samples, grid, *options.limits.farthest)
                                  : fill::Runs(grid.width, grid.height);
  SurfaceWriter writer(common, {grid, 1, GDT_Float32, std::nullopt, unfilled.cells() > 0},
                       solvers.threads());
  FillResult result;
  result.read_seconds = watch.lap();

  const std::vector<double> aspects = cell_aspects(grid);
  const std::shared_ptr<double[]> surface = fill::host_array<double>(area);
  result.convergence = solvers.solve(
      {grid.width, grid.height, options.tension, aspects, nullptr, &samples, samples.values},
      surface.get(), part_of(progress, kSampled, kSurfaceSolved));
  result.solve_seconds = watch.lap();

  const auto row = [&](int y) { return surface.get() + std::ptrdiff_t{y} * grid.width; };
  Range written;
  const auto cells = [&](std::size_t /*band*/, const Strip& strip) {
    const std::span values(row(strip.top), row(strip.bottom));
    const auto set_unfilled = [&](double value) {
      for (const fill::Run& run : unfilled.rows(strip.top, strip.bottom))
        std::fill_n(row(run.y) + run.left, run.size(), value);
    };
    set_unfilled(samples.values.centre());
    for (const double value : values) written.add(value);
    writer.keep_valid(values);
    set_unfilled(writer.nodata());
    return values.data();
  };
  result.in_memory = writer.write(cells, part_of(progress, kSurfaceSolved, 1));
  warn_of_overshoot(common.source, written, samples.values,
                    "Cliffs, and different heights within a cell, do that. Try -method harmonic, a "
                    "higher -tension or a lower -weight");
  result.write_seconds = watch.lap();
  result.width = grid.width;
  result.height = grid.height;
  result.voids = 1;
  result.unfilled_cells = unfilled.cells();
  result.filled_cells = area - unfilled.cells();
  return result;
}

}  // namespace spt::apps
