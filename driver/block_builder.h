// Collects OGR features into blocks, and warns once about each thing that is not stored exactly.
#pragma once

#include "core/format/features.h"
#include "driver/gdal_versions.h"

namespace spt::driver {

/// Whether a column holds no text, or only text that is UTF-8.
bool is_utf8(const format::Column& column);

/// In place of a field's index, for a column that takes the features' ids.
inline constexpr int kIdField = -1;

class BlockBuilder {
 public:
  /// `subject` starts each warning: the file and the layer. Without one, nothing is warned of.
  BlockBuilder(std::string subject, format::BlockLimits limits)
      : subject_(std::move(subject)), limits_(limits) {}

  /// Adds a column that takes its values from `source_field`. It is null in the rows added so far.
  void add_column(const format::Field& field, int source_field);

  void add(const OGRFeature& feature) { add(feature, feature.GetGeometryRef()); }
  /// With another geometry than the feature's own, or null.
  void add(const OGRFeature& feature, const OGRGeometry* geometry);

  bool full() const { return limits_.reached_by(block_); }
  format::Features& block() { return block_; }
  /// Hands over the block and starts another.
  format::Features take();
  /// Whether the blocks taken so far were checked, and hold only UTF-8 text.
  bool text_is_utf8() const { return !warned_of_text_; }

 private:
  void check_text();

  std::string subject_;
  format::BlockLimits limits_;
  std::vector<format::Field> fields_;
  std::vector<int> source_fields_;
  format::Features block_;
  bool warned_of_geometry_ = subject_.empty();
  bool warned_of_style_ = subject_.empty();
  bool warned_of_text_ = subject_.empty();
};

}  // namespace spt::driver
