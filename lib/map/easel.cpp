#include "lib/map/easel.h"

#include "cuda/burn/gpu_backend.h"
#include "lib/drawing/tuning.h"

namespace spt {
namespace {

constexpr double kSecondsPerPoint = 2e-8;  // For one core.
constexpr std::uint64_t kPointsForAThread = 100'000;
constexpr std::uint64_t kPointsOfASmallDrawing = 400'000;

}  // namespace

Easel::Easel(const ResourceOptions& resources, const OpenOptions& open, bool is_lasting,
             std::shared_ptr<format::Storage> scratch, Notify notify)
    : resources_(resources),
      tuning_(tuning_for(resources, open)),
      is_lasting_(is_lasting),
      scratch_(std::move(scratch)),
      notify_(std::move(notify)),
      device_(resources.device) {
  resources_.threads = resources.thread_count();
  tuning_.estimates = false;  // An estimate holds for one grid, and a kept block must serve any.
  tuning_.time_kernels = false;
}

void Easel::expect(std::uint64_t points) {
  constexpr double kViewsOfALastingMap = 10;
  const std::lock_guard lock(turn_);
  device_.consider(resources_.wall_seconds(static_cast<double>(points) * kSecondsPerPoint) *
                   (is_lasting_ ? kViewsOfALastingMap : 1));
}

bool Easel::turns_to_gpu(std::uint64_t points) {
  constexpr double kSecondsWorthWaiting = 0.2;
  return device_.wants_gpu() && (resources_.device == Device::gpu || is_gpu_start_over() ||
                                 resources_.wall_seconds(static_cast<double>(points) *
                                                         kSecondsPerPoint) > kSecondsWorthWaiting);
}

burn::GpuOffer Easel::offer_gpu(Pass& pass) {
  if (!gpu_) gpu_ = cuda::make_burn_backend(threads(), tuning_);
  if (is_lasting_ && !pass.residence)
    pass.residence = cuda::make_residence(
        static_cast<std::size_t>(configured_number("SPT_GPU_RESIDENT_BYTES", 1e18)));
  gpu_->keep_blocks_in(pass.residence.get());
  // A drawing that fails leaves work in the lanes, so only a finished one hands them back.
  return {[gpu = std::move(gpu_)](double) { return burn::GpuStatus{false, gpu}; }, true};
}

Easel::Drawn Easel::draw(Pass& pass, const burn::Drawing& drawing, const Window& window,
                         const LayoutFor& layout_for, const Progress& progress) {
  constexpr std::chrono::milliseconds kPatience{5};
  source::BlockIndex index(pass.layers, drawing.grid.to_pixel, drawing.reach, threads());
  index.focus(window);
  Drawn drawn;
  if (index.blocks().empty()) return drawn;
  const std::uint64_t points = index.point_count();
  const auto used =
      static_cast<unsigned>(std::clamp<std::uint64_t>(points / kPointsForAThread, 1, threads()));
  const auto blank_canvas = [&] {
    return drawn.memory.emplace(layout_for(index.rank_limit()), 1, window.area()).canvas(window);
  };
  const auto draw_with = [&](burn::Burner& burner, const burn::Canvas& canvas,
                             const Progress& step) {
    burn::DrawnTile tile = burner.draw(canvas, step);
    drawn.jumps = burner.report().jumps;
    return tile;
  };
  const auto on_cpu = [&] {
    const burn::Canvas canvas = blank_canvas();
    burn::Burner burner(pass.layers, index, drawing, used, tuning_, {});
    if (drawing.rule != burn::LineRule::ink)
      burner.bin({window, window.left, window.top, window.width(), window.height()}, canvas,
                 scratch_, part_of(progress, 0, 0));
    return draw_with(burner, canvas, progress);
  };
  // It is soon over, and stopping it would cost the lanes.
  const auto on_gpu = [&] {
    const burn::GpuOffer offer = offer_gpu(pass);
    burn::Burner burner(pass.layers, index, drawing, used, tuning_, offer);
    burn::DrawnTile tile = draw_with(burner, blank_canvas(), [](double) {});
    gpu_ = offer.poll(0).backend;
    has_used_gpu_ = true;
    return tile;
  };
  std::unique_lock turn(turn_, std::defer_lock);
  const bool is_large = points > kPointsOfASmallDrawing || resources_.device == Device::gpu;
  while (is_large && !turn.try_lock_for(kPatience)) progress(0);
  progress(0);
  // A GPU that holds the blocks is quicker for a small drawing too, unless that has to wait for it.
  const bool has_turn = is_large || (is_lasting_ && has_used_gpu_ && turn.try_lock());
  drawn.tile = has_turn && turns_to_gpu(points) ? device_.run(on_gpu, on_cpu, notify_) : on_cpu();
  return drawn;
}

}  // namespace spt
