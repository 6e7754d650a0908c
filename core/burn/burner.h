// The section pipeline: threads take sections from one queue, prepare their blocks, and hand them
// to whichever device is ready.
#pragma once

#include <atomic>

#include "core/burn/block_feeder.h"
#include "core/burn/drawn_tile.h"
#include "core/burn/gpu_slot.h"
#include "core/burn/pixel_layout.h"
#include "core/common/progress.h"

namespace spt::burn {

/// Each point is counted once, however many tiles its block touches. Seconds are summed over
/// threads.
struct BurnReport {
  std::uint64_t points = 0;
  std::array<std::uint64_t, kWays> points_by_way{};
  std::uint64_t short_lines = 0;
  std::uint64_t jumps = 0;
  std::uint64_t torn_parts = 0;
  std::uint64_t invalid_features = 0;  ///< Those that were repaired before they were drawn.
  std::uint64_t cpu_blocks = 0;
  std::uint64_t gpu_blocks = 0;
  double read_seconds = 0;
  double transfer_seconds = 0;  ///< Wall-clock.
  LaneReport lanes;

  void add(const BurnReport& other);
  void count(const PreparedBlock& block);
  std::uint64_t repaired_features() const;
};

class Burner {
 public:
  /// The burner serves the window that `index` is focused on. The first three arguments outlive it.
  Burner(std::span<const source::PlacedLayer> layers, const source::BlockIndex& index,
         const Drawing& drawing, unsigned threads, const Tuning& tuning, GpuOffer gpu);

  /// May come once, before any tile is drawn. It draws into runs the blocks for which that pays,
  /// unless a GPU is required. `shape` gives the bands and the layout of the canvases to come.
  /// Returns false if no block was worth trying.
  bool bin(const Tiling& tiling, const Canvas& shape, std::shared_ptr<format::Storage> scratch,
           const Progress& progress);

  /// Draws a tile, whose host canvas is blank. If no block can reach it, that costs almost nothing.
  DrawnTile draw(const Canvas& canvas, const Progress& progress);

  const BurnReport& report() const { return report_; }
  /// The devices that drew something.
  std::string devices() const;
  /// Why an optional GPU was given up; empty if it was not.
  const std::string& gpu_failure() const { return gpu_.failure(); }

 private:
  struct alignas(64) Worker {
    BlockFeeder feeder;
    BurnReport report{};
  };
  struct BlockState {
    Preview preview;
    std::atomic<bool> previewed = false;
    bool counted = false;
    bool is_binned = false;
  };
  struct Queue {
    const std::vector<source::Section>& sections;
    const Canvas& canvas;
    std::atomic<std::size_t> next = 0;
    std::atomic<std::size_t> next_preview = 0;
  };

  std::vector<source::Section> sections_for(const Window& tile) const;
  PackedFlags draw_sections(const std::vector<source::Section>& sections, const Canvas& canvas,
                            bool has_runs, const Progress& progress);
  void add_runs(DrawnTile& tile, const Progress& progress) const;
  void work(unsigned thread, Queue& queue, const Checkpoint& checkpoint);
  void draw_section(const source::Section& section, const Canvas& canvas, Worker& worker,
                    Lane& lane, bool on_gpu, const Checkpoint& checkpoint);
  /// Returns false if there is nothing left to preview.
  bool preview_next(Queue& queue, Worker& worker, Lane& lane);
  double cpu_seconds_left() const;

  std::span<const source::PlacedLayer> layers_;
  const source::BlockIndex& index_;
  const Drawing& drawing_;
  Tuning tuning_;
  std::vector<Worker> workers_;
  std::vector<BlockState> blocks_;
  std::atomic<std::size_t> preview_bytes_ = 0;
  std::optional<RunStore> runs_;
  std::uint64_t binned_points_ = 0;
  std::unique_ptr<Backend> cpu_;
  GpuSlot gpu_;
  // The CPU's pace: its drawing so far, which is the work that a GPU would take over.
  std::atomic<std::uint64_t> paced_points_ = 0;
  std::atomic<double> paced_seconds_ = 0;
  std::atomic<double> paced_read_seconds_ = 0;
  BurnReport report_;
};

/// The range of the values that the selectors give the indexed blocks' features.
ValueRange survey_values(std::span<const source::PlacedLayer> layers,
                         const source::BlockIndex& index, bool integer_values, unsigned threads);

}  // namespace spt::burn
