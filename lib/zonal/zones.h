// The zones: every selected feature of a source, numbered in order from 0.
#pragma once

#include "core/source/placed_layer.h"
#include "lib/vector/source.h"

namespace spt {

class Zones {
 public:
  /// Calls visit(layer, block, the rows of it that are zones) for each block, in order.
  using Visit = std::function<void(const SourceLayer&, format::LazyBlock&,
                                   const std::vector<std::uint32_t>& rows)>;

  /// `layers` outlive it.
  Zones(const std::vector<SourceLayer>& layers, unsigned threads);

  std::size_t count() const { return count_; }
  const std::vector<SourceLayer>& layers() const { return layers_; }
  /// The fields that were kept, each wide enough for all layers.
  const std::vector<format::Field>& fields() const { return fields_; }
  format::Column values_in(const SourceLayer& layer, format::LazyBlock& block,
                           std::size_t field) const;

  /// For PlacedLayer::make_selector. Each zone gets its number as its value, and `band`.
  std::function<source::Selector()> numbering(std::size_t layer, std::uint16_t band) const;
  void for_each_block(const Visit& visit) const;

 private:
  const std::vector<SourceLayer>& layers_;
  std::vector<std::function<source::Selector()>> filters_;  ///< Empty for a layer without -where.
  std::vector<std::vector<std::uint64_t>> first_zones_;     ///< Of each block of each layer.
  std::size_t count_ = 0;
  std::vector<format::Field> fields_;
  mutable bool has_warned_of_encoding_ = false;
};

}  // namespace spt
