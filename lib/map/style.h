// How a map looks. docs/gdal_gpu_map.md says what each setting means.
#pragma once

#include <cpl_json.h>

#include "lib/drawing/width.h"
#include "lib/map/colour.h"
#include "lib/vector/band_classes.h"

namespace spt {

/// The settings as they were given, by the names of their flags without the dash. Later ones win.
class StyleSettings {
 public:
  Flags flags();
  /// Puts an object's settings before those so far. Throws a UsageError that starts with `subject`.
  void add_defaults(const CPLJSONObject& json, const std::string& subject);
  CPLJSONObject as_json() const;
  const std::vector<std::pair<std::string, std::string>>& items() const { return items_; }

 private:
  std::vector<std::pair<std::string, std::string>> items_;
};

/// Throws an IoError that names the file, unless it holds a JSON object of a modest size.
CPLJSONObject read_json_object(const std::string& path);

struct Style {
  static constexpr double kWidestPixels = 256;

  std::optional<BandSplit> by;
  std::string attribute;
  /// By the name of a class or a layer, and under "" for all others.
  std::map<std::string, Colour> colours;
  std::map<std::string, Width> widths;
  std::optional<double> point_size;
  std::optional<Ramp> ramp;
  std::optional<Range> range;
  std::optional<double> fill_opacity;
  bool has_outlines = true;
  std::optional<Colour> outline;  ///< Without it, a polygon's own colour.
  Colour background = Colour::of(0x0C1016);
  bool is_transparent = false;

  /// Throws UsageError.
  static Style of(const StyleSettings& settings);
  std::string width_field() const { return widths.contains("") ? widths.at("").field : ""; }
  bool ramps_density() const { return ramp && attribute.empty(); }
};

}  // namespace spt
