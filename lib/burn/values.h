// From the value options to what the canvas keeps, the bands of a new raster, and how one becomes
// the other.
#pragma once

#include <gdal_priv.h>

#include "core/burn/host_canvas.h"
#include "core/source/block_index.h"
#include "lib/raster/output.h"
#include "lib/vector/selector.h"

namespace spt::apps {

struct OutputBand {
  int number = 1;
  GDALDataType type = GDT_Byte;  ///< In which its cells are computed.
  burn::BandRecipe recipe;
  /// What a cell holds before the burn. Without it, cells are read from the raster.
  std::optional<std::uint64_t> background;
  /// Whether cells that nothing reaches must be written too.
  bool writes_background = false;
  bool may_overflow = false;  ///< It holds sums, in an integer type that we did not choose.
};

class ValuePlan {
 public:
  ValuePlan(const BurnOptions& options, bool compatible, const std::vector<SourceLayer>& layers,
            unsigned threads);

  const BandClasses* classes() const { return classes_ ? &*classes_ : nullptr; }
  int canvas_bands() const { return classes_ ? static_cast<int>(classes_->names().size()) : 1; }

  /// Sets the type, the bands and the nodata value.
  void describe_new_raster(RasterSpec& spec) const;
  /// Decides how each band of the output follows from the canvas. Comes before the next two.
  std::vector<OutputBand> plan_bands(RasterOutput& output, const RasterSpec* created);

  ValueForm value_form() const;
  burn::PixelLayout pixel_layout(std::span<const burn::LayerJob> jobs,
                                 const burn::BlockIndex& index, unsigned threads) const;

 private:
  bool is_constant() const;
  bool is_sum() const;
  std::vector<double> constants() const;
  GDALDataType own_type() const;
  std::vector<int> band_numbers(GDALDataset& dataset, bool created) const;

  const BurnOptions& options_;
  bool compatible_;
  MergeMode mode_;
  std::vector<format::Field> value_fields_;  ///< One for each layer, with -a.
  std::optional<BandClasses> classes_;
  burn::CellType cell_;
  bool updating_ = false;
};

}  // namespace spt::apps
