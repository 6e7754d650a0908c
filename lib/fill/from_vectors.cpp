// Fits a surface to contours, spot heights or lines with Z.
#include "core/common/stopwatch.h"
#include "core/fill/cliffs.h"
#include "lib/fill/cell_aspects.h"
#include "lib/fill/fill.h"
#include "lib/fill/surface_writer.h"
#include "lib/fill/vector_samples.h"

namespace spt {
namespace {

// The shares of the whole fill that are done after each stage.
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

VectorSource open_vector_source(const FillOptions& options) {
  try {
    return VectorSource(options.source);
  } catch (const IoError&) {
    if (!opens_as(options.source.name, GDAL_OF_RASTER)) throw;
    throw UsageError(options.source.name, " is a raster. To fill its holes, leave out -a and -3d");
  }
}

fill::Convergence solve_surface(fill::Problem problem, bool breaks_at_cliffs, Solvers& solvers,
                                double* surface, const Progress& progress) {
  if (!breaks_at_cliffs) return solvers.solve(problem, surface, progress);
  constexpr double kFound = 0.05;
  const fill::Cliffs cliffs =
      fill::Cliffs::take_from(*problem.samples, problem.width, problem.height, solvers.threads(),
                              part_of(progress, 0, kFound));
  const auto place_of = [&](const fill::Run& run) {
    return surface + std::ptrdiff_t{run.y} * problem.width + run.left;
  };
  if (cliffs.heights.runs.cells() > 0) {
    problem.absent = cliffs.heights.runs.all();
    problem.ties = &cliffs.ties;
  }
  const fill::Convergence convergence =
      solvers.solve(problem, surface, part_of(progress, kFound, 1));
  for (const fill::Run& run : problem.absent)
    std::copy_n(cliffs.heights.of(run), run.size(), place_of(run));
  return convergence;
}

}  // namespace

FillResult fill_from_vectors(const FillOptions& options, Solvers& solvers, const Progress& progress,
                             const Notify& notify) {
  Stopwatch watch;
  VectorSource source = open_vector_source(options);
  check_fill_output(options, source.files(options.grid.like));
  const LayerNeeds needs = {.value_field = options.attribute,
                            .unfiltered = options.grid.follows_data(),
                            .resources = options.resources,
                            .output = options.output.name};
  std::vector<SourceLayer> layers =
      source.read_layers(needs, part_of(progress, 0, kSpooled), notify);
  // The same flags give the same grid as in a burn, which for these is gdal_rasterize's.
  const bool compatible = options.grid.is_compatible() && options.source.crs.empty() &&
                          (options.grid.resolution || options.grid.size);
  GridRequest request = {options.grid, options.source.name, options.output.name, compatible,
                         solvers.threads()};
  request.uses_far_edges = true;
  request.needs_heights = options.use_z;
  const Placement placement = place(request, layers, nullptr, notify);
  const Georeference& grid = placement.raster;
  solvers.require_room_for(grid.width, grid.height);
  const std::size_t area = static_cast<std::size_t>(grid.width) * grid.height;
  solvers.expect(static_cast<double>(area));

  const fill::Samples samples =
      sample_layers(options, layers, placement, solvers, part_of(progress, kSpooled, kSampled));
  const fill::Runs unfilled = options.limits.farthest
                                  ? far_from(samples, grid, *options.limits.farthest)
                                  : fill::Runs(grid.width, grid.height);
  SurfaceWriter writer(options, {grid, 1, GDT_Float32, std::nullopt, unfilled.cells() > 0});
  FillResult result;
  result.read_seconds = watch.lap();

  const std::vector<double> aspects = cell_aspects(grid);
  const std::shared_ptr<double[]> surface = host_array<double>(area);
  const bool suits_contours = !options.tension() && !samples.levels.empty();
  result.convergence = solve_surface(
      {grid.width, grid.height, options.tension().value_or(fill::kTensionOfOpenGround), aspects,
       nullptr, &samples, samples.values},
      suits_contours, solvers, surface.get(), part_of(progress, kSampled, kSurfaceSolved));
  result.solve_seconds = watch.lap();

  const auto row = [&](int y) { return surface.get() + std::ptrdiff_t{y} * grid.width; };
  Range written;
  const auto cells = [&](std::size_t /*band*/, const RowGroup& group) {
    const std::span values(row(group.top), row(group.bottom));
    const auto set_unfilled = [&](double value) {
      for (const fill::Run& run : unfilled.rows(group.top, group.bottom))
        std::fill_n(row(run.y) + run.left, run.size(), value);
    };
    set_unfilled(samples.values.centre());
    if (suits_contours) fill::keep_within_an_interval(values, samples);
    for (const double value : values) written.add(value);
    writer.keep_valid(values);
    set_unfilled(writer.nodata());
    return values.data();
  };
  result.in_memory = writer.write(cells, part_of(progress, kSurfaceSolved, 1));
  if (!suits_contours) warn_of_overshoot(options, options.source.name, written, samples.values);
  result.write_seconds = watch.lap();
  result.width = grid.width;
  result.height = grid.height;
  result.voids = 1;
  result.unfilled_cells = unfilled.cells();
  result.filled_cells = area - unfilled.cells();
  return result;
}

}  // namespace spt
