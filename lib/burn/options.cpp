#include "lib/burn/options.h"

#include <climits>

#include "lib/options/command_line.h"

namespace spt::apps {
namespace {

constexpr std::size_t kMaxBurnValues = 1024;

void append(std::vector<double>& list, const std::vector<double>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

int read_int(Values& values, int lowest) {
  return static_cast<int>(values.integer(lowest, INT_MAX));
}

Box read_extent(Values& values) {
  Box box;
  for (double* edge : {&box.x.min, &box.y.min, &box.x.max, &box.y.max})
    *edge = values.finite_number();
  return box;
}

// As in gdal_rasterize, a fraction is cut off.
int read_size(Values& values) {
  const double size = values.finite_number();
  if (size < 0 || size > INT_MAX)
    throw UsageError("-ts needs sizes from 0 to the limit of ", INT_MAX, ", not ", size);
  return static_cast<int>(size);
}

burn::Window read_window(Values& values) {
  const std::array<int, 4> n = {read_int(values, 0), read_int(values, 0), read_int(values, 1),
                                read_int(values, 1)};
  if (n[2] > INT_MAX - n[0] || n[3] > INT_MAX - n[1])
    throw UsageError("-window reaches beyond the limit of ", INT_MAX, " pixels");
  return {n[0], n[1], n[0] + n[2], n[1] + n[3]};
}

BandSplit read_split(Values& values) {
  const std::string text = values.text();
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) return {text, {}};
  BandSplit split = {text.substr(0, equals), split_list(text.substr(equals + 1))};
  if (split.values.empty())
    throw UsageError("-by ", text, " lists no values. Write -by FIELD or -by FIELD=A,B,C");
  return split;
}

void read_bands(Values& values, std::vector<int>& bands) {
  for (const double band : values.numbers()) {
    if (!(band >= 1 && band <= INT_MAX))
      throw UsageError("-b needs band numbers from 1, not ", band);
    bands.push_back(static_cast<int>(band));
  }
}

std::optional<std::string> read_nodata(Values& values) {
  std::string text = values.text();
  if (same_name(text, "none")) return std::nullopt;
  if (!parse_number(text)) throw UsageError("-a_nodata needs a number or nan, not '", text, "'");
  return text;
}

std::vector<Flag> flags_for(BurnOptions& o) {
  return {
      {"-l", "LAYER", "Burn this layer; may be repeated. Default: all",
       [&](Values& v) { o.layers.push_back(v.text()); }},
      {"-where", "CONDITION", "Burn the features that meet an SQL condition",
       [&](Values& v) { o.where = v.text_or_file(); }},
      {"-sql", "STATEMENT|@FILE", "Burn the result of a query",
       [&](Values& v) { o.sql = v.text_or_file(); }},
      {"-dialect", "NAME", "The dialect of -sql", [&](Values& v) { o.dialect = v.text(); }},
      {"-oo", "NAME=VALUE", "An open option for the source",
       [&](Values& v) { o.open_options.push_back(v.key_and_value()); }},
      {"-skipfailures", "", "Go on when the source reports read errors",
       [&](Values&) { o.skip_failures = true; }},
      {"-burn", "VALUE...", "Burn a constant, one for each band. Default: 255",
       [&](Values& v) { append(o.burn_values, v.numbers()); }},
      {"-a", "FIELD", "Burn a field's values", [&](Values& v) { o.attribute = v.text(); }},
      {"-3d", "", "Burn Z", [&](Values&) { o.use_z = true; }},
      {"-add", "", "Add to the pixels instead of replacing them", [&](Values&) { o.add = true; }},
      {"-merge", "MODE", "last, first, min, max, sum, mean, count or length",
       [&](Values& v) {
         o.merge = static_cast<MergeMode>(
             v.choice({"last", "first", "min", "max", "sum", "mean", "count", "length"}));
       }},
      {"-by", "FIELD[=A,B,...]", "Make one band for each value of a field",
       [&](Values& v) { o.by = read_split(v); }},
      {"-at", "", "Burn every pixel that a geometry touches",
       [&](Values&) { o.all_touched = true; }},
      {"-i", "", "Burn what lies outside the polygons", [&](Values&) { o.invert = true; }},
      {"-t_srs", "SRS|utm", "Reproject; utm is the zone of the data's centre",
       [&](Values& v) { o.target_crs = v.text(); }},
      {"-s_srs", "SRS", "Override the source's CRS", [&](Values& v) { o.source_crs = v.text(); }},
      {"-a_srs", "SRS", "Label the output, without reprojecting",
       [&](Values& v) { o.assigned_crs = v.text(); }},
      {"-to", "NAME=VALUE", "A GDAL transformer option",
       [&](Values& v) { o.transformer_options.push_back(v.key_and_value()); }},
      {"-wrapdateline", "", "Draw segments the short way over the antimeridian",
       [&](Values&) { o.wrap_dateline = true; }},
      {"-te", "XMIN YMIN XMAX YMAX", "The extent, in the output's CRS",
       [&](Values& v) { o.extent = read_extent(v); }},
      {"-te_srs", "SRS", "The CRS of -te", [&](Values& v) { o.extent_crs = v.text(); }},
      {"-tr", "XRES YRES", "The pixel size, in the output's units",
       [&](Values& v) {
         o.resolution = Point{v.positive_number(), v.positive_number()};
       }},
      {"-ts", "WIDTH HEIGHT", "The size in pixels. Default: fit 1920 x 1080",
       [&](Values& v) {
         o.size = {read_size(v), read_size(v)};
       }},
      {"-tap", "", "Align the extent to multiples of -tr", [&](Values&) { o.align_pixels = true; }},
      {"-like", "RASTER", "Take another raster's grid and CRS",
       [&](Values& v) { o.like = v.text(); }},
      {"-window", "XOFF YOFF XSIZE YSIZE", "Write only this part of the grid",
       [&](Values& v) { o.window = read_window(v); }},
      {"-of|-f", "FORMAT", "The output format. Default: by extension",
       [&](Values& v) { o.format = v.text(); }},
      {"-ot", "TYPE", "The data type, such as Byte or Float32",
       [&](Values& v) { o.type = v.text(); }},
      {"-co", "NAME=VALUE", "A creation option",
       [&](Values& v) { o.creation_options.push_back(v.key_and_value()); }},
      {"-a_nodata", "VALUE", "The nodata value", [&](Values& v) { o.nodata = read_nodata(v); }},
      {"-init", "VALUE...", "The background, one for each band",
       [&](Values& v) { append(o.initial_values, v.numbers()); }},
      {"-b", "BAND...", "The bands to burn in an existing raster",
       [&](Values& v) { read_bands(v, o.bands); }},
      {"-overwrite|--overwrite", "", "Replace an existing output",
       [&](Values&) { o.overwrite = true; }},
      {"-update|--update", "", "Burn into an existing output", [&](Values&) { o.update = true; }},
      {"-device", "auto|cpu|gpu", "Default: auto, which uses a GPU for large jobs",
       [&](Values& v) { o.device = read_device(v); }},
      {"-threads", "N", "Default: all cores", [&](Values& v) { o.threads = read_thread_count(v); }},
      {"-wm", "MB", "The cap on working memory. Default: 2048",
       [&](Values& v) { o.working_megabytes = static_cast<std::size_t>(v.integer(1, 1 << 24)); }},
      {"-timing", "", "Print the time of each stage as JSON", [&](Values&) { o.timing = true; }},
      {"-q|-quiet|--quiet", "", "Print only warnings and errors", [&](Values&) { o.quiet = true; }},
      {"-optim", "AUTO|VECTOR|RASTER", "Accepted and ignored",
       [](Values& v) {
         v.choice({"AUTO", "VECTOR", "RASTER"});
       }},
      {"-chunkysize", "N", "", [](Values& v) { v.text(); }},
  };
}

void refuse_if(bool wrong, std::string_view message) {
  if (wrong) throw UsageError(message);
}

void check_values(const BurnOptions& o) {
  const int sources =
      (o.burn_values.empty() ? 0 : 1) + (o.attribute.empty() ? 0 : 1) + (o.use_z ? 1 : 0);
  refuse_if(sources > 1, "Give only one of -burn, -a and -3d");
  refuse_if(o.burn_values.size() > kMaxBurnValues,
            cat("-burn has more values than the limit of ", kMaxBurnValues, " bands"));
  refuse_if(o.add && o.merge && o.merge != MergeMode::sum,
            "-add is a sum, and cannot be combined with another -merge");
  refuse_if(o.by && (o.burn_values.size() > 1 || o.invert),
            "-by cannot be combined with -i or with several -burn values");
  refuse_if(o.merge == MergeMode::length && (o.use_z || o.invert),
            "-merge length cannot be combined with -3d or -i");
  refuse_if(!o.sql.empty() && !o.layers.empty(), "Give either -sql or -l");
}

void check_grid(const BurnOptions& o) {
  refuse_if(o.resolution && o.size, "Give either -tr or -ts");
  refuse_if(o.align_pixels && !o.resolution, "-tap needs -tr");
  refuse_if(o.size && (*o.size)[0] == 0 && (*o.size)[1] == 0,
            "-ts needs a width or a height above zero");
  refuse_if(!o.extent_crs.empty() && !o.extent, "-te_srs needs -te");
  refuse_if(o.extent && (o.extent->y.size() == 0 || o.extent->x.size() == 0),
            "-te has no area. Give XMIN YMIN XMAX YMAX");
  refuse_if(!o.assigned_crs.empty() && !o.target_crs.empty(),
            "Give either -t_srs, which reprojects, or -a_srs, which only labels");
  refuse_if(!o.like.empty() && (o.extent || o.resolution || o.size || !o.target_crs.empty() ||
                                !o.assigned_crs.empty()),
            "-like sets the grid and the CRS, and cannot be combined with -te, -tr, -ts, -t_srs or "
            "-a_srs");
}

void check_output(const BurnOptions& o) {
  refuse_if(o.update && o.overwrite, "Give either -update or -overwrite");
  refuse_if(o.update && o.describes_new_raster(),
            "-update keeps the raster's grid, CRS, type and format. Leave out -te, -tr, -ts, -tap, "
            "-like, -t_srs, -a_srs, "
            "-ot, -of, -co, -init and -a_nodata");
  refuse_if(o.update && o.merge == MergeMode::mean,
            "-merge mean cannot update a raster, which holds no counts");
}

}  // namespace

bool BurnOptions::describes_new_raster() const {
  return !format.empty() || !creation_options.empty() || !type.empty() || extent || resolution ||
         size || align_pixels || !initial_values.empty() || nodata || !assigned_crs.empty() ||
         !target_crs.empty() || !like.empty();
}

bool BurnOptions::is_compatible(bool output_exists) const {
  const bool own_flags = !target_crs.empty() || !source_crs.empty() || !extent_crs.empty() ||
                         !like.empty() || merge || by || window || wrap_dateline;
  const bool updates = output_exists && !overwrite && !describes_new_raster();
  return has_value() && !own_flags && (resolution || size || updates);
}

BurnOptions BurnOptions::parse(const std::vector<std::string>& arguments) {
  BurnOptions options;
  const std::vector<std::string> paths = parse_flags(flags_for(options), arguments);
  if (paths.size() != 2) {
    throw UsageError("Give a source and an output, not ", counted(paths.size(), "name"),
                     paths.empty() ? "" : ": ", join(paths, " "), ". See --help");
  }
  options.source = paths[0];
  options.output = paths[1];
  refuse_if(options.output.empty(), "The output's name is empty");
  options.check();
  return options;
}

BurnOptions BurnOptions::parse_without_paths(const std::vector<std::string>& arguments) {
  BurnOptions options;
  parse_only_flags(flags_for(options), arguments);
  options.check();
  return options;
}

void BurnOptions::check() const {
  check_values(*this);
  check_grid(*this);
  check_output(*this);
}

std::string burn_help() {
  BurnOptions unused;
  return cat(
      "Usage: gdal_gpu_burn [options] SOURCE OUTPUT\n\n"
      "Reprojects vector data and burns it into a raster, on a GPU or on all cores.\n"
      "A command line that gdal_rasterize accepts means what it means there. With no options,\n"
      "every layer is drawn in its UTM zone, as large as fits 1920 x 1080.\n\n",
      describe_flags(flags_for(unused)),
      "\nGDAL's general options work too, such as --config; see --help-general.\n");
}

}  // namespace spt::apps
