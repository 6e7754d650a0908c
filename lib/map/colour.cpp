#include "lib/map/colour.h"

#include <cpl_string.h>

#include <array>
#include <cmath>
#include <map>

#include "lib/options/command_line.h"

namespace spt {

Colour Colour::parse(const std::string& text, std::string_view flag) {
  // As in CSS.
  static const std::map<std::string, std::uint32_t> kNames = {
      {"black", 0x000000}, {"white", 0xFFFFFF},   {"grey", 0x808080},   {"gray", 0x808080},
      {"red", 0xFF0000},   {"green", 0x008000},   {"blue", 0x0000FF},   {"yellow", 0xFFFF00},
      {"cyan", 0x00FFFF},  {"magenta", 0xFF00FF}, {"orange", 0xFFA500}, {"purple", 0x800080},
      {"brown", 0xA52A2A}, {"pink", 0xFFC0CB},    {"gold", 0xFFD700},   {"navy", 0x000080},
      {"teal", 0x008080},  {"lime", 0x00FF00}};
  std::string word = lower_case(text);
  std::erase(word, ' ');
  if (const auto found = kNames.find(word); found != kNames.end()) return of(found->second);
  word.erase(0, word.starts_with('#') ? 1 : 0);
  if (word.size() == 3) word = {word[0], word[0], word[1], word[1], word[2], word[2]};
  if (word.size() != 6 || word.find_first_not_of("0123456789abcdef") != std::string::npos) {
    std::string names;
    for (const auto& known : kNames) names += ", " + known.first;
    throw UsageError(flag, " needs a colour, and not '", text, "'. Give one such as '#ff8800'",
                     names);
  }
  return of(std::stoul(word, nullptr, 16));
}

std::uint32_t Colour::bits() const {
  return 0xFF000000 | std::lround(red) << 16 | std::lround(green) << 8 | std::lround(blue);
}

std::string Colour::as_hex() const {
  return CPLSPrintf("#%06x", bits() & 0xFFFFFF);
}

Ramp Ramp::parse(const std::string& text) {
  // Samples of Matplotlib's maps by Smith and van der Walt, and of Cynthia Brewer's.
  static const std::map<std::string, std::string> kRamps = {
      {"viridis", "440154,414487,2a788e,22a884,7ad151,fde725"},
      {"magma", "000004,3b0f70,8c2981,de4968,fe9f6d,fcfdbf"},
      {"inferno", "000004,420a68,932667,dd513a,fca50a,fcffa4"},
      {"plasma", "0d0887,6a00a8,b12a90,e16462,fca636,f0f921"},
      {"blues", "f7fbff,c6dbef,6baed6,2171b5,08306b"},
      {"rdbu", "b2182b,ef8a62,f7f7f7,67a9cf,2166ac"}};
  const std::string name = lower_case(text);
  const bool is_reversed = name.ends_with("_r");
  const auto found = kRamps.find(name.substr(0, name.size() - (is_reversed ? 2 : 0)));
  const std::vector<std::string> words = split_list(found != kRamps.end() ? found->second : text);
  refuse_if(words.size() < 2, cat("-ramp has no '", text,
                                  "'. It has viridis, magma, inferno, plasma, blues and rdbu, ",
                                  "each also with _r, or takes colours such as navy,white"));
  Ramp ramp;
  for (const std::string& word : words) ramp.stops.push_back(Colour::parse(word, "-ramp"));
  if (is_reversed) std::ranges::reverse(ramp.stops);
  return ramp;
}

Colour Ramp::at(double place) const {
  const double steps = std::clamp(place, 0.0, 1.0) * static_cast<double>(stops.size() - 1);
  const std::size_t first = std::min(static_cast<std::size_t>(steps), stops.size() - 2);
  return stops[first].towards(stops[first + 1],
                              static_cast<float>(steps - static_cast<double>(first)));
}

Colour class_colour(std::size_t rank, bool on_dark) {
  // Okabe and Ito's colours for readers who are colour-blind, and then Paul Tol's.
  constexpr std::array<std::uint32_t, 14> kOnDark = {
      0xE69F00, 0x56B4E9, 0x009E73, 0xCC79A7, 0xF0E442, 0xD55E00, 0x0072B2,
      0xDDDDDD, 0x44BB99, 0xFFAABB, 0xBBCC33, 0x99DDFF, 0xAA4499, 0xEEDD88};
  constexpr std::array<std::uint32_t, 14> kOnLight = {
      0xD55E00, 0x0072B2, 0x009E73, 0xCC79A7, 0xE69F00, 0x56B4E9, 0x222222,
      0x332288, 0x882255, 0x999933, 0x117733, 0xAA4499, 0x44AA99, 0xCC6677};
  return Colour::of((on_dark ? kOnDark : kOnLight).at(rank % kOnDark.size()));
}

}  // namespace spt
