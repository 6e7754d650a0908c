#include "lib/merge/options.h"

namespace spt {

Flags MergeOptions::flags() {
  const Flags own = {
      {"-nln", "NAME", "Put everything in one layer of this name", into(layer_name)},
      {"-select", "FIELD,...", "Keep only these fields",
       [this](Values& v) { fields = split_list(v.text()); }},
      {"-src_layer_field_name", "NAME", "Add a field that names each feature's source",
       into(source_field)},
      {"-default_srs", "SRS", "The CRS of the inputs that have none", into(default_crs)},
      {"-t_srs", "SRS", "Reproject every input", into(target_crs)},
      {"-lco", "NAME=VALUE", "A layer option, such as SORT=HILBERT or ENCODING=RAW",
       into_settings(layer_settings)},
      {"-append|--append", "", "Add to an existing output", into(append)},
      {"-overwrite|--overwrite", "", "Replace an existing output", into(overwrite)},
      {"-progress", "", "", [](Values&) {}},
  };
  const Flags reading = picked(
      source.flags(), {{"-l", "Merge only this layer of the inputs; may be repeated"},
                       {"-where", "Keep the features that meet an SQL condition"},
                       {"-s_srs", "Override the CRS of every input"},
                       {"-oo", "An open option for the inputs"},
                       {"-skipfailures", "Leave out, and list, inputs that cannot be read"}});
  return joined({own, reading, picked(resources.flags(), {{"-threads"}, {"-q"}})});
}

void MergeOptions::set_paths(const std::vector<std::string>& paths) {
  refuse_if(paths.size() < 2, "Give an output and at least one input. See --help");
  output = paths.front();
  for (const std::string& path : std::span(paths).subspan(1)) inputs.push_back({path});
}

void MergeOptions::finish() {
  refuse_if(append && overwrite, "Give either -append or -overwrite");
  for (const std::string& option : layer_settings) {
    const std::string key = lower_case(option.substr(0, option.find('=')));
    if (lower_case(driver::kLayerOptionsXml).find(cat("name=\"", key, '"')) == std::string::npos)
      throw UsageError("-lco ", option,
                       " is not an option of SPT. ogrinfo --format SPT lists them");
  }
  layer = driver::LayerOptions::parse(to_string_list(layer_settings).List());
  // A mapped input that is cut short would end the process before the writer could tidy up.
  source.open.mapping = format::Mapping::never;
}

}  // namespace spt
