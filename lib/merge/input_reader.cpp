#include "lib/merge/input_reader.h"

#include <deque>
#include <filesystem>
#include <map>
#include <numeric>

#include "driver/registration.h"
#include "driver/schema_conversion.h"
#include "lib/crs/crs.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/guard.h"
#include "lib/vector/ingest.h"
#include "lib/vector/input.h"
#include "lib/vector/input_list.h"
#include "lib/vector/layer_loan.h"
#include "lib/vector/shared_stream.h"

namespace spt {
namespace {

// Resolves each CRS of one input once, however many layers have it.
class CrsChoices {
 public:
  struct Choice {
    format::Crs stored;
    std::unique_ptr<OGRCoordinateTransformation> transformation{};
  };

  explicit CrsChoices(const MergeOptions& options) : options_(options) {}

  const Choice& of(const Crs& own, const std::string& origin) {
    const std::string identity = identity_of(own.get());
    const auto known = choices_.find(identity);
    return known != choices_.end() ? known->second : choices_[identity] = choose(own, origin);
  }

 private:
  Choice choose(Crs from, const std::string& origin) const {
    if (!options_.source.crs.empty()) from = parse_crs(options_.source.crs, "-s_srs");
    if (is_undefined(from) && !options_.default_crs.empty())
      from = parse_crs(options_.default_crs, "-default_srs");
    const Crs to = options_.target_crs.empty() ? from : parse_crs(options_.target_crs, "-t_srs");
    if (to && !from)
      throw UsageError(origin,
                       " has no CRS, so it cannot be reprojected. Give one to the inputs without "
                       "with -default_srs, or to all with -s_srs");
    Choice choice = {driver::to_crs(to.get())};
    if (!to || same_crs(*from, *to)) return choice;
    const ErrorTrap trap;
    choice.transformation.reset(OGRCreateCoordinateTransformation(from.get(), to.get()));
    trap.check(cat(origin, ": cannot reproject from ", describe(from.get())),
               choice.transformation != nullptr);
    return choice;
  }

  const MergeOptions& options_;
  std::map<std::string, Choice> choices_;
};

// How one layer of an input is read, and what it becomes.
class LayerReader {
 public:
  LayerReader(const std::string& input, GDALDataset& dataset, OGRLayer& layer, bool may_be_points,
              const MergeOptions& options, CrsChoices& choices)
      : dataset_(dataset),
        layer_(layer),
        options_(options),
        origin_(dataset.GetLayerCount() > 1 ? cat(input, ", layer ", layer.GetName()) : input) {
    Crs crs = crs_of(layer, origin_);
    schema_ = driver::to_schema(layer);
    check_definition();
    choose_fields();
    if (may_be_points) point_columns_ = PointColumns::of(layer, origin_);
    if (point_columns_) {
      point_columns_->in_degrees = options.source.crs.empty() && options.default_crs.empty();
      if (point_columns_->in_degrees) crs = parse_crs("EPSG:4326", "");
      schema_.geometry_type = format::geometry_type(format::Shape::point);
    }
    if (schema_.geometry_type == format::kNoGeometryColumn && is_of_driver(dataset, {"CSV"}))
      warn(origin_,
           " is merged as a table, because its first line names no columns of longitude and ",
           "latitude. For points, give -oo X_POSSIBLE_NAMES=... -oo Y_POSSIBLE_NAMES=...");
    if (schema_.geometry_type != format::kNoGeometryColumn) {
      const CrsChoices::Choice& choice = choices.of(crs, origin_);
      schema_.crs = choice.stored;
      transformation_ = choice.transformation.get();
    }
    schema_.name =
        options.layer_name.empty() ? merged_layer_name(schema_.name) : options.layer_name;
    schema_.id_column = options.layer.id_column.value_or("");
    schema_.geometry_column = options.layer.geometry_column.value_or(schema_.geometry_column);
  }

  IngestRequest request(const std::string& where) const {
    IngestRequest request = {IngestRequest::Purpose::copying,
                             &layer_,
                             origin_,
                             where,
                             kept_,
                             point_columns_,
                             options_.layer.limits};
    if (transformation_ != nullptr)
      request.prepare = std::bind_front(&LayerReader::reproject, this);
    return request;
  }

  void emit_start(const InOrder<InputEvent>::Emit& emit, bool text_is_utf8 = true) const {
    LayerStart start = {schema_, origin_, layer_.GetName(),
                        point_columns_ ? point_columns_->notice(layer_, origin_) : ""};
    start.schema.text_is_utf8 = text_is_utf8;
    emit(std::move(start), sizeof(LayerStart) + schema_.fields.size() * sizeof(format::Field));
  }

  format::EncodedBlock encode(format::Features block) const {
    add_source_column(block);
    return format::encode_block(block, options_.layer.encoding);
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

  void reproject(OGRGeometry& geometry, GIntBig id) const {
    const std::lock_guard lock(transformation_turn_);
    if (geometry.IsEmpty() != 0 || geometry.transform(transformation_) == OGRERR_NONE) return;
    throw IoError(origin_, ": feature ", id,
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
  std::optional<PointColumns> point_columns_;
  OGRCoordinateTransformation* transformation_ = nullptr;
  mutable std::mutex transformation_turn_;
};

// The readers are of one layer, or of any that share a stream.
void read_layers(GDALDataset& dataset, const std::string& path, const MergeOptions& options,
                 unsigned threads, const std::deque<LayerReader>& readers,
                 std::span<const IngestRequest> requests, const InOrder<InputEvent>::Emit& emit) {
  for (const LayerReader& reader : readers) reader.emit_start(emit);
  std::size_t current = readers.size() - 1;
  const auto encode = [&](std::size_t i, format::Features block, std::uint64_t /*points_before*/) {
    return readers[i].encode(std::move(block));
  };
  const auto take = [&](std::size_t i, format::EncodedBlock block) {
    if (std::exchange(current, i) != i) readers[i].emit_start(emit);
    const std::size_t bytes = block.stored_size();
    emit(std::move(block), bytes);
  };
  const std::vector<IngestReport> reports =
      ingest(dataset, requests, {path, options.source.open, threads, encode, take, [](double) {}});
  for (std::size_t i = 0; i < reports.size(); ++i) {
    requests[i].warn_of_losses(reports[i]);
    if (!reports[i].text_is_utf8) readers[i].emit_start(emit, false);
  }
}

// `path` is empty for a caller's data set.
void read_dataset(const std::string& name, GDALDataset& dataset, const std::string& path,
                  const MergeOptions& options, unsigned threads, CrsChoices& choices,
                  const InOrder<InputEvent>::Emit& emit) {
  const std::vector<std::string>& wanted = options.source.layers;
  // A triple is copied as it is.
  const bool may_be_points =
      holds_only_tables(dataset) && !is_of_driver(dataset, {driver::kDriverName});
  std::deque<LayerLoan> loans;
  std::deque<LayerReader> readers;
  std::vector<IngestRequest> requests;
  for (OGRLayer* layer : dataset.GetLayers()) {
    const auto names_it = [&](const std::string& given) {
      return names_layer(given, layer->GetName());
    };
    if (!wanted.empty() && std::ranges::none_of(wanted, names_it)) continue;
    const std::string& where = options.source.where;
    const LayerReader& reader =
        readers.emplace_back(name, dataset, *layer, may_be_points, options, choices);
    requests.push_back(
        reader.request(path.empty() ? loans.emplace_back(*layer).narrowed(where) : where));
    if (has_shared_stream(dataset)) continue;
    read_layers(dataset, path, options, threads, readers, requests, emit);
    readers.clear();
    requests.clear();
  }
  read_layers(dataset, path, options, threads, readers, requests, emit);
}

}  // namespace

void read_input(const DatasetRef& input, const MergeOptions& options, unsigned threads,
                const InOrder<InputEvent>::Emit& emit) {
  CrsChoices choices(options);
  if (input.dataset != nullptr)
    return read_dataset(input.name, *input.dataset, "", options, threads, choices, emit);
  const std::vector<std::string> members = expand_zip(input.name);
  for (const std::string& member : members) {
    const GDALDatasetUniquePtr dataset =
        open_vector(member, options.source.open, LayerOrder::together);
    read_dataset(members.size() == 1 ? input.name : member, *dataset, member, options, threads,
                 choices, emit);
  }
}

}  // namespace spt
