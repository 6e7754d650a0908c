// A job's vector source: one or more files, folders, zip archives and open data sets.
#pragma once

#include <deque>

#include "lib/vector/source_input.h"

namespace spt {

/// The format::bit_of() each kind of part that the layers have, before -where.
unsigned kinds_of_parts(const std::vector<SourceLayer>& layers);

/// The points of the features that were read.
std::uint64_t stored_points(const std::vector<SourceLayer>& layers);

/// The most memory that the blocks of sources other than triples take. The rest goes to disk.
inline std::size_t spool_bytes(const Resources& resources) {
  return resources.working_bytes() / 2;
}

class VectorSource {
 public:
  /// What a folder stands for, if it is the only source and GDAL can open it as one data set.
  enum class Folder { gdal_data_set, all_data_sets };

  /// Lists the inputs, opens them if there is just one, and reads no feature yet.
  explicit VectorSource(SourceOptions options, Folder folder = Folder::gdal_data_set);

  /// Every file that the source consists of, and the job's `other_input`.
  std::vector<std::string> files(const std::string& other_input) const;
  bool has_several_inputs() const { return inputs_.size() > 1; }
  bool is_triple() const { return inputs_.size() == 1 && kept_.front()->is_triple(); }
  /// The memory that the layers which were read hold on to.
  std::size_t held_bytes() const { return held_bytes_; }

  /// The layers last as long as this object. Those of several inputs come in the order that their
  /// features would have in a triple merged of them.
  std::vector<SourceLayer> read_layers(const LayerNeeds& needs, const Progress& progress,
                                       const Notify& notify);

 private:
  bool stays_whole(const std::string& folder, Folder meaning);
  std::vector<SourceLayer> read_several(const LayerNeeds& needs, const Spooling& spooling,
                                        const Progress& progress, const Notify& notify);
  std::vector<SourceLayer> in_merged_order(std::vector<SourceLayer> layers) const;

  SourceOptions options_;
  std::vector<DatasetRef> inputs_;
  /// The source is a folder of shapefiles, in which other files need not be vector data.
  bool has_strays_ = false;
  std::deque<std::unique_ptr<SourceInput>> kept_;  ///< Those that layers still read from.
  std::size_t held_bytes_ = 0;
};

}  // namespace spt
