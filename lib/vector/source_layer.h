// A layer that has been read for a job, and what the job asks of it.
#pragma once

#include "core/source/block_source.h"
#include "lib/crs/crs.h"
#include "lib/runtime/resources.h"

class OGRLayer;

namespace spt {

struct SourceLayer {
  /// In place of a column's index, for the ids of a triple's features.
  static constexpr std::size_t kIds = SIZE_MAX;

  std::string name;
  Crs crs;  ///< With -s_srs applied. Layers whose CRSs are given alike share one object.
  source::BlockSource features;
  /// The same layer before -where. Automatic grids and the bands of -by come from this, so that
  /// they are the same for every condition and every source format.
  source::BlockSource unfiltered;
  /// What the layer says its extent is, which gdal_rasterize builds its grid on.
  std::optional<Box> declared_extent;
  /// Only the features near the raster were read. `declared_extent` is that of all.
  bool is_narrowed = false;
  /// With several inputs, the extent of all the layers that a merge would unite with this one.
  std::optional<format::Extent> merged_extent;
  /// A condition that has yet to be applied to `features`, and the layer to compile it for.
  std::string pending_where;
  OGRLayer* definition = nullptr;
  /// The columns of -a, -by and -width, in both `features` and `unfiltered`.
  std::optional<std::size_t> value_field;
  std::optional<std::size_t> band_field;
  std::optional<std::size_t> width_field;
  std::vector<std::size_t> kept_fields;  ///< The columns of -select.

  /// The bounds of all its points, before -where. They are exact unless it is narrowed.
  Box box() const { return is_narrowed ? declared_extent.value() : extent().box; }
  const format::Extent& extent() const {
    return merged_extent ? *merged_extent : unfiltered.layer().extent;
  }
  const format::Field& field(std::size_t column) const {
    return column == kIds ? format::id_field() : features.layer().schema.fields[column];
  }
  static const format::Column& values_in(format::LazyBlock& block, std::size_t column) {
    return column == kIds ? block.ids() : block.column(column);
  }
};

/// What a job will ask of the layers. A source that is not a triple is read only as far as that.
struct LayerNeeds {
  std::string value_field{};
  std::string band_field{};
  std::string width_field{};
  std::vector<std::string> kept_fields{};
  bool all_fields = false;  ///< Each in the place that it has in its source.
  bool declared_extent = false;
  bool unfiltered = false;
  Resources resources{};
  std::string output{};  ///< Temporary files go beside it.
  /// If set, it may name an area that every feature which matters meets. It gets a layer that has
  /// only its CRS and its box, and whether that is the source's one layer and has one kind of
  /// geometry. Any thread may call it.
  std::function<std::optional<Box>(const SourceLayer& unread, bool is_alone)> area{};
};

}  // namespace spt
