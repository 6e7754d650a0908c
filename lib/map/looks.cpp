#include "lib/map/looks.h"

#include "lib/vector/numbers.h"
#include "lib/vector/selector.h"

namespace spt {
namespace {

using format::PartKind;

class LookSelector {
 public:
  LookSelector(const MapData& data, const SourceLayer& layer, std::size_t number,
               const std::set<std::size_t>& hidden, Painted painted, source::Selector choose)
      : style_(data.style),
        palette_(data.palette.value()),
        layer_(layer),
        number_(number),
        painted_(painted),
        choose_(std::move(choose)),
        is_hidden_(data.classes ? palette_.entries().size() : 1) {
    for (std::size_t i = 0; i < is_hidden_.size(); ++i)
      is_hidden_[i] = hidden.contains(palette_.entry_of(number, i)) ? 1 : 0;
  }

  void operator()(const format::BlockEntry& entry, source::Selection& out) {
    out.bands.clear();
    out.values.clear();
    if (choose_) choose_(entry, out);
    const bool are_alike = !style_.by && !layer_.value_field && !layer_.width_field && !is_mixed_ &&
                           (!has_rings_ || is_shown(true));
    if (are_alike) {
      out.common_value = finished(palette_.look_of(number_, 0), has_rings_);
      return;
    }
    out.bands.resize(entry.feature_count);
    if (std::ranges::count(out.bands, source::kNoBand) == entry.feature_count) return;
    format::LazyBlock block = layer_.features.open(entry);
    if (layer_.value_field)
      read_numbers(SourceLayer::values_in(block, *layer_.value_field), numbers_);
    if (is_mixed_)
      layer_.features.chunks().read_structure(entry, format::Records::read, structure_);
    out.values.resize(entry.feature_count);
    for (std::size_t row = 0; row < out.bands.size(); ++row) {
      if (out.skips(row)) continue;
      const std::uint16_t class_number = out.bands[row];
      const bool is_polygon = is_mixed_ ? has_ring(row) : has_rings_;
      out.bands[row] = is_hidden_[class_number] == 0 && is_shown(is_polygon) ? 0 : source::kNoBand;
      burn::Look look = palette_.look_of(number_, class_number);
      if (layer_.value_field) look.colour = palette_.colour_of(numbers_[row]).bits();
      if (layer_.width_field && look.width == 0 && out.widths[row] > 0)
        look.width = -static_cast<float>(out.widths[row]);
      out.values[row] = finished(look, is_polygon);
    }
    if (std::ranges::count(out.bands, source::kNoBand) == 0) out.bands.clear();
  }

 private:
  bool has_ring(std::size_t row) const {
    const auto kinds = structure_.part_kinds.begin();
    return std::count(kinds + structure_.part_starts[row], kinds + structure_.part_starts[row + 1],
                      PartKind::outer_ring) > 0;
  }

  bool is_shown(bool is_polygon) const {
    return painted_ == Painted::fills
               ? is_polygon
               : painted_ == Painted::either || !is_polygon || style_.has_outlines;
  }

  std::uint64_t finished(burn::Look look, bool is_polygon) const {
    if (painted_ == Painted::fills) return look.colour;
    if (is_polygon && style_.outline) look.colour = style_.outline->bits();
    return std::bit_cast<std::uint64_t>(look);
  }

  const Style& style_;
  const Palette& palette_;
  const SourceLayer& layer_;
  std::size_t number_;
  Painted painted_;
  source::Selector choose_;
  std::vector<std::uint8_t> is_hidden_;  ///< By class.
  unsigned kinds_ = layer_.features.layer().part_kinds;
  bool has_rings_ = (kinds_ & bit_of(PartKind::outer_ring)) != 0;
  bool is_mixed_ = has_rings_ && (kinds_ & (bit_of(PartKind::line) | bit_of(PartKind::point))) != 0;
  std::vector<double> numbers_;
  format::Geometries structure_;
};

}  // namespace

std::function<source::Selector()> look_selectors(const MapData& data, const SourceLayer& layer,
                                                 std::size_t number,
                                                 const std::set<std::size_t>& hidden,
                                                 Painted painted) {
  return [&data, &layer, number, hidden, painted,
          choosers = selector_factory(
              layer, {}, data.classes ? &*data.classes : nullptr)]() -> source::Selector {
    return LookSelector(data, layer, number, hidden, painted, choosers ? choosers() : nullptr);
  };
}

}  // namespace spt
