#include "lib/change/options.h"

#include <climits>

namespace spt {
namespace {

// p_no_change is written in single precision, which holds nothing much smaller.
constexpr double kLeastAlpha = 1e-37;

double read_alpha(Values& values) {
  const double alpha = values.finite_number();
  if (alpha < kLeastAlpha || alpha >= 1)
    throw UsageError("-alpha needs a probability from ", kLeastAlpha, " to below 1, not ", alpha);
  return alpha;
}

std::string read_name(Values& values, std::string_view flag) {
  std::string name = values.text();
  if (name.empty()) throw UsageError(flag, " needs a file name, and this one is empty");
  if (name.starts_with('-'))
    throw UsageError(flag, " needs a file name, not ", name, ". For a file of that name, give ./",
                     name);
  return name;
}

}  // namespace

Flags ChangeOptions::flags() {
  const Flags own = {
      {"-alpha", "P", "Flag pixels whose no-change probability is below this. Default: 0.01",
       [this](Values& v) { alpha = read_alpha(v); }},
      {"-min_patch", "CELLS", "Flag only patches of at least this many pixels",
       [this](Values& v) { least_patch = static_cast<std::size_t>(v.integer(1, INT_MAX)); }},
      {"-b", "BAND...", "Compare these bands of both rasters. Default: all",
       [this](Values& v) { read_bands(v, bands, false); }},
      {"-b_before", "BAND...", "Those of BEFORE, in the place of -b",
       [this](Values& v) { read_bands(v, before_bands, false); }},
      {"-b_after", "BAND...", "Those of AFTER, in the place of -b",
       [this](Values& v) { read_bands(v, after_bands, false); }},
      {"-mask", "RASTER", "Leave out the pixels where this is zero",
       [this](Values& v) { mask.name = read_name(v, "-mask"); }},
      {"-iter", "N", "The most iterations; 1 is plain MAD. Default: 100",
       [this](Values& v) { mad.most_iterations = static_cast<int>(v.integer(1, 1'000'000)); }},
      {"-textbook", "", "Do not correct the variances that reweighting shrinks",
       into(mad.textbook)},
      {"-slide", "ROWS", "Fit in a window of this height that moves down the image",
       [this](Values& v) { slide_rows = static_cast<int>(v.integer(1, INT_MAX)); }},
      {"-report", "FILE.json", "Write the correlations, vectors, rank and iterations",
       [this](Values& v) { report = read_name(v, "-report"); }},
      {"-normalize", "RASTER", "Write AFTER, matched to BEFORE on the unchanged pixels",
       [this](Values& v) { normalized = read_name(v, "-normalize"); }},
  };
  const Flags writing =
      picked(output.flags(), {{"-of", "The format of the rasters. Default: by extension"},
                              {"-co"},
                              {"-overwrite", "Replace existing outputs"}});
  return joined({own, writing, resources.flags()});
}

void ChangeOptions::set_paths(const std::vector<std::string>& paths) {
  require_paths(paths, 3, "two rasters and an output");
  before.name = paths[0];
  after.name = paths[1];
  output.name = paths[2];
}

}  // namespace spt
