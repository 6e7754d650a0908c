#include "driver/dataset.h"

#include "driver/layer.h"
#include "driver/registration.h"
#include "driver/vsi_storage.h"
#include "lib/gdal/guard.h"

namespace spt::driver {
namespace {

format::Verify verify_option(CSLConstList options) {
  const char* value = CSLFetchNameValueDef(options, "VERIFY", "YES");
  if (EQUAL(value, "FULL")) return format::Verify::full;
  return CPLTestBool(value) ? format::Verify::blocks : format::Verify::none;
}

}  // namespace

format::Mapping mapping_option(CSLConstList options, format::Mapping otherwise) {
  const char* value = CSLFetchNameValue(options, "MMAP");
  if (value == nullptr) return otherwise;
  if (EQUAL(value, "AUTO")) return format::Mapping::automatic;
  return CPLTestBool(value) ? format::Mapping::always : format::Mapping::never;
}

SptDataset::SptDataset(std::string path, std::shared_ptr<format::Storage> storage, bool update)
    : path_(std::move(path)), location_(anchored(path_)), storage_(std::move(storage)) {
  eAccess = update ? GA_Update : GA_ReadOnly;
  poDriver = GetGDALDriverManager()->GetDriverByName(kDriverName);
  SetDescription(path_.c_str());
}

SptDataset::~SptDataset() {
  close_once();
}

std::unique_ptr<SptDataset> SptDataset::open(const std::string& path, bool update,
                                             CSLConstList options, format::Mapping mapping) {
  // Read-only until it is whole, so that a failure here saves nothing on the way out.
  std::unique_ptr<SptDataset> dataset(
      new SptDataset(path, storage_for(path, mapping_option(options, mapping)), false));
  const format::Verify verify = verify_option(options);
  dataset->verify_ = std::min(verify, format::Verify::blocks);
  dataset->show(std::make_shared<format::Reader>(
      format::open_members(*dataset->storage_, path,
                           update ? format::Access::update : format::Access::read),
      verify));
  if (update) dataset->eAccess = GA_Update;
  return dataset;
}

std::unique_ptr<SptDataset> SptDataset::of(const std::string& name,
                                           std::shared_ptr<format::Reader> reader) {
  std::unique_ptr<SptDataset> dataset(new SptDataset(name, format::scratch_storage(""), false));
  dataset->show(std::move(reader));
  return dataset;
}

void SptDataset::show(std::shared_ptr<format::Reader> reader) {
  reader_ = std::move(reader);
  const format::Commit& commit = reader_->members().header.current;
  opened_commit_ = cat(commit.generation, ' ', commit.root_checksum);
  const format::Root& root = reader_->root();
  set_metadata(*this, root.metadata);
  for (std::size_t i = 0; i < root.layers.size(); ++i) {
    try {
      layers_.push_back(std::make_unique<SptLayer>(*this, i, root.layers[i].schema,
                                                   LayerOptions::parse(nullptr)));
    } catch (const Error& error) {
      throw Error(path_, ", layer ", root.layers[i].schema.name, ": ", error.what());
    }
    layers_.back()->attach(reader_);
  }
}

std::unique_ptr<SptDataset> SptDataset::create(const std::string& path) {
  const std::shared_ptr<format::Storage> storage = storage_for(path);
  auto writer =
      std::make_unique<format::Writer>(storage, anchored(path), format::WriteMode::replace);
  std::unique_ptr<SptDataset> dataset(new SptDataset(path, storage, true));
  dataset->writer_ = std::move(writer);
  return dataset;
}

SPT_CONST_SINCE_3_12 OGRLayer* SptDataset::GetLayer(int index) SPT_CONST_SINCE_3_12 {
  return index >= 0 && index < GetLayerCount() ? layers_[static_cast<std::size_t>(index)].get()
                                               : nullptr;
}

int SptDataset::TestCapability(const char* name) SPT_CONST_SINCE_3_12 {
  // Without the one for curves and the last two below, GDAL would drop curves, a second geometry
  // field and field domains in silence before the driver saw them. With them, it can refuse or
  // warn.
  if (EQUAL(name, ODsCMeasuredGeometries) || EQUAL(name, ODsCZGeometries) ||
      EQUAL(name, ODsCCurveGeometries))
    return TRUE;
  if (!updatable()) return FALSE;
  for (const char* offered : {ODsCCreateLayer, ODsCDeleteLayer, ODsCRandomLayerWrite,
                              ODsCCreateGeomFieldAfterCreateLayer, ODsCAddFieldDomain}) {
    if (EQUAL(name, offered)) return TRUE;
  }
  return FALSE;
}

const char* SptDataset::GetMetadataItem(const char* name, const char* domain) {
  if (name != nullptr && domain != nullptr && EQUAL(name, kCommitKey) && EQUAL(domain, kDriverName))
    return opened_commit_.c_str();
  return GDALDataset::GetMetadataItem(name, domain);
}

char** SptDataset::GetFileList() {
  return guarded<char**>(nullptr, [&] {
    CPLStringList names;
    for (const format::Member member : format::kMembers) {
      names.AddString(
          (reader_ ? reader_->members().file(member).path() : format::plain_name(path_, member))
              .c_str());
    }
    return names.StealList();
  });
}

// The domain is held until closing: without it, ogr2ogr's Arrow path would swap codes for labels.
bool SptDataset::AddFieldDomain(std::unique_ptr<OGRFieldDomain>&& domain, std::string& reason) {
  if (!updatable()) {
    reason = "The data set is open for reading only";
    return false;
  }
  const std::string name = domain->GetName();
  warn(
      path_, ": SPT does not store field domains, so ", name,
      " is left out and its fields keep their plain values. -resolveDomains adds the descriptions");
  m_oMapFieldDomains[name] = std::move(domain);
  return true;
}

OGRLayer* SptDataset::create_layer(const char* name, const OGRGeomFieldDefn& geometry,
                                   CSLConstList options) {
  return guarded<OGRLayer*>(nullptr, [&] {
    const LayerOptions parsed = LayerOptions::parse(options);
    format::Schema schema;
    schema.name = name;
    schema.text_is_utf8 = true;
    set_geometry_column(schema, geometry);
    schema.geometry_column = parsed.geometry_column.value_or(schema.geometry_column);
    schema.id_column = parsed.id_column.value_or("");
    change([&](format::Writer& writer) {
      if (writer.find_layer(name)) {
        throw UsageError(path_, ": layer ", name,
                         " exists. Use -append, -overwrite or another name");
      }
      layers_.push_back(
          std::make_unique<SptLayer>(*this, writer.add_layer(schema), schema, parsed));
    });
    return layers_.back().get();
  });
}

OGRErr SptDataset::DeleteLayer(int index) {
  return guarded<OGRErr>(OGRERR_FAILURE, [&] {
    if (GetLayer(index) == nullptr) throw UsageError(path_, ": there is no layer number ", index);
    change([&](format::Writer& writer) {
      layers_.erase(layers_.begin() + index);
      writer.remove_layer(static_cast<std::size_t>(index));
      for (std::size_t i = 0; i < layers_.size(); ++i) layers_[i]->renumber(i);
      if (!layers_.empty()) return;
      // Nothing of the old files is needed any more, so new ones take their place and free the
      // space.
      writer_.reset();
      writer_ = std::make_unique<format::Writer>(storage_, location_, format::WriteMode::replace);
    });
    return OGRERR_NONE;
  });
}

format::Writer& SptDataset::writer() {
  if (!updatable()) throw UsageError(path_, ": the data set is open for reading only");
  if (abandoned_) throw IoError(path_, ": nothing is saved after a failed write");
  if (writer_) return *writer_;
  auto opened = std::make_unique<format::Writer>(storage_, location_, format::WriteMode::append);
  const format::Commit& seen = reader_->members().header.current;
  if (opened->last_commit().id != seen.id || opened->last_commit().generation != seen.generation) {
    throw IoError(path_,
                  ": another writer has changed the data set since it was opened. Open it again");
  }
  writer_ = std::move(opened);
  return *writer_;
}

void SptDataset::abandon() {
  abandoned_ = true;
  writer_.reset();
}

bool SptDataset::metadata_changed() {
  if (!updatable()) return false;
  const format::Root& root = reader_->root();
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    if (metadata_of(*layers_[i]) != root.layers[i].schema.metadata) return true;
  }
  return metadata_of(*this) != root.metadata;
}

void SptDataset::commit() {
  format::Writer& target = writer();
  try {
    for (const auto& layer : layers_) layer->finish(target);
    target.metadata() = metadata_of(*this);
    target.commit();
    reader_ = target.reader(verify_);
  } catch (...) {
    abandon();
    throw;
  }
  writer_.reset();
  for (const auto& layer : layers_) layer->attach(reader_);
}

const std::shared_ptr<format::Reader>& SptDataset::reader() {
  if (writer_ || abandoned_) commit();
  return reader_;
}

bool SptDataset::discard() {
  return guarded(false, [&] {
    abandon();
    if (storage_->open(location_, format::Access::read)) format::delete_set(*storage_, location_);
    return true;
  });
}

bool SptDataset::save() {
  return guarded(false, [&] {
    if (writer_ || abandoned_ || metadata_changed()) commit();
    return true;
  });
}

}  // namespace spt::driver
