#include "lib/zonal/zones.h"

#include "lib/gdal/guard.h"
#include "lib/vector/selector.h"

namespace spt {

Zones::Zones(const std::vector<SourceLayer>& layers, unsigned threads) : layers_(layers) {
  for (const SourceLayer& layer : layers) {
    const auto& filter = filters_.emplace_back(selector_factory(layer, {}, nullptr));
    std::vector<std::uint64_t>& firsts =
        first_zones_.emplace_back(layer.features.layer().counts().blocks);
    std::vector<source::Selector> selectors(threads);
    layer.features.for_each_block(
        filter ? threads : 1, [&](format::LazyBlock& block, unsigned thread) {
          source::Selection selection;
          if (filter && !selectors[thread]) selectors[thread] = filter();
          if (filter) selectors[thread](block.entry(), selection);
          firsts[block.entry().index] =
              block.entry().feature_count - std::ranges::count(selection.bands, source::kNoBand);
        });
    for (std::uint64_t& first : firsts) count_ += std::exchange(first, count_);

    for (std::size_t i = 0; i < layer.kept_fields.size(); ++i) {
      if (i == fields_.size()) fields_.push_back(layer.field(layer.kept_fields[i]));
      format::widen(fields_[i], layer.field(layer.kept_fields[i]));
    }
  }
}

format::Column Zones::values_in(const SourceLayer& layer, format::LazyBlock& block,
                                std::size_t field) const {
  format::Column column = SourceLayer::values_in(block, layer.kept_fields[field]);
  const format::FieldType type = fields_[field].type;
  if (column.type == format::FieldType::text && !has_warned_of_encoding_ &&
      CPLIsUTF8(column.entry_bytes.data(), static_cast<int>(column.entry_bytes.size())) == 0) {
    has_warned_of_encoding_ = true;
    warn("Layer ", layer.name, ": field ", fields_[field].name,
         " is not in UTF-8. For a shapefile, name its encoding, as with -oo ENCODING=ISO-8859-1");
  }
  return column.type == type ? column : format::widened(std::move(column), type);
}

std::function<source::Selector()> Zones::numbering(std::size_t layer, std::uint16_t band) const {
  return [this, layer, band]() -> source::Selector {
    return [this, layer, band, filter = filters_[layer] ? filters_[layer]() : nullptr](
               const format::BlockEntry& block, source::Selection& out) {
      out.bands.clear();
      if (filter) filter(block, out);
      out.bands.resize(block.feature_count);
      out.values.resize(block.feature_count);
      std::uint64_t zone = first_zones_[layer][block.index];
      for (std::size_t row = 0; row < block.feature_count; ++row) {
        if (out.skips(row)) continue;
        out.bands[row] = band;
        out.values[row] = zone++;
      }
    };
  };
}

void Zones::for_each_block(const Visit& visit) const {
  std::vector<std::uint32_t> rows;
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    const source::Selector filter = filters_[i] ? filters_[i]() : nullptr;
    source::Selection selection;
    layers_[i].features.for_each_block(1, [&](format::LazyBlock& block, unsigned) {
      if (filter) filter(block.entry(), selection);
      rows.clear();
      for (std::uint32_t row = 0; row < block.entry().feature_count; ++row) {
        if (!selection.skips(row)) rows.push_back(row);
      }
      if (!rows.empty()) visit(layers_[i], block, rows);
    });
  }
}

}  // namespace spt
