#include <cerrno>
#include <numeric>

#include "driver/geometry_conversion.h"
#include "driver/layer.h"
#include "driver/layer_survey.h"
#include "lib/gdal/guard.h"

namespace spt::driver {
namespace {

Box box_of(const OGREnvelope& envelope) {
  return {{envelope.MinX, envelope.MaxX}, {envelope.MinY, envelope.MaxY}};
}

}  // namespace

SptLayer::SptLayer(SptDataset& dataset, std::size_t index, const format::Schema& schema,
                   LayerOptions options)
    : dataset_(dataset),
      index_(index),
      options_(std::move(options)),
      definition_(to_ogr_definition(schema)),
      id_column_(schema.id_column) {
  SetDescription(schema.name.c_str());
  set_metadata(*this, schema.metadata);
}

void SptLayer::attach(const std::shared_ptr<format::Reader>& reader) {
  if (selection_.used < selection_.rows.size()) {
    position_ = selection_.block->entry().first_feature + selection_.rows[selection_.used];
  }
  selection_ = {};
  copier_.reset();
  text_is_utf8_.reset();
  nullable_after_all_.reset();
  finder_.emplace(reader, index_);
}

BlockFinder& SptLayer::finder() {
  dataset_.reader();
  return finder_.value();
}

// ogr2ogr copies through Arrow when a layer says that this is fast. Arrow has no unset values, one
// time zone for a column and no finer time than milliseconds, so layers that have those do not say
// so.
bool SptLayer::arrow_loses_nothing() const {
  return finder_ &&
         std::ranges::none_of(finder_->layer().schema.fields, [](const format::Field& field) {
           return field.has_unset || field.type == format::FieldType::datetime ||
                  field.type == format::FieldType::time;
         });
}

bool SptLayer::text_is_utf8() const {
  if (!text_is_utf8_)
    text_is_utf8_ = !finder_ || guarded(false, [&] { return has_only_utf8(*finder_); });
  return *text_is_utf8_;
}

int SptLayer::TestCapability(const char* name) SPT_CONST_SINCE_3_12 {
  const auto is_one_of = [&](std::initializer_list<const char*> names) {
    return std::ranges::any_of(names, [&](const char* other) { return EQUAL(name, other); });
  };
  // Curves are accepted so that the driver, not GDAL, converts them, and can warn.
  bool capable =
      is_one_of({OLCRandomRead, OLCFastSpatialFilter, OLCFastGetExtent, "FastGetExtent3D",
                 OLCIgnoreFields, OLCCurveGeometries, OLCMeasuredGeometries, OLCZGeometries});
  if (is_one_of({OLCStringsAsUTF8})) capable = text_is_utf8();
  if (is_one_of({OLCFastFeatureCount, OLCFastSetNextByIndex})) capable = !filtered();
  if (is_one_of({OLCFastGetArrowStream})) capable = arrow_loses_nothing();
  if (is_one_of({OLCSequentialWrite, OLCCreateField})) capable = dataset_.updatable();
  if (is_one_of({OLCCreateGeomField}))
    capable = dataset_.updatable() && definition_->GetGeomFieldCount() == 0;
  return static_cast<int>(capable);
}

void SptLayer::ResetReading() {
  selection_ = {};
  position_ = 0;
}

OGRErr SptLayer::SetAttributeFilter(const char* condition) {
  attribute_filter_.reset();
  const OGRErr status = OGRLayer::SetAttributeFilter(condition);
  ResetReading();
  return status;
}

OGRErr SptLayer::SetIgnoredFields(FieldNames names) {
  copier_.reset();
  return OGRLayer::SetIgnoredFields(names);
}

bool SptLayer::meets_spatial_filter(const format::Geometries& geometries, std::size_t row) {
  const Box area = box_of(m_sFilterEnvelope);
  const Box box = format::box_of(geometries.points_of_feature(row));
  if (!area.meets(box)) return false;
  if (m_bFilterIsEnvelope != 0 && area.holds(box)) return true;
  return FilterGeometry(to_ogr_geometry(geometries, row).get()) != 0;
}

bool SptLayer::select_next(std::uint64_t& position, Selection& out) {
  const auto area =
      m_poFilterGeom != nullptr ? std::optional(box_of(m_sFilterEnvelope)) : std::nullopt;
  const Located first = finder().at_or_after(position, area);
  out = {};
  copier_.reset();
  if (!first.block) return false;
  format::LazyBlock& block = *first.block;
  const std::uint32_t count = block.entry().feature_count;
  std::vector<std::uint8_t> passes(count, 1);
  if (m_poAttrQuery != nullptr) {
    if (!attribute_filter_) attribute_filter_.emplace(*this, m_pszAttrQueryString);
    attribute_filter_->evaluate(block, passes);
  }
  std::vector<std::uint32_t> rows(count - first.row);
  std::iota(rows.begin(), rows.end(), first.row);
  if (filtered()) {
    std::erase_if(rows, [&](std::uint32_t row) {
      return passes[row] == 0 || (area && !meets_spatial_filter(block.geometries(), row));
    });
  }
  out = {first.block, std::move(rows)};
  position = block.entry().first_feature + count;
  return true;
}

bool SptLayer::fill_selection() {
  finder();
  while (selection_.used == selection_.rows.size()) {
    if (!select_next(position_, selection_)) return false;
  }
  return true;
}

OGRFeature* SptLayer::make_feature(const std::shared_ptr<format::LazyBlock>& block,
                                   std::uint32_t row) {
  if (!copier_ || !copier_->reads(*block)) copier_.emplace(block, *definition_);
  auto feature = std::make_unique<OGRFeature>(definition_.get());
  feature->SetFID(block->ids().words[row]);
  copier_->copy(row, *feature);
  OGRGeomFieldDefn* field =
      definition_->GetGeomFieldCount() > 0 ? definition_->GetGeomFieldDefn(0) : nullptr;
  if (field != nullptr && field->IsIgnored() == 0) {
    if (auto geometry = to_ogr_geometry(block->geometries(), row)) {
      geometry->assignSpatialReference(field->GetSpatialRef());
      feature->SetGeomFieldDirectly(0, geometry.release());
    }
  }
  ++m_nFeaturesRead;
  return feature.release();
}

OGRFeature* SptLayer::GetNextFeature() {
  return guarded<OGRFeature*>(nullptr, [&]() -> OGRFeature* {
    if (!fill_selection()) return nullptr;
    OGRFeature* feature = make_feature(selection_.block, selection_.rows[selection_.used]);
    ++selection_.used;
    return feature;
  });
}

OGRErr SptLayer::SetNextByIndex(GIntBig index) {
  return guarded<OGRErr>(OGRERR_FAILURE, [&] {
    const std::uint64_t count = finder().layer().counts().features;
    auto left = static_cast<std::uint64_t>(index);
    ResetReading();
    if (!filtered() || left >= count) {
      position_ = std::min(left, count);
      if (index < 0) return kNegativeIndex;
      return left < count ? OGRERR_NONE : OGRERR_NON_EXISTING_FEATURE;
    }
    for (; select_next(position_, selection_); left -= selection_.rows.size()) {
      if (left >= selection_.rows.size()) continue;
      selection_.used = left;
      return OGRERR_NONE;
    }
    return OGRERR_NON_EXISTING_FEATURE;
  });
}

OGRFeature* SptLayer::GetFeature(GIntBig id) {
  return guarded<OGRFeature*>(nullptr, [&] {
    const Located found = finder().with_id(id);
    return found.block ? make_feature(found.block, found.row) : nullptr;
  });
}

GIntBig SptLayer::GetFeatureCount(int /*force*/) {
  return guarded<GIntBig>(-1, [&] {
    std::uint64_t count = 0;
    if (filtered()) {
      Selection selection;
      for (std::uint64_t position = 0; select_next(position, selection);)
        count += selection.rows.size();
    } else {
      // ogr2ogr asks in the middle of a copy, which must not commit half of it.
      count =
          (finder_ ? finder_->layer().counts().features : 0) + (appender_ ? appender_->added() : 0);
    }
    return static_cast<GIntBig>(count);
  });
}

OGRErr SptLayer::extent(OGREnvelope3D& out) {
  return guarded<OGRErr>(OGRERR_FAILURE, [&] {
    const format::Extent& stored = finder().layer().extent;
    if (stored.box.empty()) return OGRERR_FAILURE;
    std::tie(out.MinX, out.MaxX) = std::pair(stored.box.x.min, stored.box.x.max);
    std::tie(out.MinY, out.MaxY) = std::pair(stored.box.y.min, stored.box.y.max);
    std::tie(out.MinZ, out.MaxZ) = std::pair(stored.z.min, stored.z.max);
    return OGRERR_NONE;
  });
}

// The not-null flag is not enforced, but an Arrow consumer may rely on it.
int SptLayer::GetArrowSchema(ArrowArrayStream* stream, ArrowSchema* out) {
  return guarded(EIO, [&] {
    BlockFinder& blocks = finder();
    if (!nullable_after_all_) {
      std::vector<std::string> names;
      for (int i = 0; i < definition_->GetFieldCount(); ++i) {
        const OGRFieldDefn& field = *definition_->GetFieldDefn(i);
        if (field.IsNullable() == 0 && has_nulls(blocks, i)) names.emplace_back(field.GetNameRef());
      }
      if (GetGeomType() != wkbNone && definition_->GetGeomFieldDefn(0)->IsNullable() == 0 &&
          has_nulls(blocks, std::nullopt))
        names.emplace_back(*GetGeometryColumn() != '\0' ? GetGeometryColumn() : "wkb_geometry");
      nullable_after_all_ = std::move(names);
    }
    const int status = OGRLayer::GetArrowSchema(stream, out);
    for (std::int64_t i = 0; status == 0 && i < out->n_children; ++i) {
      if (std::ranges::count(*nullable_after_all_, out->children[i]->name) > 0)
        out->children[i]->flags |= ARROW_FLAG_NULLABLE;
    }
    return status;
  });
}

int SptLayer::GetNextArrowArray(ArrowArrayStream* stream, ArrowArray* out) {
  return guarded(EIO, [&] {
    ArrowSchema schema;
    if (const int status = GetArrowSchema(stream, &schema); status != 0) return status;
    const auto batcher = ArrowBatcher::for_schema(schema, *definition_);
    schema.release(&schema);
    if (!batcher || CPLTestBool(CPLGetConfigOption("OGR_SPT_STREAM_BASE_IMPL", "NO"))) {
      // The generic code takes a failed read for the end of the layer.
      const GUInt32 errors = CPLGetErrorCounter();
      const int status = OGRLayer::GetNextArrowArray(stream, out);
      if (status != 0 || CPLGetErrorCounter() == errors || CPLGetLastErrorType() != CE_Failure)
        return status;
      if (out->release != nullptr) out->release(out);
      return EIO;
    }
    *out = {};
    if (!fill_selection()) return 0;
    const GIntBig most = CPLAtoGIntBig(
        m_aosArrowArrayStreamOptions.FetchNameValueDef("MAX_FEATURES_IN_BATCH", "65536"));
    const auto unused = std::span(selection_.rows).subspan(selection_.used);
    const auto rows =
        unused.first(std::min(unused.size(), static_cast<std::size_t>(std::max<GIntBig>(most, 1))));
    batcher->build(*selection_.block, rows, *out);
    selection_.used += rows.size();
    return 0;
  });
}

}  // namespace spt::driver
