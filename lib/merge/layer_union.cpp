#include "lib/merge/layer_union.h"

#include <numeric>

#include "driver/schema_conversion.h"
#include "lib/crs/crs.h"

namespace spt {
namespace {

// The CRS in which the features of both are right. Throws UsageError if there is none.
format::Crs common_crs(const format::Crs& ours, const std::string& our_origin,
                       const LayerStart& start) {
  const format::Crs& theirs = start.schema.crs;
  if (ours.wkt == theirs.wkt && ours.axis_mapping == theirs.axis_mapping &&
      ours.epoch == theirs.epoch)
    return ours;
  const driver::CrsPtr first = driver::to_ogr_crs(ours);
  const driver::CrsPtr second = driver::to_ogr_crs(theirs);
  if (first && second && same_crs(*first, *second)) return ours;
  if (first && second && differ_only_in_heights(*first, *second))
    return first->GetAxesCount() == 3 ? ours : theirs;
  throw UsageError(
      "Layer ", start.schema.name, " cannot hold both ", our_origin, ", which has ",
      describe(first.get()), ", and ", start.origin, ", which has ", describe(second.get()),
      first && second
          ? ". Reproject them with -t_srs"
          : ". Give a CRS to the inputs without one with -default_srs, or to all with -s_srs");
}

}  // namespace

LayerUnion::LayerUnion(format::Writer& writer, const std::string& output)
    : writer_(writer), origins_(writer.layer_count(), output) {}

void LayerUnion::start_layer(const LayerStart& start) {
  if (const std::optional<std::size_t> known = writer_.find_layer(start.schema.name)) {
    layer_ = *known;
    unite_geometry(writer_.schema(layer_), start);
    unite_fields(writer_.schema(layer_), start.schema);
    if (!start.schema.text_is_utf8) writer_.schema(layer_).text_is_utf8 = false;
    return;
  }
  layer_ = writer_.add_layer(start.schema);
  origins_.push_back(start.origin);
  field_of_column_.resize(start.schema.fields.size());
  std::iota(field_of_column_.begin(), field_of_column_.end(), 0);
}

void LayerUnion::unite_geometry(format::Schema& target, const LayerStart& start) {
  const format::Schema& source = start.schema;
  const bool ours = target.geometry_type != format::kNoGeometryColumn;
  const bool theirs = source.geometry_type != format::kNoGeometryColumn;
  if (ours && theirs) target.crs = common_crs(target.crs, origins_[layer_], start);
  if (!ours && theirs) {
    target.crs = source.crs;
    target.geometry_column = source.geometry_column;
    mark_.origins.try_emplace(layer_, std::exchange(origins_[layer_], start.origin));
  }
  target.geometry_nullable = target.geometry_nullable || source.geometry_nullable || ours != theirs;
  target.geometry_type = format::unite(target.geometry_type, source.geometry_type);
}

void LayerUnion::unite_fields(format::Schema& target, const format::Schema& source) {
  constexpr std::size_t kUnmatched = SIZE_MAX;
  field_of_column_.assign(source.fields.size(), kUnmatched);
  std::vector<bool> taken(target.fields.size());
  // Exact spellings first, since one input may have two names that differ only in case.
  for (const bool exact : {true, false}) {
    for (std::size_t column = 0; column < source.fields.size(); ++column) {
      const std::string& name = source.fields[column].name;
      for (std::size_t field = 0; field < taken.size() && field_of_column_[column] == kUnmatched;
           ++field) {
        if (taken[field] || !(exact ? target.fields[field].name == name
                                    : same_name(target.fields[field].name, name)))
          continue;
        taken[field] = true;
        field_of_column_[column] = field;
        format::widen(target.fields[field], source.fields[column]);
      }
    }
  }
  for (std::size_t column = 0; column < source.fields.size(); ++column) {
    if (field_of_column_[column] != kUnmatched) continue;
    field_of_column_[column] = target.fields.size();
    target.fields.push_back(source.fields[column]);
  }
  // A field that only one side has is null in the other's features.
  for (std::size_t field = 0; field < target.fields.size(); ++field) {
    if (field >= taken.size() || !taken[field]) target.fields[field].nullable = true;
  }
}

void LayerUnion::add_block(format::EncodedBlock block) {
  std::map<std::size_t, format::EncodedChunk> columns;
  for (auto& [column, chunk] : block.columns)
    columns[field_of_column_.at(column)] = std::move(chunk);
  block.columns = std::move(columns);
  features_added_ += block.entry.feature_count;
  writer_.add_block(layer_, std::move(block));
}

void LayerUnion::mark() {
  writer_.mark();
  mark_ = {{}, features_added_};
}

void LayerUnion::undo() {
  writer_.undo();
  for (const auto& [layer, origin] : mark_.origins) origins_[layer] = origin;
  origins_.resize(writer_.layer_count());
  features_added_ = mark_.features_added;
}

}  // namespace spt
