#include "lib/map/shading.h"

#include "core/common/parallel.h"

namespace spt {
namespace {

// A line and its own joins leave no more than this, and all such pixels are shaded alike.
constexpr float kLoneLine = 1.25F;

float ink_of(const std::uint64_t* words) {
  return static_cast<float>(static_cast<double>(words[burn::kInkWord]) / burn::kFullInk);
}

class Composer {
 public:
  Composer(const MapData& data, const Shading& shading, Colour colour)
      : style_(data.style),
        ramp_(data.palette.value().ramp()),
        shading_(shading),
        colour_(colour),
        fill_opacity_(static_cast<float>(fill_opacity_of(data))),
        tints_outlines_(fill_opacity_ > 0.5 && !style_.outline && has_only_polygons(data)) {}

  Paint background() const { return {style_.background, style_.is_transparent ? 0.0F : 1.0F}; }

  // `samples` are colours, or zero where there is no polygon.
  Paint fill(const std::uint32_t* samples, std::size_t stride) const {
    Paint paint;
    float count = 0;
    for (int i = 0; i < kFillSamples * kFillSamples; ++i) {
      const std::uint32_t sample = samples[i / kFillSamples * stride + i % kFillSamples];
      if (sample != 0) paint.colour = paint.colour.towards(Colour::of(sample), 1 / ++count);
    }
    paint.opacity = fill_opacity_ * count / (kFillSamples * kFillSamples);
    return paint;
  }

  Paint ink(const std::uint64_t* words, bool has_colours) const {
    constexpr float kFaintest = 0.16F;
    constexpr float kFaintestWide = 0.7F;
    constexpr float kMostGlow = 0.9F;
    constexpr float kOutlineTint = 0.35F;
    constexpr float kTwoOutlines = 2.5F;  // The ink of an edge that neighbours share.
    const float ink = ink_of(words);
    const float cover = static_cast<float>(words[burn::kCoverWord] >> 48) / 255;
    const float reach = std::max(std::min(ink, 1.0F), cover);
    if (reach == 0) return {};
    const Shading::Shade shade = shading_.at(ink);
    if (style_.ramps_density())
      return {ramp_.at(0.18 + 0.47 * shade.rank + 0.35 * shade.glow), reach};
    Colour colour = colour_;
    if (has_colours && ink > 0) {
      const auto mean = [&](int word) {
        return static_cast<float>(words[word]) / static_cast<float>(words[burn::kInkWord]);
      };
      colour = {mean(burn::kRedWord), mean(burn::kGreenWord), mean(burn::kBlueWord)};
    }
    colour = colour.towards(Colour::of(static_cast<std::uint32_t>(words[burn::kCoverWord])),
                            cover / reach);
    // A field's colours must stay those of its legend.
    float tint = style_.attribute.empty() ? kMostGlow * shade.glow : 0;
    // An outline would not show on a strong fill of its own colour. Where outlines crowd, they
    // stand in for the fill, and keep its colour.
    if (tints_outlines_) tint = std::max(tint, kOutlineTint * shading_.at(kTwoOutlines).rank);
    colour = colour.towards(Colour::of(style_.background.is_dark() ? 0xFFFFFF : 0x000010), tint);
    return {colour,
            std::max(std::lerp(kFaintest, 1.0F, shade.rank) * reach, kFaintestWide * cover)};
  }

 private:
  static bool has_only_polygons(const MapData& data) {
    return !data.has(format::PartKind::line) && !data.has(format::PartKind::point);
  }
  static double fill_opacity_of(const MapData& data) {
    const Style& style = data.style;
    const bool colours_mean_more = !style.attribute.empty() || style.by || !style.has_outlines;
    return style.fill_opacity.value_or(colours_mean_more && has_only_polygons(data) ? 0.85 : 0.3);
  }

  const Style& style_;
  const Ramp& ramp_;
  const Shading& shading_;
  Colour colour_;
  float fill_opacity_;
  bool tints_outlines_;
};

}  // namespace

Shading::Shading(std::vector<float> inks, double filled) {
  std::ranges::sort(inks);
  const auto quantile = [&](double share) {
    return inks.empty()
               ? 0
               : inks[static_cast<std::size_t>(share * static_cast<double>(inks.size() - 1))];
  };
  const float dim = std::max(quantile(0.7), 2.0F);
  const float brightest = std::max(quantile(0.998), 5 * dim);
  for (std::size_t step = 0; step <= kSteps; ++step) {
    const float ink = kLoneLine * std::exp2(static_cast<float>(step) / kStepsOfAnOctave);
    const double rank =
        inks.empty() ? 1
                     : fraction(std::ranges::upper_bound(inks, ink) - inks.begin(), inks.size());
    table_.at(step) = {static_cast<float>(rank * rank),
                       std::clamp(std::log(ink / dim) / std::log(brightest / dim), 0.0F, 1.0F)};
  }
  constexpr double kSparse = 0.12;
  line_width_ = filled < kSparse && table_[0].rank > 0.9 ? 1.5F : 1;
  point_size_ = static_cast<float>(std::clamp(0.6 / std::sqrt(std::max(filled, 1e-6)), 1.0, 6.0));
}

Shading::Shade Shading::at(float ink) const {
  if (ink <= kLoneLine) return table_[0];
  const float steps = std::min<float>(std::log2(ink / kLoneLine) * kStepsOfAnOctave, kSteps - 1);
  const auto first = static_cast<std::size_t>(steps);
  const float rest = steps - static_cast<float>(first);
  return {std::lerp(table_[first].rank, table_[first + 1].rank, rest),
          std::lerp(table_[first].glow, table_[first + 1].glow, rest)};
}

void collect_inks(const burn::Canvas& canvas, std::vector<float>& inks) {
  for (std::size_t pixel = 0; canvas.reached != nullptr && pixel < canvas.pixel_count(); ++pixel) {
    if (canvas.reached[pixel] != 0) inks.push_back(ink_of(canvas.words_at(pixel)));
  }
}

Pixmap compose(const MapData& data, const Shading& shading, const Window& window,
               const burn::DrawnTile& fills, const burn::DrawnTile& inks, Colour colour,
               unsigned threads) {
  constexpr std::size_t kPixelsForAThread = 1 << 16;
  const Composer composer(data, shading, colour);
  Pixmap image(window, composer.background());
  if (!fills.anything() && !inks.anything()) return image;
  const std::size_t stride = std::size_t{kFillSamples} * window.width();
  const auto compose_row = [&](std::size_t number, unsigned) {
    const int row = window.top + static_cast<int>(number);
    std::vector<std::uint32_t> samples(fills.anything() ? stride * kFillSamples : 0);
    if (fills.anything()) {
      const Window& fine = fills.canvas.window;
      fills.resolve({0, fills.canvas.layout.cell, {}, false, false, {}},
                    {fine.left, row * kFillSamples, fine.right, (row + 1) * kFillSamples},
                    reinterpret_cast<std::uint8_t*>(samples.data()), stride);
    }
    for (int column = window.left; column < window.right; ++column) {
      const std::size_t pixel = inks.anything() ? inks.canvas.index(column, row, 0) : 0;
      const bool is_inked = inks.anything() && inks.canvas.reached[pixel] != 0;
      if (!is_inked && samples.empty()) continue;
      Paint paint = composer.background();
      if (!samples.empty())
        paint = composer.fill(&samples[std::size_t{kFillSamples} * (column - window.left)], stride)
                    .over(paint);
      if (is_inked)
        paint = composer.ink(inks.canvas.words_at(pixel), inks.canvas.layout.words > burn::kRedWord)
                    .over(paint);
      image.set(column, row, paint);
    }
  };
  parallel_for(window.height(),
               std::clamp<std::size_t>(window.area() / kPixelsForAThread, 1, threads), compose_row);
  return image;
}

}  // namespace spt
