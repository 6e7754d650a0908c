#include "lib/vector/source.h"

#include "core/common/in_order.h"
#include "driver/schema_conversion.h"
#include "driver/vsi_storage.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/guard.h"
#include "lib/gdal/thread_relay.h"
#include "lib/vector/input.h"
#include "lib/vector/input_list.h"

namespace spt {
namespace {

bool is_shapefile_in(const std::string& path, std::string folder) {
  while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
  return lower_case(path).ends_with(".shp") && format::folder_of(path) == folder;
}

// An automatic grid follows from the projected box of each layer, which is wider for a merged layer
// than for its pieces.
void unite_extents(std::vector<SourceLayer>& layers) {
  std::map<std::pair<std::string, Crs>, format::Extent> extents;
  const auto extent_of = [&](const SourceLayer& layer) -> format::Extent& {
    return extents[{lower_case(merged_layer_name(layer.name)), layer.crs}];
  };
  for (const SourceLayer& layer : layers) extent_of(layer).add(layer.extent());
  for (SourceLayer& layer : layers) layer.merged_extent = extent_of(layer);
}

// What one of several inputs gives.
struct ReadInput {
  std::vector<SourceLayer> layers{};
  std::vector<format::Crs> crss{};  ///< As text, since PROJ's objects belong to their thread.
  std::vector<std::string> notices{};
  std::unique_ptr<SourceInput> kept{};
  std::size_t spooled_bytes = 0;
  std::exception_ptr failure{};  ///< It waits its turn, so that the same input is always blamed.
};

}  // namespace

unsigned kinds_of_parts(const std::vector<SourceLayer>& layers) {
  unsigned kinds = 0;
  for (const SourceLayer& layer : layers) kinds |= layer.unfiltered.layer().part_kinds;
  return kinds;
}

std::uint64_t stored_points(const std::vector<SourceLayer>& layers) {
  std::uint64_t points = 0;
  for (const SourceLayer& layer : layers) points += layer.features.layer().counts().points;
  return points;
}

VectorSource::VectorSource(SourceOptions options, Folder folder) : options_(std::move(options)) {
  inputs_ = options_.several;
  if (inputs_.empty()) inputs_ = {options_};
  if (inputs_.size() > 1 || (options_.dataset == nullptr && !stays_whole(options_.name, folder)))
    inputs_ = list_inputs(inputs_, "", "read");
  refuse_if(inputs_.size() > 1 && !options_.sql.empty(),
            options_.name + ": -sql runs in one data set. Use -l and -where, or merge the sources");
  if (inputs_.size() == 1) kept_.push_back(std::make_unique<SourceInput>(inputs_[0], options_));
}

bool VectorSource::stays_whole(const std::string& folder, Folder meaning) {
  const std::vector<std::string> members = expand_folder(folder);
  if (members == std::vector{folder}) return true;
  const GDALDatasetUniquePtr whole = [&] {
    const ErrorTrap quiet;
    return GDALDatasetUniquePtr(GDALDataset::Open(folder.c_str(), GDAL_OF_VECTOR,
                                                  to_string_list(options_.open.drivers).List()));
  }();
  if (!whole) return false;
  // In any other format, such as Parquet, the files of a folder are one layer.
  if (!is_of_driver(*whole, {"ESRI Shapefile", "CSV", "FlatGeobuf", "MapInfo File"})) return true;
  has_strays_ = is_of_driver(*whole, {"ESRI Shapefile"});
  if (meaning == Folder::all_data_sets && options_.sql.empty()) return false;
  const auto other = std::ranges::find_if_not(
      members, [&](const std::string& member) { return is_shapefile_in(member, folder); });
  if (has_strays_ && other != members.end() && options_.layers.empty() && options_.sql.empty())
    warn(folder, " stands for its own shapefiles here, as in gdal_rasterize, so ", *other,
         " and the like are left out. To take them too, name all that is in the folder");
  return true;
}

std::vector<std::string> VectorSource::files(const std::string& other_input) const {
  std::vector<std::string> files = {options_.name, other_input};
  for (const DatasetRef& input : inputs_) files.push_back(input.name);
  for (const auto& input : kept_) input->add_files_to(files);
  return files;
}

std::vector<SourceLayer> VectorSource::read_several(const LayerNeeds& needs,
                                                    const Spooling& spooling,
                                                    const Progress& progress,
                                                    const Notify& notify) {
  ThreadRelay relay;
  std::atomic<bool> is_abandoned = false;
  const auto read = [&](std::size_t number, const InOrder<ReadInput>::Emit& emit) {
    const ThreadRelay::Scope relayed(relay);
    ReadInput out;
    try {
      auto input = std::make_unique<SourceInput>(inputs_[number], options_);
      out.layers = input->read_layers(
          needs, spooling,
          [&](double) {
            if (is_abandoned) throw Cancelled();
          },
          [&](const std::string& notice) { out.notices.push_back(notice); });
      for (SourceLayer& layer : out.layers)
        out.crss.push_back(driver::to_crs(std::exchange(layer.crs, nullptr).get()));
      out.spooled_bytes = input->spooled_bytes();
      if (std::ranges::any_of(out.layers, &SourceLayer::definition)) out.kept = std::move(input);
    } catch (const UsageError&) {
      out.failure = std::current_exception();
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      const std::string& name = inputs_[number].name;
      if (options_.skip_failures || (has_strays_ && !is_shapefile_in(name, options_.name))) {
        warn("Skipped ", error.what());
      } else {
        out.failure = std::make_exception_ptr(
            IoError(error.what(), "\n-skipfailures goes on with the other sources"));
      }
    }
    emit(std::move(out), 0);
  };

  std::vector<SourceLayer> layers;
  std::map<std::string, Crs> crss;
  bool has_given_notices = false;  // One input's stand for those of all.
  const auto gather = [&](std::size_t, ReadInput input) {
    if (input.failure) std::rethrow_exception(input.failure);
    if (!input.notices.empty() && !std::exchange(has_given_notices, true))
      std::ranges::for_each(input.notices, notify);
    for (std::size_t i = 0; i < input.layers.size(); ++i) {
      Crs& crs = crss[identity_of(input.crss[i])];
      if (!crs && !input.crss[i].wkt.empty()) crs = driver::to_ogr_crs(input.crss[i]);
      layers.emplace_back(std::move(input.layers[i])).crs = crs;
    }
    held_bytes_ += input.spooled_bytes;
    if (input.kept) kept_.push_back(std::move(input.kept));
  };
  const auto abandoning = [&](const auto& step) {
    return [&, step](auto&&... arguments) {
      try {
        step(std::forward<decltype(arguments)>(arguments)...);
      } catch (...) {
        is_abandoned = true;
        throw;
      }
    };
  };
  InOrder<ReadInput>::run(inputs_.size(), needs.resources.thread_count(), 1, read,
                          abandoning(gather), abandoning([&](std::size_t number) {
                            relay.deliver();
                            progress(fraction(number, inputs_.size()));
                          }));
  return layers;
}

std::vector<SourceLayer> VectorSource::in_merged_order(std::vector<SourceLayer> layers) const {
  std::vector<SourceLayer> ordered;
  for (const std::string& name : options_.layers) {
    const std::size_t before = ordered.size();
    std::ranges::copy_if(layers, std::back_inserter(ordered),
                         [&](const SourceLayer& layer) { return names_layer(name, layer.name); });
    refuse_if(ordered.size() == before, cat(options_.name, ": no source has a layer ", name,
                                            ". ogrinfo lists a source's layers"));
  }
  if (!options_.layers.empty()) return ordered;
  refuse_if(layers.empty(), options_.name + ": no source has a layer with geometries");
  std::map<std::string, std::size_t> places;
  const auto place_of = [&](const SourceLayer& layer) {
    return places.try_emplace(lower_case(merged_layer_name(layer.name)), places.size())
        .first->second;
  };
  std::ranges::for_each(layers, place_of);
  std::ranges::stable_sort(layers, {}, place_of);
  return layers;
}

std::vector<SourceLayer> VectorSource::read_layers(const LayerNeeds& needs,
                                                   const Progress& progress, const Notify& notify) {
  // A triple that is read in place holds three descriptors, and a process may have only 1,024.
  constexpr std::size_t kMostOpenTriples = 128;
  const std::size_t count = inputs_.size();
  const Spooling spooling = {
      .scratch = driver::scratch_storage_near(needs.output, spool_bytes(needs.resources)),
      .threads =
          static_cast<unsigned>(divide_up<std::size_t>(needs.resources.thread_count(), count)),
      .most_raw_points = kMostRawPoints / count,
      .is_one_of_several = count > 1,
      .spools_triples = count > kMostOpenTriples};
  std::vector<SourceLayer> layers;
  if (count == 1) {
    layers = kept_.front()->read_layers(needs, spooling, progress, notify);
    held_bytes_ = kept_.front()->spooled_bytes();
  } else {
    layers = in_merged_order(read_several(needs, spooling, progress, notify));
    unite_extents(layers);
  }
  held_bytes_ = std::min(held_bytes_, spool_bytes(needs.resources));
  return layers;
}

}  // namespace spt
