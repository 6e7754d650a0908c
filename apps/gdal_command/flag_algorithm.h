// A subcommand of `gdal` that hands its arguments to the C API as a tool's flags.
#pragma once

#include <gdal_priv.h>
#include <gdalalgorithm.h>

#include <any>
#include <list>

#include "core/common/text.h"
#include "lib/api/gdal_spt.h"
#include "lib/gdal/guard.h"

namespace spt {

class FlagAlgorithm : public GDALAlgorithm {
 protected:
  FlagAlgorithm(const char* name, const char* description, const char* tool)
      : GDALAlgorithm(name, description, "") {
    m_longDescription = cat("The manual page ", tool, "(1) explains the options and the defaults.");
    AddProgressArg();
  }

  /// Returns false if the C API has reported a failure. It may also throw.
  virtual bool run(CPLStringList& flags, GDALProgressFunc progress, void* progress_data) = 0;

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

  bool is_set(const char* name) { return GetArg(name)->Get<bool>(); }

  void add_features() {
    AddOpenOptionsArg(passed<Texts>("open-option", "-oo", Form::flag_for_each));
    AddInputFormatsArg(passed<Texts>("input-format", "-if", Form::flag_for_each))
        .AddMetadataItem(GAAMDI_REQUIRED_CAPABILITIES, {GDAL_DCAP_VECTOR});
    add<Texts>("input-layer", 'l', "-l", "Input layers. Default: all", Form::flag_for_each)
        .SetPackedValuesAllowed(false);
    add<std::string>("where", 0, "-where", "SQL condition that features must meet");
    add<std::string>("sql", 0, "-sql", "SQL statement that gives the features");
    add<std::string>("dialect", 0, "-dialect", "SQL dialect");
    add<bool>("skip-errors", 0, "-skipfailures", "Go on when the input reports read errors");
    add<std::string>("input-crs", 's', "-s_srs", "Override the input's CRS").AddAlias("src-crs");
    add<bool>("wrap-dateline", 0, "-wrapdateline", "Draw the short way over the antimeridian");
    add<bool>("ground", 0, "-ground", "Measure on the ellipsoid, and not on the map");
    add<bool>("validate", 0, "-validate", "Check every polygon with GEOS before measuring it");
  }

  void add_overwrite() {
    AddOverwriteArg(passed<bool>("overwrite", "-overwrite"));
    // With --overwrite, GDAL deletes the output before the work begins, even if that is the input.
    // It leaves the file alone if it finds that the command appends.
    AddArg("append", 0, "Has no effect", &keeps_old_output_).SetHidden().AddAction([this] {
      keeps_old_output_ = true;
    });
  }

  void add_resources() {
    add<std::string>("device", 0, "-device", "Default: auto").SetChoices("auto", "cpu", "gpu");
    add<std::string>("num-threads", 'j', "-threads", "Number of threads. Default: ALL_CPUS");
    add<int>("working-memory", 0, "-wm", "Cap on working memory, in MB").SetCategory(GAAC_ADVANCED);
  }

 private:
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

  bool RunImpl(GDALProgressFunc progress, void* progress_data) final {
    return guarded(false, [&] {
      CPLStringList flags;
      for (const auto& write : writers_) write(flags);
      // GDAL 3.11 has no such argument.
      if (GetArg("quiet", false) != nullptr && is_set("quiet")) flags.AddString("-q");
      Relay relay = {progress, progress_data};
      return run(flags, Relay::report, &relay);
    });
  }

  bool keeps_old_output_ = true;
  std::list<std::any> values_;
  std::vector<std::function<void(CPLStringList&)>> writers_;
};

}  // namespace spt
