#include "lib/merge/input_reader.h"

#include <filesystem>
#include <numeric>

#include "driver/schema_conversion.h"
#include "lib/crs/crs.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/guard.h"
#include "lib/vector/ingest.h"
#include "lib/vector/input.h"
#include "lib/vector/layer_loan.h"

namespace spt {
namespace {

class LayerReader {
 public:
  LayerReader(const std::string& input, GDALDataset& dataset, OGRLayer& layer,
              const MergeOptions& options)
      : dataset_(dataset),
        layer_(layer),
        options_(options),
        origin_(dataset.GetLayerCount() > 1 ? cat(input, ", layer ", layer.GetName()) : input),
        schema_(driver::to_schema(layer)) {
    check_definition();
    choose_fields();
    choose_crs();
    schema_.name =
        options.layer_name.empty() ? merged_layer_name(schema_.name) : options.layer_name;
    schema_.id_column = options.layer.id_column.value_or("");
    schema_.geometry_column = options.layer.geometry_column.value_or(schema_.geometry_column);
  }

  void read(const std::string& where, const InOrder<InputEvent>::Emit& emit) {
    prepare_layer(dataset_, layer_, where, kept_);
    emit(LayerStart{schema_, origin_},
         sizeof(LayerStart) + schema_.fields.size() * sizeof(format::Field));
    IngestRequest request = {IngestRequest::Purpose::copying, origin_, kept_,
                             options_.layer.limits};
    if (transformation_) request.prepare = [this](OGRFeature& feature) { reproject(feature); };
    ingest(layer_, request, [&](format::Features block) {
      add_source_column(block);
      emit_encoded(block, options_.layer.encoding, emit);
    });
  }

 private:
  // The fields to keep, in the order of -select, as with ogr2ogr.
  std::vector<std::size_t> selected_fields() const {
    std::vector<std::size_t> selected;
    if (!options_.fields) {
      selected.resize(schema_.fields.size());
      std::iota(selected.begin(), selected.end(), 0);
      return selected;
    }
    for (const std::string& name : *options_.fields) {
      for (std::size_t i = 0; i < schema_.fields.size(); ++i) {
        if (same_name(schema_.fields[i].name, name) && std::ranges::count(selected, i) == 0)
          selected.push_back(i);
      }
    }
    return selected;
  }

  void check_definition() const {
    const OGRFeatureDefn& definition = *layer_.GetLayerDefn();
    if (definition.GetGeomFieldCount() > 1) {
      throw UsageError(
          origin_, ": geometry field ", definition.GetGeomFieldDefn(1)->GetNameRef(),
          " is refused, because an SPT layer has only one. Choose one first with ogr2ogr -select");
    }
    const std::string ids = lower_case(schema_.id_column);
    if (!ids.empty() && ids != "fid" && ids != "ogc_fid" && ids != "objectid" &&
        !schema_.find_field(ids)) {
      warn(origin_, ": features are numbered anew, so the ids in column ", schema_.id_column,
           " are not kept. ogr2ogr -preserve_fid keeps them");
    }
  }

  void choose_fields() {
    std::vector<format::Field> kept;
    for (const std::size_t i : selected_fields()) {
      const format::Field& field = schema_.fields[i];
      if (same_name(field.name, options_.source_field))
        throw UsageError(origin_, ": it has a field ", field.name,
                         " already. Give -src_layer_field_name another name");
      const std::string& domain =
          layer_.GetLayerDefn()->GetFieldDefn(static_cast<int>(i))->GetDomainName();
      if (!domain.empty())
        warn(origin_, ": field ", field.name, " loses its domain ", domain,
             ": SPT does not store field domains");
      kept.push_back(field);
      kept_.push_back(static_cast<int>(i));
    }
    if (!options_.source_field.empty()) kept.emplace_back().name = options_.source_field;
    schema_.fields = std::move(kept);
  }

  void choose_crs() {
    if (schema_.geometry_type == format::kNoGeometryColumn) return;
    const Crs from = options_.source.crs.empty() ? copy_crs(layer_.GetSpatialRef())
                                                 : parse_crs(options_.source.crs, "-s_srs");
    const Crs to = options_.target_crs.empty() ? from : parse_crs(options_.target_crs, "-t_srs");
    if (to && !from)
      throw UsageError(origin_,
                       " has no CRS, so it cannot be reprojected. If all inputs are in one CRS, "
                       "name it with -s_srs. If not, give each its own with ogr2ogr -a_srs");
    schema_.crs = driver::to_crs(to.get());
    if (!to || same_crs(*from, *to)) return;
    const ErrorTrap trap;
    transformation_.reset(OGRCreateCoordinateTransformation(from.get(), to.get()));
    trap.check(cat(origin_, ": cannot reproject from ", describe(from.get())),
               transformation_ != nullptr);
  }

  void reproject(OGRFeature& feature) const {
    OGRGeometry* geometry = feature.GetGeometryRef();
    if (geometry == nullptr || geometry->IsEmpty() != 0 ||
        geometry->transform(transformation_.get()) == OGRERR_NONE)
      return;
    throw IoError(origin_, ": feature ", feature.GetFID(),
                  " cannot be reprojected. Check the input's CRS, and -t_srs");
  }

  // The name is the one that ogrmerge gives.
  void add_source_column(format::Features& block) const {
    if (options_.source_field.empty()) return;
    const std::string stem = std::filesystem::path(dataset_.GetDescription()).stem();
    const std::string name = stem == layer_.GetName() ? stem : cat(stem, '_', layer_.GetName());
    format::Column& column =
        block.columns.emplace_back(format::Column::of_nulls(format::FieldType::text, 0));
    for (std::size_t row = 0; row < block.size(); ++row) column.add_bytes(name);
  }

  GDALDataset& dataset_;
  OGRLayer& layer_;
  const MergeOptions& options_;
  std::string origin_;
  format::Schema schema_;
  std::vector<int> kept_;
  std::unique_ptr<OGRCoordinateTransformation> transformation_;
};

}  // namespace

std::string merged_layer_name(const std::string& name) {
  // tl_<year or release>_<FIPS code or "us">_<theme>
  const std::string lower = lower_case(name);
  const std::size_t area = lower.find('_', 3) + 1;
  const std::size_t theme = area == 0 ? 0 : lower.find('_', area) + 1;
  if (!lower.starts_with("tl_") || theme == 0 || theme == lower.size()) return name;
  const std::string code = lower.substr(area, theme - 1 - area);
  const bool is_code =
      code == "us" || (!code.empty() && code.find_first_not_of("0123456789") == std::string::npos);
  return is_code ? lower.substr(theme) : name;
}

void read_input(const DatasetRef& input, const MergeOptions& options,
                const InOrder<InputEvent>::Emit& emit) {
  if (input.dataset != nullptr) {
    for (OGRLayer* layer : input.dataset->GetLayers()) {
      const LayerLoan loan(*layer);
      LayerReader(input.name, *input.dataset, *layer, options)
          .read(loan.narrowed(options.source.where), emit);
    }
    return;
  }
  const std::vector<std::string> members = expand_zip(input.name);
  for (const std::string& member : members) {
    const GDALDatasetUniquePtr dataset = open_vector(member, options.source.open);
    for (OGRLayer* layer : dataset->GetLayers())
      LayerReader(members.size() == 1 ? input.name : member, *dataset, *layer, options)
          .read(options.source.where, emit);
  }
}

}  // namespace spt
