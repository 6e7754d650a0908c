// One layer of a triple, as OGR sees it. Reading is in layer_read.cpp, writing in layer_write.cpp.
#pragma once

#include "driver/arrow_batch.h"
#include "driver/attribute_filter.h"
#include "driver/block_finder.h"
#include "driver/dataset.h"
#include "driver/layer_appender.h"
#include "driver/row_copier.h"
#include "driver/schema_conversion.h"

namespace spt::driver {

class SptLayer final : public LayerBase {
 public:
  SptLayer(SptDataset& dataset, std::size_t index, const format::Schema& schema,
           LayerOptions options);

  SPT_CONST_SINCE_3_12 OGRFeatureDefn* GetLayerDefn() SPT_CONST_SINCE_3_12 override {
    return definition_.get();
  }
  const char* GetFIDColumn() SPT_CONST_SINCE_3_12 override { return id_column_.c_str(); }
  GDALDataset* GetDataset() override { return &dataset_; }
  int TestCapability(const char* name) SPT_CONST_SINCE_3_12 override;

  void ResetReading() override;
  OGRErr SetAttributeFilter(const char* condition) override;
  OGRErr SetIgnoredFields(FieldNames names) override;
  OGRFeature* GetNextFeature() override;
  OGRErr SetNextByIndex(GIntBig index) override;
  OGRFeature* GetFeature(GIntBig id) override;
  GIntBig GetFeatureCount(int force) override;

  OGRErr CreateField(SPT_CONST_SINCE_3_9 OGRFieldDefn* field, int approximate) override;
  OGRErr CreateGeomField(SPT_CONST_SINCE_3_9 OGRGeomFieldDefn* field, int approximate) override;
  OGRErr SyncToDisk() override { return dataset_.save() ? OGRERR_NONE : OGRERR_FAILURE; }

  std::size_t index() const { return index_; }
  void renumber(std::size_t index) { index_ = index; }
  /// Hands everything that is still held to the writer, ahead of a commit.
  void finish(format::Writer& writer);
  /// Reads from a new commit from here on, at the same position.
  void attach(const std::shared_ptr<format::Reader>& reader);

 private:
  /// The rows of one block that pass the filters, and how many of them have been handed out.
  struct Selection {
    std::shared_ptr<format::LazyBlock> block;
    std::vector<std::uint32_t> rows;
    std::size_t used = 0;
  };

  OGRErr extent(OGREnvelope3D& out) override;
  OGRErr ICreateFeature(OGRFeature* feature) override;
  int GetArrowSchema(ArrowArrayStream* stream, ArrowSchema* out) override;
  int GetNextArrowArray(ArrowArrayStream* stream, ArrowArray* out) override;

  bool filtered() const { return m_poFilterGeom != nullptr || m_poAttrQuery != nullptr; }
  bool arrow_loses_nothing() const;
  bool text_is_utf8() const;
  /// Commits any changes first.
  BlockFinder& finder();
  /// Selects from the next block at or after `position`, and moves `position` past it.
  /// Returns false at the end of the layer.
  bool select_next(std::uint64_t& position, Selection& out);
  bool meets_spatial_filter(const format::Geometries& geometries, std::size_t row);
  /// Makes sure that `selection_` has an unused row. Returns false at the end of the layer.
  bool fill_selection();
  OGRFeature* make_feature(const std::shared_ptr<format::LazyBlock>& block, std::uint32_t row);

  SptDataset& dataset_;
  std::size_t index_;
  LayerOptions options_;
  DefinitionPtr definition_;
  std::string id_column_;
  mutable std::optional<BlockFinder> finder_;  ///< Empty until a new layer's first commit.
  std::optional<AttributeFilter> attribute_filter_;
  std::optional<LayerAppender> appender_;
  std::optional<RowCopier>
      copier_;  ///< For the block that the last feature came from.
                // These are found when first asked for, and hold for one commit.
  mutable std::optional<bool> text_is_utf8_;
  std::optional<std::vector<std::string>> nullable_after_all_;  ///< The names of columns.
  Selection selection_;
  std::uint64_t position_ = 0;  ///< Of the first feature after `selection_`.
};

}  // namespace spt::driver
