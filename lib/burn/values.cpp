#include "lib/burn/values.h"

#include <numeric>

#include "core/burn/burner.h"
#include "lib/gdal/guard.h"
#include "lib/raster/types.h"

namespace spt {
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
CellValue spare_value(GDALDataType type) {
  const CellType cell = cell_type(type);
  if (cell.kind == CellKind::real) return {kNaN};
  const __int128_t limit = cell_to_integer(
      to_cell(cell.kind == CellKind::signed_integer ? -kInfinity : kInfinity, cell), cell);
  return {static_cast<double>(limit), limit};
}

bool is_beyond_double(const CellValue& value) {
  return value.integer && is_altered(*value.integer, CellType());
}

bool is_changed(const CellValue& value, CellType type) {
  return value.integer ? is_altered(*value.integer, type) : is_clamped(value.real, type);
}

std::string text_of(const CellValue& value) {
  if (!value.integer) return cat(value.real);
  return cat(*value.integer < 0 ? "-" : "",
             static_cast<std::uint64_t>(*value.integer < 0 ? -*value.integer : *value.integer));
}

// The numbers of the bands with these names. Empty if no band of the raster has a name.
std::vector<int> bands_named(const std::vector<std::string>& wanted, const SinkLayout& sink,
                             const BurnOptions& options) {
  std::vector<std::string> names(sink.bands.size());
  std::ranges::transform(sink.bands, names.begin(), &SinkBand::name);
  std::vector<int> numbers;
  if (std::ranges::all_of(names, &std::string::empty)) return numbers;
  for (const std::string& name : wanted) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw UsageError(
          options.output.name, " has no band named '", name, "'. Its bands are ", join(names, ", "),
          ". List the values to burn with -by FIELD=A,B,C, or give ", "each a band with -b");
    }
    numbers.push_back(static_cast<int>(found - names.begin()) + 1);
  }
  return numbers;
}

}  // namespace

ValuePlan::ValuePlan(const BurnOptions& options, bool compatible, bool updating,
                     const std::vector<SourceLayer>& layers, const BandClasses* classes)
    : options_(options),
      compatible_(compatible),
      updating_(updating),
      mode_(options.merge_mode()),
      classes_(classes) {
  for (const SourceLayer& layer : layers) {
    if (layer.value_field) value_fields_.push_back(layer.field(*layer.value_field));
    if (!options.use_z || mode_ == MergeMode::count) continue;
    const format::Extent& extent = layer.features.layer().extent;
    heights_.add(extent.z);
    if (extent.z.empty() && !extent.box.empty())
      warn(options.source.name, ", layer ", layer.name,
           " has no Z, so -3d burns 0. For heights in a field, use -a");
  }
  if (options.by)
    BandClasses::refuse_too_many(options.by->field, classes->names().size(),
                                 options.most_classes());
}

bool ValuePlan::is_constant() const {
  return mode_ == MergeMode::count ||
         (options_.attribute.empty() && !options_.use_z && !options_.burns_codes());
}

bool ValuePlan::is_sum() const {
  return options_.adds_up() && (mode_ != MergeMode::mean || !is_constant());
}

std::vector<CellValue> ValuePlan::constants() const {
  if (mode_ != MergeMode::count && !options_.burn_values.empty()) return options_.burn_values;
  return {is_sum() ? CellValue{1, 1} : CellValue{255, 255}};
}

GDALDataType ValuePlan::own_type() const {
  if (options_.use_z && mode_ != MergeMode::count) return GDT_Float64;
  if (options_.adds_up() && mode_ != MergeMode::count) return GDT_Float64;
  std::vector<CellValue> given = options_.initial_values;
  if (options_.output.nodata) given.push_back(*options_.output.nodata);
  const bool burns_constants = is_constant() && mode_ != MergeMode::count;
  if (burns_constants) std::ranges::copy(constants(), std::back_inserter(given));
  std::vector<double> needed(given.size());
  std::ranges::transform(given, needed.begin(), &CellValue::real);
  if (burns_constants) {
    for (const GDALDataType type : {GDT_Int64, GDT_UInt64}) {
      const auto fits = [&](const CellValue& value) {
        return value.integer && !is_changed(value, cell_type(type));
      };
      if (std::ranges::any_of(given, is_beyond_double) && std::ranges::all_of(given, fits))
        return type;
    }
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

void ValuePlan::describe_codes(RasterSpec& spec) const {
  const auto last = static_cast<double>(classes_->names().size());
  spec.type = options_.output.type.value_or(smallest_type_for({&last, 1}));
  refuse_if(!holds_exactly(spec.type, last),
            cat("-codes numbers ", last, " classes, which is too many for ",
                GDALGetDataTypeName(spec.type), ". Choose a wider type with -ot"));
  refuse_if(options_.initial_values.size() > 1, "-codes makes one band, so -init takes one value");
  spec.nodata = options_.output.nodata.value_or(CellValue());
  for (const CellValue& background :
       {*spec.nodata, options_.initial_values.empty() ? CellValue() : options_.initial_values[0]}) {
    refuse_if(
        background.real >= 1 && background.real <= last,
        cat("-codes gives ", background.real, " to a class. Choose another -init or -a_nodata"));
  }
  spec.overview_resampling = "NEAREST";
  spec.band_names = {options_.by.value().field};
  spec.class_names = classes_->names();
}

void ValuePlan::describe_new_raster(RasterSpec& spec) const {
  if (options_.codes) return describe_codes(spec);
  const bool is_png = EQUAL(spec.driver->GetDescription(), "PNG");
  const bool is_picture = is_png || EQUAL(spec.driver->GetDescription(), "JPEG");
  // This is what GDAL 3.13 chooses.
  const bool keeps_int64 =
      !value_fields_.empty() && value_fields_.front().type == format::FieldType::integer64 &&
      !EQUAL(spec.driver->GetDescription(), "GTiff") && can_hold(*spec.driver, GDT_Int64);
  const GDALDataType compatible_type = keeps_int64 ? GDT_Int64 : GDT_Float64;
  spec.type =
      options_.output.type.value_or(compatible_ && !is_picture ? compatible_type : own_type());
  // A mean of sums is never negative where they are not, and no mean of classes is a class.
  spec.overview_resampling = is_sum() ? "AVERAGE" : "NEAREST";
  spec.stretch = is_picture && spec.type != GDT_Byte && !(is_png && spec.type == GDT_UInt16);
  spec.band_names = classes_ != nullptr
                        ? classes_->names()
                        : std::vector<std::string>(std::max<std::size_t>(
                              {options_.burn_values.size(), options_.initial_values.size(), 1}));
  if (is_png && spec.band_names.size() > 4)
    throw UsageError(spec.path, ": a PNG has at most 4 bands. Write a GeoTIFF, or choose fewer");
  if (is_png && classes_ != nullptr && spec.band_names.size() % 2 == 0) {
    throw UsageError(
        spec.path, ": a PNG would take the last of ", spec.band_names.size(),
        " bands for transparency. List one or three values with -by, or write a GeoTIFF");
  }
  spec.nodata = options_.output.nodata;
  const bool hides_default =
      (spec.nodata && spec.nodata->real == constants().front().real) ||
      std::ranges::count(options_.initial_values, constants().front().real, &CellValue::real) > 0;
  if (!options_.has_value() && !is_sum() && hides_default)
    warn("The default value, 255, is also the background. Choose another with -burn");
  const bool has_gaps =
      mode_ == MergeMode::min || mode_ == MergeMode::max || mode_ == MergeMode::mean;
  if (has_gaps && !spec.nodata && options_.initial_values.empty()) {
    const bool zero_is_free = is_constant() && mode_ != MergeMode::mean &&
                              std::ranges::count(constants(), 0, &CellValue::real) == 0;
    spec.nodata = zero_is_free ? CellValue() : spare_value(spec.type);
  }
}

std::vector<int> ValuePlan::band_numbers(const SinkLayout& sink) const {
  const auto count = static_cast<int>(sink.bands.size());
  std::vector<int> numbers = options_.bands;
  if (numbers.empty() && classes_ != nullptr && updating_)
    numbers = bands_named(classes_->names(), sink, options_);
  if (numbers.empty()) {
    numbers.resize(static_cast<std::size_t>(updating_ ? canvas_bands() : count));
    std::iota(numbers.begin(), numbers.end(), 1);
  }
  if (classes_ != nullptr && !options_.codes && numbers.size() != classes_->names().size())
    throw UsageError("-by makes ", counted(classes_->names().size(), "band"),
                     ", so -b must name as many");
  for (const int number : numbers) {
    if (number > count) {
      throw UsageError(options_.output.name, " has ", counted(count, "band"), ", so band ", number,
                       " cannot be burned");
    }
    if (std::ranges::count(numbers, number) > 1)
      throw UsageError("-b names band ", number, " twice");
    if (updating_ && GDALDataTypeIsComplex(sink.bands[number - 1].type) != 0) {
      throw UsageError(options_.output.name,
                       ": a complex band cannot be updated. Burn into a new raster");
    }
  }
  return numbers;
}

// The values of -a are checked as they are read, and sums as they are made.
void ValuePlan::warn_of_changed_values(const OutputBand& band,
                                       const std::optional<CellValue>& background) const {
  const CellType cell = band.recipe.cell;
  const auto check = [&](const std::optional<CellValue>& value, std::string_view what) {
    if (!value || !is_changed(*value, cell)) return;
    warn("Band ", band.number, " is of type ", GDALGetDataTypeName(band.type), ", so ", what, ' ',
         text_of(*value), " becomes ", cell_to_double(value->as(cell), cell),
         ". Choose a wider type with -ot");
  };
  check(background, "the background");
  if (is_sum()) return;
  check(band.recipe.constant, "the value");
  if (!heights_.empty())
    check(CellValue{is_clamped(heights_.max, cell) ? heights_.max : heights_.min}, "a Z of");
}

std::vector<OutputBand> ValuePlan::plan_bands(const SinkLayout& sink,
                                              const std::optional<CellValue>& nodata) const {
  const std::vector<CellValue> values = constants();
  const std::vector<CellValue>& initial = options_.initial_values;
  std::vector<OutputBand> bands;
  for (const int number : band_numbers(sink)) {
    const std::size_t i = bands.size();
    const SinkBand& stored = sink.bands[number - 1];
    OutputBand& band = bands.emplace_back();
    band.number = number;
    band.type = working_type(stored.type);
    burn::BandRecipe& recipe = band.recipe;
    recipe.cell = cell_type(band.type);
    recipe.canvas_band = classes_ != nullptr ? static_cast<int>(i) : 0;
    if (is_constant()) recipe.constant = values[std::min(i, values.size() - 1)];
    recipe.mean = mode_ == MergeMode::mean && !is_constant();
    recipe.keeps_earlier = is_sum() || (updating_ && !replaces_earlier());
    recipe.is_audited = (mode_ == MergeMode::coverage || mode_ == MergeMode::spread) &&
                        (i == 0 || classes_ != nullptr);
    band.takes_greatest_class = options_.codes && !options_.burns_codes();
    // gdal_rasterize adds onto nodata as onto any value.
    if (options_.merge) recipe.vacant = stored.nodata;
    if (mode_ == MergeMode::first && !recipe.vacant) recipe.vacant = 0;
    const bool has_initial = i < initial.size() || initial.size() == 1;
    warn_of_changed_values(band, has_initial ? initial[std::min(i, initial.size() - 1)] : nodata);
    if (updating_) continue;

    const std::uint64_t blank = nodata ? nodata->as(recipe.cell) : 0;
    if (has_initial) {
      band.background = initial[std::min(i, initial.size() - 1)].as(recipe.cell);
    } else if (sink.blank != SinkLayout::Blank::unknown || !compatible_) {
      band.background = blank;
    }
    const bool is_there =
        (sink.blank == SinkLayout::Blank::nodata_or_zero && band.background == blank) ||
        (sink.blank == SinkLayout::Blank::zero && band.background == 0U);
    band.writes_background = band.background && !is_there;
  }
  return bands;
}

ValueForm ValuePlan::value_form(const std::vector<OutputBand>& bands) const {
  ValueForm form;
  // Bands of different types share a canvas of doubles.
  const auto is_like_first = [&](const OutputBand& band) { return band.type == bands[0].type; };
  if (std::ranges::all_of(bands, is_like_first)) form.cell = bands[0].recipe.cell;
  form.codes_classes = options_.burns_codes();
  if (is_constant() || options_.use_z || options_.burns_codes()) return form;
  const bool integers =
      !options_.measures() &&
      std::ranges::all_of(value_fields_, format::is_integer, &format::Field::type);
  form.kind = !is_sum()  ? ValueForm::Kind::cell
              : integers ? ValueForm::Kind::integer_addend
                         : ValueForm::Kind::real_addend;
  form.skips_nan = mode_ == MergeMode::min || mode_ == MergeMode::max;
  form.skips_null = form.skips_nan || mode_ == MergeMode::mean;
  return form;
}

burn::PixelLayout ValuePlan::pixel_layout(const ValueForm& form, const burn::Drawing& drawing,
                                          std::span<const source::PlacedLayer> layers,
                                          const source::BlockIndex& index, unsigned threads) const {
  if (!is_sum()) {
    const bool only_covers = is_constant() && (!updating_ || replaces_earlier());
    const Merge merge = mode_ == MergeMode::first     ? Merge::first
                        : mode_ == MergeMode::min     ? Merge::min
                        : mode_ == MergeMode::max     ? Merge::max
                        : mode_ == MergeMode::largest ? Merge::largest
                                                      : Merge::last;
    return burn::choosing_layout(only_covers ? Merge::cover : merge, form.cell, index.rank_limit());
  }
  const bool integers = form.kind == ValueForm::Kind::integer_addend;
  burn::ValueRange range = is_constant()    ? burn::ValueRange::of_counts()
                           : options_.use_z ? burn::ValueRange::of_z()
                                            : burn::survey_values(layers, index, integers, threads);
  if (options_.measures()) range = range.times_weights(drawing);
  return burn::summing_layout(range, integers, mode_ == MergeMode::mean, index.rank_limit());
}

}  // namespace spt
