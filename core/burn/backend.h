// What the section pipeline asks of a device.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/burn/estimate.h"
#include "core/burn/host_canvas.h"
#include "core/burn/runs.h"
#include "core/common/parallel.h"
#include "core/format/directory.h"
#include "core/format/point_codec.h"
#include "core/project/atlas.h"
#include "core/source/repairs.h"

namespace spt::burn {

/// One checked block. It points into memory that lasts only for the call that receives it.
struct BlockToDraw {
  const format::BlockEntry* entry = nullptr;
  format::PointView points;
  bool is_on_map = false;  ///< The host has placed it.
  /// One bit for each point, set if it starts a part, and padded to whole strips.
  std::span<const std::uint64_t> start_bits;
  /// Empty for a plain block: lines only, all drawn by the centre rule on a one-band cover canvas.
  PartTable parts;
  std::span<const double> z;  ///< Empty unless it gives the values or the radii.
  /// How the CPU takes the points to the map. Null if they are there already.
  const project::Transformer* to_map = nullptr;
  /// If set, these hold every point, and a GPU uses them in place of the drawing's pipeline.
  const project::Excerpt* charts = nullptr;
  const PixelEstimate* estimate = nullptr;   ///< For the centre rule or wide_lines.h. No rings.
  const source::Repairs* repairs = nullptr;  ///< Set if it is measured. It outlasts the burn.
  bool has_rings = false;                    ///< Or is measured, which takes the same arrays.
  bool is_scattered = false;     ///< Its part of the canvas is too large to stay in the cache.
  bool reaches_outside = false;  ///< Of the canvas, so that skipping parts of it may pay.
  /// A block that touches several tiles is drawn once for each, and counted for the first.
  bool count_failures = false;
};

struct LaneReport {
  std::uint64_t failed_points = 0;
  double load_seconds = 0;
  double draw_seconds = 0;
  /// The rank of each unit that was repaired, once for each tile that it reached.
  std::vector<std::uint64_t> repaired{};

  void add(const LaneReport& other) {
    failed_points += other.failed_points;
    load_seconds += other.load_seconds;
    draw_seconds += other.draw_seconds;
    repaired.insert(repaired.end(), other.repaired.begin(), other.repaired.end());
  }
};

/// Where a backend keeps the blocks that it has been sent, to draw them again on any grid. It
/// serves one set of layers and selectors, whose boxes it must not outlive, and drawings that
/// differ only in their grid and inking.
class Residence {
 public:
  virtual ~Residence() = default;
};

struct KeptBlock {
  bool is_on_map = false;
};

/// One host thread's way into a backend: its buffers, and on a GPU its stream.
class Lane {
 public:
  virtual ~Lane() = default;

  /// The best place to read the next block's points to: 16-byte aligned, and good until the call
  /// after the next draw().
  virtual std::uint8_t* room_for_points(std::size_t bytes) {
    if (room_.size() < bytes) room_.resize(bytes);
    return room_.data();
  }
  /// May return before the block is drawn. `drawing` lasts until finish().
  virtual void draw(const Drawing& drawing, const BlockToDraw& block,
                    const Checkpoint& checkpoint) = 0;
  /// Null unless the backend's residence has the block, which then needs no preparing.
  virtual const KeptBlock* find_kept(const format::BlockEntry& /*entry*/) { return nullptr; }
  virtual void draw_kept(const Drawing& /*drawing*/, const KeptBlock& /*block*/,
                         const Checkpoint& /*checkpoint*/) {}
  /// Waits until everything is drawn, and reports on the work since the last call.
  virtual LaneReport finish(const Checkpoint& checkpoint) = 0;

 private:
  format::Bytes room_;
};

using TakeRuns = std::function<void(std::span<const Run>)>;

/// Which blocks the CPU draws into runs. See runs.h.
enum class Binning { never, where_it_pays, always };

/// Choices that decide speed and memory, never pixels. Tests make the sizes tiny.
struct Tuning {
  std::size_t section_bytes = 4 << 20;    ///< The most of a .pnt that a thread takes at once.
  std::size_t marks = 1 << 21;            ///< A lane with more marks than this halves its window.
  std::size_t staging_bytes = 2 << 20;    ///< The size of each of a GPU lane's two pinned buffers.
  std::size_t batch_bytes = 8 << 20;      ///< A GPU lane launches when it has sent this much.
  std::size_t queue_segments = 1 << 15;   ///< With 0, one GPU thread draws even a long segment.
  std::size_t preview_bytes = 128 << 20;  ///< The memory for blocks checked while CUDA starts.
  unsigned preview_threads = 8;           ///< More would slow the thread that starts CUDA.
  std::size_t run_bytes = 256 << 20;      ///< More runs than this go to a scratch file.
  Binning binning = Binning::where_it_pays;
  bool estimates = true;     ///< Otherwise every vertex is transformed exactly.
  bool map_sections = true;  ///< Otherwise blocks are read, one at a time.
  bool time_kernels = false;
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string name() const = 0;

  /// For the tiles from now on, and null for none. Blocks with estimates or Z cannot be kept.
  virtual void keep_blocks_in(Residence* /*residence*/) {}

  /// From now on lanes draw on a blank canvas of the shape of `host`.
  virtual void begin_tile(const Canvas& host) = 0;
  /// Lanes are numbered from zero, and last as long as the backend.
  virtual Lane& lane(unsigned number) = 0;
  /// Merges what the finished lanes drew into the host canvas. If that is blank and has no words,
  /// it may instead return its flags.
  virtual PackedFlags end_tile(bool host_is_blank) = 0;
};

/// `takes_turns` promises that no two lanes draw at once.
std::unique_ptr<Backend> make_cpu_backend(unsigned lanes, const Tuning& tuning,
                                          bool takes_turns = false);

}  // namespace spt::burn
