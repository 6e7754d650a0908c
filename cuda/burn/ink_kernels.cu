// Draws a map: a warp decodes a strip and projects it, and joins the dabs of neighbouring lanes.
#include "core/burn/ink_rule.h"
#include "cuda/burn/samples.cuh"

namespace spt::cuda {
namespace {

using Inker = burn::Inker<burn::SharedWords>;

/// A segment of more pixels than this, with its width, is drawn by its whole warp.
constexpr double kLongStroke = 16;

struct Stroke {
  burn::Segment segment;
  burn::Nib nib;
};

// The last of each run of equal dabs draws them all. Called by the whole warp.
__device__ void draw_dabs(const Inker& inker, const burn::Nib& nib, burn::Dab dab, bool is_dab) {
  const int4 key = {is_dab ? dab.x : INT32_MIN, dab.y, static_cast<int>(nib.colour),
                    __float_as_int(nib.width)};
  const int4 before = warp::from_previous_lane(key, key);
  const unsigned firsts = 1 | warp::vote(key.x != before.x || key.y != before.y ||
                                         key.z != before.z || key.w != before.w);
  const std::uint32_t own = is_dab ? dab.mass : 0;
  const std::uint32_t so_far = warp::running_sum(own);
  const unsigned first = kWarpSize - 1 -
                         __clz(static_cast<int>(firsts << (kWarpSize - 1 - warp::lane()) >>
                                                (kWarpSize - 1 - warp::lane())));
  dab.mass = so_far - warp::from_lane(so_far - own, first);
  if (!is_dab || ((firsts >> 1 | 1U << (kWarpSize - 1)) >> warp::lane() & 1) == 0) return;
  inker.add_ink(nib, dab);
  inker.cover(nib, dab);
}

// A warp goes one point into the next strip, for the segment that ends there.
__global__ void __launch_bounds__(kBlockThreads, 4) ink_strip(const __grid_constant__ Batch batch) {
  const auto number = warp::from_lane(static_cast<std::uint32_t>(warp::number()), 0);
  if (number >= batch.strip_count) return;
  const StripTask task = batch.strips[number];
  const BlockTask block = batch.blocks[task.block];
  const burn::PartTable& parts = batch.part_tables[task.block];
  const Window& window = batch.canvas.window;
  const Inker inker = {batch.canvas};
  const std::uint32_t first = task.strip * format::kStripPoints;
  const std::uint32_t next_strip = first + format::kStripPoints;
  const unsigned me = 1U << warp::lane();
  std::uint32_t parts_before = task.parts_before - block.first_part;
  StripReader reader(block, task.strip);
  Point last = {0, 0};
  for (std::uint32_t group = first; group <= next_strip && group < block.point_count;
       group += kWarpSize) {
    if (group == next_strip) reader = StripReader(block, task.strip + 1);
    const std::uint32_t index = group + warp::lane();
    const Point to = ExactSample::read(batch, block, batch.blocks[task.block], reader, index).pixel;
    const Point from = warp::from_previous_lane(to, last);
    last = to;
    const unsigned starts = block.starts[group / kWarpSize];
    burn::Part part{};
    if (index < block.point_count && index <= next_strip)
      part = parts[parts_before + __popc(starts & (me | (me - 1))) - 1];
    parts_before += __popc(starts);
    const bool is_point =
        part.drawn_as == burn::DrawnAs::point && (starts & me) != 0 && index < next_strip;
    const bool is_segment =
        part.drawn_as == burn::DrawnAs::line && (starts & me) == 0 && index > first;
    const burn::Nib nib = burn::Nib::of(batch.drawing.inking, part);
    const double length = burn::length_of(from, to);
    const bool is_short = is_segment && length <= burn::kLongestDab;
    const Point middle = is_point ? to : Point{(from.x + to.x) / 2, (from.y + to.y) / 2};
    draw_dabs(inker, nib,
              {burn::subpixel_of(middle.x, window.left), burn::subpixel_of(middle.y, window.top),
               static_cast<std::uint32_t>(is_short ? burn::mass_of(length) : burn::kMassUnit)},
              is_point || is_short);

    const Stroke stroke = {{{from.x, from.y, 0}, {to.x, to.y, 0}}, nib};
    const bool is_stroke = is_segment && !is_short && burn::is_drawable(stroke.segment.from) &&
                           burn::is_drawable(stroke.segment.to) &&
                           !burn::misses(stroke.segment, window, batch.drawing.reach);
    const bool is_long = is_stroke && length + nib.width > kLongStroke;
    if (is_stroke && !is_long) inker.stroke(nib, stroke.segment, {});
    warp::work_together(is_long, stroke, [&](const Stroke& shared) {
      inker.stroke(shared.nib, shared.segment,
                   {static_cast<int>(warp::lane()), static_cast<int>(kWarpSize)});
    });
  }
}

}  // namespace

void ink_strips(Launcher& launcher, const Batch& batch) {
  launcher.call(ink_strip, std::size_t{batch.strip_count} * kWarpSize, batch);
}

}  // namespace spt::cuda
