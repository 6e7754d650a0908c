// Reads an OGR layer's geometries and a few of its fields into blocks.
#pragma once

#include <ogr_recordbatch.h>

#include <functional>
#include <optional>

#include "core/format/features.h"
#include "driver/gdal_versions.h"

namespace spt::apps {

class LayerScan {
 public:
  using Emit = std::function<void(format::Features)>;

  /// `fields` are indices into the layer's definition. Curves and surfaces are converted if
  /// `keep_curves`.
  LayerScan(OGRLayer& layer, std::vector<int> fields, bool keep_curves, Emit emit);

  /// Reads to the end of the layer, through Arrow where that is faster.
  void read_all();
  /// Reads the features with first <= id < end of a layer whose ids are its positions.
  void read_range(GIntBig first, GIntBig end);

  std::uint64_t skipped_curves() const { return skipped_curves_; }

 private:
  bool read_through_arrow();
  void add_batch(const ArrowSchema& schema, const ArrowArray& batch,
                 const std::vector<int>& children);
  void read_features(std::optional<GIntBig> end);
  void add_geometry(const OGRGeometry* geometry);
  void end_feature();
  void flush();

  OGRLayer& layer_;
  std::vector<int> fields_;
  std::vector<format::Field> stored_fields_;
  bool keep_curves_;
  Emit emit_;
  format::Features block_;
  std::uint64_t skipped_curves_ = 0;
};

}  // namespace spt::apps
