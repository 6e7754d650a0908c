// Recognises the operations that our formulas cover, from the text that PROJ gives for them.
#pragma once

#include <optional>
#include <string_view>

#include "core/project/pipeline.h"

namespace spt {

/// Returns nothing unless every step and every parameter is understood.
std::optional<project::Pipeline> recognise_pipeline(std::string_view proj_string);

/// The change that `first` and then `second` make.
project::AxisChange then(const project::AxisChange& first, const project::AxisChange& second);

/// From a list of axis numbers, such as {2, -1}: which input axis feeds each output, and with what
/// sign.
std::optional<project::AxisChange> axis_order(int first, int second);

}  // namespace spt
