#include "lib/map/style.h"

#include "lib/gdal/error_trap.h"

namespace spt {
namespace {

using Type = CPLJSONObject::Type;

struct Setting {
  std::string_view flag;
  std::string_view value_names;
  std::string_view help;

  std::string key() const { return std::string(flag.substr(1, flag.find('|') - 1)); }
};

constexpr std::array<Setting, 10> kSettings = {{
    {"-by", "FIELD[=A,B,...]", "Give each value of a field a colour"},
    {"-a", "FIELD", "Colour features by a number, along a ramp"},
    {"-color|-colour", "[NAME=]COLOR",
     "Of all features, or of one class or layer; may be repeated"},
    {"-ramp", "NAME|COLOR,...",
     "For -a, or else for density: viridis, magma, inferno, plasma, blues or rdbu"},
    {"-range", "MIN MAX", "The values at the ends of the ramp of -a"},
    {"-width", "[NAME=]METRES|Npx|FIELD",
     "Of lines; with a name, of the lines and points of one class or layer"},
    {"-size", "PIXELS", "The diameter of points"},
    {"-fill", "OPACITY", "Of polygons, from 0 to 1"},
    {"-outline", "COLOR|none", "Of polygons. Default: their own colour"},
    {"-background", "dark|light|transparent|COLOR", "Default: dark"},
}};

double number_in(const std::string& text, const Range& range, std::string_view flag) {
  const std::optional<double> number = parse_number(text);
  refuse_if(
      !number || !(*number >= range.min && *number <= range.max),
      cat(flag, " needs a number from ", range.min, " to ", range.max, ", and not '", text, "'"));
  return number.value();
}

// Splits NAME=VALUE. A name may hold the sign too.
std::pair<std::string, std::string> named_value(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  return {equals == std::string::npos ? "" : text.substr(0, equals), text.substr(equals + 1)};
}

void set_background(const std::string& text, Style& style) {
  style.is_transparent = same_name(text, "transparent") || same_name(text, "none");
  style.background = same_name(text, "dark") ? Style().background
                     : same_name(text, "light") || style.is_transparent
                         ? Colour::of(0xFCFCFA)
                         : Colour::parse(text, "-background");
}

void apply_setting(const std::string& key, const std::string& text, Style& style) {
  const auto [name, value] = named_value(text);
  if (key == "by") style.by = BandSplit::parse(text);
  if (key == "a") style.attribute = text;
  if (key == "color") style.colours[name] = Colour::parse(value, "-color");
  if (key == "ramp") style.ramp = Ramp::parse(text);
  if (key == "fill") style.fill_opacity = number_in(text, {0, 1}, "-fill");
  if (key == "background") set_background(text, style);
  if (key == "size")
    style.point_size =
        number_in(text.substr(0, text.rfind("px")), {0.1, Style::kWidestPixels}, "-size");
  if (key == "outline") {
    style.has_outlines = !same_name(text, "none");
    style.outline =
        style.has_outlines ? std::optional(Colour::parse(text, "-outline")) : std::nullopt;
  }
  if (key == "range") {
    const std::vector<std::string> ends = split_list(text);
    refuse_if(ends.size() != 2, "-range needs two numbers");
    style.range = {number_in(ends[0], {-1e300, 1e300}, "-range"),
                   number_in(ends[1], {-1e300, 1e300}, "-range")};
    refuse_if(style.range->size() <= 0,
              "-range needs MIN below MAX. To reverse a ramp, add _r to its name");
  }
  if (key == "width") {
    const Width& width = style.widths[name] = Width::parse(value, "-width");
    refuse_if(!name.empty() && !width.field.empty(),
              cat("-width ", text, " needs metres such as 30, or pixels such as 3px"));
    refuse_if(width.in_pixels && width.amount > Style::kWidestPixels,
              cat("-width ", text, " is more than the limit of ", Style::kWidestPixels, " pixels"));
  }
}

}  // namespace

Flags StyleSettings::flags() {
  Flags flags;
  for (const Setting& setting : kSettings) {
    flags.push_back(
        {setting.flag, setting.value_names, setting.help, [this, key = setting.key()](Values& v) {
           const std::string first = v.text();
           items_.emplace_back(key, key == "range" && first.find(',') == std::string::npos
                                        ? cat(first, ',', v.text())
                                        : first);
         }});
  }
  flags.push_back(
      {"-style", "FILE", "Take these settings from a JSON file or an .sptmap", [this](Values& v) {
         const std::string path = v.text();
         const CPLJSONObject json = read_json_object(path);
         add_defaults(json.GetObj("sptmap").IsValid() ? json.GetObj("style") : json, path);
       }});
  return flags;
}

void StyleSettings::add_defaults(const CPLJSONObject& json, const std::string& subject) {
  StyleSettings found;
  for (const CPLJSONObject& member : json.GetChildren()) {
    const std::string key = member.GetName() == "colour" ? "color" : member.GetName();
    if (std::ranges::count(kSettings, key, &Setting::key) == 0) {
      std::vector<std::string> keys(kSettings.size());
      std::ranges::transform(kSettings, keys.begin(), &Setting::key);
      throw UsageError(subject, ": a style has no '", key, "'. It has ", join(keys, ", "));
    }
    if (member.GetType() == Type::Object) {
      for (const CPLJSONObject& item : member.GetChildren())
        found.items_.emplace_back(key, cat(item.GetName(), '=', item.ToString()));
    } else if (member.GetType() == Type::Array) {
      std::vector<std::string> texts;
      for (const CPLJSONObject& item : member.ToArray()) texts.push_back(item.ToString());
      if (key != "color" && key != "width") texts = {join(texts, ",")};
      for (const std::string& text : texts) found.items_.emplace_back(key, text);
    } else {
      found.items_.emplace_back(key, member.ToString());
    }
  }
  try {
    Style::of(found);
  } catch (const UsageError& error) {
    throw UsageError(subject, ": ", error.what());
  }
  items_.insert(items_.begin(), found.items_.begin(), found.items_.end());
}

CPLJSONObject StyleSettings::as_json() const {
  CPLJSONObject json;
  for (const Setting& setting : kSettings) {
    CPLJSONArray all;
    for (const auto& [key, text] : items_) {
      if (key == setting.key()) all.Add(text);
    }
    if (all.Size() == 0) continue;
    const bool repeats = setting.value_names.starts_with("[NAME=]");
    repeats ? json.Add(setting.key(), all)
            : json.Add(setting.key(), all[all.Size() - 1].ToString());
  }
  return json;
}

CPLJSONObject read_json_object(const std::string& path) {
  constexpr GIntBig kMostBytes = 1 << 22;
  const ErrorTrap trap;
  GByte* bytes = nullptr;
  const bool is_read = VSIIngestFile(nullptr, path.c_str(), &bytes, nullptr, kMostBytes) != 0;
  const std::unique_ptr<GByte, decltype(&VSIFree)> owner(bytes, VSIFree);
  trap.check(path + ": cannot read it", is_read);
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string_view text = reinterpret_cast<const char*>(bytes);
  CPLJSONDocument document;
  const bool is_json = document.LoadMemory(
      std::string(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)));
  trap.check(path + " must be a JSON object in UTF-8",
             is_json && document.GetRoot().GetType() == Type::Object);
  return document.GetRoot();
}

Style Style::of(const StyleSettings& settings) {
  Style style;
  for (const auto& [key, text] : settings.items()) apply_setting(key, text, style);
  refuse_if(style.range && style.attribute.empty(), "-range needs -a FIELD");
  refuse_if(
      style.by && style.ramps_density(),
      "-by colours by class, and -ramp by density. Give one of them, in flags and -style together");
  refuse_if(!style.colours.empty() && (style.ramp || !style.attribute.empty()),
            "-a and -ramp choose the colours, so leave out -color");
  refuse_if(!style.has_outlines && style.fill_opacity == 0,
            "-fill 0 with -outline none would hide all polygons");
  return style;
}

}  // namespace spt
