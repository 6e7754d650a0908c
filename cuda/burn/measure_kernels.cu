// Measures features: a thread for each vertex or deposit, and a warp for each part.
#include <cub/device/device_scan.cuh>

#include "cuda/burn/measuring.h"
#include "cuda/runtime/warp.cuh"

namespace spt::cuda {
namespace {

using burn::Deposit;
using burn::Outline;
using burn::Share;
using burn::Stretch;

static_assert(burn::kPartialSums == kWarpSize);
/// An edge of more pixels than this is shared by its warp, as is a stretch of more cells than that.
constexpr double kLongEdge = 32;
constexpr int kWideStretch = 4;

__device__ Share all_lanes() {
  return {static_cast<int>(warp::lane()), static_cast<int>(kWarpSize)};
}

__device__ Outline outline_of(const Measuring& job, std::uint32_t part) {
  return Outline::of(job.parts[part], job.vertices.points);
}

__device__ bool is_drawable(const Measuring& job, std::uint32_t part) {
  return job.parts[part].drawn_as != burn::DrawnAs::skipped &&
         job.vertices.dropped[job.parts[part].unit] == 0;
}

__device__ PartState& unit_of(const Measuring& job, std::uint32_t part) {
  return job.states[job.parts[part].unit];
}

__device__ bool is_wanted(const Measuring& job, std::uint32_t part) {
  return is_drawable(job, part) && unit_of(job, part).meets_window != 0;
}

/// Called by a whole warp.
template <typename Term>
__device__ double sum_over(const Outline& outline, Term term) {
  double own = 0;
  for (std::uint32_t i = warp::lane(); i < outline.count; i += kWarpSize) own += term(i);
  double sum = 0;
  for (unsigned lane = 0; lane < min(outline.count, kWarpSize); ++lane)
    sum += warp::from_lane(own, lane);
  return sum;
}

__global__ void __launch_bounds__(kBlockThreads)
    place_vertex(const __grid_constant__ Measuring job) {
  if (warp::thread_number() >= job.point_count) return;
  Point& point = job.vertices.points[warp::thread_number()];
  const burn::Part& part = job.parts[job.vertices.part_of_point[warp::thread_number()]];
  point = burn::in_pixel_space(job.drawing, part.drawn_as, point);
}

__global__ void __launch_bounds__(kBlockThreads)
    survey_part(const __grid_constant__ Measuring job) {
  const auto part = static_cast<std::uint32_t>(warp::number());
  if (part >= job.part_count || !is_drawable(job, part)) return;
  const Outline outline = outline_of(job, part);
  burn::Bounds bounds;
  for (std::uint32_t i = warp::lane(); i < outline.count; i += kWarpSize)
    bounds.add({outline.points[i], outline.points[i]});
  bounds = warp::reduce(bounds, [](burn::Bounds a, const burn::Bounds& b) {
    a.add(b);
    return a;
  });
  const bool is_reversed =
      outline.dimension() == 2 &&
      outline.is_reversed(sum_over(outline, [&](std::uint32_t i) { return outline.triangle(i); }));
  if (warp::lane() != 0) return;
  job.states[part].is_reversed = is_reversed ? 1 : 0;
  if (job.parts[part].unit == part) job.states[part].whole = {outline.dimension(), 0};
  if (bounds.meets(job.canvas.window)) unit_of(job, part).meets_window = 1;
  if (bounds.leaves(job.drawing.grid)) unit_of(job, part).leaves_grid = 1;
}

/// Calls work(part, its vertex, share) for this thread's vertex, if its part `takes_part`.
template <typename TakesPart, typename Work>
__device__ void for_own_vertex(const Measuring& job, TakesPart takes_part, Work work) {
  const auto point = static_cast<std::uint32_t>(warp::thread_number());
  uint2 vertex = {};
  bool is_long = false;
  if (point < job.point_count) {
    const std::uint32_t part = job.vertices.part_of_point[point];
    vertex = {part, point - job.parts[part].first_point};
    if (is_wanted(job, part) && takes_part(part)) {
      is_long = burn::steps_of(outline_of(job, part).segment(vertex.y)) > kLongEdge;
      if (!is_long) work(vertex.x, vertex.y, Share());
    }
  }
  warp::work_together(is_long, vertex,
                      [&](const uint2& shared) { work(shared.x, shared.y, all_lanes()); });
}

__device__ __noinline__ void deposit_edge(const Measuring& job, std::uint32_t part, std::uint32_t i,
                                          Share share) {
  const Outline ring = outline_of(job, part);
  const bool is_reversed = job.states[part].is_reversed != 0;
  burn::CellGrounds grounds(job.drawing.metric);
  burn::walk_area(ring.before(i), ring.points[i], job.window,
                  job.drawing.shares_ground ? &grounds : nullptr, share,
                  [&](int column, int row, Deposit deposit) {
                    job.deposits.add(job.parts[part].unit, row, burn::MarkKind::crossing, column,
                                     bits_as<burn::Visit>(deposit.negated_if(is_reversed)));
                  });
}

__global__ void __launch_bounds__(kBlockThreads)
    deposit_edges(const __grid_constant__ Measuring job) {
  for_own_vertex(
      job, [&](std::uint32_t part) { return job.parts[part].is_ring(); },
      [&](std::uint32_t part, std::uint32_t i, Share share) { deposit_edge(job, part, i, share); });
}

struct Gathering {
  burn::SortedMarks sorted;
  Deposit* deposits;
};

__global__ void __launch_bounds__(kBlockThreads) gather_deposit(const Gathering job) {
  if (const std::size_t i = warp::thread_number(); i < job.sorted.count)
    job.deposits[i] = bits_as<Deposit>(job.sorted.visits[job.sorted.slots[i]]);
}

struct AddDeposits {
  __device__ Deposit operator()(const Deposit& a, const Deposit& b) const { return a + b; }
};

/// A cell that has deposits, and the cells from there to the next that has.
struct CellAndGap {
  std::uint32_t unit = 0;
  Stretch cell;
  Stretch gap;
};

/// Both stretches are empty unless this thread has the last deposit of a cell.
__device__ CellAndGap own_stretches(const Measuring& job) {
  const burn::SortedMarks& sorted = job.sorted;
  const auto index = static_cast<std::uint32_t>(warp::thread_number());
  if (index >= sorted.count) return {};
  const std::uint64_t mark = sorted.marks[index];
  const std::uint64_t next = index + 1 < sorted.count ? sorted.marks[index + 1] : ~std::uint64_t{0};
  if (next == mark) return {};
  const auto row_start = [&](std::uint64_t of) {
    return sorted.layout.with(of, burn::MarkKind::crossing, -1);
  };
  const auto sum_before = [&](std::uint64_t first) {
    const std::uint32_t found = sorted.find(first, index);
    return found > 0 ? job.sums[found - 1] : Deposit{0, 0};
  };
  const Deposit before_cell = sum_before(mark);
  const Deposit cell = job.sums[index] - before_cell;
  const std::uint64_t height = (before_cell - sum_before(row_start(mark))).height;
  const int row = sorted.layout.row(mark);
  const auto column = static_cast<int>(sorted.layout.column(mark));
  const int end = row_start(next) == row_start(mark) ? static_cast<int>(sorted.layout.column(next))
                                                     : job.window.right;
  return {sorted.layout.unit(mark),
          Stretch{row, column, column + 1, static_cast<std::int64_t>(height + cell.area)}.within(
              job.window),
          Stretch{row, column + 1, end, static_cast<std::int64_t>(height + cell.height)}.within(
              job.window)};
}

__global__ void __launch_bounds__(kBlockThreads)
    survey_stretches(const __grid_constant__ Measuring job) {
  const CellAndGap own = own_stretches(job);
  burn::CellGrounds grounds(job.drawing.metric);
  for (int i = 0; i < 2; ++i) {
    const Stretch& stretch = i == 0 ? own.cell : own.gap;
    if (stretch.first >= stretch.end) continue;
    PartState& unit = job.states[own.unit];
    if (!stretch.is_possible() && job.impossible.capacity > 0 &&
        atomicExch(&unit.is_impossible, 1U) == 0)
      job.impossible.send(own.unit);
    if (job.drawing.measure == burn::Measure::fraction)
      unit.total.add<burn::SharedWords>(job.drawing.metric, grounds, stretch);
  }
}

template <int kDimension>
__global__ void __launch_bounds__(kBlockThreads)
    measure_part(const __grid_constant__ Measuring job) {
  const auto part = static_cast<std::uint32_t>(warp::number());
  if (part >= job.part_count || !is_wanted(job, part)) return;
  const PartState& unit = unit_of(job, part);
  if (unit.whole.dimension != kDimension || (kDimension == 2 && unit.leaves_grid == 0)) return;
  const Outline outline = outline_of(job, part);
  const double amount = sum_over(outline, [&](std::uint32_t i) {
    return kDimension == 2 ? burn::ground_of_triangle(job.drawing.metric, outline, i)
                           : burn::whole_length(job.drawing, outline.segment(i));
  });
  if (warp::lane() == 0)
    job.states[part].amount =
        kDimension == 2 && job.states[part].is_reversed != 0 ? -amount : amount;
}

// A unit that has nothing of this dimension goes on to the next.
template <int kDimension>
__global__ void __launch_bounds__(kBlockThreads) find_whole(const __grid_constant__ Measuring job) {
  const auto leader = static_cast<std::uint32_t>(warp::thread_number());
  if (leader >= job.part_count || job.parts[leader].unit != leader || !is_wanted(job, leader))
    return;
  PartState& unit = job.states[leader];
  if (unit.whole.dimension != kDimension) return;
  double amount = 0;
  for (std::uint32_t part = leader; part < job.part_count && job.parts[part].unit == leader;
       ++part) {
    if (is_drawable(job, part))
      amount += kDimension == 0 ? job.parts[part].point_count : job.states[part].amount;
  }
  if (kDimension == 2) amount = greater(unit.total.square_metres(job.drawing.metric), amount);
  unit.whole = {amount > 0 ? kDimension : kDimension - 1, amount};
}

/// The cells first <= column < end get one weight.
__device__ __noinline__ void emit(const Measuring& job, std::uint32_t unit, int row, int first,
                                  int end, double weight, Share share) {
  if (!(weight > 0)) return;
  const burn::Part leader = burn::part_for(job.drawing, job.parts[unit], job.states[unit].whole);
  if (job.runs.sent != nullptr) {
    const std::uint64_t rank = burn::weighted_hit(job.drawing, first, row, weight).rank;
    if (share.index == 0) job.runs.send({leader.value, rank, row, first, end, leader.band});
    return;
  }
  for (std::int64_t column = std::int64_t{first} + share.index; column < end;
       column += share.count) {
    burn::CanvasAccumulator{job.drawing, job.canvas}.add(
        leader, burn::weighted_hit(job.drawing, static_cast<int>(column), row, weight));
  }
}

__device__ __noinline__ void emit_stretch(const Measuring& job, std::uint32_t unit,
                                          const Stretch stretch, Share share) {
  const burn::Whole whole = job.states[unit].whole;
  if (stretch.is_void() || whole.dimension != 2 || job.states[unit].is_impossible != 0) return;
  burn::CellGrounds grounds(job.drawing.metric);
  const auto weight = [&](int column) {
    return burn::weight_in_cell(job.drawing, grounds, stretch, column, whole);
  };
  if (burn::weighs_alike(job.drawing))
    return emit(job, unit, stretch.row, stretch.first, stretch.end, weight(stretch.first), share);
  for (std::int64_t at = std::int64_t{stretch.first} + share.index; at < stretch.end;
       at += share.count) {
    const auto column = static_cast<int>(at);
    emit(job, unit, stretch.row, column, column + 1, weight(column), {});
  }
}

__global__ void __launch_bounds__(kBlockThreads)
    emit_stretches(const __grid_constant__ Measuring job) {
  const CellAndGap own = own_stretches(job);
  const bool is_wide = !own.gap.is_void() && own.gap.end - own.gap.first > kWideStretch;
  emit_stretch(job, own.unit, own.cell, {});
  if (!is_wide) emit_stretch(job, own.unit, own.gap, {});
  warp::work_together(is_wide, own, [&](const CellAndGap& shared) {
    emit_stretch(job, shared.unit, shared.gap, all_lanes());
  });
}

__device__ __noinline__ void emit_vertex(const Measuring& job, std::uint32_t part, std::uint32_t i,
                                         Share share) {
  burn::measure_vertex(job.drawing, outline_of(job, part), i, unit_of(job, part).whole, job.window,
                       share, [&](int column, int row, double weight) {
                         emit(job, job.parts[part].unit, row, column, column + 1, weight, {});
                       });
}

__global__ void __launch_bounds__(kBlockThreads)
    emit_vertices(const __grid_constant__ Measuring job) {
  for_own_vertex(
      job,
      [&](std::uint32_t part) {
        return unit_of(job, part).whole.dimension < 2 && unit_of(job, part).is_impossible == 0;
      },
      [&](std::uint32_t part, std::uint32_t i, Share share) { emit_vertex(job, part, i, share); });
}

std::size_t a_warp_each(const Measuring& job) {
  return std::size_t{job.part_count} * kWarpSize;
}

}  // namespace

void place_vertices(Launcher& launcher, const Measuring& job) {
  launcher.call(place_vertex, job.point_count, job);
}

void survey_parts(Launcher& launcher, const Measuring& job) {
  launcher.call(survey_part, a_warp_each(job), job);
}

void make_deposits(Launcher& launcher, const Measuring& job) {
  launcher.call(deposit_edges, job.point_count, job);
}

void add_up_deposits(Launcher& launcher, Measuring& job, std::uint32_t count,
                     DeviceMemory& sort_spare, DeviceMemory& sum_spare) {
  job.sorted = {};
  if (count == 0) return;
  job.sorted = sort_marks(launcher, job.deposits, count, sort_spare);
  std::size_t work_bytes = 0;
  const auto scan = [&](void* work, Deposit* sums, std::size_t items) {
    launcher.call_library("add up on the GPU", [&](cudaStream_t stream) {
      return cub::DeviceScan::InclusiveScan(work, work_bytes, sums, sums, AddDeposits(),
                                            static_cast<int>(items), stream);
    });
  };
  // Sized for a full list, so that it is allocated once.
  scan(nullptr, nullptr, job.deposits.capacity);
  const std::size_t sum_bytes = round_up<std::size_t>(job.deposits.capacity, 64) * sizeof(Deposit);
  sum_spare.reserve(sum_bytes + work_bytes);
  auto* sums = sum_spare.as<Deposit>();
  launcher.call(gather_deposit, count, Gathering{job.sorted, sums});
  scan(sum_spare.as<void>(sum_bytes), sums, count);
  job.sums = sums;
}

void survey_shares(Launcher& launcher, const Measuring& job) {
  launcher.call(survey_stretches, job.sorted.count, job);
}

void find_wholes(Launcher& launcher, const Measuring& job) {
  launcher.call(measure_part<2>, a_warp_each(job), job);
  launcher.call(find_whole<2>, job.part_count, job);
  launcher.call(measure_part<1>, a_warp_each(job), job);
  launcher.call(find_whole<1>, job.part_count, job);
  launcher.call(find_whole<0>, job.part_count, job);
}

void emit_hits(Launcher& launcher, const Measuring& job) {
  launcher.call(emit_stretches, job.sorted.count, job);
  launcher.call(emit_vertices, job.point_count, job);
}

}  // namespace spt::cuda
