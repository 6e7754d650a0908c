// `gdal vector gpu-burn`. It names its arguments as `gdal vector rasterize` does.
#pragma once

#include "apps/gdal_command/flag_algorithm.h"

namespace spt {

class GpuBurn final : public FlagAlgorithm {
 public:
  static constexpr const char* kName = "gpu-burn";

  GpuBurn()
      : FlagAlgorithm(kName, "Reproject vector data and burn it, on a GPU or on all cores.",
                      "gdal_gpu_burn") {
    add_datasets();
    add_features();
    add_values();
    add_place();
    add_resources();
    add<std::string>("optimization", 0, "-optim", "Accepted and ignored")
        .SetCategory(GAAC_ADVANCED);
  }

 private:
  void add_datasets() {
    AddInputDatasetArg(&input_, GDAL_OF_VECTOR).SetAutoOpenDataset(false);
    AddOutputDatasetArg(&output_, GDAL_OF_RASTER)
        .SetDatasetInputFlags(GADV_NAME | GADV_OBJECT)
        .SetAutoOpenDataset(false);
    AddOutputFormatArg(passed<std::string>("output-format", "-of"))
        .AddMetadataItem(GAAMDI_REQUIRED_CAPABILITIES, {GDAL_DCAP_RASTER, GDAL_DCAP_CREATECOPY});
    AddCreationOptionsArg(passed<Texts>("creation-option", "-co", Form::flag_for_each));
    AddOutputDataTypeArg(passed<std::string>("output-data-type", "-ot"));
    add_overwrite();
    AddUpdateArg(passed<bool>("update", "-update"));
    add<Integers>("band", 'b', "-b", "Bands to burn in an existing raster");
    add<std::string>("nodata", 0, "-a_nodata", "Nodata value");
    add<Numbers>("init", 0, "-init", "Background, one for each band");
  }

  void add_values() {
    add<Numbers>("burn", 0, "-burn", "Constant to burn, one for each band. Default: 255");
    add<std::string>("attribute-name", 'a', "-a", "Field whose values are burned");
    add<bool>("3d", 0, "-3d", "Burn Z");
    add<bool>("add", 0, "-add", "Add to the pixels instead of replacing them");
    add<std::string>("merge", 0, "-merge", "How the features in one pixel combine")
        .SetChoices("last", "first", "min", "max", "sum", "mean", "count", "length", "coverage",
                    "area", "spread", "largest");
    add<std::string>("by", 0, "-by", "Make one band for each value of a field")
        .SetMetaVar("<FIELD[=A,B,...]>");
    add<bool>("codes", 0, "-codes", "With --by, make one band that numbers the values from 1");
    add<bool>("all-touched", 0, "-at", "Burn every pixel that a geometry touches");
    add<std::string>("width", 0, "-width",
                     "Width of lines and points: metres, pixels as 3px, or a field");
    add<bool>("invert", 0, "-i", "Burn what lies outside the polygons");
  }

  void add_place() {
    add<std::string>("output-crs", 'd', "-t_srs", "CRS to reproject to, or utm")
        .AddAlias("dst-crs");
    add<std::string>("crs", 0, "-a_srs", "Label the output, without reprojecting");
    add<Texts>("transformer-option", 0, "-to", "GDAL transformer option", Form::flag_for_each)
        .SetPackedValuesAllowed(false)
        .SetMetaVar("<NAME>=<VALUE>");
    add_tuple<Numbers>("extent", "-te", 4, "<xmin>,<ymin>,<xmax>,<ymax>", "Extent of the output");
    add<std::string>("extent-crs", 0, "-te_srs", "CRS of --extent");
    add_tuple<Numbers>("resolution", "-tr", 2, "<xres>,<yres>", "Pixel size");
    add_tuple<Integers>("size", "-ts", 2, "<xsize>,<ysize>", "Size in pixels");
    add<bool>("target-aligned-pixels", 0, "-tap", "Align the extent to --resolution")
        .AddAlias("tap");
    add<std::string>("like", 0, "-like", "Raster whose grid and CRS are taken");
    add_tuple<Integers>("window", "-window", 4, "<xoff>,<yoff>,<xsize>,<ysize>",
                        "Write only this part of the grid");
  }

  // `gdal vector rasterize` burns 255 if it is given no value, where gdal_rasterize refuses. So
  // such a command line gets GDAL's grid and type too.
  bool takes_rasterizes_value() {
    const auto any_given = [&](std::initializer_list<const char*> names) {
      return std::ranges::any_of(names,
                                 [&](const char* name) { return GetArg(name)->IsExplicitlySet(); });
    };
    return any_given({"size", "resolution", "update", "add"}) &&
           !any_given({"burn", "attribute-name", "3d", "output-crs", "input-crs", "extent-crs",
                       "like", "merge", "by", "window", "wrap-dateline", "width"});
  }

  bool run(CPLStringList& flags, GDALProgressFunc progress, void* progress_data) override {
    if (takes_rasterizes_value()) flags.AddString("-burn").AddString("255");
    VSIStatBufL status;
    const bool is_in_memory = EQUAL(GetArg("output-format")->Get<std::string>().c_str(), "MEM");
    // This program never touches an existing file unasked, as gdal_rasterize would.
    if (output_.GetDatasetRef() == nullptr && !is_in_memory && !is_set("overwrite") &&
        !is_set("update") && VSIStatL(output_.GetName().c_str(), &status) == 0) {
      if (!is_set("add"))
        throw UsageError(output_.GetName(),
                         " exists. Add --overwrite to replace it, or --update to burn into it");
      flags.AddString("-update");
    }
    const std::unique_ptr<SPTBurnOptions, decltype(&SPTBurnOptionsFree)> options(
        SPTBurnOptionsNew(flags.List()), SPTBurnOptionsFree);
    if (!options) return false;
    GDALDatasetH raster =
        SPTBurn(output_.GetName().c_str(), output_.GetDatasetRef(), input_.GetName().c_str(),
                input_.GetDatasetRef(), options.get(), progress, progress_data);
    if (raster != nullptr && output_.GetDatasetRef() == nullptr)
      output_.Set(std::unique_ptr<GDALDataset>(GDALDataset::FromHandle(raster)));
    return raster != nullptr;
  }

  GDALArgDatasetValue input_;
  GDALArgDatasetValue output_;
};

}  // namespace spt
