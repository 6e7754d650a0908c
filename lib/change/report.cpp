#include "lib/change/report.h"

#include "core/common/json.h"

namespace spt {
namespace {

std::vector<std::span<const double>> rows_of(std::span<const double> numbers, std::size_t columns) {
  std::vector<std::span<const double>> rows;
  for (std::size_t first = 0; first < numbers.size(); first += columns)
    rows.push_back(numbers.subspan(first, columns));
  return rows;
}

void describe_fit(const FittedWindow& window, const ImagePair& images, JsonObject& json) {
  const change::MadFit none;
  const change::MadFit& fit = window.fit ? *window.fit : none;
  const change::Canonical& canonical = fit.canonical;
  const std::span<const double> means = canonical.means;
  const std::size_t before_means = std::min(means.size(), images.x_count());
  json.add("correlations", canonical.correlations);
  json.add("rank", canonical.rank());
  json.add("iterations", fit.iterations);
  json.add("converged", fit.converged);
  json.add("before_rank", canonical.x_rank);
  json.add("after_rank", canonical.y_rank);
  json.add("before_means", means.first(before_means));
  json.add("after_means", means.subspan(before_means));
  json.add("before_vectors", rows_of(canonical.x_vectors, images.x_count()));
  json.add("after_vectors", rows_of(canonical.y_vectors, images.y_count()));
  json.add("variances", fit.variances);
  std::vector<double> lone_bands[2];
  for (const std::size_t i : fit.lone_variables) {
    const bool is_after = i >= images.x_count();
    lone_bands[is_after ? 1 : 0].push_back(is_after ? images.after().bands()[i - images.x_count()]
                                                    : images.before().bands()[i]);
  }
  json.add("before_lone_bands", lone_bands[0]);
  json.add("after_lone_bands", lone_bands[1]);
  json.add("set_aside_pixels", window.set_aside);
  std::vector<std::vector<double>> fences;
  fences.reserve(window.screen.fences.size());
  for (const Range& fence : window.screen.fences) fences.push_back({fence.min, fence.max});
  json.add("fences", fences);
  json.add("before_flats", window.screen.flats[0]);
  json.add("after_flats", window.screen.flats[1]);
  json.add("robust_start", window.has_robust_start);
  if (window.lines.empty()) return;
  std::vector<double> gains;
  std::vector<double> offsets;
  for (const change::Line& line : window.lines) {
    gains.push_back(line.gain);
    offsets.push_back(line.offset);
  }
  json.add("gains", gains);
  json.add("offsets", offsets);
}

JsonObject describe_window(const FittedWindow& window, const ImagePair& images) {
  JsonObject json;
  json.add("rows", std::vector{window.rows.top, window.rows.bottom});
  if (window.fit) json.add("scored_rows", std::vector{window.scored.top, window.scored.bottom});
  if (!window.fit) json.add("scored_rows", kNaN);  // Written as null.
  json.add("valid_pixels", window.pixels);
  describe_fit(window, images, json);
  return json;
}

}  // namespace

std::string change_report(const Fitting& fitting, const ImagePair& images,
                          const ChangeOptions& options, PixelCounts counts) {
  JsonObject json;
  json.add("valid_pixels", counts.valid);
  json.add("changed_pixels", counts.changed);
  json.add("alpha", options.alpha);
  json.add("textbook", options.mad.textbook);
  if (options.slide_rows == 0) {
    describe_fit(fitting.windows.front(), images, json);
  } else {
    json.add("rank", fitting.variates());
    json.add("iterations", fitting.most_iterations());
    json.add("converged", std::ranges::all_of(fitting.windows, [](const FittedWindow& window) {
               return !window.fit || window.fit->converged;
             }));
    std::vector<JsonObject> windows;
    windows.reserve(fitting.windows.size());
    for (const FittedWindow& window : fitting.windows)
      windows.push_back(describe_window(window, images));
    json.add("windows", windows);
  }
  return json.page() + '\n';
}

}  // namespace spt
