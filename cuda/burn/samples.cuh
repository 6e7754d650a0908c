// The two ways in which a lane of the fused kernel finds its point's pixel.
//
// read() gets its block twice. What every point needs comes from the copy in registers, and the
// rest from the one in memory, so that it takes no registers.
#pragma once

#include "cuda/burn/strip_reader.cuh"
#include "cuda/project/point.cuh"

namespace spt::cuda {

__device__ inline Point on_map(const Batch& batch, const BlockTask& block, Point stored) {
  if (block.charts.charts == nullptr) return project_point<false>(batch.drawing.pipeline, stored);
  return chart_point(block.charts, stored);
}

/// A point that was transformed in double precision.
struct ExactSample {
  Point map{};
  Point pixel{};
  /// Everything left of or above the grid is at -2, so that differences cannot wrap round.
  int2 cell{};

  __device__ static ExactSample read(const Batch& batch, const BlockTask& block,
                                     const BlockTask& in_memory, StripReader& reader,
                                     std::uint32_t index) {
    const Point map = on_map(batch, in_memory, reader.read(block, index));
    const Point pixel = batch.drawing.grid.to_pixel(map);
    return {map, pixel, {max(__double2int_rd(pixel.x), -2), max(__double2int_rd(pixel.y), -2)}};
  }

  __device__ bool is_drawable() const { return burn::is_drawable(vertex(0)); }
  __device__ burn::Vertex vertex(double z) const { return {pixel.x, pixel.y, z}; }
  __device__ Point on_the_map() const { return map; }
};

/// A point of a block with an estimate, of which only the pixel is known.
struct EstimatedSample {
  static constexpr int kNowhere = INT32_MIN;
  int2 cell{};

  __device__ static EstimatedSample read(const Batch& batch, const BlockTask& block,
                                         const BlockTask& in_memory, StripReader& reader,
                                         std::uint32_t index) {
    __builtin_assume(__isGlobal(block.estimate));
    const burn::PixelEstimate& estimate = *block.estimate;
    EstimatedSample sample;
    if (estimate.on_grid) {
      const StripReader::OnGrid point = reader.read_on_grid(index);
      const auto from = [](std::int32_t centre, std::uint32_t steps) {
        return static_cast<float>(
            static_cast<std::int32_t>((steps ^ 0x80000000U) - static_cast<std::uint32_t>(centre)));
      };
      if (sample.estimate(estimate, from(estimate.x.centre_on_grid, point.x),
                          from(estimate.y.centre_on_grid, point.y)))
        return sample;
      return {exact_cell(batch, in_memory, reader.exactly(point, in_memory.grid))};
    }
    const Point point = reader.read(block, index);
    if (sample.estimate(estimate, static_cast<float>(point.x - estimate.x.centre),
                        static_cast<float>(point.y - estimate.y.centre)))
      return sample;
    return {exact_cell(batch, in_memory, point)};
  }

  __device__ bool is_drawable() const { return cell.x != kNowhere; }
  __device__ burn::Vertex vertex(double z) const {
    const burn::Vertex middle = burn::middle_of(cell.x, cell.y);
    return {middle.x, middle.y, z};
  }
  /// Only rings are kept on the map, and their blocks have no estimate.
  __device__ static Point on_the_map() { return {0, 0}; }

 private:
  /// Returns whether the result can be trusted. NaN cannot.
  __device__ static bool estimate_axis(const burn::PixelEstimate::Axis& axis, float u, float v,
                                       int& pixel) {
    const float* factor = axis.factors;
    float value = *factor++;
    SPT_UNROLL
    for (int terms = 2; terms <= burn::PixelEstimate::kDegree + 1; ++terms) {
      float inner = *factor++;
      SPT_UNROLL
      for (int j = 1; j < terms; ++j) inner = fmaf(inner, v, *factor++);
      value = fmaf(value, u, inner);
    }
    const float whole = floorf(value);
    pixel = static_cast<int>(static_cast<unsigned>(__float2int_rz(whole)) + axis.first_pixel);
    return fabsf(value - whole - 0.5F) <= axis.trusted;
  }

  __device__ bool estimate(const burn::PixelEstimate& estimate, float across, float down) {
    const float u = across * estimate.x.scale;
    const float v = down * estimate.y.scale;
    const bool has_column = estimate_axis(estimate.x, u, v, cell.x);
    return estimate_axis(estimate.y, u, v, cell.y) && has_column;
  }

  /// Only a point that is not finite lies beyond the estimate's range.
  __device__ __noinline__ static int2 exact_cell(const Batch& batch, const BlockTask& block,
                                                 Point stored) {
    const Point at = batch.drawing.grid.to_pixel(on_map(batch, block, stored));
    if (!(fabs(at.x) < burn::kMostEstimatedPixel && fabs(at.y) < burn::kMostEstimatedPixel))
      return {kNowhere, kNowhere};
    return {__double2int_rd(at.x), __double2int_rd(at.y)};
  }
};

}  // namespace spt::cuda
