// A burn whose source has been opened and whose grid and bands have been decided. Any window of it
// can then be drawn, with the pixels that the whole would have there.
#pragma once

#include "lib/burn/burn.h"
#include "lib/burn/resources.h"
#include "lib/burn/tile_loop.h"
#include "lib/grid/placement.h"

namespace spt::apps {

/// For one thread at a time.
class BurnJob {
 public:
  enum class Use {
    whole,    ///< One run, of all of window(), into the output that the options name.
    windows,  ///< Any number of runs, each into a new raster.
  };

  /// Reports progress from 0 to planning_share().
  BurnJob(BurnOptions options, Use use, const Progress& progress, const Notify& notify);

  /// The part of the full grid that the options ask for.
  const burn::Window& window() const { return window_; }
  /// The raster that all of window() would make. Not for an update.
  const RasterSpec& raster() const { return raster_; }
  /// Differs whenever the features that are drawn may.
  std::string source_state() const;
  double planning_share() const { return planning_share_; }
  const StageTimes& planning_seconds() const { return planning_seconds_; }

  /// False if the directory alone shows that `part` of the full grid gets no feature.
  bool can_reach(const burn::Window& part);

  /// Burns `part` of the full grid into `path`, or into memory if that is empty.
  BurnResult run(const burn::Window& part, const std::string& path, const Progress& progress,
                 const Notify& notify);

 private:
  void check_output(const std::string& path, bool exists) const;
  void check_window_output(const std::string& path) const;
  void plan_raster(GDALDriver& driver);
  std::uint64_t stored_points() const;
  std::vector<burn::LayerJob> styled_jobs(const Progress& progress);
  BurnResult draw(TileWork& work, RasterOutput& output, const Progress& progress,
                  const Notify& notify);

  const BurnOptions options_;
  Resources resources_;
  bool output_exists_;
  bool compatible_;
  bool updating_;
  bool started_gpu_ = false;
  Source source_;
  std::shared_ptr<GDALDataset> existing_;
  std::vector<SourceLayer> layers_;
  Placement placement_;
  burn::Window window_;
  std::optional<ValuePlan> values_;
  RasterSpec raster_;
  std::vector<burn::LayerJob> geometry_jobs_;
  std::vector<burn::LayerJob> inverted_jobs_;    ///< Made by the first run with -i.
  std::optional<burn::BlockIndex> whole_index_;  ///< Made by the first can_reach().
  double planning_share_ = 0;
  StageTimes planning_seconds_;
};

}  // namespace spt::apps
