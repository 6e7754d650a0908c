// Finds the CSV files that GDAL would misread in silence.
#pragma once

#include <string>

namespace spt {

/// Looks at the first rows for more cells than the header has, and for numbers whose point may mark
/// thousands. Throws IoError if every row is too long, and otherwise warns. Anything but a regular
/// file is passed over, because a pipe can be read only once.
void check_csv(const std::string& path);

}  // namespace spt
