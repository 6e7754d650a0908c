// Unites the layers of many inputs in one writer: fields by name, types by widening.
#pragma once

#include "core/format/writer.h"
#include "lib/merge/input_reader.h"

namespace spt {

class LayerUnion {
 public:
  /// `output` is the name under which the writer's existing layers appear in messages.
  LayerUnion(format::Writer& writer, const std::string& output);

  /// Throws UsageError if the layer's CRS differs from that of the one it joins.
  void start_layer(const LayerStart& start);
  void add_block(format::EncodedBlock block);

  /// Remembers the present state, so that undo() can return to it.
  void mark();
  void undo();

  std::uint64_t features_added() const { return features_added_; }
  /// The inputs that gave each layer its CRS.
  const std::string& origin_of(std::size_t layer) const { return origins_[layer]; }

 private:
  void unite_geometry(format::Schema& target, const LayerStart& start);
  void unite_fields(format::Schema& target, const format::Schema& source);

  struct Mark {
    std::map<std::size_t, std::string> origins;  ///< Those that have changed since, by layer.
    std::uint64_t features_added = 0;
  };

  format::Writer& writer_;
  std::vector<std::string> origins_;
  std::size_t layer_ = 0;
  std::vector<std::size_t> field_of_column_;
  std::uint64_t features_added_ = 0;
  Mark mark_;
};

}  // namespace spt
