#include "lib/change/report.h"

#include <cmath>

namespace spt::apps {
namespace {

// GDAL's JSON writers round numbers, or need a newer release than ours may be.
class JsonObject {
 public:
  explicit JsonObject(std::size_t depth) : margin_(2 * depth, ' ') {}

  template <typename Value>
  void add(std::string_view key, const Value& value) {
    members_.push_back(cat(margin_, "  \"", key, "\": ", value));
  }
  void add(std::string_view key, bool value) { add(key, value ? "true" : "false"); }
  void add_numbers(std::string_view key, std::span<const double> numbers) {
    add(key, list_of(numbers));
  }
  void add_rows(std::string_view key, std::span<const double> numbers, std::size_t columns) {
    std::vector<std::string> rows;
    for (std::size_t first = 0; first < numbers.size(); first += columns)
      rows.push_back(list_of(numbers.subspan(first, columns)));
    add_lines(key, rows);
  }
  void add_lines(std::string_view key, const std::vector<std::string>& items) {
    const std::string start = cat('\n', margin_, "    ");
    add(key,
        items.empty() ? "[]" : cat('[', start, join(items, ',' + start), '\n', margin_, "  ]"));
  }

  std::string text() const { return cat("{\n", join(members_, ",\n"), '\n', margin_, '}'); }

 private:
  static std::string list_of(std::span<const double> numbers) {
    std::vector<std::string> words;
    for (const double number : numbers)
      words.push_back(std::isfinite(number) ? cat(number) : "null");
    return cat('[', join(words, ", "), ']');
  }

  std::string margin_;
  std::vector<std::string> members_;
};

void describe_fit(const FittedWindow& window, const ImagePair& images, JsonObject& json) {
  const change::MadFit none;
  const change::MadFit& fit = window.fit ? *window.fit : none;
  const change::Canonical& canonical = fit.canonical;
  const std::span<const double> means = canonical.means;
  const std::size_t before_means = std::min(means.size(), images.x_count());
  json.add_numbers("correlations", canonical.correlations);
  json.add("rank", canonical.rank());
  json.add("iterations", fit.iterations);
  json.add("converged", fit.converged);
  json.add("before_rank", canonical.x_rank);
  json.add("after_rank", canonical.y_rank);
  json.add_numbers("before_means", means.first(before_means));
  json.add_numbers("after_means", means.subspan(before_means));
  json.add_rows("before_vectors", canonical.x_vectors, images.x_count());
  json.add_rows("after_vectors", canonical.y_vectors, images.y_count());
  json.add_numbers("variances", fit.variances);
  std::vector<double> lone_bands[2];
  for (const std::size_t i : fit.lone_variables) {
    const bool is_after = i >= images.x_count();
    lone_bands[is_after ? 1 : 0].push_back(is_after ? images.after().bands()[i - images.x_count()]
                                                    : images.before().bands()[i]);
  }
  json.add_numbers("before_lone_bands", lone_bands[0]);
  json.add_numbers("after_lone_bands", lone_bands[1]);
  if (window.lines.empty()) return;
  std::vector<double> gains;
  std::vector<double> offsets;
  for (const change::Line& line : window.lines) {
    gains.push_back(line.gain);
    offsets.push_back(line.offset);
  }
  json.add_numbers("gains", gains);
  json.add_numbers("offsets", offsets);
}

std::string describe_window(const FittedWindow& window, const ImagePair& images) {
  JsonObject json(2);
  json.add("rows", cat('[', window.rows.top, ", ", window.rows.bottom, ']'));
  json.add("scored_rows",
           window.fit ? cat('[', window.scored.top, ", ", window.scored.bottom, ']') : "null");
  json.add("valid_pixels", window.pixels);
  describe_fit(window, images, json);
  return json.text();
}

}  // namespace

std::string change_report(const Fitting& fitting, const ImagePair& images,
                          const ChangeOptions& options, PixelCounts counts) {
  JsonObject json(0);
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
    std::vector<std::string> windows;
    windows.reserve(fitting.windows.size());
    for (const FittedWindow& window : fitting.windows)
      windows.push_back(describe_window(window, images));
    json.add_lines("windows", windows);
  }
  return json.text() + '\n';
}

}  // namespace spt::apps
