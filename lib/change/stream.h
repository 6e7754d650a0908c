// Sets up the streaming engine from flags, for plain arrays.
#pragma once

#include <string>
#include <vector>

#include "core/change/streaming_cca.h"

namespace spt {

/// Takes -window, -threshold, -sample, -seed, -device and -threads.
std::unique_ptr<change::StreamingCca> open_stream(int x_count, int y_count,
                                                  const std::vector<std::string>& arguments);

}  // namespace spt
