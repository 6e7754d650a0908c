// Applies -where, -by and -a to the blocks of a layer, reading only the columns that they name.
#pragma once

#include "core/source/placed_layer.h"
#include "lib/vector/band_classes.h"

namespace spt::apps {

/// The form that a canvas needs its values in.
struct ValueForm {
  enum class Kind { unused, cell, real_addend, integer_addend };

  Kind kind = Kind::unused;
  burn::CellType cell;
  bool skips_null = false;  ///< Otherwise a null is zero, as in gdal_rasterize.
  bool skips_nan = false;
  bool skips_text = false;  ///< Makes NaN of text that is no number, where atof() would give 0.
};

/// Returns an empty function if every feature is drawn alike. The arguments outlive it.
std::function<burn::Styler()> styler_factory(const BurnOptions& options, const SourceLayer& layer,
                                             const ValueForm& form, const BandClasses* classes);

}  // namespace spt::apps
