// Applies an OGR SQL condition to whole blocks, reading only the columns that it names.
//
// GDAL stays the only judge of what a condition means. The speed comes from asking it less often:
// rows that share their text values, and whose numbers fall between the same two constants of the
// condition, must get the same answer.
#pragma once

#include "core/format/lazy_block.h"
#include "driver/gdal_versions.h"

class swq_expr_node;

namespace spt::driver {

/// For one thread at a time.
class AttributeFilter {
 public:
  /// Throws UsageError if GDAL rejects the condition.
  AttributeFilter(OGRLayer& layer, const std::string& condition);

  /// Sets `passes` to 1 or 0 for each of the block's features.
  void evaluate(format::LazyBlock& block, std::vector<std::uint8_t>& passes);

 private:
  struct Input {
    int field = 0;  ///< kIdField for the feature id.
    bool compared_with_constants_only = true;
    std::vector<double> constants;  ///< Sorted.

    std::size_t class_of(double value) const;
  };
  static constexpr int kIdField = -1;

  void collect_inputs(const swq_expr_node& node, const swq_expr_node* parent);
  static const format::Column& column_of(format::LazyBlock& block, const Input& input);
  std::optional<bool> answer_from_bounds(format::LazyBlock& block);
  /// Gives rows that must get the same answer the same key. Returns the number of keys, or 0.
  std::size_t classify(format::LazyBlock& block);
  bool ask(format::LazyBlock& block, std::size_t row);
  void set_input(const Input& input, const format::Column& column, std::size_t row);

  OGRFeatureQuery query_;
  OGRFeature feature_;
  std::vector<Input> inputs_;
  bool needs_geometry_ = false;
  std::vector<std::uint32_t> keys_;
};

}  // namespace spt::driver
