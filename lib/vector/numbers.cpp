#include "lib/vector/numbers.h"

#include <mutex>

#include "lib/gdal/guard.h"
#include "lib/vector/selector.h"

namespace spt {

void read_numbers(const format::Column& column, std::vector<double>& out) {
  out.assign(column.size(), kNaN);
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (!column.is_set(row)) continue;
    out[row] = format::is_integer(column.type) ? static_cast<double>(column.words[row])
               : format::is_number(column.type)
                   ? column.real(row)
                   : parse_number(format::value_as_text(column, row)).value_or(kNaN);
  }
}

double greatest_width(const std::vector<SourceLayer>& layers, unsigned threads) {
  double greatest = 0;
  std::mutex adding;
  for (const SourceLayer& layer : layers) {
    const auto make_selector = selector_factory(layer, {}, nullptr);
    std::vector<source::Selector> selectors(threads);
    std::uint64_t lacking = 0;
    layer.features.for_each_block(threads, [&](format::LazyBlock& block, unsigned thread) {
      if (!selectors[thread]) selectors[thread] = make_selector();
      source::Selection selection;
      selectors[thread](block.entry(), selection);
      const std::lock_guard lock(adding);
      for (std::size_t row = 0; row < selection.widths.size(); ++row) {
        if (selection.skips(row)) continue;
        greatest = std::max(greatest, selection.widths[row]);
        lacking += selection.widths[row] > 0 ? 0 : 1;
      }
    });
    if (lacking == 0) continue;
    warn("Layer ", layer.name, ": field ", layer.field(layer.width_field.value()).name,
         " is no number above 0 in ", counted(lacking, "feature"), ", which get no width");
  }
  return greatest;
}

}  // namespace spt
