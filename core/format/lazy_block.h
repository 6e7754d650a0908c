// One stored block, each piece of which is decoded when it is first asked for.
#pragma once

#include <optional>

#include "core/format/reader.h"

namespace spt::format {

class LazyBlock {
 public:
  LazyBlock(std::shared_ptr<const Reader> reader, const BlockEntry& entry)
      : reader_(std::move(reader)),
        entry_(entry),
        columns_(reader_->root().layers[entry.layer].schema.fields.size()) {}

  const BlockEntry& entry() const { return entry_; }

  const Geometries& geometries() {
    if (!geometries_) {
      Geometries read;
      reader_->read_geometries(entry_, read);
      geometries_ = std::move(read);
    }
    return *geometries_;
  }

  const Column& ids() {
    if (!ids_) {
      Column read;
      read.words = reader_->read_ids(entry_);
      read.presence.assign(read.size(), Presence::set);
      ids_ = std::move(read);
    }
    return *ids_;
  }

  const ColumnTable& column_table() {
    if (!table_) table_ = reader_->read_column_table(entry_);
    return *table_;
  }

  const Column& column(std::size_t field) {
    std::optional<Column>& slot = columns_[field];
    if (!slot) {
      Column read;
      reader_->read_column(entry_, column_table(), field, read);
      slot = std::move(read);
    }
    return *slot;
  }

 private:
  std::shared_ptr<const Reader> reader_;
  BlockEntry entry_;
  std::optional<Geometries> geometries_;
  std::optional<Column> ids_;
  std::optional<ColumnTable> table_;
  std::vector<std::optional<Column>> columns_;
};

}  // namespace spt::format
