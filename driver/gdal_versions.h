// Every difference between the GDAL versions that we build against, from 3.6 on.
#pragma once

#include <gdal_priv.h>
#include <ogrsf_frmts.h>

#include <string>
#include <utility>

#define SPT_GDAL_AT_LEAST(major, minor) (GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(major, minor, 0))

#if SPT_GDAL_AT_LEAST(3, 12)
#define SPT_CONST_SINCE_3_12 const
#else
#define SPT_CONST_SINCE_3_12
#endif

#if SPT_GDAL_AT_LEAST(3, 9)
#define SPT_CONST_SINCE_3_9 const
#else
#define SPT_CONST_SINCE_3_9
#endif

namespace spt::driver {

#if SPT_GDAL_AT_LEAST(3, 13)
using CreateOptions = CSLConstList;
#else
using CreateOptions = char**;
#endif

#if SPT_GDAL_AT_LEAST(3, 9)
using FieldNames = CSLConstList;
#else
using FieldNames = const char**;
#endif

#if SPT_GDAL_AT_LEAST(3, 12)
inline constexpr OGRErr kNegativeIndex = OGRERR_NON_EXISTING_FEATURE;
#else
inline constexpr OGRErr kNegativeIndex = OGRERR_FAILURE;
#endif

inline constexpr const char* kVectorMemoryDriver = SPT_GDAL_AT_LEAST(3, 11) ? "MEM" : "Memory";

/// OGRLayer, with one way to supply an extent.
class LayerBase : public OGRLayer {
 public:
#if !SPT_GDAL_AT_LEAST(3, 11)
  using OGRLayer::GetExtent;
  OGRErr GetExtent(OGREnvelope* out, int /*force*/) override {
    return flat_extent(out);
  }
#endif
#if !SPT_GDAL_AT_LEAST(3, 11) && SPT_GDAL_AT_LEAST(3, 9)
  OGRErr GetExtent3D(int field, OGREnvelope3D* out, int /*force*/) override {
    return field == 0 ? extent(*out) : OGRERR_FAILURE;
  }
#endif

 protected:
#if SPT_GDAL_AT_LEAST(3, 11)
  OGRErr IGetExtent(int /*field*/, OGREnvelope* out, bool /*force*/) override {
    return flat_extent(out);
  }
  OGRErr IGetExtent3D(int /*field*/, OGREnvelope3D* out, bool /*force*/) override {
    return extent(*out);
  }
#endif

  virtual OGRErr extent(OGREnvelope3D& out) = 0;

 private:
  OGRErr flat_extent(OGREnvelope* out) {
    OGREnvelope3D full;
    const OGRErr status = extent(full);
    if (status == OGRERR_NONE) *out = static_cast<const OGREnvelope&>(full);
    return status;
  }
};

/// GDALDataset, with one way to create a layer and one to save changes.
class DatasetBase : public GDALDataset {
 public:
#if SPT_GDAL_AT_LEAST(3, 7)
  CPLErr FlushCache(bool /*at_closing*/) override {
    return save() ? CE_None : CE_Failure;
  }
#if SPT_GDAL_AT_LEAST(3, 13)
  CPLErr Close(GDALProgressFunc /*progress*/, void* /*data*/) override {
    return close_once();
  }
#else
  CPLErr Close() override {
    return close_once();
  }
#endif
#else
  void FlushCache(bool /*at_closing*/) override {
    save();
  }
#endif

 protected:
#if SPT_GDAL_AT_LEAST(3, 9)
  OGRLayer* ICreateLayer(const char* name, const OGRGeomFieldDefn* geometry,
                         CSLConstList options) override {
    const OGRGeomFieldDefn none("", wkbNone);
    return create_layer(name, geometry != nullptr ? *geometry : none, options);
  }
#else
#if SPT_GDAL_AT_LEAST(3, 8)
  using NewLayerCrs = const OGRSpatialReference;
#else
  using NewLayerCrs = OGRSpatialReference;
#endif
  OGRLayer* ICreateLayer(const char* name, NewLayerCrs* crs, OGRwkbGeometryType type,
                         char** options) override {
    OGRGeomFieldDefn geometry("", type);
    // The caller's CRS may live on its stack, where reference counting must not touch it.
    OGRSpatialReference* copy = crs != nullptr ? crs->Clone() : nullptr;
    geometry.SetSpatialRef(copy);
    if (copy != nullptr) copy->Release();
    return create_layer(name, geometry, options);
  }
#endif

  virtual OGRLayer* create_layer(const char* name, const OGRGeomFieldDefn& geometry,
                                 CSLConstList options) = 0;
  /// Reports its own errors.
  virtual bool save() = 0;
  /// Deletes the data set's files, and reports its own errors.
  virtual bool discard() = 0;

  /// Derived destructors call this: before GDAL 3.7 nothing else closes a data set.
  CPLErr close_once() {
    if (std::exchange(closed_, true)) return CE_None;
    // GDAL itself would delete only the .spt.
    const bool saved = std::exchange(bSuppressOnClose, false) ? discard() : save();
#if SPT_GDAL_AT_LEAST(3, 7)
    if (GDALDataset::Close() != CE_None) return CE_Failure;
#endif
    return saved ? CE_None : CE_Failure;
  }

 private:
  bool closed_ = false;
};

/// Before GDAL 3.8, some drivers' streams ignored filters.
inline bool has_dependable_arrow_stream(OGRLayer& layer) {
  return SPT_GDAL_AT_LEAST(3, 8) && layer.TestCapability(OLCFastGetArrowStream) != 0;
}

/// Removes what follows "--" on each line, outside quotes.
inline std::string without_sql_comments(const std::string& sql) {
#if SPT_GDAL_AT_LEAST(3, 11)
  return CPLRemoveSQLComments(sql);
#else
  std::string kept;
  for (std::size_t at = 0, end = 0; at < sql.size(); at = end) {
    const bool is_comment = sql.compare(at, 2, "--") == 0;
    const bool is_quoted = sql[at] == '\'' || sql[at] == '"';
    end = is_comment ? sql.find_first_of("\r\n", at) : is_quoted ? sql.find(sql[at], at + 1) : at;
    end = std::min(end, sql.size()) + 1;
    kept += is_comment ? " " : sql.substr(at, end - at);
  }
  return kept;
#endif
}

inline std::string comment_of([[maybe_unused]] const OGRFieldDefn& field) {
#if SPT_GDAL_AT_LEAST(3, 7)
  return field.GetComment();
#else
  return {};
#endif
}

inline int time_zone_of([[maybe_unused]] const OGRFieldDefn& field) {
#if SPT_GDAL_AT_LEAST(3, 8)
  return field.GetTZFlag();
#else
  return 0;
#endif
}

inline void set_comment_and_time_zone([[maybe_unused]] OGRFieldDefn& field,
                                      [[maybe_unused]] const std::string& comment,
                                      [[maybe_unused]] int time_zone) {
#if SPT_GDAL_AT_LEAST(3, 7)
  field.SetComment(comment);
#endif
#if SPT_GDAL_AT_LEAST(3, 8)
  field.SetTZFlag(time_zone);
#endif
}

}  // namespace spt::driver
