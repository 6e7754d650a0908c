// How a job that draws features shares out its working memory.
#pragma once

#include "core/burn/backend.h"
#include "lib/options/groups.h"

namespace spt {

/// Half of the working memory is for the tile.
inline std::size_t tile_bytes(const Resources& resources) {
  return resources.working_bytes() / 2;
}

/// Shares the other half among the threads. Configuration options can override each size.
burn::Tuning tuning_for(const ResourceOptions& resources, const OpenOptions& open);

}  // namespace spt
