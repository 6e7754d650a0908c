// From the value options to what the canvas keeps, the bands of a new raster, and how one becomes
// the other.
#pragma once

#include "core/burn/drawn_tile.h"
#include "core/source/block_index.h"
#include "lib/burn/options.h"
#include "lib/raster/output.h"
#include "lib/vector/selector.h"

namespace spt {

struct OutputBand {
  int number = 1;
  GDALDataType type = GDT_Byte;  ///< The type in which its cells are computed.
  burn::BandRecipe recipe;
  /// What a cell holds before the burn. Without it, cells are read from the raster.
  std::optional<std::uint64_t> background;
  /// Whether cells that nothing reaches must be written too.
  bool writes_background = false;
  /// Each cell gets the number, from 1, of the canvas's band that has the greatest sum there.
  bool takes_greatest_class = false;
};

class ValuePlan {
 public:
  /// `options` and `classes`, which is null without -by, outlive it.
  ValuePlan(const BurnOptions& options, bool compatible, bool updating,
            const std::vector<SourceLayer>& layers, const BandClasses* classes);

  const BandClasses* classes() const { return classes_; }
  int canvas_bands() const {
    return classes_ != nullptr && !options_.burns_codes()
               ? static_cast<int>(classes_->names().size())
               : 1;
  }

  /// Whether a new raster needs to know only which pixels are reached.
  bool only_covers() const { return is_constant() && !is_sum(); }

  /// Sets the type, the bands and the nodata value.
  void describe_new_raster(RasterSpec& spec) const;
  /// Decides how each band that is burned follows from the canvas. `nodata` is a new raster's.
  std::vector<OutputBand> plan_bands(const SinkLayout& sink,
                                     const std::optional<CellValue>& nodata) const;
  /// The form in which the canvas needs the values of -a, for those bands.
  ValueForm value_form(const std::vector<OutputBand>& bands) const;
  /// What the canvas keeps for a pixel. A sum of -a reads the values of the indexed blocks for
  /// that.
  burn::PixelLayout pixel_layout(const ValueForm& form, const burn::Drawing& drawing,
                                 std::span<const source::PlacedLayer> layers,
                                 const source::BlockIndex& index, unsigned threads) const;

 private:
  void describe_codes(RasterSpec& spec) const;
  bool is_constant() const;
  bool is_sum() const;
  bool replaces_earlier() const { return mode_ == MergeMode::last || mode_ == MergeMode::largest; }
  std::vector<CellValue> constants() const;
  void warn_of_changed_values(const OutputBand& band,
                              const std::optional<CellValue>& background) const;
  GDALDataType own_type() const;
  std::vector<int> band_numbers(const SinkLayout& sink) const;

  const BurnOptions& options_;
  bool compatible_;
  bool updating_;
  MergeMode mode_;
  std::vector<format::Field> value_fields_;  ///< One for each layer, with -a.
  Range heights_;                            ///< Of all layers, with -3d.
  const BandClasses* classes_;
};

}  // namespace spt
