#include "lib/vector/layer_loan.h"

#include <ogrsf_frmts.h>

#include "core/common/text.h"
#include "lib/gdal/datasets.h"

namespace spt {

LayerLoan::LayerLoan(OGRLayer& layer)
    : layer_(layer),
      filter_(layer.GetAttrQueryString() != nullptr ? layer.GetAttrQueryString() : ""),
      area_(layer.GetSpatialFilter() != nullptr ? layer.GetSpatialFilter()->clone() : nullptr),
      area_field_(layer.GetGeomFieldFilter()) {
  const OGRFeatureDefn& definition = *layer.GetLayerDefn();
  for (int i = 0; i < definition.GetFieldCount(); ++i) {
    if (definition.GetFieldDefn(i)->IsIgnored() != 0)
      ignored_.emplace_back(definition.GetFieldDefn(i)->GetNameRef());
  }
  for (int i = 0; i < definition.GetGeomFieldCount(); ++i) {
    if (definition.GetGeomFieldDefn(i)->IsIgnored() != 0)
      ignored_.emplace_back(i == 0 ? "OGR_GEOMETRY" : definition.GetGeomFieldDefn(i)->GetNameRef());
  }
  if (definition.IsStyleIgnored()) ignored_.emplace_back("OGR_STYLE");
}

LayerLoan::~LayerLoan() {
  if (layer_.TestCapability(OLCIgnoreFields) != 0)
    layer_.SetIgnoredFields(const_cast<const char**>(to_string_list(ignored_).List()));
  layer_.SetAttributeFilter(filter_.empty() ? nullptr : filter_.c_str());
  if (area_) layer_.SetSpatialFilter(area_field_, area_.get());
  layer_.ResetReading();
}

std::string LayerLoan::narrowed(const std::string& where) const {
  if (filter_.empty() || where.empty()) return filter_ + where;
  return cat('(', filter_, ") AND (", where, ')');
}

}  // namespace spt
