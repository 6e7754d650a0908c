// The section pipeline: threads take sections from one queue, prepare their blocks, and hand them
// to whichever device is ready.
#pragma once

#include <atomic>
#include <functional>

#include "core/burn/block_preparer.h"
#include "core/burn/gpu_slot.h"
#include "core/burn/pixel_layout.h"

namespace spt::burn {

/// Each point is counted once, however many tiles its block touches. Seconds are summed over
/// threads.
struct BurnReport {
  std::uint64_t points = 0;
  std::uint64_t short_lines = 0;
  std::uint64_t jumps = 0;
  std::uint64_t cpu_blocks = 0;
  std::uint64_t gpu_blocks = 0;
  double read_seconds = 0;
  double transfer_seconds = 0;  ///< Wall-clock.
  LaneReport lanes;

  void add(const BurnReport& other);
};

class Burner {
 public:
  /// `jobs` and `index` outlive the burner.
  Burner(std::span<const LayerJob> jobs, const BlockIndex& index, unsigned threads,
         const Tuning& tuning, GpuOffer gpu);

  /// Draws on a blank host canvas. Returns false, at almost no cost, if no block can reach it.
  /// `progress` gets the share that is done, on the calling thread, and may throw to stop the work.
  bool draw(const Canvas& canvas, const std::function<void(double)>& progress);

  const BlockIndex& index() const { return index_; }
  const BurnReport& report() const { return report_; }
  /// The devices that drew something.
  std::string devices() const;
  /// Why an optional GPU was given up; empty if it was not.
  const std::string& gpu_failure() const { return gpu_.failure(); }

 private:
  struct alignas(64) Worker {
    std::vector<std::unique_ptr<BlockPreparer>> preparers;  ///< By job.
    BurnReport report;
  };
  struct BlockState {
    Preview preview;
    std::atomic<bool> previewed = false;
    bool counted = false;
  };
  struct Queue {
    const std::vector<Section>& sections;
    const Canvas& canvas;
    std::atomic<std::size_t> next = 0;
    std::atomic<std::size_t> next_preview = 0;
  };

  void draw_sections(const std::vector<Section>& sections, const Canvas& canvas,
                     const std::function<void(double)>& progress);
  void work(unsigned thread, Queue& queue, const std::atomic<bool>& failed,
            const std::function<void(double)>& progress);
  template <typename Visit>
  void for_each_block(const Section& section, Worker& worker, Lane& lane, Visit visit);
  void draw_section(const Section& section, const Canvas& canvas, Worker& worker, Lane& lane,
                    bool on_gpu);
  /// Returns false if there is nothing left to preview.
  bool preview_next(Queue& queue, Worker& worker, Lane& lane);
  double cpu_seconds_left() const;

  std::span<const LayerJob> jobs_;
  const BlockIndex& index_;
  Tuning tuning_;
  std::vector<Worker> workers_;
  std::vector<BlockState> blocks_;
  std::atomic<std::size_t> preview_bytes_ = 0;
  std::unique_ptr<Backend> cpu_;
  GpuSlot gpu_;
  // The CPU's pace: its drawing so far, which is the work that a GPU would take over.
  std::atomic<std::uint64_t> paced_points_ = 0;
  std::atomic<double> paced_seconds_ = 0;
  BurnReport report_;
};

/// The range of the values that the stylers give the indexed blocks' features.
ValueRange survey_values(std::span<const LayerJob> jobs, const BlockIndex& index,
                         bool integer_values, unsigned threads);

}  // namespace spt::burn
