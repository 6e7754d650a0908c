// One stored block, each piece of which is decoded when it is first asked for.
#pragma once

#include <optional>

#include "core/format/reader.h"

namespace spt::driver {

class LazyBlock {
 public:
  LazyBlock(std::shared_ptr<const format::Reader> reader, const format::BlockEntry& entry)
      : reader_(std::move(reader)),
        entry_(entry),
        columns_(reader_->root().layers[entry.layer].schema.fields.size()) {}

  const format::BlockEntry& entry() const { return entry_; }

  const format::Geometries& geometries() {
    if (!geometries_) {
      format::Geometries read;
      reader_->read_geometries(entry_, read);
      geometries_ = std::move(read);
    }
    return *geometries_;
  }

  const format::Column& ids() {
    if (!ids_) {
      format::Column read;
      read.words = reader_->read_ids(entry_);
      read.presence.assign(read.size(), format::Presence::set);
      ids_ = std::move(read);
    }
    return *ids_;
  }

  const format::ColumnTable& column_table() {
    if (!table_) table_ = reader_->read_column_table(entry_);
    return *table_;
  }

  const format::Column& column(std::size_t field) {
    std::optional<format::Column>& slot = columns_[field];
    if (!slot) {
      format::Column read;
      reader_->read_column(entry_, column_table(), field, read);
      slot = std::move(read);
    }
    return *slot;
  }

 private:
  std::shared_ptr<const format::Reader> reader_;
  format::BlockEntry entry_;
  std::optional<format::Geometries> geometries_;
  std::optional<format::Column> ids_;
  std::optional<format::ColumnTable> table_;
  std::vector<std::optional<format::Column>> columns_;
};

}  // namespace spt::driver
