#include "lib/vector/shared_stream.h"

#include "core/common/text.h"
#include "lib/gdal/datasets.h"

namespace spt {
namespace {

bool is_interleaved_gml(GDALDataset& dataset) {
  const char* mode = CSLFetchNameValueDef(dataset.GetOpenOptions(), kGmlReadMode,
                                          CPLGetConfigOption("GML_READ_MODE", ""));
  return is_of_driver(dataset, {"GML"}) && EQUAL(mode, kGmlInterleaved);
}

// A layer stops at the first feature of another, and goes on when that one has been taken.
void read_in_turns(GDALDataset& dataset, const std::function<void(OGRLayer&, OGRFeature&)>& visit) {
  for (OGRLayer* layer : dataset.GetLayers()) {
    layer->SetAttributeFilter(nullptr);
    layer->ResetReading();
  }
  for (bool any = true; std::exchange(any, false);) {
    for (OGRLayer* layer : dataset.GetLayers()) {
      while (const OGRFeatureUniquePtr feature{layer->GetNextFeature()}) {
        any = true;
        visit(*layer, *feature);
      }
    }
  }
}

// OSM's driver saves the work for the other layers, which can be most of it.
void declare_interest(GDALDataset& dataset, const std::vector<OGRLayer*>& layers) {
  std::vector<std::string> names(layers.size());
  std::ranges::transform(layers, names.begin(), [](OGRLayer* layer) { return layer->GetName(); });
  dataset.ExecuteSQL(cat("SET interest_layers = ", join(names, ",")).c_str(), nullptr, nullptr);
}

}  // namespace

bool has_shared_stream(GDALDataset& dataset) {
  return dataset.TestCapability(ODsCRandomLayerRead) != 0 || is_interleaved_gml(dataset);
}

void read_shared_stream(GDALDataset& dataset, const std::vector<OGRLayer*>& wanted,
                        const std::function<void(OGRLayer&, OGRFeature&)>& visit) {
  if (is_interleaved_gml(dataset)) return read_in_turns(dataset, visit);
  const bool is_osm = is_of_driver(dataset, {"OSM"});
  if (is_osm) declare_interest(dataset, wanted);
  dataset.ResetReading();
  OGRLayer* layer = nullptr;
  while (const OGRFeatureUniquePtr feature{
      dataset.GetNextFeature(&layer, nullptr, nullptr, nullptr)}) {
    if (layer != nullptr) visit(*layer, *feature);
  }
  // The data set may be a caller's.
  std::vector<OGRLayer*> all;
  for (OGRLayer* each : dataset.GetLayers()) all.push_back(each);
  if (is_osm) declare_interest(dataset, all);
  dataset.ResetReading();
}

}  // namespace spt
