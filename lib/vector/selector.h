// Applies -where, -by and -a to the blocks of a layer, reading only the columns that they name.
#pragma once

#include "core/source/placed_layer.h"
#include "lib/vector/band_classes.h"

namespace spt {

/// The form in which a job wants the values of -a.
struct ValueForm {
  /// Each value is the bits of a cell of the type below, of a double, or of an int64.
  enum class Kind { unused, cell, real_addend, integer_addend };

  Kind kind = Kind::unused;
  CellType cell;
  bool skips_null = false;  ///< Otherwise a null is zero, as in gdal_rasterize.
  bool skips_nan = false;
  bool skips_text = false;  ///< Makes NaN of text that is no number, where atof() would give 0.
  /// In place of a band, each feature gets the code of its class as a cell. Needs Kind::unused.
  bool codes_classes = false;
};

/// For PlacedLayer::make_selector. `layer` and `classes`, which may be null, outlive the result.
/// Warnings about the values come when its last copy is destroyed.
std::function<source::Selector()> selector_factory(const SourceLayer& layer, const ValueForm& form,
                                                   const BandClasses* classes);

}  // namespace spt
