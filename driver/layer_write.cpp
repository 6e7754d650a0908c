#include "driver/layer.h"
#include "lib/gdal/guard.h"

namespace spt::driver {

OGRErr SptLayer::CreateField(SPT_CONST_SINCE_3_9 OGRFieldDefn* field, int /*approximate*/) {
  return guarded<OGRErr>(OGRERR_FAILURE, [&] {
    const format::Field stored = to_field(*field);
    const std::string subject =
        cat(dataset_.path(), ", layer ", GetName(), ": field ", stored.name);
    dataset_.change([&](format::Writer& writer) {
      std::vector<format::Field>& fields = writer.schema(index_).fields;
      if (std::ranges::count(fields, stored.name, &format::Field::name) > 0) {
        throw UsageError(subject, " exists already");
      }
      format::check_field(stored, fields.size(), dataset_.path());
      if (appender_) appender_->add_field(stored, definition_->GetFieldCount());
      // The features so far have no value in it.
      fields.emplace_back(stored).nullable = stored.nullable || writer.feature_count(index_) > 0;
      attribute_filter_.reset();
      add_ogr_field(*definition_, stored);
    });
    if (!field->GetDomainName().empty()) {
      warn(subject, " loses its domain ", field->GetDomainName(),
           ": SPT does not store field domains");
    }
    return OGRERR_NONE;
  });
}

OGRErr SptLayer::CreateGeomField(SPT_CONST_SINCE_3_9 OGRGeomFieldDefn* field, int /*approximate*/) {
  return guarded<OGRErr>(OGRERR_FAILURE, [&] {
    if (definition_->GetGeomFieldCount() > 0) {
      throw UsageError(dataset_.path(), ", layer ", GetName(), ": geometry field ",
                       field->GetNameRef(),
                       " is refused, because an SPT layer has only one. Choose one with -select");
    }
    dataset_.change([&](format::Writer& writer) {
      format::Schema& schema = writer.schema(index_);
      set_geometry_column(schema, *field);
      schema.geometry_column = options_.geometry_column.value_or(schema.geometry_column);
      attribute_filter_.reset();
      add_ogr_geometry_field(*definition_, schema);
    });
    return OGRERR_NONE;
  });
}

OGRErr SptLayer::ICreateFeature(OGRFeature* feature) {
  return guarded<OGRErr>(OGRERR_FAILURE, [&] {
    // Values are read by position, so a feature made for another layer is converted first.
    std::unique_ptr<OGRFeature> converted;
    if (feature->GetDefnRef() != definition_.get()) {
      converted = std::make_unique<OGRFeature>(definition_.get());
      if (converted->SetFrom(feature, TRUE) != OGRERR_NONE) return OGRERR_FAILURE;
      converted->SetFID(feature->GetFID());
    }
    dataset_.change([&](format::Writer& writer) {
      if (!appender_) {
        appender_.emplace(dataset_.path(), writer.schema(index_), options_,
                          finder_ ? &*finder_ : nullptr);
      }
      appender_->add(converted ? *converted : *feature, writer, index_);
    });
    if (converted) feature->SetFID(converted->GetFID());
    return OGRERR_NONE;
  });
}

void SptLayer::finish(format::Writer& writer) {
  if (appender_) appender_->finish(writer, index_);
  appender_.reset();
  writer.schema(index_).metadata = metadata_of(*this);
}

}  // namespace spt::driver
