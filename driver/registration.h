#pragma once

#include <cpl_port.h>

#include "core/format/storage.h"

class GDALDataset;

namespace spt::driver {

class SptDataset;

inline constexpr const char* kDriverName = "SPT";
/// A metadata item, in the unlisted domain of the driver's name, that identifies what was opened.
inline constexpr const char* kCommitKey = "COMMIT";

/// Does nothing if a driver of that name is registered already.
void register_driver();

// A process may hold two copies of this code, in the plugin and in the library, and they may be of
// different releases. So neither may look inside the other's objects.

/// Null unless this copy made the data set.
SptDataset* as_own(GDALDataset& dataset);

/// Opens a triple to read with this copy, and with `mapping` unless the options have their own.
/// Null if `path` is no triple. Throws if it cannot be opened.
std::unique_ptr<GDALDataset> open_directly(const std::string& path, CSLConstList options,
                                           format::Mapping mapping);

/// What the open option MMAP asks for.
format::Mapping mapping_option(CSLConstList options, format::Mapping otherwise);

}  // namespace spt::driver
