#include "lib/vector/source_input.h"

#include "driver/layer.h"
#include "driver/registration.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/guard.h"
#include "lib/vector/input.h"
#include "lib/vector/input_list.h"
#include "lib/vector/layer_ranges.h"
#include "lib/vector/shared_stream.h"

namespace spt {
namespace {

std::optional<std::size_t> find_field(OGRLayer& layer, const std::string& name,
                                      std::string_view flag, const std::string& subject) {
  if (name.empty()) return std::nullopt;
  const OGRFeatureDefn& definition = *layer.GetLayerDefn();
  if (const int index = definition.GetFieldIndex(name.c_str()); index >= 0) return index;
  if (same_name(name, "FID") || same_name(name, layer.GetFIDColumn())) return SourceLayer::kIds;
  std::vector<std::string> names(static_cast<std::size_t>(definition.GetFieldCount()));
  for (std::size_t i = 0; i < names.size(); ++i)
    names[i] = definition.GetFieldDefn(static_cast<int>(i))->GetNameRef();
  throw UsageError(subject, ": there is no field ", name, " for ", flag,
                   names.empty() ? ". It has no fields" : ". Its fields are ", join(names, ", "),
                   ". -l chooses layers");
}

// A categorical column of Arrow or Parquet comes as codes, which few users know they have.
void tell_of_codes(GDALDataset& dataset, OGRLayer& layer, std::optional<std::size_t> field,
                   const std::string& subject, const Notify& notify) {
  constexpr std::size_t kMostListed = 8;
  if (!field || field == SourceLayer::kIds) return;
  const OGRFieldDefn& definition = *layer.GetLayerDefn()->GetFieldDefn(static_cast<int>(*field));
  const std::string& name = definition.GetDomainName();
  const OGRFieldDomain* domain = name.empty() ? nullptr : dataset.GetFieldDomain(name);
  if (domain == nullptr || domain->GetDomainType() != OFDT_CODED) return;
  std::vector<std::string> codes;
  const OGRCodedValue* code = static_cast<const OGRCodedFieldDomain*>(domain)->GetEnumeration();
  for (; code->pszCode != nullptr && codes.size() < kMostListed; ++code)
    codes.push_back(
        cat(code->pszCode, " for ", code->pszValue != nullptr ? code->pszValue : "null"));
  notify(cat(subject, ": field ", definition.GetNameRef(), " holds codes, and they are used: ",
             join(codes, ", "), code->pszCode != nullptr ? ", and more" : "",
             ". ogr2ogr -resolveDomains adds a field with the names."));
}

bool has_word(std::string_view text, std::string_view word) {
  const auto joins = [&](std::size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (auto at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if ((at == 0 || !joins(at - 1)) && !joins(at + word.size())) return true;
  }
  return false;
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

SourceInput::SourceInput(DatasetRef input, const SourceOptions& options)
    : input_(std::move(input)), options_(options) {
  if (input_.dataset != nullptr) {
    borrow();
  } else {
    for (const std::string& path : expand_zip(input_.name))
      datasets_.push_back(
          {path, open_vector(path, options_.open,
                             options_.sql.empty() ? LayerOrder::together : LayerOrder::any)});
  }
}

void SourceInput::borrow() {
  GDALDataset& dataset = *input_.dataset;
  bool filtered = false;
  for (OGRLayer* layer : dataset.GetLayers())
    filtered = loans_.try_emplace(layer, *layer).first->second.is_filtered() || filtered;
  std::shared_ptr<GDALDataset> own = filtered ? nullptr : reopen_plugins_triple(dataset);
  if (own) loans_.clear();
  datasets_.push_back({input_.name, own ? own : input_.borrow()});
}

void SourceInput::add_files_to(std::vector<std::string>& files) const {
  for (const Opened& opened : datasets_) add_files_of(*opened.dataset, files);
}

bool SourceInput::is_triple() const {
  return options_.sql.empty() && driver::as_own(*datasets_.front().dataset) != nullptr;
}

// An archive may hold several data sets, and a query runs in one.
const SourceInput::Opened& SourceInput::owner_of_query() {
  const std::string query = lower_case(options_.sql);
  std::vector<const Opened*> named;
  std::vector<std::string> paths;
  for (const Opened& opened : datasets_) {
    for (OGRLayer* layer : opened.dataset->GetLayers()) {
      if (!has_word(query, lower_case(layer->GetName()))) continue;
      named.push_back(&opened);
      paths.push_back(opened.path);
      break;
    }
  }
  if (named.size() < 2) return named.empty() ? datasets_.front() : *named.front();
  // GDAL opens the shapefiles of one folder as one data set.
  const std::string folder = format::folder_of(paths.front());
  for (const Opened* opened : named) {
    if (format::folder_of(opened->path) != folder ||
        !is_of_driver(*opened->dataset, {"ESRI Shapefile"}))
      throw UsageError(input_.name, ": -sql runs in one data set, but names layers of ",
                       join(paths, " and "),
                       ". Give one of those as the source, or use -l and -where");
  }
  return datasets_.emplace_back(Opened{folder, open_vector(folder, options_.open)});
}

SourceInput::Chosen SourceInput::run_query() {
  if (!options_.where.empty())
    warn("-where is ignored beside -sql. Put the condition in the statement");
  const Opened* owner = &owner_of_query();
  const ErrorTrap trap;
  GDALDataset& dataset = *owner->dataset;
  OGRLayer* result = dataset.ExecuteSQL(
      options_.sql.c_str(), nullptr, options_.dialect.empty() ? nullptr : options_.dialect.c_str());
  if (result != nullptr)
    query_result_ = {result, [&dataset](OGRLayer* layer) { dataset.ReleaseResultSet(layer); }};
  trap.check<UsageError>(input_.name + ": -sql gives no layer", result != nullptr);
  return {owner, result};
}

std::vector<SourceInput::Chosen> SourceInput::choose_layers(bool is_one_of_several) {
  if (!options_.sql.empty()) return {run_query()};
  std::vector<Chosen> all;
  std::vector<std::string> names;
  for (const Opened& opened : datasets_) {
    const bool is_tables = options_.layers.empty() && holds_only_tables(*opened.dataset);
    for (OGRLayer* layer : opened.dataset->GetLayers()) {
      names.emplace_back(layer->GetName());
      if (layer->GetGeomType() != wkbNone || (is_tables && PointColumns::of(*layer, opened.path)))
        all.push_back({&opened, layer});
    }
  }
  if (options_.layers.empty()) return all;
  std::vector<Chosen> named;
  if (is_one_of_several) {
    for (const Opened& opened : datasets_) {
      for (OGRLayer* layer : opened.dataset->GetLayers()) {
        const auto names_it = [&](const auto& name) { return names_layer(name, layer->GetName()); };
        if (std::ranges::any_of(options_.layers, names_it)) named.push_back({&opened, layer});
      }
    }
    return named;
  }
  for (const std::string& name : options_.layers) {
    const std::size_t before = named.size();
    for (const Opened& opened : datasets_) {
      if (OGRLayer* layer = opened.dataset->GetLayerByName(name.c_str()))
        named.push_back({&opened, layer});
    }
    if (named.size() == before) {
      std::ranges::copy_if(all, std::back_inserter(named), [&](const Chosen& chosen) {
        return names_layer(name, chosen.layer->GetName());
      });
    }
    if (named.size() == before)
      throw UsageError(input_.name, ": there is no layer ", name, ". Its layers are ",
                       join(names, ", "));
  }
  return named;
}

void SourceInput::fail_without_geometries() const {
  GDALDataset& dataset = *datasets_.front().dataset;
  const std::string table = dataset.GetLayerCount() > 0 ? dataset.GetLayer(0)->GetName() : "";
  const std::string advice =
      is_of_driver(dataset, {"CSV"})
          ? "-oo X_POSSIBLE_NAMES=... -oo Y_POSSIBLE_NAMES=..., and put their names on the first "
            "line"
          : cat("-sql 'SELECT *, ... AS lon, ... AS lat FROM \"", table, "\"'");
  throw UsageError(input_.name, ": no layer has geometries, or columns named lon and lat. For a ",
                   "table of points, name its columns with ", advice, ". -s_srs gives their CRS");
}

const LayerLoan* SourceInput::loan_of(const OGRLayer& layer) const {
  const auto found = loans_.find(&layer);
  return found != loans_.end() ? &found->second : nullptr;
}

Crs SourceInput::shared_crs(Crs crs) {
  return known_crss_.try_emplace(identity_of(crs.get()), crs).first->second;
}

// Fills in all that is known of a layer before it is read, and returns how to read it.
IngestRequest SourceInput::describe(const Chosen& chosen, const LayerNeeds& needs, SourceLayer& out,
                                    const Notify& notify) {
  OGRLayer& layer = *chosen.layer;
  out.name = layer.GetName();
  IngestRequest request = {.purpose = IngestRequest::Purpose::drawing,
                           .layer = &layer,
                           .subject = cat(input_.name, ", layer ", out.name),
                           .where = query_result_ ? "" : options_.where,
                           .is_query_result = query_result_ != nullptr,
                           .skips_failures = options_.skip_failures,
                           .remedy = ". Repair it, or use the rest with -skipfailures"};
  out.value_field = find_field(layer, needs.value_field, "-a", request.subject);
  out.band_field = find_field(layer, needs.band_field, "-by", request.subject);
  out.width_field = find_field(layer, needs.width_field, "-width", request.subject);
  for (const std::string& name : needs.kept_fields) {
    if (const auto field = find_field(layer, name, "-select", request.subject))
      out.kept_fields.push_back(*field);
  }
  for (const std::optional<std::size_t>& field : {out.value_field, out.band_field})
    tell_of_codes(*chosen.owner->dataset, layer, field, request.subject, notify);
  request.point_columns = PointColumns::of(layer, request.subject);
  if (request.point_columns) {
    request.point_columns->in_degrees = !given_crs_;
    notify(request.point_columns->notice(layer, request.subject));
  }
  out.crs = given_crs_ ? given_crs_
                       : shared_crs(request.point_columns ? parse_crs("EPSG:4326", "")
                                                          : crs_of(layer, request.subject));
  return request;
}

// Returns false, having done nothing, unless the layer's stored blocks serve as they are.
bool SourceInput::read_directly(const Chosen& chosen, const IngestRequest& request,
                                SourceLayer& out) const {
  GDALDataset& dataset = *chosen.owner->dataset;
  driver::SptDataset* triple = driver::as_own(dataset);
  const auto* stored = triple != nullptr ? dynamic_cast<driver::SptLayer*>(chosen.layer) : nullptr;
  const LayerLoan* loan = loan_of(*chosen.layer);
  if (stored == nullptr || request.point_columns || (loan != nullptr && loan->is_filtered()))
    return false;
  out.features = out.unfiltered = {triple->reader(), stored->index()};
  if (request.where.empty()) return true;
  // This reports a bad condition before any thread meets it.
  prepare_layer(dataset, *chosen.layer, request.where, {});
  out.pending_where = request.where;
  out.definition = chosen.layer;
  return true;
}

void SourceInput::choose_area(const Chosen& chosen, const LayerNeeds& needs, bool is_only_layer,
                              IngestRequest& request, SourceLayer& out) const {
  GDALDataset& dataset = *chosen.owner->dataset;
  if (!needs.area || query_result_ || !loans_.empty() || options_.skip_failures ||
      request.point_columns || !can_narrow(dataset, request))
    return;
  SourceLayer unread = out;
  unread.declared_extent = declared_extent_of(*chosen.layer);
  if (!unread.declared_extent) return;
  unread.is_narrowed = true;
  const OGRwkbGeometryType type = wkbFlatten(chosen.layer->GetGeomType());
  const std::optional<Box> area =
      needs.area(unread, is_only_layer && type != wkbUnknown && type != wkbGeometryCollection);
  if (!area || !pays_to_narrow(*chosen.layer, unread.box(), *area)) return;
  request.area = area;
  out = std::move(unread);
}

// The requests are for one layer, or for any that share a stream.
void SourceInput::spool(const Opened& owner, std::vector<IngestRequest> requests,
                        const LayerNeeds& needs, const Spooling& spooling,
                        const std::vector<SourceLayer*>& out, const Progress& progress) {
  const bool is_shared = !query_result_ && has_shared_stream(*owner.dataset);
  const std::string where = requests[0].where;
  const auto narrow = [&](const std::string& condition) {
    for (IngestRequest& request : requests) {
      const LayerLoan* loan = loan_of(*request.layer);
      request.where = loan != nullptr ? loan->narrowed(condition) : condition;
    }
  };
  bool lacks_extent = false;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    OGRLayer& layer = *requests[i].layer;
    for (int field = 0; needs.all_fields && field < layer.GetLayerDefn()->GetFieldCount(); ++field)
      requests[i].fields.push_back(field);
    const auto ask_for = [&](std::size_t& field) {
      if (needs.all_fields && field != SourceLayer::kIds) return;
      requests[i].fields.push_back(field == SourceLayer::kIds ? kIdField : static_cast<int>(field));
      field = requests[i].fields.size() - 1;
    };
    for (std::optional<std::size_t>* field :
         {&out[i]->value_field, &out[i]->band_field, &out[i]->width_field}) {
      if (*field) ask_for(**field);
    }
    std::ranges::for_each(out[i]->kept_fields, ask_for);
    // Without a stored extent, the spool's is the same if it has every feature, and saves a pass.
    const LayerLoan* loan = loan_of(layer);
    const bool is_partial = !where.empty() || (loan != nullptr && loan->is_filtered());
    if (needs.declared_extent &&
        (layer.TestCapability(OLCFastGetExtent) != 0 || (is_partial && !is_shared)))
      out[i]->declared_extent = declared_extent_of(layer);
    lacks_extent = lacks_extent || (needs.declared_extent && !out[i]->declared_extent);
  }

  const bool twice = !where.empty() && (needs.unfiltered || lacks_extent);
  const auto read = [&](const std::string& condition, const Progress& step) {
    narrow(condition);
    std::vector<SpooledLayer> layers =
        spool_layers(*owner.dataset, query_result_ || !loans_.empty() ? "" : owner.path,
                     options_.open, requests, spooling, step);
    for (const SpooledLayer& layer : layers) spooled_bytes_ += layer.bytes;
    return layers;
  };
  std::vector<SpooledLayer> spooled;
  try {
    spooled = read(where, part_of(progress, 0, twice ? 0.5 : 1));
  } catch (const IoError&) {
    // A spatial filter fails on geometries that GEOS refuses, and those can still be drawn.
    if (!std::exchange(requests[0].area, std::nullopt)) throw;
    requests[0].layer->SetSpatialFilter(nullptr);
    spooled = read(where, progress);
  }
  for (std::size_t i = 0; i < requests.size(); ++i) {
    out[i]->features = out[i]->unfiltered = spooled[i].blocks;
    requests[i].warn_of_losses(spooled[i].report);
    // An arc reaches a little further than the segments that stand for it.
    if (spooled[i].report.curves > 0 && needs.declared_extent && !out[i]->declared_extent &&
        !is_shared)
      out[i]->declared_extent = declared_extent_of(*requests[i].layer);
  }
  if (!twice) return;
  spooled = read("", part_of(progress, 0.5, 1));
  for (std::size_t i = 0; i < requests.size(); ++i) out[i]->unfiltered = spooled[i].blocks;
}

std::vector<SourceLayer> SourceInput::read_layers(const LayerNeeds& needs, const Spooling& spooling,
                                                  const Progress& progress, const Notify& notify) {
  const auto mended = mend_conditions(*datasets_.front().dataset);
  const std::vector<Chosen> chosen = choose_layers(spooling.is_one_of_several);
  if (chosen.empty() && !spooling.is_one_of_several) fail_without_geometries();
  if (!options_.crs.empty()) given_crs_ = parse_crs(options_.crs, "-s_srs");
  std::vector<SourceLayer> layers(chosen.size());
  std::vector<IngestRequest> requests;
  std::vector<SourceLayer*> waiting;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Opened& owner = *chosen[i].owner;
    IngestRequest request = describe(chosen[i], needs, layers[i], notify);
    if (!spooling.spools_triples && read_directly(chosen[i], request, layers[i])) continue;
    choose_area(chosen[i], needs, chosen.size() == 1 && !spooling.is_one_of_several, request,
                layers[i]);
    requests.push_back(std::move(request));
    waiting.push_back(&layers[i]);
    if (i + 1 < chosen.size() && chosen[i + 1].owner == &owner && has_shared_stream(*owner.dataset))
      continue;
    const Progress step = part_of(progress, fraction(i + 1 - waiting.size(), chosen.size()),
                                  fraction(i + 1, chosen.size()));
    spool(owner, std::exchange(requests, {}), needs, spooling, std::exchange(waiting, {}), step);
  }
  for (SourceLayer& layer : layers) {
    if (!layer.declared_extent && !layer.box().empty()) layer.declared_extent = layer.box();
  }
  return layers;
}

}  // namespace spt
