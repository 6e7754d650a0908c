#include "driver/attribute_filter.h"

#include <ogr_swq.h>

#include <algorithm>

#include "driver/geometry_conversion.h"
#include "driver/value_conversion.h"

namespace spt::driver {
namespace {

using format::ChunkInfo;
using format::Column;

constexpr std::size_t kMaxKeys = std::size_t{1} << 18;
// Classes 0 to 2 are NaN, null and unset.
constexpr std::size_t kSpecialClasses = 3;

bool is_comparison(const swq_expr_node& node) {
  constexpr std::array kComparisons = {SWQ_EQ, SWQ_NE, SWQ_GE,      SWQ_LE,    SWQ_LT,
                                       SWQ_GT, SWQ_IN, SWQ_BETWEEN, SWQ_ISNULL};
  return std::ranges::count(kComparisons, node.nOperation) > 0;
}

// Above 2^53, integers that differ may be the same double.
std::optional<double> exact_constant(const swq_expr_node& node) {
  if (node.eNodeType != SNT_CONSTANT || node.is_null != 0) return std::nullopt;
  if (node.field_type != SWQ_FLOAT && !SWQ_IS_INTEGER(node.field_type)) return std::nullopt;
  const double value =
      node.field_type == SWQ_FLOAT ? node.float_value : static_cast<double>(node.int_value);
  return std::abs(value) < 0x1p53 ? std::optional(value) : std::nullopt;
}

double as_number(format::FieldType type, std::int64_t word) {
  return type == format::FieldType::real ? std::bit_cast<double>(word) : static_cast<double>(word);
}

}  // namespace

AttributeFilter::AttributeFilter(OGRLayer& layer, const std::string& condition)
    : feature_(layer.GetLayerDefn()) {
  if (query_.Compile(&layer, condition.c_str()) != OGRERR_NONE) {
    throw UsageError("Layer ", layer.GetName(), ": cannot use the condition ", condition);
  }
  collect_inputs(*static_cast<const swq_expr_node*>(query_.GetSWQExpr()), nullptr);
  for (Input& input : inputs_) std::ranges::sort(input.constants);
}

void AttributeFilter::collect_inputs(const swq_expr_node& node, const swq_expr_node* parent) {
  for (int i = 0; node.eNodeType == SNT_OPERATION && i < node.nSubExprCount; ++i) {
    collect_inputs(*node.papoSubExpr[i], &node);
  }
  if (node.eNodeType != SNT_COLUMN) return;
  // After the fields come FID, the other special fields, the geometry, and the id column's own
  // name.
  const int field_count = feature_.GetFieldCount();
  const bool is_id = node.field_index >= field_count && SWQ_IS_INTEGER(node.field_type);
  if (node.field_index >= field_count && !is_id) {
    needs_geometry_ = true;
    return;
  }
  const int field = is_id ? kIdField : node.field_index;
  auto input = std::ranges::find(inputs_, field, &Input::field);
  if (input == inputs_.end()) input = inputs_.insert(input, Input{field, true, {}});
  if (parent == nullptr || !is_comparison(*parent)) {
    input->compared_with_constants_only = false;
    return;
  }
  for (int i = 0; i < parent->nSubExprCount; ++i) {
    if (parent->papoSubExpr[i] == &node) continue;
    if (const auto constant = exact_constant(*parent->papoSubExpr[i])) {
      // GDAL cuts the fraction off a constant in some integer comparisons.
      input->constants.insert(input->constants.end(), {*constant, std::trunc(*constant)});
    } else {
      input->compared_with_constants_only = false;
    }
  }
}

std::size_t AttributeFilter::Input::class_of(double value) const {
  if (std::isnan(value)) return 0;
  const auto above = std::ranges::lower_bound(constants, value);
  const bool equal = above != constants.end() && *above == value;
  return kSpecialClasses + 2 * static_cast<std::size_t>(above - constants.begin()) +
         (equal ? 1 : 0);
}

const Column& AttributeFilter::column_of(format::LazyBlock& block, const Input& input) {
  return input.field == kIdField ? block.ids()
                                 : block.column(static_cast<std::size_t>(input.field));
}

void AttributeFilter::set_input(const Input& input, const Column& column, std::size_t row) {
  if (input.field == kIdField) {
    feature_.SetFID(column.words[row]);
  } else {
    feature_.UnsetField(input.field);
    OGR_RawField_SetUnset(feature_.GetRawFieldRef(input.field));
    set_value(column, row, feature_, input.field);
  }
}

bool AttributeFilter::ask(format::LazyBlock& block, std::size_t row) {
  for (const Input& input : inputs_) set_input(input, column_of(block, input), row);
  if (needs_geometry_ && feature_.GetGeomFieldCount() > 0) {
    feature_.SetGeometryDirectly(to_ogr_geometry(block.geometries(), row).release());
  }
  return query_.Evaluate(&feature_) != 0;
}

std::optional<bool> AttributeFilter::answer_from_bounds(format::LazyBlock& block) {
  if (needs_geometry_) return std::nullopt;
  for (const Input& input : inputs_) {
    const ChunkInfo* chunk = &block.entry().chunk(format::Role::ids);
    if (input.field != kIdField) {
      const auto found = block.column_table().find(static_cast<std::size_t>(input.field));
      if (found == block.column_table().end()) return std::nullopt;
      chunk = &found->second;
      if (static_cast<int>(chunk->type) != feature_.GetFieldDefnRef(input.field)->GetType()) {
        return std::nullopt;
      }
    }
    if (!format::is_number(chunk->type) || chunk->flags != 0 ||
        !input.compared_with_constants_only ||
        input.class_of(as_number(chunk->type, chunk->minimum)) !=
            input.class_of(as_number(chunk->type, chunk->maximum))) {
      return std::nullopt;
    }
    Column sample = Column::of_nulls(chunk->type, 0);
    sample.add_integer(chunk->minimum);
    set_input(input, sample, 0);
  }
  return query_.Evaluate(&feature_) != 0;
}

std::size_t AttributeFilter::classify(format::LazyBlock& block) {
  if (needs_geometry_) return 0;
  keys_.assign(block.entry().feature_count, 0);
  std::size_t key_count = 1;
  for (const Input& input : inputs_) {
    const Column& column = column_of(block, input);
    const bool numeric = format::is_number(column.type);
    const std::size_t classes =
        kSpecialClasses + (numeric ? 2 * input.constants.size() + 1 : column.entry_count());
    key_count *= classes;
    if (key_count > kMaxKeys || (numeric && !input.compared_with_constants_only)) return 0;
    for (std::size_t row = 0; row < keys_.size(); ++row) {
      auto index = static_cast<std::size_t>(column.presence[row]);
      if (column.is_set(row)) {
        index = numeric ? input.class_of(as_number(column.type, column.words[row]))
                        : kSpecialClasses + static_cast<std::size_t>(column.words[row]);
      }
      keys_[row] = static_cast<std::uint32_t>(keys_[row] * classes + index);
    }
  }
  return key_count;
}

void AttributeFilter::evaluate(format::LazyBlock& block, std::vector<std::uint8_t>& passes) {
  const std::optional<bool> for_all = answer_from_bounds(block);
  passes.assign(block.entry().feature_count, for_all.value_or(false) ? 1 : 0);
  if (for_all) return;
  constexpr std::uint8_t kUnknown = 2;
  std::vector<std::uint8_t> answers(classify(block), kUnknown);
  for (std::size_t row = 0; row < passes.size(); ++row) {
    std::uint8_t& answer = answers.empty() ? passes[row] : answers[keys_[row]];
    if (answers.empty() || answer == kUnknown) answer = ask(block, row) ? 1 : 0;
    passes[row] = answer;
  }
}

}  // namespace spt::driver
