#include "lib/vector/source.h"

#include "driver/layer.h"
#include "driver/registration.h"
#include "driver/vsi_storage.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/guard.h"
#include "lib/vector/input.h"
#include "lib/vector/spool.h"

namespace spt {
namespace {

std::optional<std::size_t> find_field(OGRLayer& layer, const std::string& name,
                                      std::string_view flag, const SourceOptions& options) {
  if (name.empty()) return std::nullopt;
  const OGRFeatureDefn& definition = *layer.GetLayerDefn();
  if (const int index = definition.GetFieldIndex(name.c_str()); index >= 0) return index;
  std::vector<std::string> names(static_cast<std::size_t>(definition.GetFieldCount()));
  for (std::size_t i = 0; i < names.size(); ++i)
    names[i] = definition.GetFieldDefn(static_cast<int>(i))->GetNameRef();
  throw UsageError(options.name, ", layer ", layer.GetName(), ": there is no field ", name, " for ",
                   flag, names.empty() ? ". It has no fields" : ". Its fields are ",
                   join(names, ", "), ". -l chooses layers");
}

std::optional<Box> declared_extent_of(OGRLayer& layer) {
  OGREnvelope envelope;
  const ErrorTrap reported_when_read;
  if (layer.GetExtent(&envelope, TRUE) != OGRERR_NONE) return std::nullopt;
  return Box{{envelope.MinX, envelope.MaxX}, {envelope.MinY, envelope.MaxY}};
}

// A triple that the plugin has opened belongs to another copy of the driver, whose blocks this copy
// may not read. Opening its files again is far faster than copying its features. Returns null for
// any other data set, and if the name no longer leads to the same data.
GDALDatasetUniquePtr reopen_plugins_triple(GDALDataset& dataset) {
  const char* commit = dataset.GetMetadataItem(driver::kCommitKey, driver::kDriverName);
  if (commit == nullptr || driver::as_own(dataset) != nullptr || dataset.GetAccess() != GA_ReadOnly)
    return nullptr;
  try {
    auto own = driver::open_directly(dataset.GetDescription(), dataset.GetOpenOptions(),
                                     format::Mapping::never);
    if (own && EQUAL(own->GetMetadataItem(driver::kCommitKey, driver::kDriverName), commit))
      return GDALDatasetUniquePtr(own.release());
  } catch (const Error&) {
    return nullptr;
  }
  return nullptr;
}

}  // namespace

unsigned kinds_of_parts(const std::vector<SourceLayer>& layers) {
  unsigned kinds = 0;
  for (const SourceLayer& layer : layers) kinds |= layer.unfiltered.layer().part_kinds;
  return kinds;
}

VectorSource::VectorSource(SourceOptions options) : options_(std::move(options)) {
  if (options_.dataset != nullptr) {
    borrow();
  } else {
    for (const std::string& path : expand_zip(options_.name))
      datasets_.push_back({path, open_vector(path, options_.open)});
  }
}

void VectorSource::borrow() {
  GDALDataset& dataset = *options_.dataset;
  bool filtered = false;
  for (OGRLayer* layer : dataset.GetLayers())
    filtered = loans_.try_emplace(layer, *layer).first->second.is_filtered() || filtered;
  std::shared_ptr<GDALDataset> own = filtered ? nullptr : reopen_plugins_triple(dataset);
  if (own) loans_.clear();
  datasets_.push_back({options_.name, own ? own : options_.borrow()});
}

std::vector<std::string> VectorSource::files(const std::string& other_input) const {
  std::vector<std::string> files = {options_.name, other_input};
  for (const Opened& opened : datasets_) add_files_of(*opened.dataset, files);
  return files;
}

bool VectorSource::is_triple() const {
  return options_.sql.empty() && driver::as_own(*datasets_.front().dataset) != nullptr;
}

VectorSource::Chosen VectorSource::run_query() {
  if (!options_.where.empty())
    warn("-where is ignored beside -sql. Put the condition in the statement");
  const Opened* owner = &datasets_.front();
  if (datasets_.size() > 1) {
    // A query can span the shapefiles of one folder, which GDAL opens as one data set.
    const std::string folder = format::folder_of(owner->path);
    owner = &datasets_.emplace_back(Opened{folder, open_vector(folder, options_.open)});
  }
  const ErrorTrap trap;
  GDALDataset& dataset = *owner->dataset;
  OGRLayer* result = dataset.ExecuteSQL(
      options_.sql.c_str(), nullptr, options_.dialect.empty() ? nullptr : options_.dialect.c_str());
  if (result != nullptr)
    query_result_ = {result, [&dataset](OGRLayer* layer) { dataset.ReleaseResultSet(layer); }};
  trap.check<UsageError>(options_.name + ": -sql gives no layer", result != nullptr);
  return {owner, result};
}

std::vector<VectorSource::Chosen> VectorSource::choose_layers() {
  if (!options_.sql.empty()) return {run_query()};
  std::vector<Chosen> all;
  std::vector<std::string> names;
  for (const Opened& opened : datasets_) {
    for (OGRLayer* layer : opened.dataset->GetLayers()) {
      names.emplace_back(layer->GetName());
      if (layer->GetGeomType() != wkbNone) all.push_back({&opened, layer});
    }
  }
  if (options_.layers.empty()) return all;
  std::vector<Chosen> named;
  for (const std::string& name : options_.layers) {
    const auto owner = std::ranges::find_if(datasets_, [&](const Opened& opened) {
      return opened.dataset->GetLayerByName(name.c_str()) != nullptr;
    });
    if (owner == datasets_.end())
      throw UsageError(options_.name, ": there is no layer ", name, ". Its layers are ",
                       join(names, ", "));
    named.push_back({&*owner, owner->dataset->GetLayerByName(name.c_str())});
  }
  return named;
}

SourceLayer VectorSource::read_layer(const Chosen& chosen, const LayerNeeds& needs,
                                     source::Spool& spool, const Progress& progress) const {
  OGRLayer& layer = *chosen.layer;
  GDALDataset& dataset = *chosen.owner->dataset;
  const auto found = loans_.find(&layer);
  const LayerLoan* loan = found != loans_.end() ? &found->second : nullptr;
  const std::string where = query_result_ ? "" : options_.where;
  const auto narrowed = [&](const std::string& condition) {
    return loan != nullptr ? loan->narrowed(condition) : condition;
  };
  SourceLayer out;
  out.name = layer.GetName();
  out.crs =
      options_.crs.empty() ? copy_crs(layer.GetSpatialRef()) : parse_crs(options_.crs, "-s_srs");
  out.value_field = find_field(layer, needs.value_field, "-a", options_);
  out.band_field = find_field(layer, needs.band_field, "-by", options_);

  const bool prefiltered = loan != nullptr && loan->is_filtered();
  driver::SptDataset* triple = driver::as_own(dataset);
  const auto* direct = triple != nullptr ? dynamic_cast<driver::SptLayer*>(&layer) : nullptr;
  if (direct != nullptr && !prefiltered) {
    out.features = out.unfiltered = {triple->reader(), direct->index()};
    // This reports a bad condition before any thread meets it.
    if (!where.empty()) prepare_layer(dataset, layer, where, {});
    out.pending_where = where;
    out.definition = &layer;
  } else {
    const IngestRequest reading = {.purpose = IngestRequest::Purpose::drawing,
                                   .subject = cat(options_.name, ", layer ", out.name),
                                   .keeps_curves = needs.curves,
                                   .skips_failures = options_.skip_failures,
                                   .remedy = ". Repair it, or burn the rest with -skipfailures"};
    const std::string path = query_result_ || loan != nullptr ? "" : chosen.owner->path;
    SpoolRequest request = {reading, narrowed(where), path, options_.open,
                            needs.resources.thread_count()};
    for (std::optional<std::size_t>* field : {&out.value_field, &out.band_field}) {
      if (!*field) continue;
      request.ingest.fields.push_back(static_cast<int>(**field));
      *field = request.ingest.fields.size() - 1;
    }
    // Without a stored extent, the spool's is the same if it has every feature, and saves a pass.
    if (needs.declared_extent && (layer.TestCapability(OLCFastGetExtent) != 0 || !where.empty() ||
                                  prefiltered || OGR_GT_IsNonLinear(layer.GetGeomType()) != 0)) {
      out.declared_extent = declared_extent_of(layer);
    }
    const bool twice = !where.empty() && needs.unfiltered;
    IngestReport report;
    out.features = out.unfiltered =
        spool_layer(dataset, layer, request, spool, report, part_of(progress, 0, twice ? 0.5 : 1));
    if (report.skipped_curves > 0 && needs.declared_extent && !out.declared_extent)
      out.declared_extent = declared_extent_of(layer);
    request.where = narrowed("");
    if (twice)
      out.unfiltered =
          spool_layer(dataset, layer, request, spool, report, part_of(progress, 0.5, 1));
  }
  if (!out.declared_extent && !out.box().empty()) out.declared_extent = out.box();
  return out;
}

std::vector<SourceLayer> VectorSource::read_layers(const LayerNeeds& needs,
                                                   const Progress& progress) {
  const std::vector<Chosen> chosen = choose_layers();
  if (chosen.empty())
    throw UsageError(options_.name,
                     ": no layer has geometries. For a table of points, name its columns with -oo "
                     "X_POSSIBLE_NAMES=... -oo Y_POSSIBLE_NAMES=...");
  // A small source never touches the disk. This share of the working memory is 16 MB by default.
  constexpr std::size_t kSpoolShare = 128;
  source::Spool spool(
      driver::scratch_storage_near(needs.output, needs.resources.working_bytes() / kSpoolShare));
  std::vector<SourceLayer> layers(chosen.size());
  for (std::size_t i = 0; i < chosen.size(); ++i)
    layers[i] = read_layer(chosen[i], needs, spool, step_of(progress, i, chosen.size()));
  return layers;
}

}  // namespace spt
