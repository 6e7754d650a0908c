// Writes a table of zones in any of OGR's formats, so that it appears whole or not at all.
#pragma once

#include "core/common/progress.h"
#include "lib/raster/staged_file.h"
#include "lib/zonal/zone_table.h"

namespace spt {

class TableWriter {
 public:
  /// Refuses at once what can be refused. `options` outlive it, and `inputs` are files to spare.
  TableWriter(const ZonalOptions& options, const std::vector<std::string>& inputs);

  /// Throws UsageError if the format is known to hold fewer.
  void check_width(std::size_t columns) const;

  /// Returns the data set if the output has no name, and so is in memory.
  GDALDatasetUniquePtr write(const ZoneTable& table, const Progress& progress);

 private:
  OGRLayer& create_layer(GDALDataset& dataset, const ZoneTable& table);
  void write_rows(OGRLayer& layer, const ZoneTable& table, const Progress& progress);
  std::string as_plain_text(const std::string& text);
  bool is_format(std::string_view name) const { return same_name(driver_.GetDescription(), name); }

  const ZonalOptions& options_;
  std::string name_;  ///< For messages.
  GDALDriver& driver_;
  std::optional<StagedFile> staged_;
  std::uint64_t quoted_texts_ = 0;
};

}  // namespace spt
