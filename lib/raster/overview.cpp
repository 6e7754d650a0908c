#include "lib/raster/overview.h"

#include <utility>

#include "core/common/in_order.h"
#include "lib/raster/halving.h"

namespace spt {
namespace {

// Some neighbouring tiles of one row, which are unpacked as they are asked for, from left to right.
class SpooledRow {
 public:
  /// Holds the columns from `first` to before `end`, and the first `bytes` of each tile's cells.
  SpooledRow(const SpooledImage& image, const TileSpool& spool, const TileCodec& codec, int plane,
             int row, int first, int end, std::size_t bytes)
      : codec_(codec), first_(first), bytes_(bytes) {
    if (row >= image.grid.down() || bytes == 0) return;
    packed_ = spool.read(std::span(image.tiles)
                             .subspan(image.grid.index(plane, row, first),
                                      std::min(end, image.grid.across()) - first));
  }

  /// The codec's blank tile, if the tile is blank or not held. The last two results stay valid.
  const std::uint8_t* cells(int column) {
    const std::size_t place = column - first_;
    if (place >= packed_.size() || packed_[place].empty()) return codec_.blank().data();
    Slot& slot = slots_[place % 2];
    if (!slot.cells) slot.cells = codec_.borrow_tile();
    if (std::exchange(slot.column, column) != column)
      codec_.unpack(packed_[place], std::span(*slot.cells).first(bytes_));
    return slot.cells->data();
  }

 private:
  struct Slot {
    int column = -1;
    std::shared_ptr<TileBytes> cells;
  };

  const TileCodec& codec_;
  int first_;
  std::size_t bytes_;
  std::vector<TileBytes> packed_;
  std::array<Slot, 2> slots_;
};

struct OverviewTile {
  std::size_t index;
  TileBytes compressed;
};

struct OverviewMaker {
  const SpooledImage& from;
  const TileSpool& spool;
  const TileTarget& target;
  const TileCodec& codec;
  TileGrid to = from.grid.halved();
  bool averages = target.options.resampling == Resampling::average;
  bool looks_right = averages && from.grid.width % 2 == 1;
  bool looks_down = averages && from.grid.height % 2 == 1;

  // Makes the tiles of one row of the overview, from column `first` to before `end`.
  void make_run(int plane, int row, int first, int end,
                const InOrder<OverviewTile>::Emit& emit) const {
    const auto source = [&](int below, std::size_t bytes) {
      return SpooledRow(from, spool, codec, plane, 2 * row + below, 2 * first,
                        2 * end + (looks_right ? 1 : 0), bytes);
    };
    std::array rows = {source(0, to.tile_bytes()), source(1, to.tile_bytes()),
                       source(2, looks_down ? to.row_bytes() : 0)};
    for (int column = first; column < end; ++column) {
      const std::size_t index = to.index(plane, row, column);
      std::shared_ptr<TileBytes> cells;
      for (const int right : {0, 1}) {
        for (const int below : {0, 1})
          make_quarter(to.window(index), right, below, 2 * column + right, &rows[below], cells);
      }
      TileBytes compressed = cells ? codec.pack(*cells) : TileBytes();
      if (const std::size_t bytes = compressed.size(); bytes > 0)
        emit({index, std::move(compressed)}, bytes);
    }
  }

  // The quarter comes from `column` of rows[0]. `cells` stays null while all quarters are blank.
  void make_quarter(const Window& tile, int right, int below, int column, SpooledRow* rows,
                    std::shared_ptr<TileBytes>& cells) const {
    const int x = right * to.tile_width / 2;
    const int y = below * to.tile_height / 2;
    const Window part = {tile.left + x, tile.top + y,
                         std::min(tile.left + x + to.tile_width / 2, tile.right),
                         std::min(tile.top + y + to.tile_height / 2, tile.bottom)};
    if (part.width() <= 0 || part.height() <= 0) return;
    const std::uint8_t* blank = codec.blank().data();
    Halving halving = {from.grid, part, {{{blank, blank}, {blank, blank}}}, nullptr};
    bool is_blank = true;
    for (int j = 0; j <= (looks_down ? 1 : 0); ++j) {
      for (int i = 0; i <= (looks_right ? 1 : 0); ++i) {
        halving.tiles[j][i] = rows[j].cells(column + i);
        is_blank = is_blank && halving.tiles[j][i] == blank;
      }
    }
    if (is_blank) return;
    if (!cells) {
      cells = codec.borrow_tile();
      *cells = codec.blank();
    }
    halving.result = cells->data() + y * to.row_bytes() + x * to.pixel_bytes();
    averages ? halve_by_average(halving, codec, target.nodata) : halve_by_nearest(halving);
  }
};

}  // namespace

SpooledImage make_overview(const SpooledImage& from, TileSpool& spool, const TileTarget& target,
                           const TileCodec& codec, const Progress& progress) {
  // A thread takes a run of tiles, so that it reads the spool in few calls and seldom unpacks a
  // tile twice. It holds up to eight tiles of cells, and the compressed sources of its run.
  constexpr std::size_t kRunBytes = std::size_t{4} << 20;
  constexpr std::size_t kMostCellBytes = std::size_t{512} << 20;
  constexpr std::size_t kMostWaitingBytes = std::size_t{64} << 20;
  const OverviewMaker maker = {from, spool, target, codec};
  SpooledImage overview = {maker.to};
  const TileGrid& grid = overview.grid;
  const int run = std::clamp<std::size_t>(kRunBytes / grid.tile_bytes(), 1, 64);
  const std::size_t runs_across = divide_up(grid.across(), run);
  const std::size_t runs = runs_across * grid.down() * grid.planes;
  InOrder<OverviewTile>::run(
      runs,
      std::clamp<std::size_t>(kMostCellBytes / (8 * grid.tile_bytes()), 1, target.options.threads),
      kMostWaitingBytes,
      [&](std::size_t number, const InOrder<OverviewTile>::Emit& emit) {
        const std::size_t row = number / runs_across;
        const int first = static_cast<int>(number % runs_across) * run;
        maker.make_run(static_cast<int>(row / grid.down()), static_cast<int>(row % grid.down()),
                       first, std::min(first + run, grid.across()), emit);
      },
      [&](std::size_t, const OverviewTile& tile) {
        overview.tiles[tile.index] = spool.append(tile.compressed);
      },
      [&](std::size_t number) { progress(fraction(number, runs)); });
  spool.flush();
  return overview;
}

}  // namespace spt
