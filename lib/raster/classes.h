// The names and the colours of a band of classes.
#pragma once

#include <gdal_priv.h>

namespace spt {

/// `names` are for the cells from 1 on. Cell 0 has none, and is transparent. A format or a type
/// that has no place for names or colours goes without.
void describe_classes(GDALRasterBand& band, const std::vector<std::string>& names);

}  // namespace spt
