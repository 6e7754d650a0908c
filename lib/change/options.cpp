#include "lib/change/options.h"

#include <climits>

namespace spt::apps {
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

std::vector<Flag> flags_for(ChangeOptions& o) {
  return {
      {"-alpha", "P", "Flag pixels whose no-change probability is below this. Default: 0.01",
       [&](Values& v) { o.alpha = read_alpha(v); }},
      {"-iter", "N", "The most iterations; 1 is plain MAD. Default: 100",
       [&](Values& v) { o.mad.most_iterations = static_cast<int>(v.integer(1, 1'000'000)); }},
      {"-textbook", "", "Do not correct the variances that reweighting shrinks",
       [&](Values&) { o.mad.textbook = true; }},
      {"-slide", "ROWS", "Fit in a window of this height that moves down the image",
       [&](Values& v) { o.slide_rows = static_cast<int>(v.integer(1, INT_MAX)); }},
      {"-report", "FILE.json", "Write the correlations, vectors, rank and iterations",
       [&](Values& v) { o.report = read_name(v, "-report"); }},
      {"-normalize", "RASTER", "Write AFTER, matched to BEFORE on the unchanged pixels",
       [&](Values& v) { o.normalized = read_name(v, "-normalize"); }},
      {"-of|-f", "FORMAT", "The format of the rasters. Default: by extension",
       [&](Values& v) { o.format = v.text(); }},
      {"-co", "NAME=VALUE", "A creation option",
       [&](Values& v) { o.creation_options.push_back(v.key_and_value()); }},
      {"-overwrite|--overwrite", "", "Replace existing outputs",
       [&](Values&) { o.overwrite = true; }},
      {"-device", "auto|cpu|gpu", "Default: auto, which uses a GPU for large jobs",
       [&](Values& v) { o.device = read_device(v); }},
      {"-threads", "N", "Default: all cores", [&](Values& v) { o.threads = read_thread_count(v); }},
      {"-wm", "MB", "The cap on working memory. Default: 2048",
       [&](Values& v) { o.working_megabytes = static_cast<std::size_t>(v.integer(1, 1 << 24)); }},
      {"-timing", "", "Print the time of each stage as JSON", [&](Values&) { o.timing = true; }},
      {"-q|-quiet|--quiet", "", "Print only warnings and errors", [&](Values&) { o.quiet = true; }},
  };
}

}  // namespace

ChangeOptions ChangeOptions::parse(const std::vector<std::string>& arguments) {
  ChangeOptions options;
  const std::vector<std::string> paths = parse_flags(flags_for(options), arguments);
  if (paths.size() != 3) {
    throw UsageError("Give two rasters and an output, not ", counted(paths.size(), "name"),
                     paths.empty() ? "" : ": ", join(paths, " "), ". See --help");
  }
  options.before.name = paths[0];
  options.after.name = paths[1];
  options.output = paths[2];
  if (options.output.empty()) throw UsageError("The output's name is empty");
  return options;
}

ChangeOptions ChangeOptions::parse_without_paths(const std::vector<std::string>& arguments) {
  ChangeOptions options;
  parse_only_flags(flags_for(options), arguments);
  return options;
}

std::string change_help() {
  ChangeOptions unused;
  return cat(
      "Usage: gdal_gpu_change [options] BEFORE AFTER OUTPUT\n\n"
      "Finds what changed between two rasters on one grid, on a GPU or on all cores.\n"
      "The method is iteratively reweighted MAD, which ignores differences of gain and offset.\n"
      "The output's bands are change, chi2, p_no_change and the MAD variates.\n\n",
      describe_flags(flags_for(unused)),
      "\nGDAL's general options work too, such as --config; see --help-general.\n");
}

}  // namespace spt::apps
