#include "lib/change/panel_grid.h"

namespace spt {
namespace {

constexpr std::size_t kMostTileBytes = std::size_t{16} << 20;
constexpr std::size_t kMostPanelBytes = std::size_t{64} << 20;

}  // namespace

PanelGrid::PanelGrid(const ImagePair& images)
    : image_width_(images.place().width), image_height_(images.place().height) {
  const change::PanelLayout kind = images.layout_for(0);
  const std::size_t pixel_bytes = kind.variables * kind.value_bytes + 1;
  const std::size_t cell_bytes = sizeof(float) * (change::Scorer::kFirstVariate +
                                                  std::min(images.x_count(), images.y_count()));
  std::size_t side = tile_side_;
  while (side * side * std::max(pixel_bytes, cell_bytes) > kMostTileBytes) side /= 2;
  tile_side_ = static_cast<int>(side);

  const Image& a = images.before();
  const Image& b = images.after();
  width_ = round_up<std::size_t>(std::max({a.block_width(), b.block_width(), 512}), side);
  height_ = round_up<std::size_t>(std::max(a.block_height(), b.block_height()), side);
  const auto pixels = [&] {
    return std::min<std::size_t>(width_, image_width_) *
           std::min<std::size_t>(height_, image_height_);
  };
  while (pixels() > kMostPanelBytes / pixel_bytes) {
    std::size_t& cut = height_ > side ? height_ : width_;
    cut = round_up(cut / 2, side);
  }
  across_ = divide_up<std::size_t>(image_width_, width_);
  layout_ = images.layout_for(pixels());
}

Window PanelGrid::window(std::size_t panel) const {
  const std::size_t left = panel % across_ * width_;
  const std::size_t top = panel / across_ * height_;
  return {static_cast<int>(left), static_cast<int>(top),
          static_cast<int>(std::min<std::size_t>(left + width_, image_width_)),
          static_cast<int>(std::min<std::size_t>(top + height_, image_height_))};
}

}  // namespace spt
