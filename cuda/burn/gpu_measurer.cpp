#include "cuda/burn/gpu_measurer.h"

#include "core/burn/repaired_units.h"

namespace spt::cuda {

template <typename T>
std::vector<T> GpuMeasurer::downloaded(const T* values, std::size_t count) {
  std::vector<T> copy(count);
  launcher_.download_to(copy.data(), values, count * sizeof(T));
  return copy;
}

bool GpuMeasurer::deposit(Measuring& job) {
  MarkList& list = job.deposits;
  list.layout = burn::MarkLayout(job.drawing.grid, job.window, job.part_count);
  if (!list.layout.fits()) return false;
  const std::size_t most =
      burn::deposit_capacity(job.window, burn::mark_capacity(job.point_count, most_deposits_));
  for (std::uint64_t count = job.point_count; count <= most;) {
    deposit_room_ = std::max(deposit_room_, std::min(most, std::bit_ceil(count)));
    deposits_.share_out(deposit_room_, list.visits, list.marks, list.slots);
    list.capacity = deposit_room_;
    list.count = &counts()->deposits;
    launcher_.zero(list.count, sizeof *list.count);
    make_deposits(launcher_, job);
    count = launcher_.fetch(list.count);
    if (count > deposit_room_) continue;
    add_up_deposits(launcher_, job, static_cast<std::uint32_t>(count), sort_spare_, sum_spare_);
    return true;
  }
  return false;
}

bool GpuMeasurer::emit(Measuring& job) {
  if (!take_runs_) {
    emit_hits(launcher_, job);
    return true;
  }
  const std::size_t most = burn::mark_capacity(job.point_count, most_deposits_);
  for (std::uint64_t count = 1; count <= most;) {
    run_room_ = std::max(run_room_, std::min(most, std::bit_ceil(count)));
    job.runs = {runs_.reserved<burn::Run>(run_room_), run_room_, &counts()->runs};
    launcher_.zero(job.runs.sent, sizeof *job.runs.sent);
    emit_hits(launcher_, job);
    count = launcher_.fetch(job.runs.sent);
    if (count > run_room_) continue;
    take_runs_(downloaded(job.runs.slots, count));
    return true;
  }
  return false;
}

void GpuMeasurer::run(Measuring job, const Checkpoint& checkpoint) {
  job.states = states_.reserved<PartState>(std::bit_ceil(job.part_count));
  launcher_.zero(job.states, job.part_count * sizeof(PartState));
  survey_parts(launcher_, job);
  int attempts = 0;
  burn::in_fitting_windows(burn::whole_of(job.drawing.grid), [&](const Window& piece) {
    checkpoint();
    ++attempts;
    job.window = piece;
    if (!deposit(job)) return false;
    survey_shares(launcher_, job);
    return true;
  });
  if (job.drawing.measure == burn::Measure::fraction) find_wholes(launcher_, job);
  const bool has_all_deposits = attempts == 1;
  burn::in_fitting_windows(job.canvas.window, [&](const Window& piece) {
    checkpoint();
    job.window = piece;
    return (has_all_deposits || deposit(job)) && emit(job);
  });
}

void GpuMeasurer::measure(const Batch& batch, const source::Repairs& repairs,
                          std::vector<std::uint64_t>& repaired, const Checkpoint& checkpoint) {
  Measuring job;
  job.drawing = batch.drawing;
  job.canvas = batch.canvas;
  job.parts = batch.parts;
  job.part_count = batch.part_count;
  job.point_count = batch.point_count;
  job.vertices = batch.rings;
  job.impossible = {impossible_.reserved<std::uint32_t>(std::bit_ceil(job.part_count)),
                    job.part_count, &counts()->impossible};
  launcher_.zero(job.impossible.sent, sizeof *job.impossible.sent);
  place_vertices(launcher_, job);
  run(job, checkpoint);
  const std::uint64_t count = launcher_.fetch(job.impossible.sent);
  if (count == 0) return;

  const std::vector<burn::Part> parts = downloaded(job.parts, job.part_count);
  burn::RepairedUnits valid;
  for (const std::uint32_t leader : downloaded(job.impossible.slots, count)) {
    checkpoint();
    const std::span<const burn::Part> unit = burn::unit_at(parts, leader);
    const std::vector<Point> vertices =
        downloaded(job.vertices.points + unit[0].first_point, burn::point_count_of(unit));
    valid.add(unit, vertices.data(), repairs);
    repaired.push_back(unit[0].rank);
  }
  std::vector<std::uint32_t> part_of_point;
  for (std::uint32_t part = 0; part < valid.parts.size(); ++part)
    part_of_point.insert(part_of_point.end(), valid.parts[part].point_count, part);
  burn::Part* new_parts = nullptr;
  RingArrays& arrays = job.vertices;
  // No part is without points, so that many items are enough for each array.
  repaired_.share_out(valid.points.size(), new_parts, arrays.points, arrays.part_of_point,
                      arrays.dropped);
  launcher_.upload(new_parts, valid.parts.data(), std::span(valid.parts).size_bytes());
  launcher_.upload(arrays.points, valid.points.data(), std::span(valid.points).size_bytes());
  launcher_.upload(arrays.part_of_point, part_of_point.data(),
                   std::span(part_of_point).size_bytes());
  launcher_.zero(arrays.dropped, valid.parts.size());
  job.parts = new_parts;
  job.part_count = static_cast<std::uint32_t>(valid.parts.size());
  job.point_count = static_cast<std::uint32_t>(valid.points.size());
  job.impossible = {};
  run(job, checkpoint);
}

}  // namespace spt::cuda
