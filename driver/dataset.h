// A triple as a GDAL data set. Changes are collected by a writer and committed on closing, on
// flushing, and before anything is read back.
#pragma once

#include "core/format/writer.h"
#include "driver/gdal_versions.h"

namespace spt::driver {

class SptLayer;

class SptDataset final : public DatasetBase {
 public:
  /// These throw.
  static std::unique_ptr<SptDataset> open(const std::string& path, bool update,
                                          CSLConstList options,
                                          format::Mapping mapping = format::Mapping::automatic);
  static std::unique_ptr<SptDataset> create(const std::string& path);
  /// Read-only, for a set that has no files. `name` is for messages.
  static std::unique_ptr<SptDataset> of(const std::string& name,
                                        std::shared_ptr<format::Reader> reader);
  ~SptDataset() override;

  int GetLayerCount() SPT_CONST_SINCE_3_12 override { return static_cast<int>(layers_.size()); }
  SPT_CONST_SINCE_3_12 OGRLayer* GetLayer(int index) SPT_CONST_SINCE_3_12 override;
  int TestCapability(const char* name) SPT_CONST_SINCE_3_12 override;
  char** GetFileList() override;
  const char* GetMetadataItem(const char* name, const char* domain) override;
  OGRErr DeleteLayer(int index) override;
  bool AddFieldDomain(std::unique_ptr<OGRFieldDomain>&& domain, std::string& reason) override;

  const std::string& path() const { return path_; }
  bool updatable() const { return eAccess == GA_Update; }

  /// Commits any changes first.
  const std::shared_ptr<format::Reader>& reader();

  /// Runs a change. Any failure but a UsageError leaves it half done, so nothing is committed
  /// after.
  template <typename Change>
  void change(Change apply) {
    format::Writer& target = writer();
    try {
      apply(target);
    } catch (const UsageError&) {
      throw;
    } catch (...) {
      abandon();
      throw;
    }
  }

  bool save() override;
  bool discard() override;

 private:
  SptDataset(std::string path, std::shared_ptr<format::Storage> storage, bool update);

  OGRLayer* create_layer(const char* name, const OGRGeomFieldDefn& geometry,
                         CSLConstList options) override;
  void show(std::shared_ptr<format::Reader> reader);
  format::Writer& writer();
  bool metadata_changed();
  void commit();
  void abandon();

  std::string path_;  ///< As it was given.
  std::string location_;
  std::string opened_commit_;
  std::shared_ptr<format::Storage> storage_;
  format::Verify verify_ = format::Verify::blocks;
  std::shared_ptr<format::Reader> reader_;
  std::unique_ptr<format::Writer> writer_;  ///< Null while there are no changes.
  bool abandoned_ = false;
  std::vector<std::unique_ptr<SptLayer>> layers_;
};

}  // namespace spt::driver
