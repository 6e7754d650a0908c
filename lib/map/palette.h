// What a style comes to for one source: the look of each layer and class, and the legend.
#pragma once

#include "core/burn/ink_rule.h"
#include "lib/map/style.h"

namespace spt {

class Palette {
 public:
  /// A class or, without -by, the layers of one name.
  struct Entry {
    std::string name;
    Colour colour;
  };

  /// Throws UsageError if the style names a class or a layer that there is not. `classes` may be
  /// null.
  Palette(const Style& style, const std::vector<SourceLayer>& layers, const BandClasses* classes);

  const std::vector<Entry>& entries() const { return entries_; }
  std::size_t entry_of(std::size_t layer, std::size_t class_number) const {
    return has_classes_ ? class_number : layer_entries_[layer];
  }
  /// Without classes, the number is 0.
  burn::Look look_of(std::size_t layer, std::size_t class_number) const {
    return looks_[layer][class_number];
  }

  /// These two serve -a.
  const Range& range() const { return range_; }
  Colour colour_of(double value) const;
  /// For -a or for density, and empty otherwise.
  const Ramp& ramp() const { return ramp_; }

 private:
  std::vector<Entry> entries_;
  bool has_classes_;
  std::vector<std::size_t> layer_entries_;
  std::vector<std::vector<burn::Look>> looks_;
  Range range_;
  Ramp ramp_;
};

/// Calls `visit` for up to `count` blocks, spread evenly over a layer.
void for_some_blocks(const source::BlockSource& blocks, std::size_t count,
                     const std::function<void(format::LazyBlock&)>& visit);

}  // namespace spt
