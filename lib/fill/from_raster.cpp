// Fills a raster's holes. It is read three times, some rows at a time: to find them, to take the
// values around them, and to copy it.
#include "core/common/stopwatch.h"
#include "core/fill/nearest.h"
#include "lib/fill/band_reader.h"
#include "lib/fill/cell_aspects.h"
#include "lib/fill/fill.h"
#include "lib/fill/surface_writer.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/guard.h"
#include "lib/raster/input.h"
#include "lib/vector/input.h"

namespace spt {
namespace {

// The shares of the whole fill that are done after each stage.
constexpr double kScanned = 0.15;
constexpr double kVoidsSolved = 0.8;

struct BandFill {
  BandReader reader;
  fill::Runs unfilled;
  fill::Voids voids;
  bool holds_classes;
};

bool holds_classes(const FillOptions& options, GDALRasterBand& band) {
  if (options.method) return options.method == FillOptions::Method::nearest;
  return !options.given_tension && band.GetColorTable() != nullptr;
}

bool is_vector_data(const std::string& name) {
  const ErrorTrap quiet;
  try {
    return opens_as(name, GDAL_OF_VECTOR) || opens_as(expand_zip(name).at(0), GDAL_OF_VECTOR);
  } catch (const Error&) {
    return false;  // The archive has none.
  }
}

std::shared_ptr<GDALDataset> open_source_raster(const FillOptions& options) {
  if (options.source.dataset != nullptr) return options.source.borrow();
  const ErrorTrap trap;
  GDALDatasetUniquePtr dataset(
      GDALDataset::Open(options.source.name.c_str(), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR,
                        nullptr, to_string_list(options.source.open.settings).List()));
  if (dataset) return dataset;
  if (is_vector_data(options.source.name))
    throw UsageError(options.source.name, " is vector data. Name its heights with -a FIELD or -3d");
  trap.check(options.source.name + ": cannot open it as a raster", false);
  return nullptr;
}

std::vector<std::string> files_of(const FillOptions& options, GDALDataset& source,
                                  GDALDataset* mask) {
  std::vector<std::string> files = {options.source.name, options.mask.name};
  add_files_of(source, files);
  if (mask != nullptr) add_files_of(*mask, files);
  return files;
}

std::vector<BandReader> choose_bands(const FillOptions& options, GDALDataset& source,
                                     GDALDataset* mask, const Notify& notify) {
  if (source.GetRasterCount() == 0) {
    throw UsageError(options.source.name,
                     " has no bands. Name one of its subdatasets, or for vector data give -a FIELD "
                     "or -3d");
  }
  const std::vector<int> alpha = alpha_bands_of(source);
  const auto is_alpha = [&](int number) { return std::ranges::count(alpha, number) > 0; };
  std::vector<int> numbers = options.bands;
  if (numbers.empty()) {
    for (GDALRasterBand* band : source.GetBands()) numbers.push_back(band->GetBand());
    // An alpha band says where the holes are, and is no surface.
    if (!alpha.empty() && alpha.size() < numbers.size()) {
      std::erase_if(numbers, is_alpha);
      notify(cat(options.source.name, ": band ", alpha.front(),
                 " is an alpha band, so it serves as a mask and is left out. To keep it, list the "
                 "bands with -b."));
    }
  }
  std::vector<BandReader> readers;
  for (const int number : numbers) {
    if (number > source.GetRasterCount()) {
      throw UsageError(options.source.name, ": there is no band ", number, " for -b. It has ",
                       counted(source.GetRasterCount(), "band"));
    }
    GDALRasterBand& band = *source.GetRasterBand(number);
    const std::string subject = cat(options.source.name, ", band ", number);
    if (GDALDataTypeIsComplex(band.GetRasterDataType()) != 0)
      throw UsageError(subject, " is complex. Fill its real and imaginary parts separately");
    if (band.GetColorTable() != nullptr && !holds_classes(options, band))
      warn(subject,
           " has a colour table, which is dropped: its indices are interpolated. For classes, use "
           "-method nearest");
    std::vector<GDALRasterBand*> masks;
    if ((band.GetMaskFlags() & (GMF_ALL_VALID | GMF_ALPHA)) == 0)
      masks.push_back(band.GetMaskBand());
    for (const int other : alpha) {
      if (!is_alpha(number)) masks.push_back(source.GetRasterBand(other));
    }
    if (mask != nullptr) masks.push_back(mask->GetRasterBand(1));
    readers.emplace_back(band, std::move(masks), options.source_nodata, subject);
  }
  return readers;
}

BandFill plan_band(const FillOptions& options, const BandReader& reader,
                   std::span<const double> aspects, const Solvers& solvers,
                   std::uint64_t earlier_cells, const Progress& progress) {
  const fill::Runs missing = reader.find_missing(!options.output.type, progress);
  if (missing.cells() == static_cast<std::size_t>(missing.width()) * missing.height()) {
    throw UsageError(reader.subject(),
                     " has no known cells to fill from. Check its nodata value and its mask, or "
                     "leave it out with -b");
  }
  fill::Runs chosen = fill::chosen_cells(missing, options.limits);
  const std::uint64_t cells = earlier_cells + chosen.cells();
  solvers.require_memory(static_cast<double>(cells) * sizeof(double),
                         cat("just holding ", cells, " filled cells"));
  fill::Runs unfilled = fill::without(missing, chosen);
  const bool is_nearest = holds_classes(options, reader.band());
  // The nearest cell is in the harmonic method's rim.
  return {reader,
          std::move(unfilled),
          {missing, std::move(chosen), is_nearest ? 1 : options.tension(), aspects},
          is_nearest};
}

SurfaceSpec surface_of(const Georeference& place, const std::vector<BandFill>& bands) {
  SurfaceSpec surface = {place, bands.size(), GDT_Float32, bands.front().reader.nodata(), false};
  for (const BandFill& band : bands) {
    const GDALDataType type = band.reader.band().GetRasterDataType();
    if (type != GDT_Float32 && GDALGetDataTypeSizeBytes(type) > 2)
      surface.default_type = GDT_Float64;
    // One band's nodata may be another's value.
    const std::optional<double> own = band.reader.nodata();
    if (own != surface.source_nodata && !std::isnan(surface.source_nodata.value_or(0)))
      surface.source_nodata.reset();
    surface.has_unfilled_cells = surface.has_unfilled_cells || band.unfilled.cells() > 0;
  }
  surface.holds_classes = std::ranges::all_of(bands, &BandFill::holds_classes);
  if (surface.holds_classes) surface.default_type = bands.front().reader.band().GetRasterDataType();
  for (std::size_t i = 1; surface.holds_classes && i < bands.size(); ++i)
    surface.default_type =
        GDALDataTypeUnion(surface.default_type, bands[i].reader.band().GetRasterDataType());
  return surface;
}

void copy_classes(GDALRasterBand& from, GDALRasterBand& to, const std::string& subject) {
  const bool is_kept = [&] {
    const ErrorTrap unsupported;
    if (from.GetCategoryNames() != nullptr) to.SetCategoryNames(from.GetCategoryNames());
    if (from.GetDefaultRAT() != nullptr) to.SetDefaultRAT(from.GetDefaultRAT());
    return from.GetColorTable() == nullptr || to.SetColorTable(from.GetColorTable()) == CE_None;
  }();
  if (!is_kept)
    warn(subject,
         ": the output cannot hold its colour table. That takes one band of Byte or UInt16");
}

// Copies as much of the source's description as the output's format holds.
void copy_description(GDALDataset& source, const std::vector<BandFill>& bands, GDALDataset& to) {
  copy_metadata(source, to);
  copy_metadata(source, to, "RPC");
  copy_control_points(source, to);
  for (GDALRasterBand* band : to.GetBands()) {
    const BandFill& filled = bands[static_cast<std::size_t>(band->GetBand() - 1)];
    GDALRasterBand& from = filled.reader.band();
    copy_identity(from, *band);
    copy_units(from, *band);
    if (filled.holds_classes) copy_classes(from, *band, filled.reader.subject());
  }
}

Range span_of_values(std::span<const double> values) {
  Range range;
  for (const double value : values) range.add(value);
  return range;
}

GDALDatasetUniquePtr write_bands(const FillOptions& options, const std::vector<BandFill>& bands,
                                 SurfaceWriter& writer, const Progress& progress) {
  std::vector<double> values;
  std::vector<Range> known(bands.size());
  const auto cells = [&](std::size_t index, const RowGroup& group) {
    const BandFill& band = bands[index];
    const std::ptrdiff_t width = band.unfilled.width();
    values.resize(static_cast<std::size_t>(width * group.rows()));
    band.reader.read(group, values.data());
    if (index + 1 == bands.size()) band.reader.release(group);
    const auto place_of = [&](const fill::Run& run) {
      return std::span(values.data() + (run.y - group.top) * width + run.left, run.size());
    };
    const fill::Cells& filled = band.voids.filled();
    const auto set = [&](const fill::Runs& runs, double value) {
      for (const fill::Run& run : runs.rows(group.top, group.bottom))
        std::ranges::fill(place_of(run), value);
    };
    set(band.unfilled, kNaN);
    set(filled.runs, kNaN);
    known[index].add(span_of_values(values));
    for (const fill::Run& run : filled.runs.rows(group.top, group.bottom))
      std::copy_n(filled.of(run), run.size(), place_of(run).begin());
    writer.count_losses(values);
    set(band.unfilled, writer.nodata());
    return values.data();
  };
  GDALDatasetUniquePtr in_memory = writer.write(cells, progress);
  for (std::size_t i = 0; i < bands.size(); ++i) {
    const fill::Cells& filled = bands[i].voids.filled();
    Range surface = span_of_values({filled.values.get(), filled.runs.cells()});
    surface.add(known[i]);
    warn_of_overshoot(options, bands[i].reader.subject(), surface, known[i]);
  }
  return in_memory;
}

}  // namespace

FillResult fill_from_raster(const FillOptions& options, Solvers& solvers, const Progress& progress,
                            const Notify& notify) {
  Stopwatch watch;
  const std::shared_ptr<GDALDataset> source = open_source_raster(options);
  const std::shared_ptr<GDALDataset> mask = open_mask(options.mask, *source);
  check_fill_output(options, files_of(options, *source, mask.get()));
  const std::vector<BandReader> readers = choose_bands(options, *source, mask.get(), notify);
  const Georeference place = Georeference::of(*source);
  constexpr double kBytesPerRowOrColumn = 32;
  solvers.require_memory(kBytesPerRowOrColumn * (1.0 * place.width + place.height),
                         cat("reading ", place.width, " x ", place.height, " cells"));
  const std::vector<double> aspects = cell_aspects(place);

  FillResult result;
  std::vector<BandFill> bands;
  for (const BandReader& reader : readers) {
    bands.push_back(
        plan_band(options, reader, aspects, solvers, result.filled_cells,
                  step_of(part_of(progress, 0, kScanned), bands.size(), readers.size())));
    result.voids += bands.back().voids.size();
    result.filled_cells += bands.back().voids.filled().runs.cells();
    result.unfilled_cells += bands.back().unfilled.cells();
  }
  SurfaceWriter writer(options, surface_of(place, bands));
  copy_description(*source, bands, writer.dataset());

  for (std::size_t i = 0; i < bands.size(); ++i) {
    const fill::Voids& voids = bands[i].voids;
    const Progress own = step_of(part_of(progress, kScanned, kVoidsSolved), i, bands.size());
    bands[i].reader.read(voids.rim(), part_of(own, 0, 0.1));
    result.read_seconds += watch.lap();
    if (bands[i].holds_classes) {
      fill::fill_from_nearest(voids.filled(), voids.rim(), aspects);
    } else {
      result.convergence.add(solvers.solve(voids, bands[i].reader.subject(), part_of(own, 0.1, 1)));
      writer.keep_valid({voids.filled().values.get(), voids.filled().runs.cells()});
    }
    result.solve_seconds += watch.lap();
  }
  solvers.confirm_device();
  result.in_memory = write_bands(options, bands, writer, part_of(progress, kVoidsSolved, 1));
  result.write_seconds = watch.lap();
  result.width = place.width;
  result.height = place.height;
  return result;
}

}  // namespace spt
