// gdal_gpu_burn as library functions: they give a session its output. They need register_drivers(),
// warn through CPLError, and throw on failure.
#pragma once

#include "lib/burn/session.h"

namespace spt {

/// For a command line, whose last name is the output. Throws UsageError if that looks like a
/// source, because the output was forgotten.
void refuse_source_as_output(const BurnOptions& options);

/// Plans a burn, and draws all of it into the output that the options name.
BurnResult burn_vectors(const BurnOptions& options, const Progress& progress, const Notify& notify);

/// Draws a window of the full grid into the new file `path`, or into memory if that is empty.
BurnResult burn_window(BurnSession& session, const Window& window, const std::string& path,
                       const Progress& progress, const Notify& notify);

}  // namespace spt
