#include "lib/map/palette.h"

#include <numeric>

#include "lib/vector/input_list.h"
#include "lib/vector/numbers.h"

namespace spt {
namespace {

constexpr std::uint32_t kWithoutValue = 0x808080;

std::size_t samples_for_each(const std::vector<SourceLayer>& layers) {
  constexpr std::size_t kSampledBlocks = 48;
  return divide_up(kSampledBlocks, layers.size());
}

// Each class's place by its number of features, so that the commonest get the clearest colours.
std::vector<std::size_t> ranks_of(const BandClasses& classes,
                                  const std::vector<SourceLayer>& layers) {
  std::vector<std::int64_t> counts(classes.names().size());
  std::vector<std::uint16_t> numbers;
  for (const SourceLayer& layer : layers) {
    for_some_blocks(layer.unfiltered, samples_for_each(layers), [&](format::LazyBlock& block) {
      classes.classify(SourceLayer::values_in(block, layer.band_field.value()), numbers);
      for (const std::uint16_t number : numbers) {
        if (number != source::kNoBand && number != classes.null_band()) ++counts[number];
      }
    });
  }
  std::vector<std::size_t> order(counts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t number) { return counts[number]; });
  std::vector<std::size_t> ranks(order.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
  return ranks;
}

// A few outliers would leave all other features one colour.
Range usual_range(const std::vector<SourceLayer>& layers, const std::string& field) {
  constexpr std::size_t kOneIn = 50;
  std::vector<double> values;
  std::vector<double> numbers;
  const auto add_numbers = [&](const SourceLayer& layer, format::LazyBlock& block) {
    read_numbers(SourceLayer::values_in(block, layer.value_field.value()), numbers);
    std::ranges::copy_if(numbers, std::back_inserter(values),
                         [](double value) { return std::isfinite(value); });
  };
  for (const SourceLayer& layer : layers)
    for_some_blocks(layer.unfiltered, samples_for_each(layers),
                    [&](format::LazyBlock& block) { add_numbers(layer, block); });
  // A field that is mostly null can elude the sample.
  constexpr std::size_t kEnough = 1 << 20;
  for (std::size_t i = 0, end = values.empty() ? layers.size() : 0; i < end; ++i) {
    layers[i].unfiltered.for_each_block(1, [&](format::LazyBlock& block, unsigned) {
      if (values.size() < kEnough) add_numbers(layers[i], block);
    });
  }
  refuse_if(
      values.empty(),
      cat("-a ", field,
          ": that field shows no numbers. To colour by its texts use -by, or else give -range"));
  std::ranges::sort(values);
  const std::size_t outliers = values.size() / kOneIn;
  Range range = {values[outliers], values[values.size() - 1 - outliers]};
  if (range.size() == 0) range = {values.front(), values.back()};
  // The legend shows the ends, so they are moved out to round numbers.
  const double step = std::pow(10, std::floor(std::log10(range.size())) - 1);
  if (!std::isnormal(step)) return range;
  return {std::floor(range.min / step) * step, std::ceil(range.max / step) * step};
}

// The setting for a class, or else for a layer, or else for all.
template <typename Value>
const Value* setting_for(const std::map<std::string, Value>& settings,
                         const std::string* class_name, const std::string& layer,
                         bool takes_general) {
  if (class_name != nullptr && !class_name->empty() && settings.contains(*class_name))
    return &settings.at(*class_name);
  for (const auto& [name, value] : settings) {
    if (!name.empty() && names_layer(name, layer)) return &value;
  }
  return takes_general && settings.contains("") ? &settings.at("") : nullptr;
}

void check_names(const auto& settings, std::string_view flag,
                 const std::vector<SourceLayer>& layers,
                 const std::vector<Palette::Entry>& entries) {
  std::vector<std::string> names(entries.size());
  std::ranges::transform(entries, names.begin(), &Palette::Entry::name);
  for (const auto& setting : settings) {
    const std::string& name = setting.first;
    const auto is_named = [&](const SourceLayer& layer) { return names_layer(name, layer.name); };
    refuse_if(!name.empty() && std::ranges::count(names, name) == 0 &&
                  std::ranges::none_of(layers, is_named),
              cat(flag, ": there is no class or layer '", name, "'. The map has ",
                  join(names, ", "), ". -by FIELD makes classes"));
  }
}

}  // namespace

void for_some_blocks(const source::BlockSource& blocks, std::size_t count,
                     const std::function<void(format::LazyBlock&)>& visit) {
  const std::size_t pages = blocks.layer().pages.size();
  const std::size_t read = std::min(pages, count);
  for (std::size_t i = 0; i < read; ++i) {
    const format::Page page = blocks.read_page((2 * i + 1) * pages / (2 * read));
    const std::size_t taken = std::min(page.size(), count / read);
    for (std::size_t j = 0; j < taken; ++j) {
      format::LazyBlock block = blocks.open(page[(2 * j + 1) * page.size() / (2 * taken)]);
      visit(block);
    }
  }
}

Palette::Palette(const Style& style, const std::vector<SourceLayer>& layers,
                 const BandClasses* classes)
    : has_classes_(classes != nullptr) {
  const bool on_dark = style.background.is_dark();
  if (has_classes_) {
    const std::vector<std::size_t> ranks = ranks_of(*classes, layers);
    for (std::size_t i = 0; i < ranks.size(); ++i)
      entries_.push_back({classes->names()[i], i == classes->null_band()
                                                   ? Colour::of(kWithoutValue)
                                                   : class_colour(ranks[i], on_dark)});
  }
  for (std::size_t i = 0; !has_classes_ && i < layers.size(); ++i) {
    const std::string name = merged_layer_name(layers[i].name);
    const auto found = std::ranges::find(entries_, name, &Entry::name);
    layer_entries_.push_back(found - entries_.begin());
    // A single layer is blue.
    if (found == entries_.end())
      entries_.push_back(
          {name, class_colour(entries_.size() ^ (entries_.size() < 2 ? 1 : 0), on_dark)});
  }
  check_names(style.colours, "-color", layers, entries_);
  check_names(style.widths, "-width", layers, entries_);
  if (style.ramp || !style.attribute.empty()) ramp_ = style.ramp.value_or(Ramp::parse("viridis"));
  if (!style.attribute.empty())
    range_ = style.range ? *style.range : usual_range(layers, style.attribute);

  const std::vector<Entry> defaults = entries_;
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    std::vector<burn::Look>& looks = looks_.emplace_back();
    for (std::size_t number = 0; number < (has_classes_ ? entries_.size() : 1); ++number) {
      const std::size_t entry = entry_of(layer, number);
      const std::string* class_name = has_classes_ ? &entries_[entry].name : nullptr;
      const Colour* colour = setting_for(style.colours, class_name, layers[layer].name, true);
      const Width* width = setting_for(style.widths, class_name, layers[layer].name, false);
      constexpr double kFillOnARamp = 0.6;
      entries_[entry].colour = style.ramps_density() ? ramp_.at(kFillOnARamp)
                               : colour != nullptr   ? *colour
                                                     : defaults[entry].colour;
      looks.push_back({entries_[entry].colour.bits(),
                       width == nullptr ? 0
                                        : static_cast<float>(width->in_pixels ? width->amount
                                                                              : -width->amount)});
    }
  }
}

Colour Palette::colour_of(double value) const {
  if (std::isnan(value)) return Colour::of(kWithoutValue);
  return ramp_.at(range_.size() > 0 ? (value - range_.min) / range_.size() : 0.5);
}

}  // namespace spt
