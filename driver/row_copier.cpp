#include "driver/row_copier.h"

#include "driver/value_conversion.h"

namespace spt::driver {

RowCopier::RowCopier(std::shared_ptr<format::LazyBlock> block, const OGRFeatureDefn& definition)
    : block_(std::move(block)) {
  for (int field = 0; field < definition.GetFieldCount(); ++field) {
    OGRField& blank = blank_.emplace_back();
    OGR_RawField_SetUnset(&blank);
    if (definition.GetFieldDefn(field)->IsIgnored() != 0) continue;
    if (!block_->column_table().contains(static_cast<std::size_t>(field))) {
      OGR_RawField_SetNull(&blank);
      continue;
    }
    const format::Column& column = block_->column(static_cast<std::size_t>(field));
    const bool is_text = column.type == format::FieldType::text;
    if (is_text) OGR_RawField_SetNull(&blank);
    (is_text ? texts_ : others_).push_back({field, &column});
  }
}

void RowCopier::copy(std::size_t row, OGRFeature& feature) const {
  if (blank_.empty()) return;
  OGRField* const values = feature.GetRawFieldRef(0);
  std::ranges::copy(blank_, values);
  for (const auto& [field, column] : texts_) {
    if (column->presence[row] == format::Presence::set) {
      values[field].String = copy_for_ogr(column->bytes(row));
    } else if (column->presence[row] == format::Presence::unset) {
      OGR_RawField_SetUnset(&values[field]);
    }
  }
  for (const auto& [field, column] : others_) set_value(*column, row, feature, field);
}

}  // namespace spt::driver
