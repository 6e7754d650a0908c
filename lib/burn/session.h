// Draws windows of a plan, each with the pixels that the whole would have there. What is slow to
// set up stays from one window to the next: the index, and the GPU's streams and buffers.
#pragma once

#include "core/burn/block_preparer.h"
#include "lib/burn/plan.h"

namespace spt {

/// The seconds of each stage. `read`, `load` and `convert_and_render` overlap, and are averages.
struct StageTimes {
  double startup = 0;
  double read = 0;
  double load = 0;
  double convert_and_render = 0;
  double transfer = 0;
  double write = 0;
  double total = 0;
};

struct BurnResult {
  GDALDatasetUniquePtr in_memory;  ///< The raster, if the output has no name.
  std::string devices;             ///< Their names, for the summary.
  std::string device;              ///< "cpu", "gpu" or "cpu+gpu".
  std::string crs;
  std::string transform;  ///< "none", "native" or "proj".
  int width = 0;
  int height = 0;
  unsigned threads = 0;
  bool reached_any_pixel = false;
  std::uint64_t points = 0;
  std::array<std::uint64_t, burn::kWays> points_by_way{};  ///< With those that failed.
  std::uint64_t blocks = 0;  ///< Each is counted once for each tile that drew it.
  std::uint64_t tiles = 0;
  StageTimes seconds;

  /// What -timing prints.
  std::string as_json() const;
};

/// For one thread at a time.
class BurnSession {
 public:
  /// `plan` outlives it.
  explicit BurnSession(const BurnPlan& plan) : plan_(plan) {}
  BurnSession(const BurnSession&) = delete;
  BurnSession& operator=(const BurnSession&) = delete;

  const BurnPlan& plan() const { return plan_; }

  /// False if the directory alone shows that no feature reaches `window`, a part of the full grid.
  bool can_reach(const Window& window);
  /// The sink holds just that window, or for an update the full grid.
  BurnResult draw(const Window& window, RasterSink& sink, const Progress& progress,
                  const Notify& notify);

 private:
  const source::BlockIndex& index_of(const Window& window);
  std::vector<source::PlacedLayer> layers_to_draw(const ValueForm& form, const Progress& progress);

  const BurnPlan& plan_;
  std::vector<source::PlacedLayer> inverted_;  ///< With -i, made for the first window.
  std::optional<source::BlockIndex> index_;
  std::shared_ptr<burn::Backend> gpu_;  ///< Null before its first use, and after a failure.
};

}  // namespace spt
