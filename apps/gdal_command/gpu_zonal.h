// `gdal vector gpu-zonal`. It names its arguments as `gdal raster zonal-stats` does, where that has
// them.
#pragma once

#include "apps/gdal_command/flag_algorithm.h"

namespace spt {

class GpuZonal final : public FlagAlgorithm {
 public:
  static constexpr const char* kName = "gpu-zonal";

  GpuZonal()
      : FlagAlgorithm(kName, "Summarise a raster in each zone, by exact shares of its cells.",
                      "gdal_gpu_zonal") {
    AddInputDatasetArg(&zones_, GDAL_OF_VECTOR).SetAutoOpenDataset(false).AddAlias("zones");
    AddArg("raster", 0, "Raster to summarise", &raster_, GDAL_OF_RASTER)
        .SetPositional()
        .SetRequired()
        .SetAutoOpenDataset(false);
    AddOutputDatasetArg(&output_, GDAL_OF_VECTOR)
        .SetDatasetInputFlags(GADV_NAME)
        .SetAutoOpenDataset(false);
    AddOutputFormatArg(passed<std::string>("output-format", "-of"))
        .AddMetadataItem(GAAMDI_REQUIRED_CAPABILITIES, {GDAL_DCAP_VECTOR, GDAL_DCAP_CREATE});
    AddCreationOptionsArg(passed<Texts>("creation-option", "-dsco", Form::flag_for_each));
    AddLayerCreationOptionsArg(passed<Texts>("layer-creation-option", "-lco", Form::flag_for_each));
    add<std::string>("output-layer", 0, "-nln", "Name of the output layer");
    add_overwrite();
    add<Texts>("stat", 0, "-stat", "Statistics. Default: count,mean,min,max", Form::flag_for_each);
    add<std::string>("weights", 0, "-weights", "Raster of weights, on the same grid");
    add<std::string>("pixels", 0, "-pixels",
                     "Cells of a zone: exact, centre or touched. Default: exact");
    add<Integers>("band", 'b', "-b", "Bands to use. Default: all");
    add<Texts>("include-field", 0, "-select", "Fields of the zones to copy", Form::flag_for_each)
        .AddAlias("select");
    add_features();
    add_resources();
  }

 private:
  bool run(CPLStringList& flags, GDALProgressFunc progress, void* progress_data) override {
    const std::unique_ptr<SPTZonalOptions, decltype(&SPTZonalOptionsFree)> options(
        SPTZonalOptionsNew(flags.List()), SPTZonalOptionsFree);
    if (!options) return false;
    GDALDatasetH table = SPTZonal(output_.GetName().c_str(), zones_.GetName().c_str(),
                                  zones_.GetDatasetRef(), raster_.GetName().c_str(),
                                  raster_.GetDatasetRef(), options.get(), progress, progress_data);
    if (table != nullptr) output_.Set(std::unique_ptr<GDALDataset>(GDALDataset::FromHandle(table)));
    return table != nullptr;
  }

  GDALArgDatasetValue zones_;
  GDALArgDatasetValue raster_;
  GDALArgDatasetValue output_;
};

}  // namespace spt
