// The GPU as a backend of the burn. This needs no CUDA header, and exists in CPU-only builds too.
#pragma once

#include "core/burn/backend.h"

namespace spt::cuda {

/// Waits for start(). The backend keeps its streams and buffers from one burn to the next.
std::unique_ptr<burn::Backend> make_burn_backend(unsigned lanes, const burn::Tuning& tuning);

/// For such a backend. All those of the process together hold at most `most_bytes`.
std::shared_ptr<burn::Residence> make_residence(std::size_t most_bytes);

/// Waits for start(). The lane gives its hits to `take`, and `canvas` has no arrays. See listing.h.
std::unique_ptr<burn::Lane> make_listing_lane(const burn::Canvas& canvas,
                                              const burn::Tuning& tuning, burn::TakeRuns take);

}  // namespace spt::cuda
