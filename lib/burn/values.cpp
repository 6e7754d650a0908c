#include "lib/burn/values.h"

#include <numeric>

#include "core/burn/burner.h"
#include "lib/gdal/guard.h"
#include "lib/options/command_line.h"
#include "lib/raster/types.h"

namespace spt::apps {
namespace {

using burn::Merge;

GDALDataType type_of(const format::Field& field) {
  if (field.type == format::FieldType::integer)
    return field.subtype == OFSTBoolean ? GDT_Byte
           : field.subtype == OFSTInt16 ? GDT_Int16
                                        : GDT_Int32;
  if (field.type == format::FieldType::integer64) return GDT_Int64;
  return field.subtype == OFSTFloat32 ? GDT_Float32 : GDT_Float64;
}

// The value that data is least likely to hold.
std::string spare_value(GDALDataType type) {
  const burn::CellType cell = cell_type(type);
  if (cell.kind == burn::CellKind::real) return "nan";
  return cell.kind == burn::CellKind::signed_integer ? cat('-', cell.sign_bit()) : cat(cell.mask());
}

// Empty if the raster names no band.
std::vector<int> bands_named(const std::vector<std::string>& wanted, GDALDataset& dataset,
                             const BurnOptions& options) {
  std::vector<std::string> names;
  for (GDALRasterBand* band : dataset.GetBands()) names.emplace_back(band->GetDescription());
  std::vector<int> numbers;
  if (std::ranges::all_of(names, &std::string::empty)) return numbers;
  for (const std::string& name : wanted) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw UsageError(
          options.output, " has no band named '", name, "'. Its bands are ", join(names, ", "),
          ". List the values to burn with -by FIELD=A,B,C, or give ", "each a band with -b");
    }
    numbers.push_back(static_cast<int>(found - names.begin()) + 1);
  }
  return numbers;
}

}  // namespace

ValuePlan::ValuePlan(const BurnOptions& options, bool compatible,
                     const std::vector<SourceLayer>& layers, unsigned threads)
    : options_(options), compatible_(compatible), mode_(options.merge_mode()) {
  for (const SourceLayer& layer : layers) {
    if (layer.value_field)
      value_fields_.push_back(layer.features->schema.fields[*layer.value_field]);
  }
  if (options.by) classes_.emplace(*options.by, layers, threads);
}

bool ValuePlan::is_constant() const {
  return mode_ == MergeMode::count || (options_.attribute.empty() && !options_.use_z);
}

bool ValuePlan::is_sum() const {
  return mode_ == MergeMode::sum || mode_ == MergeMode::count || mode_ == MergeMode::length ||
         (mode_ == MergeMode::mean && !is_constant());
}

std::vector<double> ValuePlan::constants() const {
  if (mode_ != MergeMode::count && !options_.burn_values.empty()) return options_.burn_values;
  return {is_sum() ? 1.0 : 255.0};
}

GDALDataType ValuePlan::own_type() const {
  if (options_.use_z && mode_ != MergeMode::count) return GDT_Float64;
  if (mode_ == MergeMode::sum || mode_ == MergeMode::mean || mode_ == MergeMode::length)
    return GDT_Float64;
  std::vector<double> needed = options_.initial_values;
  if (options_.nodata) needed.push_back(parse_number(*options_.nodata).value_or(0));
  if (is_constant() && mode_ != MergeMode::count) {
    for (const double value : constants()) needed.push_back(value);
    return smallest_type_for(needed);
  }
  GDALDataType type = mode_ == MergeMode::count ? GDT_UInt32 : type_of(value_fields_.front());
  for (const format::Field& field : value_fields_) {
    if (mode_ != MergeMode::count) type = GDALDataTypeUnion(type, type_of(field));
  }
  return std::ranges::all_of(needed, [&](double value) { return holds_exactly(type, value); })
             ? type
             : GDT_Float64;
}

void ValuePlan::describe_new_raster(RasterSpec& spec) const {
  const bool is_png = EQUAL(spec.driver->GetDescription(), "PNG");
  const bool is_picture = is_png || EQUAL(spec.driver->GetDescription(), "JPEG");
  spec.type = !options_.type.empty()       ? parse_data_type(options_.type)
              : compatible_ && !is_picture ? GDT_Float64
                                           : own_type();
  spec.stretch = is_picture && spec.type != GDT_Byte && !(is_png && spec.type == GDT_UInt16);
  spec.band_names =
      classes_ ? classes_->names()
               : std::vector<std::string>(std::max<std::size_t>(options_.burn_values.size(), 1));
  if (is_png && spec.band_names.size() > 4)
    throw UsageError(spec.path, ": a PNG has at most 4 bands. Write a GeoTIFF, or choose fewer");
  if (is_png && classes_ && spec.band_names.size() % 2 == 0) {
    throw UsageError(
        spec.path, ": a PNG would take the last of ", spec.band_names.size(),
        " bands for transparency. List one or three values with -by, or write a GeoTIFF");
  }
  spec.nodata = options_.nodata;
  const bool hides_default = parse_number(options_.nodata.value_or("")) == constants().front() ||
                             std::ranges::count(options_.initial_values, constants().front()) > 0;
  if (!options_.has_value() && !is_sum() && hides_default)
    driver::warn("The default value, 255, is also the background. Choose another with -burn");
  const bool has_gaps =
      mode_ == MergeMode::min || mode_ == MergeMode::max || mode_ == MergeMode::mean;
  if (has_gaps && !spec.nodata && options_.initial_values.empty()) {
    const bool zero_is_free =
        is_constant() && mode_ != MergeMode::mean && std::ranges::count(constants(), 0) == 0;
    spec.nodata = zero_is_free ? "0" : spare_value(spec.type);
  }
}

std::vector<int> ValuePlan::band_numbers(GDALDataset& dataset, bool created) const {
  std::vector<int> numbers = options_.bands;
  if (numbers.empty() && classes_ && !created)
    numbers = bands_named(classes_->names(), dataset, options_);
  if (numbers.empty()) {
    numbers.resize(static_cast<std::size_t>(created ? dataset.GetRasterCount() : canvas_bands()));
    std::iota(numbers.begin(), numbers.end(), 1);
  }
  if (classes_ && numbers.size() != classes_->names().size())
    throw UsageError("-by makes ", counted(classes_->names().size(), "band"),
                     ", so -b must name as many");
  for (const int number : numbers) {
    if (number > dataset.GetRasterCount()) {
      throw UsageError(options_.output, " has ", counted(dataset.GetRasterCount(), "band"),
                       ", so band ", number, " cannot be burned");
    }
    if (std::ranges::count(numbers, number) > 1)
      throw UsageError("-b names band ", number, " twice");
    if (!created &&
        GDALDataTypeIsComplex(dataset.GetRasterBand(number)->GetRasterDataType()) != 0) {
      throw UsageError(options_.output,
                       ": a complex band cannot be updated. Burn into a new raster");
    }
  }
  return numbers;
}

std::vector<OutputBand> ValuePlan::plan_bands(RasterOutput& output, const RasterSpec* created) {
  updating_ = created == nullptr;
  const std::vector<double> values = constants();
  const std::vector<double>& initial = options_.initial_values;
  std::vector<OutputBand> bands;
  for (const int number : band_numbers(output.dataset(), !updating_)) {
    const std::size_t i = bands.size();
    GDALRasterBand& stored = *output.dataset().GetRasterBand(number);
    OutputBand& band = bands.emplace_back();
    band.number = number;
    band.type = working_type(stored.GetRasterDataType());
    burn::BandRecipe& recipe = band.recipe;
    recipe.cell = cell_type(band.type);
    recipe.canvas_band = classes_ ? static_cast<int>(i) : 0;
    if (is_constant()) recipe.constant = values[std::min(i, values.size() - 1)];
    recipe.mean = mode_ == MergeMode::mean && !is_constant();
    recipe.keeps_earlier = is_sum() || (updating_ && mode_ != MergeMode::last);
    // gdal_rasterize adds onto nodata as onto any value.
    if (options_.merge) recipe.vacant = nodata_of(stored);
    if (mode_ == MergeMode::first && !recipe.vacant) recipe.vacant = 0;
    band.may_overflow = options_.merge && is_sum() && !recipe.mean &&
                        recipe.cell.kind != burn::CellKind::real &&
                        (updating_ || !options_.type.empty());
    cell_ = i == 0 || cell_ == recipe.cell ? recipe.cell : burn::CellType();
    if (updating_) continue;

    const std::uint64_t blank = created->nodata ? parse_cell(*created->nodata, recipe.cell) : 0;
    if (i < initial.size() || initial.size() == 1) {
      band.background = burn::to_cell(initial[std::min(i, initial.size() - 1)], recipe.cell);
    } else if (output.is_blank_geotiff() || output.is_blank_memory() || !compatible_) {
      band.background = blank;
    }
    const bool is_there = (output.is_blank_geotiff() && band.background == blank) ||
                          (output.is_blank_memory() && band.background == 0U);
    band.writes_background = band.background && !is_there;
  }
  return bands;
}

ValueForm ValuePlan::value_form() const {
  ValueForm form;
  form.cell = cell_;
  if (is_constant() || options_.use_z) return form;
  const bool integers =
      mode_ != MergeMode::length &&
      std::ranges::all_of(value_fields_, format::is_integer, &format::Field::type);
  form.kind = !is_sum()  ? ValueForm::Kind::cell
              : integers ? ValueForm::Kind::integer_addend
                         : ValueForm::Kind::real_addend;
  form.skips_nan = mode_ == MergeMode::min || mode_ == MergeMode::max;
  form.skips_null = form.skips_nan || mode_ == MergeMode::mean;
  return form;
}

burn::PixelLayout ValuePlan::pixel_layout(std::span<const burn::LayerJob> jobs,
                                          const burn::BlockIndex& index, unsigned threads) const {
  if (!is_sum()) {
    constexpr std::array kMerges = {Merge::last, Merge::first, Merge::min, Merge::max};
    const bool only_covers = is_constant() && (!updating_ || mode_ == MergeMode::last);
    return burn::choosing_layout(
        only_covers ? Merge::cover : kMerges.at(static_cast<std::size_t>(mode_)), cell_,
        index.rank_limit());
  }
  const bool integers = value_form().kind == ValueForm::Kind::integer_addend;
  burn::ValueRange range = is_constant()    ? burn::ValueRange::of_counts()
                           : options_.use_z ? burn::ValueRange::of_z()
                                            : burn::survey_values(jobs, index, integers, threads);
  if (mode_ == MergeMode::length) range = range.times_lengths(jobs.front().drawing.metric);
  return burn::summing_layout(range, integers, mode_ == MergeMode::mean, index.rank_limit());
}

}  // namespace spt::apps
