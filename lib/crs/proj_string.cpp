#include "lib/crs/proj_string.h"

#include <cpl_string.h>
#include <proj.h>

#include <map>
#include <numbers>
#include <sstream>
#include <vector>

#include "core/common/text.h"

namespace spt {
namespace {

using project::AxisChange;
using project::Definition;
using project::Method;

constexpr double kDegree = std::numbers::pi / 180;

struct NotRecognised {};

template <typename T>
T known(const std::optional<T>& value) {
  if (!value) throw NotRecognised();
  return *value;
}

// Reading a parameter removes it, so that whatever is left at the end was not understood.
class Step {
 public:
  void add(const std::string& word) {
    const std::size_t equals = word.find('=');
    parameters_.emplace(word.substr(0, equals),
                        equals == std::string::npos ? "" : word.substr(equals + 1));
  }
  std::optional<std::string> text(const std::string& key) {
    auto node = parameters_.extract(key);
    return node ? std::optional(node.mapped()) : std::nullopt;
  }
  std::optional<double> number(const std::string& key) {
    const std::optional<std::string> value = text(key);
    return value ? std::optional(known(parse_number(*value))) : std::nullopt;
  }
  std::optional<double> angle(const std::string& key) {
    const std::optional<double> degrees = number(key);
    return degrees ? std::optional(*degrees * kDegree) : std::nullopt;
  }
  bool used_up() const { return parameters_.empty(); }

 private:
  std::map<std::string, std::string> parameters_;
};

std::vector<Step> split_steps(std::string_view text) {
  std::vector<Step> steps(1);
  std::istringstream words{std::string(text)};
  for (std::string word; words >> word;) {
    if (word.starts_with('+')) word.erase(0, 1);
    if (word == "step") {
      steps.emplace_back();
    } else {
      steps.back().add(word);
    }
  }
  return steps;
}

double unit_factor(const std::optional<std::string>& unit) {
  static const std::map<std::string, double> kFactors = {{"m", 1},
                                                         {"km", 1000},
                                                         {"ft", 0.3048},
                                                         {"us-ft", 1200.0 / 3937},
                                                         {"rad", 1},
                                                         {"deg", kDegree},
                                                         {"grad", std::numbers::pi / 200}};
  if (!unit) return 1;
  return kFactors.contains(*unit) ? kFactors.at(*unit) : known(parse_number(*unit));
}

void read_ellipsoid(Step& step, Definition& out) {
  std::optional<std::string> name = step.text("ellps");
  if (const auto datum = step.text("datum")) {
    if (name || (datum != "WGS84" && datum != "NAD83")) throw NotRecognised();
    name = datum == "WGS84" ? "WGS84" : "GRS80";
  }
  for (const PJ_ELLPS* listed = proj_list_ellps(); name && listed->id != nullptr; ++listed) {
    if (*name != listed->id) continue;
    step.add(listed->major);
    step.add(listed->ell);
  }
  if (const auto radius = step.number("R")) {
    out.semi_major = *radius;
    return;
  }
  out.semi_major = known(step.number("a"));
  double flattening = 0;
  if (const auto inverse = step.number("rf")) {
    flattening = 1 / *inverse;
  } else if (const auto minor = step.number("b")) {
    flattening = (out.semi_major - *minor) / out.semi_major;
  } else {
    flattening = step.number("f").value_or(0);
  }
  out.eccentricity_squared = 2 * flattening - flattening * flattening;
}

void read_utm(Step& step, Definition& out) {
  out.origin_longitude =
      (known(step.number("zone")) - 0.5) * std::numbers::pi / 30 - std::numbers::pi;
  out.scale = 0.9996;
  out.false_easting = 500000;
  out.false_northing = step.text("south") ? 10000000 : 0;
}

Definition read_projection(const std::string& name, Step& step) {
  static const std::map<std::string, Method> kMethods = {
      {"utm", Method::transverse_mercator},    {"tmerc", Method::transverse_mercator},
      {"etmerc", Method::transverse_mercator}, {"merc", Method::mercator},
      {"webmerc", Method::mercator},           {"lcc", Method::lambert_conic},
      {"stere", Method::polar_stereographic},  {"aea", Method::albers},
      {"laea", Method::lambert_azimuthal}};
  if (!kMethods.contains(name)) throw NotRecognised();
  Definition out;
  out.method = kMethods.at(name);
  read_ellipsoid(step, out);
  if (out.method == Method::transverse_mercator &&
      step.text("algo").value_or("poder_engsager") != "poder_engsager") {
    throw NotRecognised();
  }
  if (name == "utm") {
    read_utm(step, out);
    return out;
  }
  const std::optional<double> origin_latitude = step.angle("lat_0");
  out.origin_latitude = origin_latitude.value_or(0);
  out.origin_longitude = step.angle("lon_0").value_or(0);
  out.false_easting = step.number("x_0").value_or(0);
  out.false_northing = step.number("y_0").value_or(0);
  if (name == "webmerc") {
    out.eccentricity_squared = 0;
    return out;
  }
  if (name != "aea" && name != "laea") {
    const std::optional<double> scale = step.number("k_0");
    out.scale = scale ? *scale : step.number("k").value_or(1);
  }
  if (name == "merc" || name == "stere") out.true_scale_latitude = step.angle("lat_ts");
  if (name == "lcc" || name == "aea") {
    out.parallel_1 = step.angle("lat_1").value_or(0);
    const std::optional<double> second = step.angle("lat_2");
    out.parallel_2 = second.value_or(name == "lcc" ? out.parallel_1 : 0);
    if (name == "lcc" && !second && !origin_latitude) out.origin_latitude = out.parallel_1;
  }
  return out;
}

AxisChange read_axis_swap(Step& step) {
  const CPLStringList order(CSLTokenizeString2(known(step.text("order")).c_str(), ",", 0));
  if (order.size() < 2) throw NotRecognised();
  return known(axis_order(static_cast<int>(known(parse_number(order[0]))),
                          static_cast<int>(known(parse_number(order[1])))));
}

AxisChange read_unit_change(Step& step) {
  // Z is burned as it is stored, so only its units can be passed over.
  if (step.text("z_in") != step.text("z_out")) throw NotRecognised();
  const double factor = unit_factor(step.text("xy_in")) / unit_factor(step.text("xy_out"));
  return {false, factor, factor};
}

bool is_identity(const AxisChange& change) {
  return !change.swap && std::abs(change.scale_x - 1) < 1e-15 &&
         std::abs(change.scale_y - 1) < 1e-15;
}

project::Pipeline read_pipeline(std::string_view text) {
  project::Pipeline pipeline;
  AxisChange pending;
  for (Step& step : split_steps(text)) {
    const std::string name = known(step.text("proj"));
    if (name == "axisswap") {
      pending = then(pending, read_axis_swap(step));
    } else if (name == "unitconvert") {
      pending = then(pending, read_unit_change(step));
    } else if (name != "pipeline" && name != "noop") {
      const bool inverse = step.text("inv").has_value();
      const bool first = pipeline.inverse.method == Method::none;
      if (pipeline.forward.method != Method::none || (!first && (inverse || !is_identity(pending))))
        throw NotRecognised();
      if (first) pipeline.before = pending;
      pending = {};
      const Definition definition = read_projection(name, step);
      if (step.text("units").value_or("m") != "m") throw NotRecognised();
      (inverse ? pipeline.inverse : pipeline.forward) = known(
          inverse ? project::prepare_inverse(definition) : project::prepare_forward(definition));
    }
    step.text("no_defs");
    if (!step.used_up()) throw NotRecognised();
  }
  pipeline.after = pending;
  return pipeline;
}

}  // namespace

AxisChange then(const AxisChange& first, const AxisChange& second) {
  return {first.swap != second.swap, (second.swap ? first.scale_y : first.scale_x) * second.scale_x,
          (second.swap ? first.scale_x : first.scale_y) * second.scale_y};
}

std::optional<AxisChange> axis_order(int first, int second) {
  if (std::abs(first * second) != 2) return std::nullopt;
  return AxisChange{std::abs(first) == 2, first < 0 ? -1.0 : 1.0, second < 0 ? -1.0 : 1.0};
}

std::optional<project::Pipeline> recognise_pipeline(std::string_view proj_string) {
  try {
    return read_pipeline(proj_string);
  } catch (const NotRecognised&) {
    return std::nullopt;
  }
}

}  // namespace spt
