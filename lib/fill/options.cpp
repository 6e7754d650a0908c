#include "lib/fill/options.h"

#include <climits>

#include "core/fill/energy.h"

namespace spt {
namespace {

// Beyond these the equations lose too many digits, or take too many iterations.
double read_weight(Values& values) {
  const double weight = values.finite_number();
  if (weight < 1e-4 || weight > 1e4)
    throw UsageError("-weight needs a number from 0.0001 to 10000, not ", weight);
  return weight;
}

// The same flags, each of which also leaves its name in `given`.
Flags noting(std::string_view& given, Flags flags) {
  for (Flag& flag : flags) {
    flag.read = [&given, plain = flag](Values& values) {
      given = plain.name();
      plain.read(values);
    };
  }
  return flags;
}

}  // namespace

Flags FillOptions::flags() {
  const auto read_method = [this](Values& v) {
    method = static_cast<Method>(v.choice({"tension", "harmonic", "nearest"}));
  };
  const Flags surface = {
      {"-method", "tension|harmonic|nearest",
       "Default: a thin plate under tension, or nearest for a band with a colour table",
       read_method},
      {"-tension", "T",
       "From 0, the smoothest, to 1, which is harmonic. Default: to suit the data, with breaks at "
       "cliffs",
       [this](Values& v) { given_tension = v.finite_number(); }},
      {"-tol", "ERROR", "In the data's units. Default: 0.00001 of their range",
       [this](Values& v) { tolerance = v.positive_number(); }},
      {"-md", "CELLS", "Fill only this far from the data",
       [this](Values& v) { limits.farthest = v.positive_number(); }},
  };
  const Flags holes = {
      {"-inner", "", "Fill only holes that do not touch the edge", into(limits.inner_only)},
      {"-max_hole", "CELLS", "Fill only holes of at most this many cells",
       [this](Values& v) { limits.most_cells = v.integer(1, 1LL << 53); }},
      {"-srcnodata", "VALUE", "Also fill the cells that have this value",
       [this](Values& v) { source_nodata = v.finite_number(); }},
      {"-mask", "RASTER", "Also fill the cells where this is zero", into(mask.name)},
      {"-b", "BAND...", "The bands to fill and write. Default: all",
       [this](Values& v) { read_bands(v, bands, false); }},
  };
  const Flags heights = {
      {"-a", "FIELD", "Fit a surface to vector data, with this field's values", into(attribute)},
      {"-3d", "", "Fit a surface to vector data, with its Z", into(use_z)},
  };
  const Flags vectors =
      joined({{{"-weight", "W", "How closely to follow the data; less smooths it. Default: 100",
                [this](Values& v) { weight = read_weight(v); }}},
              picked(source.flags(),
                     {{"-l"}, {"-where"}, {"-sql"}, {"-dialect"}, {"-skipfailures"}, {"-s_srs"}}),
              grid.flags()});
  const Flags writing = picked(
      output.flags(), {{"-of"},
                       {"-ot", "Default: Float32, or Float64 if the known cells need it"},
                       {"-co"},
                       {"-a_nodata", "For cells left unfilled. Default: the source's, or nan"},
                       {"-overwrite"}});
  return joined(
      {surface, noting(raster_flag, holes), heights, noting(vector_flag, vectors),
       picked(source.flags(), {{"-oo"}}), writing,
       picked(resources.flags(), {{"-device"},
                                  {"-threads"},
                                  {"-timing", "Print the iterations and each stage's time as JSON"},
                                  {"-q"}})});
}

void FillOptions::set_paths(const std::vector<std::string>& paths) {
  require_paths(paths, 2, "a source and an output");
  source.name = paths[0];
  output.name = paths[1];
}

void FillOptions::finish() const {
  refuse_if(!attribute.empty() && use_z, "Give either -a or -3d");
  source.check();
  grid.check();
  refuse_if(given_tension && method == Method::harmonic,
            "-method harmonic has no -tension. Leave one out");
  refuse_if(method == Method::nearest && (given_tension || reads_vectors()),
            "-method nearest fills a raster's holes, and has no -tension, -a or -3d");
  if (given_tension && !(*given_tension >= 0 && *given_tension <= 1))
    throw UsageError("-tension needs a number from 0 to 1, not ", *given_tension);
  if (reads_vectors() && !raster_flag.empty())
    throw UsageError(raster_flag,
                     " is for a raster's holes, and cannot be combined with -a or -3d");
  if (!reads_vectors() && !vector_flag.empty())
    throw UsageError(vector_flag,
                     " is for vector data, which needs -a FIELD or -3d. A raster keeps its grid");
}

std::optional<double> FillOptions::tension() const {
  if (method == Method::harmonic) return 1;
  return given_tension ? std::optional(std::max(*given_tension, fill::kLeastTension))
                       : std::nullopt;
}

}  // namespace spt
