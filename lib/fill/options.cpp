#include "lib/fill/options.h"

#include "core/fill/energy.h"

namespace spt::apps {
namespace {

enum class Applies { always, to_rasters, to_vectors };

// Beyond these the equations lose too many digits, or take too many iterations.
double read_weight(Values& values) {
  const double weight = values.finite_number();
  if (weight < 1e-4 || weight > 1e4)
    throw UsageError("-weight needs a number from 0.0001 to 10000, not ", weight);
  return weight;
}

class FillParser {
 public:
  FillParser() = default;
  FillParser(const FillParser&) = delete;  // The flags point to it.
  FillParser& operator=(const FillParser&) = delete;

  std::vector<Flag> flags() {
    using enum Applies;
    fill::HoleLimits& limits = options_.limits;
    return {
        {"-method", "tension|harmonic", "Default: tension, a thin plate under tension",
         [this](Values& v) {
           harmonic_ = v.choice({"tension", "harmonic"}) == 1;
         }},
        {"-tension", "T", "From 0, the smoothest, to 1, which is harmonic. Default: 0.03",
         [this](Values& v) { tension_ = v.finite_number(); }},
        {"-tol", "ERROR", "In the data's units. Default: 0.00001 of their range",
         [this](Values& v) { options_.tolerance = v.positive_number(); }},
        {"-md", "CELLS", "Fill only this far from the data",
         [&limits](Values& v) { limits.farthest = v.positive_number(); }},
        only(to_rasters, {"-inner", "", "Fill only holes that do not touch the edge",
                          [&limits](Values&) { limits.inner_only = true; }}),
        only(to_rasters, {"-max_hole", "CELLS", "Fill only holes of at most this many cells",
                          [&limits](Values& v) { limits.most_cells = v.integer(1, 1LL << 53); }}),
        only(to_rasters, {"-srcnodata", "VALUE", "Also fill the cells that have this value",
                          [this](Values& v) { options_.source_nodata = v.finite_number(); }}),
        only(to_rasters, {"-mask", "RASTER", "Also fill the cells where this is zero",
                          [this](Values& v) { options_.mask = v.text(); }}),
        only(to_rasters, {"-b", "BAND...", "The bands to fill and write. Default: all",
                          [this](Values& v) { read_bands(v); }}),
        passed(always, "-a", "FIELD", "Fit a surface to vector data, with this field's values"),
        passed(always, "-3d", "", "Fit a surface to vector data, with its Z"),
        only(to_vectors,
             {"-weight", "W", "How closely to follow the data; less smooths it. Default: 100",
              [this](Values& v) { options_.weight = read_weight(v); }}),
        passed(to_vectors, "-l", "LAYER", "Use this layer; may be repeated. Default: all"),
        passed(to_vectors, "-where", "CONDITION", "Use the features that meet an SQL condition"),
        passed(to_vectors, "-sql", "STATEMENT|@FILE", "Use the result of a query"),
        passed(to_vectors, "-dialect", "NAME", "The dialect of -sql"),
        passed(to_vectors, "-skipfailures", "", "Go on when the source reports read errors"),
        passed(to_vectors, "-t_srs", "SRS|utm", "Reproject; utm is the zone of the data's centre"),
        passed(to_vectors, "-s_srs", "SRS", "Override the source's CRS"),
        passed(to_vectors, "-a_srs", "SRS", "Label the output, without reprojecting"),
        passed(to_vectors, "-wrapdateline", "",
               "Take segments the short way over the antimeridian"),
        passed(to_vectors, "-te", "XMIN YMIN XMAX YMAX", "The extent, in the output's CRS"),
        passed(to_vectors, "-te_srs", "SRS", "The CRS of -te"),
        passed(to_vectors, "-tr", "XRES YRES", "The cell size, in the output's units"),
        passed(to_vectors, "-ts", "WIDTH HEIGHT", "The size in cells. Default: fit 1920 x 1080"),
        passed(to_vectors, "-tap", "", "Align the extent to multiples of -tr"),
        passed(to_vectors, "-like", "RASTER", "Take another raster's grid and CRS"),
        passed(always, "-oo", "NAME=VALUE", "An open option for the source"),
        passed(always, "-of|-f", "FORMAT", "The output format. Default: by extension"),
        passed(always, "-ot", "TYPE", "Default: Float32, or Float64 if the known cells need it"),
        passed(always, "-co", "NAME=VALUE", "A creation option"),
        passed(always, "-a_nodata", "VALUE",
               "For cells left unfilled. Default: the source's, or nan"),
        passed(always, "-overwrite|--overwrite", "", "Replace an existing output"),
        passed(always, "-device", "auto|cpu|gpu", "Default: auto, which uses a GPU for large jobs"),
        passed(always, "-threads", "N", "Default: all cores"),
        passed(always, "-timing", "", "Print the iterations and each stage's time as JSON"),
        passed(always, "-q|-quiet|--quiet", "", "Print only warnings and errors"),
    };
  }

  FillOptions finish() {
    if (std::ranges::count(for_burn_, "-a") > 0 && std::ranges::count(for_burn_, "-3d") > 0)
      throw UsageError("Give either -a or -3d");
    options_.common = BurnOptions::parse_without_paths(for_burn_);
    options_.common.edges_are_inside = true;
    if (tension_ && harmonic_) throw UsageError("-method harmonic has no -tension. Leave one out");
    if (tension_ && !(*tension_ >= 0 && *tension_ <= 1))
      throw UsageError("-tension needs a number from 0 to 1, not ", *tension_);
    options_.tension =
        harmonic_ ? 1 : std::max(tension_.value_or(options_.tension), fill::kLeastTension);
    if (options_.reads_vectors() && !raster_flag_.empty())
      throw UsageError(raster_flag_,
                       " is for a raster's holes, and cannot be combined with -a or -3d");
    if (!options_.reads_vectors() && !vector_flag_.empty()) {
      throw UsageError(vector_flag_,
                       " is for vector data, which needs -a FIELD or -3d. A raster keeps its grid");
    }
    return options_;
  }

 private:
  static std::string first_name(std::string_view names) {
    return std::string(names.substr(0, names.find('|')));
  }

  Flag only(Applies applies, Flag flag) {
    if (applies == Applies::always) return flag;
    std::string& seen = applies == Applies::to_rasters ? raster_flag_ : vector_flag_;
    flag.read = [&seen, names = flag.names, read = flag.read](Values& values) {
      seen = first_name(names);
      read(values);
    };
    return flag;
  }

  // A flag that the burn's parser reads and checks. It has a value for each word of `value_names`.
  Flag passed(Applies applies, std::string_view names, std::string_view value_names,
              std::string_view help) {
    const auto count = value_names.empty() ? 0 : std::ranges::count(value_names, ' ') + 1;
    return only(applies, {names, value_names, help, [this, names, count](Values& values) {
                            for_burn_.push_back(first_name(names));
                            for (int i = 0; i < count; ++i) for_burn_.push_back(values.text());
                          }});
  }

  void read_bands(Values& values) {
    for (const double band : values.numbers()) {
      if (band != std::floor(band)) throw UsageError("-b needs band numbers from 1, not ", band);
      for_burn_.insert(for_burn_.end(), {"-b", cat(band)});
    }
  }

  FillOptions options_;
  std::vector<std::string> for_burn_;
  bool harmonic_ = false;
  std::optional<double> tension_;
  std::string raster_flag_;  ///< One that was given, if any.
  std::string vector_flag_;
};

}  // namespace

FillOptions FillOptions::parse(const std::vector<std::string>& arguments) {
  FillParser parser;
  const std::vector<std::string> paths = parse_flags(parser.flags(), arguments);
  if (paths.size() != 2) {
    throw UsageError("Give a source and an output, not ", counted(paths.size(), "name"),
                     paths.empty() ? "" : ": ", join(paths, " "), ". See --help");
  }
  if (paths[1].empty()) throw UsageError("The output's name is empty");
  FillOptions options = parser.finish();
  options.common.source = paths[0];
  options.common.output = paths[1];
  return options;
}

FillOptions FillOptions::parse_without_paths(const std::vector<std::string>& arguments) {
  FillParser parser;
  parse_only_flags(parser.flags(), arguments);
  return parser.finish();
}

std::string fill_help() {
  return cat(
      "Usage: gdal_gpu_fill [options] SOURCE OUTPUT\n\n"
      "Fills a raster's voids, or turns contours into a surface, on a GPU or on all cores.\n"
      "SOURCE is a raster, or with -a or -3d vector data, whose grid and CRS are chosen as\n"
      "gdal_gpu_burn chooses them.\n\n",
      describe_flags(FillParser().flags()),
      "\nGDAL's general options work too, such as --config; see --help-general.\n");
}

}  // namespace spt::apps
