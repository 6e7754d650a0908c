#include "lib/drawing/tuning.h"

#include "driver/registration.h"

namespace spt {

burn::Tuning tuning_for(const ResourceOptions& resources, const OpenOptions& open) {
  // Each mapping and unmapping takes a lock of the whole process and interrupts every other core.
  constexpr unsigned kMostThreadsThatMap = 4;
  // With what goes with it, and room for its list to grow.
  constexpr std::size_t kBytesPerMark = 32;
  constexpr std::size_t kLeastStagingBytes = 4096;
  const auto configured = [](const char* key, std::size_t size) -> std::size_t {
    return configured_number(key, static_cast<double>(size));
  };
  const unsigned threads = resources.thread_count();
  const std::size_t memory = resources.working_bytes();
  const std::size_t share = (memory - tile_bytes(resources)) / threads;
  burn::Tuning t;
  t.section_bytes = configured("SPT_SECTION_BYTES", std::min(t.section_bytes, share / 4));
  t.marks = configured("SPT_MARKS", std::min(t.marks, share / kBytesPerMark));
  t.preview_bytes = std::min(t.preview_bytes, memory / 8);
  t.run_bytes = configured("SPT_RUN_BYTES", memory / 8);
  if (const char* bins = CPLGetConfigOption("SPT_BINNING", nullptr))
    t.binning = CPLTestBool(bins) ? burn::Binning::always : burn::Binning::never;
  t.estimates = CPLTestBool(CPLGetConfigOption("SPT_ESTIMATE", "YES"));
  t.preview_threads =
      std::min<std::size_t>(configured("SPT_PREVIEW_THREADS", (threads + 1) / 2), threads);
  t.staging_bytes = std::max(configured("SPT_GPU_RING_BYTES", t.staging_bytes), kLeastStagingBytes);
  t.batch_bytes = configured("SPT_GPU_BATCH_BYTES", t.batch_bytes);
  t.queue_segments = configured("SPT_GPU_QUEUE_SEGMENTS", t.queue_segments);
  t.time_kernels = resources.timing;
  const format::Mapping mapping =
      driver::mapping_option(to_string_list(open.settings).List(), open.mapping);
  t.map_sections = mapping == format::Mapping::automatic ? threads <= kMostThreadsThatMap
                                                         : mapping == format::Mapping::always;
  return t;
}

}  // namespace spt
