#include "lib/merge/options.h"

#include "lib/options/command_line.h"
#include "lib/vector/input.h"

namespace spt::apps {
namespace {

std::vector<Flag> flags_for(MergeOptions& o, std::vector<std::string>& layer_options) {
  return {
      {"-nln", "NAME", "Put everything in one layer of this name",
       [&](Values& v) { o.layer_name = v.text(); }},
      {"-select", "FIELD,...", "Keep only these fields",
       [&](Values& v) { o.fields = split_list(v.text()); }},
      {"-where", "CONDITION", "Keep the features that meet an SQL condition",
       [&](Values& v) { o.where = v.text_or_file(); }},
      {"-src_layer_field_name", "NAME", "Add a field that names each feature's source",
       [&](Values& v) { o.source_field = v.text(); }},
      {"-s_srs", "SRS", "Override the CRS of every input",
       [&](Values& v) { o.source_crs = v.text(); }},
      {"-t_srs", "SRS", "Reproject every input", [&](Values& v) { o.target_crs = v.text(); }},
      {"-oo", "NAME=VALUE", "An open option for the inputs",
       [&](Values& v) { o.open_options.push_back(v.key_and_value()); }},
      {"-lco", "NAME=VALUE", "A layer option, such as SORT=HILBERT or ENCODING=RAW",
       [&](Values& v) { layer_options.push_back(v.key_and_value()); }},
      {"-append|--append", "", "Add to an existing output", [&](Values&) { o.append = true; }},
      {"-overwrite|--overwrite", "", "Replace an existing output",
       [&](Values&) { o.overwrite = true; }},
      {"-skipfailures", "", "Leave out, and list, inputs that cannot be read",
       [&](Values&) { o.skip_failures = true; }},
      {"-threads", "N", "Default: all cores", [&](Values& v) { o.threads = read_thread_count(v); }},
      {"-q|-quiet|--quiet", "", "Print only warnings and errors", [&](Values&) { o.quiet = true; }},
      {"-progress", "", "", [](Values&) {}},
  };
}

void complete(MergeOptions& options, const std::vector<std::string>& layer_options) {
  if (options.append && options.overwrite) throw UsageError("Give either -append or -overwrite");
  for (const std::string& option : layer_options) {
    const std::string key = lower_case(option.substr(0, option.find('=')));
    if (lower_case(driver::kLayerOptionsXml).find(cat("name=\"", key, '"')) == std::string::npos) {
      throw UsageError("-lco ", option,
                       " is not an option of SPT. ogrinfo --format SPT lists them");
    }
  }
  options.layer = driver::LayerOptions::parse(to_string_list(layer_options).List());
}

}  // namespace

MergeOptions MergeOptions::parse(const std::vector<std::string>& arguments) {
  MergeOptions options;
  std::vector<std::string> layer_options;
  const std::vector<std::string> paths = parse_flags(flags_for(options, layer_options), arguments);
  if (paths.size() < 2) throw UsageError("Give an output and at least one input. See --help");
  options.output = paths.front();
  for (const std::string& path : std::span(paths).subspan(1)) options.inputs.push_back({path});
  complete(options, layer_options);
  return options;
}

MergeOptions MergeOptions::parse_without_paths(const std::vector<std::string>& arguments) {
  MergeOptions options;
  std::vector<std::string> layer_options;
  parse_only_flags(flags_for(options, layer_options), arguments);
  complete(options, layer_options);
  return options;
}

std::string merge_help() {
  MergeOptions unused;
  std::vector<std::string> layer_options;
  return cat(
      "Usage: gdal_spt_merge [options] OUTPUT.spt INPUT...\n\n"
      "Merges vector files, zip archives and folders into one SPT data set, on all cores.\n"
      "Files with TIGER/Line names go to one layer for each theme; other layers keep their "
      "names.\n\n",
      describe_flags(flags_for(unused, layer_options)),
      "\nGDAL's general options work too, such as --optfile for a list of inputs; see "
      "--help-general.\n");
}

}  // namespace spt::apps
