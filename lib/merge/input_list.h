// Which data sets the inputs of a merge stand for.
#pragma once

#include "lib/merge/options.h"

namespace spt {

/// Expands folders, and leaves out the side files of other inputs, as a shell's `*` names them.
/// Warns of inputs that seem to hold the same data.
std::vector<DatasetRef> list_inputs(const MergeOptions& options);

}  // namespace spt
