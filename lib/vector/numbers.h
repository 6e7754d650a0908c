// A field as numbers, for what only styles a feature.
#pragma once

#include "lib/vector/source_layer.h"

namespace spt {

/// Null becomes NaN, and so does text that is no number.
void read_numbers(const format::Column& column, std::vector<double>& out);

/// The greatest width of the layers' `width_field`, or 0. Warns of features that have none above 0.
double greatest_width(const std::vector<SourceLayer>& layers, unsigned threads);

}  // namespace spt
