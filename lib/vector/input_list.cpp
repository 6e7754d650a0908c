#include "lib/vector/input_list.h"

#include <filesystem>
#include <map>
#include <set>

#include "lib/gdal/guard.h"
#include "lib/vector/input.h"

namespace spt {
namespace {

// GDAL would open the whole data set again through several of these.
void drop_side_files(std::vector<DatasetRef>& inputs) {
  static const std::map<std::string, std::string> kMainExtensions = {
      {".cpg", ".shp"}, {".dbf", ".shp"}, {".prj", ".shp"}, {".qix", ".shp"}, {".sbn", ".shp"},
      {".sbx", ".shp"}, {".shx", ".shp"}, {".pnt", ".spt"}, {".prt", ".spt"}, {".mid", ".mif"},
      {".dat", ".tab"}, {".id", ".tab"},  {".ind", ".tab"}, {".map", ".tab"}};
  const auto folded = [](const DatasetRef& input) {
    std::filesystem::path path = input.name;
    return path.replace_extension(lower_case(path.extension().string()));
  };
  std::set<std::filesystem::path> names;
  for (const DatasetRef& input : inputs) names.insert(folded(input));
  std::erase_if(inputs, [&](const DatasetRef& input) {
    std::filesystem::path path = folded(input);
    const auto main = kMainExtensions.find(path.extension().string());
    return input.dataset == nullptr && main != kMainExtensions.end() &&
           names.contains(path.replace_extension(main->second));
  });
}

void warn_of_repeats(const std::vector<DatasetRef>& inputs, std::string_view verb) {
  std::set<std::string> seen;
  std::map<std::string, std::string> name_by_stem;
  for (const DatasetRef& input : inputs) {
    if (input.dataset != nullptr) continue;
    const std::string& name = input.name;
    const std::string& namesake =
        name_by_stem.try_emplace(std::filesystem::path(name).stem().string(), name).first->second;
    if (!seen.insert(name).second) {
      warn(name, " is given again, so its features are ", verb, " again");
    } else if (is_zip(namesake) != is_zip(name)) {
      warn(namesake, " and ", name, " are both ", verb, ". If one was unpacked from the other, ",
           "name only one");
    }
  }
}

}  // namespace

std::vector<DatasetRef> list_inputs(const std::vector<DatasetRef>& all, const std::string& output,
                                    std::string_view verb) {
  std::vector<DatasetRef> inputs;
  for (const DatasetRef& given : all) {
    if (given.dataset != nullptr) {
      // Two threads would read it at once.
      if (std::ranges::count(inputs, given.dataset, &DatasetRef::dataset) > 0)
        throw UsageError(given.name, " is given twice. Open it once for each time");
      inputs.push_back(given);
      continue;
    }
    for (const std::string& path : expand_folder(given.name)) {
      if (!same_file(path, output)) inputs.push_back({path});
    }
  }
  drop_side_files(inputs);
  warn_of_repeats(inputs, verb);
  return inputs;
}

std::string merged_layer_name(const std::string& name) {
  // tl_<year or release>_<FIPS code or "us">_<theme>
  const std::string lower = lower_case(name);
  const std::size_t area = lower.find('_', 3) + 1;
  const std::size_t theme = area == 0 ? 0 : lower.find('_', area) + 1;
  if (!lower.starts_with("tl_") || theme == 0 || theme == lower.size()) return name;
  const std::string code = lower.substr(area, theme - 1 - area);
  const bool is_code =
      code == "us" || (!code.empty() && code.find_first_not_of("0123456789") == std::string::npos);
  return is_code ? lower.substr(theme) : name;
}

bool names_layer(const std::string& given, const std::string& name) {
  return same_name(given, name) || same_name(given, merged_layer_name(name));
}

}  // namespace spt
