#include "lib/burn/options.h"

namespace spt {
namespace {

constexpr std::size_t kMaxBurnValues = 1024;

auto into_numbers(std::vector<CellValue>& list) {
  return [&list](Values& v) { std::ranges::copy(v.numbers(), std::back_inserter(list)); };
}

MergeMode read_merge(Values& values) {
  return static_cast<MergeMode>(
      values.choice({"last", "first", "min", "max", "sum", "mean", "count", "length", "coverage",
                     "area", "spread", "largest"}));
}

}  // namespace

Flags BurnOptions::flags() {
  const Flags values = {
      {"-burn", "VALUE...", "Burn a constant, one for each band. Default: 255",
       into_numbers(burn_values)},
      {"-a", "FIELD", "Burn a field's values", into(attribute)},
      {"-3d", "", "Burn Z", into(use_z)},
      {"-add", "", "Add to the pixels instead of replacing them", into(add)},
      {"-merge", "MODE",
       "last, first, min, max, sum, mean, count, length, coverage, area, spread or largest",
       [this](Values& v) { merge = read_merge(v); }},
      {"-by", "FIELD[=A,B,...]", "Make one band for each value of a field",
       [this](Values& v) { by = BandSplit::parse(v.text()); }},
      {"-codes", "", "With -by, make one band that numbers the values from 1", into(codes)},
      {"-at", "", "Burn every pixel that a geometry touches", into(all_touched)},
      {"-width", "METRES|Npx|FIELD",
       "Give lines and points a width, and grow polygons by half of it",
       [this](Values& v) { width = Width::parse(v.text(), "-width"); }},
      {"-i", "", "Burn what lies outside the polygons", into(invert)},
  };
  const Flags placing = {
      {"-to", "NAME=VALUE", "A GDAL transformer option", into_settings(transformer_options)},
      {"-window", "XOFF YOFF XSIZE YSIZE", "Write only this part of the grid",
       [this](Values& v) { window = read_window(v); }},
  };
  const Flags writing = {
      {"-update|--update", "", "Burn into an existing output", into(update)},
      {"-init", "VALUE...", "The background, one for each band", into_numbers(initial_values)},
      {"-b", "BAND...", "The bands to burn in an existing raster",
       [this](Values& v) { read_bands(v, bands, true); }},
  };
  const auto read_optim = [](Values& v) { v.choice({"AUTO", "VECTOR", "RASTER"}); };
  const Flags ignored = {{"-optim", "AUTO|VECTOR|RASTER", "Accepted and ignored", read_optim},
                         {"-chunkysize", "N", "", [](Values& v) { v.text(); }}};
  return joined({source.flags(), values, measuring.flags(), grid.flags(), placing, output.flags(),
                 writing, resources.flags(), ignored});
}

void BurnOptions::set_paths(const std::vector<std::string>& paths) {
  require_paths(paths, std::max<std::size_t>(paths.size(), 2), "a source and an output");
  std::vector<DatasetRef> inputs(paths.size() - 1);
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i].name = paths[i];
  source.set_inputs(std::move(inputs));
  output.name = paths.back();
}

void BurnOptions::finish() const {
  const int sources = (burn_values.empty() ? 0 : 1) + (attribute.empty() ? 0 : 1) + (use_z ? 1 : 0);
  refuse_if(sources > 1, "Give only one of -burn, -a and -3d");
  refuse_if(std::max(burn_values.size(), initial_values.size()) > kMaxBurnValues,
            cat(burn_values.size() > kMaxBurnValues ? "-burn" : "-init",
                " has more values than the limit of ", kMaxBurnValues, " bands"));
  refuse_if(add && merge && merge != MergeMode::sum,
            "-add is a sum, and cannot be combined with another -merge");
  refuse_if(by && (burn_values.size() > 1 || invert),
            "-by cannot be combined with -i or with several -burn values");
  refuse_if(merge == MergeMode::length && (use_z || invert),
            "-merge length cannot be combined with -3d or -i");
  refuse_if(
      measures_polygons() && (use_z || invert || all_touched),
      "-merge coverage, area, spread and largest measure exactly, and cannot be combined with "
      "-at, -3d or -i");
  refuse_if(width && (measures() || all_touched || use_z || invert),
            "-width burns cells by their centres, and cannot be combined with -at, -3d, -i, or a "
            "-merge that measures lengths or areas");
  refuse_if(
      measuring.on_ground && !measures() && !has_metres_of_width(),
      "-ground needs a -width in metres, or -merge length, coverage, area, spread or largest");
  refuse_if(measuring.validates && !measures_polygons(),
            "-validate needs -merge coverage, area, spread or largest");
  refuse_if(codes && !by, "-codes needs -by FIELD");
  refuse_if(codes && (!burn_values.empty() || use_z || (!attribute.empty() && !adds_up())),
            "-codes burns the number of each class, so leave out -burn, -3d and -a. With a -merge "
            "that adds up, -a may weigh the classes");
  refuse_if(codes && merge == MergeMode::mean, "-codes cannot be combined with -merge mean");
  refuse_if(codes && update,
            "-codes cannot update a raster, whose classes may have other numbers. Burn all the "
            "sources at once");
  source.check();
  grid.check();
  refuse_if(update && output.overwrite, "Give either -update or -overwrite");
  refuse_if(update && describes_new_raster(),
            "-update keeps the raster's grid, CRS, type and format. Leave out -te, -tr, -ts, -tap, "
            "-like, -t_srs, -a_srs, -ot, -of, -co, -init and -a_nodata");
  refuse_if(update && merge == MergeMode::mean,
            "-merge mean cannot update a raster, which holds no counts");
}

bool BurnOptions::describes_new_raster() const {
  return !output.format.empty() || !output.creation_options.empty() || output.type ||
         output.nodata || !initial_values.empty() || grid.extent || grid.resolution || grid.size ||
         grid.align_pixels || !grid.assigned_crs.empty() || !grid.target_crs.empty() ||
         !grid.like.empty();
}

bool BurnOptions::is_compatible(bool output_exists) const {
  const bool has_own_flags =
      !grid.is_compatible() || !source.crs.empty() || merge || by || window || width;
  const bool keeps_grid = output_exists && !output.overwrite && !describes_new_raster();
  return has_value() && !has_own_flags && (grid.resolution || grid.size || keeps_grid);
}

}  // namespace spt
