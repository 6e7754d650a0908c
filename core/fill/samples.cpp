#include "core/fill/samples.h"

#include <tuple>

#include "core/common/pages.h"
#include "core/common/parallel.h"

namespace spt::fill {
namespace {

constexpr int kMostBands = 256;

// Narrows `part` of a segment, from 0 to 1, to where one coordinate is between 0 and `limit`.
void clip_to(double from, double to, double limit, Range& part) {
  if (from == to) {
    if (from < 0 || from > limit) part = {};
    return;
  }
  const double at_zero = from / (from - to);
  const double at_limit = (from - limit) / (from - to);
  part.min = std::max(part.min, std::min(at_zero, at_limit));
  part.max = std::min(part.max, std::max(at_zero, at_limit));
}

}  // namespace

SampleCollector::SampleCollector(int width, int height, double weight)
    : width_(width),
      height_(height),
      weight_(weight),
      band_rows_(height / kMostBands + 1),
      bands_(static_cast<std::size_t>(height / band_rows_ + 1)) {}

void SampleCollector::add(const Vertex& at, double weight) {
  if (!(at.x >= 0 && at.x <= width_ && at.y >= 0 && at.y <= height_)) return;
  const Sample sample = {at.x - 0.5, at.y - 0.5, at.value, weight};
  bands_[static_cast<std::size_t>(first_cell(sample.y, height_) / band_rows_)].push_back(sample);
  values_.add(at.value);
  ++size_;
}

void SampleCollector::add_segment(const Vertex& from, const Vertex& to) {
  Range part = {0, 1};
  clip_to(from.x, to.x, width_, part);
  clip_to(from.y, to.y, height_, part);
  if (part.empty()) return;
  const double across = (to.x - from.x) * part.size();
  const double down = (to.y - from.y) * part.size();
  const double length = std::sqrt(across * across + down * down);
  // Only rounding, between vertices that are absurdly far away, makes it longer.
  if (!(length > 0 && length <= 2.0 * width_ + 2.0 * height_)) return;
  const auto pieces = static_cast<std::int64_t>(std::ceil(length));
  const auto count = static_cast<double>(pieces);
  if (from.value == to.value) {
    level_samples_ += pieces;
    levels_.insert(from.value);
  }
  for (std::int64_t piece = 0; piece < pieces; ++piece) {
    const double t = part.min + part.size() * (static_cast<double>(piece) + 0.5) / count;
    add({from.x + t * (to.x - from.x), from.y + t * (to.y - from.y),
         from.value + t * (to.value - from.value)},
        weight_ * length / count);
  }
}

void SampleCollector::add_end_of_line(const Vertex& end) {
  if (end.x > 1 && end.x < width_ - 1 && end.y > 1 && end.y < height_ - 1) ends_.push_back(end);
}

std::vector<Offset> SampleCollector::loose_ends_of(std::span<SampleCollector> collectors) {
  std::vector<std::tuple<int, double, double, double>> ends;
  for (const SampleCollector& collector : collectors) {
    for (const Vertex& end : collector.ends_)
      ends.emplace_back(static_cast<int>(end.y - 0.5), end.x, end.y, end.value);
  }
  std::ranges::sort(ends);
  std::vector<Offset> loose;
  for (std::size_t i = 0; i < ends.size(); ++i) {
    if ((i == 0 || ends[i - 1] != ends[i]) && (i + 1 == ends.size() || ends[i + 1] != ends[i]))
      loose.push_back({static_cast<int>(std::get<1>(ends[i]) - 0.5), std::get<0>(ends[i])});
  }
  return loose;
}

Levels SampleCollector::levels_of(std::span<SampleCollector> collectors) {
  std::set<double> levels;
  std::size_t all = 0;
  std::size_t level = 0;
  for (SampleCollector& collector : collectors) {
    levels.merge(collector.levels_);
    all += collector.size_;
    level += collector.level_samples_;
  }
  return levels.size() < 2 || 2 * level <= all ? Levels() : Levels(levels);
}

Samples SampleCollector::sorted(std::span<SampleCollector> collectors, unsigned threads) {
  const SampleCollector& any = collectors.front();
  const std::size_t bands = any.bands_.size();
  const auto row_of = [&](const Sample& sample) {
    return static_cast<std::size_t>(first_cell(sample.y, any.height_));
  };
  Samples out;
  out.levels = levels_of(collectors);
  out.loose_ends = loose_ends_of(collectors);
  out.row_starts.resize(static_cast<std::size_t>(any.height_) + 1);
  parallel_for(bands, threads, [&](std::size_t band, unsigned) {
    for (const SampleCollector& collector : collectors) {
      for (const Sample& sample : collector.bands_[band]) ++out.row_starts[row_of(sample) + 1];
    }
  });
  for (std::size_t row = 1; row < out.row_starts.size(); ++row)
    out.row_starts[row] += out.row_starts[row - 1];
  for (const SampleCollector& collector : collectors) out.values.add(collector.values_);

  out.all = host_array<Sample>(out.size());
  Sample* const all = out.all.get();
  std::vector<std::size_t> ends = out.row_starts;
  parallel_for(bands, threads, [&](std::size_t band, unsigned) {
    for (SampleCollector& collector : collectors) {
      const std::vector<Sample> taken = std::move(collector.bands_[band]);
      for (const Sample& sample : taken) all[ends[row_of(sample)]++] = sample;
    }
  });
  parallel_for(ends.size() - 1, threads, [&](std::size_t row, unsigned) {
    std::sort(all + out.row_starts[row], all + ends[row], [](const Sample& a, const Sample& b) {
      return std::tie(a.x, a.y, a.value, a.weight) < std::tie(b.x, b.y, b.value, b.weight);
    });
  });
  return out;
}

}  // namespace spt::fill
