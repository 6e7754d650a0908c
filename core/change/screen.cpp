#include "core/change/screen.h"

#include <algorithm>
#include <numeric>

namespace spt::change {
namespace {

// No measurement is this large, and the limits of Float32 are common stand-ins for nodata.
constexpr double kAbsurd = 1e15;

// A scene has only a few fill values, however many pixels have them. So the usual range is that of
// all but the few lowest and highest distinct values, and takes in any small part that really
// differs.
Range fence_of(const PixelSample& sample, std::size_t variable) {
  constexpr std::size_t kFewestValues = 16;  // A band with fewer holds classes.
  constexpr double kSpreads = 10;
  std::vector<double> values(sample.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = sample[i][variable];
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  if (values.size() < kFewestValues) return {-kAbsurd, kAbsurd};
  const std::size_t few = std::min<std::size_t>(values.size() / 10, 8);
  const Range usual = {values[few], values[values.size() - 1 - few]};
  return usual.padded(kSpreads * usual.size());
}

// A flat area's bands are shared by far more pixels than any of the ground's are.
std::vector<std::vector<double>> flats_of(const PixelSample& sample, std::size_t first,
                                          std::size_t count) {
  constexpr std::size_t kMostFlats = 4;
  constexpr std::size_t kFewestGroups = 64;  // An image with fewer holds classes.
  constexpr std::size_t kTimesTheGround = 5;
  const std::size_t least = std::max<std::size_t>(sample.size() / 1000, 12);
  const auto bands_of = [&](std::size_t pixel) { return sample[pixel].subspan(first, count); };
  std::vector<std::size_t> order(sample.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::ranges::lexicographical_compare, bands_of);
  struct Group {
    std::size_t pixel;
    std::size_t size;
  };
  std::vector<Group> groups;
  for (const std::size_t pixel : order) {
    if (groups.empty() || !std::ranges::equal(bands_of(pixel), bands_of(groups.back().pixel)))
      groups.push_back({pixel, 0});
    ++groups.back().size;
  }
  std::ranges::stable_sort(groups, std::greater(), &Group::size);
  std::vector<std::vector<double>> flats;
  for (const Group& group : groups) {
    if (groups.size() < kFewestGroups ||
        group.size < std::max(least, kTimesTheGround * groups[kMostFlats].size))
      break;
    flats.emplace_back(bands_of(group.pixel).begin(), bands_of(group.pixel).end());
  }
  return flats;
}

double variance_of(const PixelSample& sample, std::size_t variable) {
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    const double offset = sample[i][variable] - sample[0][variable];
    sum += offset;
    squares += offset * offset;
  }
  const auto count = static_cast<double>(sample.size());
  return (squares - sum * sum / count) / count;
}

}  // namespace

Screen Screen::of(const PixelSample& sample, std::size_t x_count, const Moments& plain) {
  const std::size_t variables = sample.variables;
  if (sample.size() <= variables) return {};
  Screen screen;
  for (std::size_t i = 0; i < variables; ++i) screen.fences.push_back(fence_of(sample, i));
  const PixelSample usual = screen.passed(sample);
  if (usual.size() <= std::max(variables, sample.size() / 2)) return {};
  bool has_strays = usual.size() < sample.size();
  for (std::size_t i = 0; i < variables; ++i) {
    const double most = screen.fences[i].max == kAbsurd ? kAbsurd : 2 * variance_of(usual, i);
    has_strays = has_strays || !(plain.covariance(i, i) <= most);
  }
  if (!has_strays) screen.fences.clear();

  screen.flats = {flats_of(usual, 0, x_count), flats_of(usual, x_count, variables - x_count)};
  // Change in a band that varies only there could not be seen without them.
  const PixelSample rest = screen.passed(usual);
  bool needs_flats = rest.size() <= std::max(variables, usual.size() / 20);
  for (std::size_t i = 0; i < variables && !needs_flats; ++i)
    needs_flats = variance_of(rest, i) == 0 && variance_of(usual, i) > 0;
  if (needs_flats) screen.flats = {};
  return screen;
}

bool Screen::passes(std::span<const double> pixel) const {
  for (std::size_t i = 0; i < fences.size(); ++i) {
    if (pixel[i] < fences[i].min || pixel[i] > fences[i].max) return false;
  }
  const auto is_before = [&](const auto& flat) {
    return std::ranges::equal(flat, pixel.first(flat.size()));
  };
  const auto is_after = [&](const auto& flat) {
    return std::ranges::equal(flat, pixel.last(flat.size()));
  };
  return std::ranges::none_of(flats[0], is_before) && std::ranges::none_of(flats[1], is_after);
}

PixelSample Screen::passed(const PixelSample& sample) const {
  PixelSample kept = {sample.variables};
  for (std::size_t i = 0; i < sample.size(); ++i) {
    if (passes(sample[i]))
      kept.values.insert(kept.values.end(), sample[i].begin(), sample[i].end());
  }
  return kept;
}

void Screen::apply(const PanelLayout& layout, std::size_t count, std::uint8_t* panel) const {
  if (is_empty()) return;
  std::uint8_t* validity = panel + layout.validity_offset();
  std::vector<double> pixel(layout.variables);
  with_type(layout.type, [&](auto zero) {
    auto* values = reinterpret_cast<decltype(zero)*>(panel);
    for (std::size_t n = 0; n < count; ++n) {
      for (std::size_t i = 0; i < pixel.size(); ++i) pixel[i] = values[i * layout.plane_pixels + n];
      if (passes(pixel)) continue;
      validity[n] = 0;
      for (std::size_t i = 0; i < pixel.size(); ++i) values[i * layout.plane_pixels + n] = 0;
    }
  });
}

}  // namespace spt::change
