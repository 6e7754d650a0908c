// A plugin that adds `gdal vector gpu-burn`. It names its arguments as `gdal vector rasterize`
// does, and hands them to the C API as gdal_gpu_burn's flags.
#include <gdal_priv.h>
#include <gdalalgorithm.h>

#include <any>
#include <list>

#include "core/common/text.h"
#include "lib/api/gdal_spt.h"
#include "lib/gdal/guard.h"

namespace spt {
namespace {

constexpr const char* kName = "gpu-burn";

class GpuBurn final : public GDALAlgorithm {
 public:
  GpuBurn()
      : GDALAlgorithm(kName, "Reproject vector data and burn it, on a GPU or on all cores.", "") {
    m_longDescription = "The manual page gdal_gpu_burn(1) explains the options and the defaults.";
    AddProgressArg();
    add_datasets();
    add_features();
    add_values();
    add_place();
    add_resources();
  }

 private:
  using Texts = std::vector<std::string>;
  using Numbers = std::vector<double>;
  using Integers = std::vector<int>;
  enum class Form { one_flag, flag_for_each };

  // Returns a variable for an argument, whose value is passed on after `flag` if the user sets it.
  template <typename Value>
  Value* passed(const char* name, const char* flag, Form form = Form::one_flag) {
    auto* value = std::any_cast<Value>(&values_.emplace_back(Value()));
    writers_.emplace_back([=, this](CPLStringList& flags) {
      if (!GetArg(name)->IsExplicitlySet()) return;
      if constexpr (std::is_same_v<Value, bool>) {
        if (*value) flags.AddString(flag);
      } else if constexpr (std::is_same_v<Value, std::string> || std::is_same_v<Value, int>) {
        flags.AddString(flag).AddString(cat(*value).c_str());
      } else {
        for (std::size_t i = 0; i < value->size(); ++i) {
          if (i == 0 || form == Form::flag_for_each) flags.AddString(flag);
          flags.AddString(cat((*value)[i]).c_str());
        }
      }
    });
    return value;
  }

  template <typename Value>
  GDALInConstructionAlgorithmArg& add(const char* name, char letter, const char* flag,
                                      const char* help, Form form = Form::one_flag) {
    return AddArg(name, letter, help, passed<Value>(name, flag, form));
  }

  template <typename Value>
  GDALInConstructionAlgorithmArg& add_tuple(const char* name, const char* flag, int count,
                                            const char* parts, const char* help) {
    return add<Value>(name, 0, flag, help)
        .SetMinCount(count)
        .SetMaxCount(count)
        .SetRepeatedArgAllowed(false)
        .SetDisplayHintAboutRepetition(false)
        .SetMetaVar(parts);
  }

  void add_datasets() {
    AddInputDatasetArg(&input_, GDAL_OF_VECTOR).SetAutoOpenDataset(false);
    AddOutputDatasetArg(&output_, GDAL_OF_RASTER)
        .SetDatasetInputFlags(GADV_NAME | GADV_OBJECT)
        .SetAutoOpenDataset(false);
    // With --overwrite, GDAL deletes the output before the work begins, even if that is the input.
    // It leaves the file alone if it finds that the command appends.
    AddArg("append", 0, "Has no effect", &keeps_old_output_).SetHidden().AddAction([this] {
      keeps_old_output_ = true;
    });
    AddOpenOptionsArg(passed<Texts>("open-option", "-oo", Form::flag_for_each));
    AddInputFormatsArg(passed<Texts>("input-format", "-if", Form::flag_for_each))
        .AddMetadataItem(GAAMDI_REQUIRED_CAPABILITIES, {GDAL_DCAP_VECTOR});
    AddOutputFormatArg(passed<std::string>("output-format", "-of"))
        .AddMetadataItem(GAAMDI_REQUIRED_CAPABILITIES, {GDAL_DCAP_RASTER, GDAL_DCAP_CREATECOPY});
    AddCreationOptionsArg(passed<Texts>("creation-option", "-co", Form::flag_for_each));
    AddOutputDataTypeArg(passed<std::string>("output-data-type", "-ot"));
    AddOverwriteArg(passed<bool>("overwrite", "-overwrite"));
    AddUpdateArg(passed<bool>("update", "-update"));
    add<Integers>("band", 'b', "-b", "Bands to burn in an existing raster");
    add<std::string>("nodata", 0, "-a_nodata", "Nodata value");
    add<Numbers>("init", 0, "-init", "Background, one for each band");
  }

  void add_features() {
    add<Texts>("input-layer", 'l', "-l", "Input layers. Default: all", Form::flag_for_each)
        .SetPackedValuesAllowed(false);
    add<std::string>("where", 0, "-where", "SQL condition that features must meet");
    add<std::string>("sql", 0, "-sql", "SQL statement whose result is burned");
    add<std::string>("dialect", 0, "-dialect", "SQL dialect");
    add<bool>("skip-errors", 0, "-skipfailures", "Go on when the input reports read errors");
  }

  void add_values() {
    add<Numbers>("burn", 0, "-burn", "Constant to burn, one for each band. Default: 255");
    add<std::string>("attribute-name", 'a', "-a", "Field whose values are burned");
    add<bool>("3d", 0, "-3d", "Burn Z");
    add<bool>("add", 0, "-add", "Add to the pixels instead of replacing them");
    add<std::string>("merge", 0, "-merge", "How the features in one pixel combine")
        .SetChoices("last", "first", "min", "max", "sum", "mean", "count", "length");
    add<std::string>("by", 0, "-by", "Make one band for each value of a field")
        .SetMetaVar("<FIELD[=A,B,...]>");
    add<bool>("codes", 0, "-codes", "With --by, make one band that numbers the values from 1");
    add<bool>("all-touched", 0, "-at", "Burn every pixel that a geometry touches");
    add<bool>("invert", 0, "-i", "Burn what lies outside the polygons");
  }

  void add_place() {
    add<std::string>("output-crs", 'd', "-t_srs", "CRS to reproject to, or utm")
        .AddAlias("dst-crs");
    add<std::string>("input-crs", 's', "-s_srs", "Override the input's CRS").AddAlias("src-crs");
    add<std::string>("crs", 0, "-a_srs", "Label the output, without reprojecting");
    add<Texts>("transformer-option", 0, "-to", "GDAL transformer option", Form::flag_for_each)
        .SetPackedValuesAllowed(false)
        .SetMetaVar("<NAME>=<VALUE>");
    add<bool>("wrap-dateline", 0, "-wrapdateline", "Draw the short way over the antimeridian");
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

  void add_resources() {
    add<std::string>("device", 0, "-device", "Default: auto").SetChoices("auto", "cpu", "gpu");
    add<std::string>("num-threads", 'j', "-threads", "Number of threads. Default: ALL_CPUS");
    add<int>("working-memory", 0, "-wm", "Cap on working memory, in MB").SetCategory(GAAC_ADVANCED);
    add<std::string>("optimization", 0, "-optim", "Accepted and ignored")
        .SetCategory(GAAC_ADVANCED);
  }

  bool RunImpl(GDALProgressFunc progress, void* progress_data) override {
    return guarded(false, [&] { return burn(progress, progress_data); });
  }

  // `gdal vector rasterize` burns 255 if it is given no value, where gdal_rasterize refuses. So
  // such
  // a command line gets GDAL's grid and type too.
  bool takes_rasterizes_value() {
    const auto any_given = [&](std::initializer_list<const char*> names) {
      return std::ranges::any_of(names,
                                 [&](const char* name) { return GetArg(name)->IsExplicitlySet(); });
    };
    return any_given({"size", "resolution", "update", "add"}) &&
           !any_given({"burn", "attribute-name", "3d", "output-crs", "input-crs", "extent-crs",
                       "like", "merge", "by", "window", "wrap-dateline"});
  }

  bool burn(GDALProgressFunc progress, void* progress_data) {
    CPLStringList flags;
    for (const auto& write : writers_) write(flags);
    const auto is_set = [&](const char* name) { return GetArg(name)->Get<bool>(); };
    // GDAL 3.11 has no such argument.
    if (GetArg("quiet", false) != nullptr && is_set("quiet")) flags.AddString("-q");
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
    Relay relay = {progress, progress_data};
    GDALDatasetH raster =
        SPTBurn(output_.GetName().c_str(), output_.GetDatasetRef(), input_.GetName().c_str(),
                input_.GetDatasetRef(), options.get(), Relay::report, &relay);
    if (raster != nullptr && output_.GetDatasetRef() == nullptr)
      output_.Set(std::unique_ptr<GDALDataset>(GDALDataset::FromHandle(raster)));
    return raster != nullptr;
  }

  // The program's progress bar shows no messages, so notices become warnings.
  struct Relay {
    GDALProgressFunc progress;
    void* data;

    static int CPL_STDCALL report(double done, const char* notice, void* self) {
      const auto& relay = *static_cast<Relay*>(self);
      if (notice != nullptr) CPLError(CE_Warning, CPLE_AppDefined, "%s", notice);
      return relay.progress == nullptr ? TRUE : relay.progress(done, "", relay.data);
    }
  };

  GDALArgDatasetValue input_;
  GDALArgDatasetValue output_;
  bool keeps_old_output_ = true;
  std::list<std::any> values_;
  std::vector<std::function<void(CPLStringList&)>> writers_;
};

}  // namespace
}  // namespace spt

// NOLINTNEXTLINE(readability-identifier-naming): GDAL derives this name from the file's.
extern "C" SPT_API void GDALRegister_GPUBurn() {
  if (GDAL_CHECK_VERSION("The gpu-burn plugin") == 0) return;
  const std::vector<std::string> path = {"vector", spt::kName};
  GDALGlobalAlgorithmRegistry& registry = GDALGlobalAlgorithmRegistry::GetSingleton();
  if (!registry.HasDeclaredSubAlgorithm(path))
    registry.DeclareAlgorithm(path, [] { return std::make_unique<spt::GpuBurn>(); });
}
