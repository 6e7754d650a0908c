// Storage for any path that GDAL understands.
#pragma once

#include "core/format/storage.h"

namespace spt::driver {

bool is_virtual_path(std::string_view path);

/// GDAL's virtual file systems for /vsi paths, and the operating system for the rest.
std::shared_ptr<format::Storage> storage_for(const std::string& path,
                                             format::Mapping mapping = format::Mapping::automatic);

/// The same file even if the process changes its working folder, as it may before a writer commits.
std::string anchored(const std::string& path);

/// Unnamed temporary files in CPL_TMPDIR if that is set. Otherwise beside `output`, since /tmp is
/// often held in memory; and in the system's folder if `output` is empty or not in a writable
/// local one. The first `memory_bytes` stay in memory.
std::shared_ptr<format::ScratchStorage> scratch_storage_near(const std::string& output,
                                                             std::size_t memory_bytes = 0);

}  // namespace spt::driver
