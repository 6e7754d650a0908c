#include "lib/raster/tile_sink.h"

#include "core/common/parallel.h"
#include "lib/gdal/error_trap.h"
#include "lib/raster/types.h"

namespace spt {
namespace {

// A rectangle of one band in memory.
struct CellRows {
  std::uint8_t* first;
  GDALDataType type;
  std::size_t pixel_step;  ///< In bytes, as is the next.
  std::size_t row_step;
};

CellRows rows_in_job(const Cells& cells, const Cells::Band& band, const Window& part) {
  const std::size_t size = GDALGetDataTypeSizeBytes(band.type);
  const std::size_t first =
      (part.top - cells.window.top) * cells.columns + (part.left - cells.window.left);
  return {static_cast<std::uint8_t*>(band.buffer) + first * size, band.type, size,
          cells.columns * size};
}

CellRows rows_in_tile(TileBytes& tile, const TileGrid& grid, int sample, const Window& part) {
  return {&tile[part.top % grid.tile_height * grid.row_bytes() +
                part.left % grid.tile_width * grid.pixel_bytes() + sample * grid.cell_bytes()],
          grid.type, grid.pixel_bytes(), grid.row_bytes()};
}

CellRows rows_in_piece(std::uint8_t* cells, const TileGrid& grid, const Window& part) {
  return {cells, grid.type, grid.cell_bytes(), grid.cell_bytes() * part.width()};
}

void convert_rows(const CellRows& from, const CellRows& to, const Window& part) {
  for (int y = 0; y < part.height(); ++y) {
    GDALCopyWords(from.first + y * from.row_step, from.type, static_cast<int>(from.pixel_step),
                  to.first + y * to.row_step, to.type, static_cast<int>(to.pixel_step),
                  part.width());
  }
}

// GDAL is asked, because it has its own rules for a nodata value that the type cannot hold.
TileBytes blank_cell_of(GDALDataset& header, const TileTarget& target) {
  const TileGrid& grid = target.options.grid;
  TileBytes cell(grid.cell_bytes());
  const ErrorTrap trap;
  trap.check(target.name + ": cannot write",
             header.GetRasterBand(1)->RasterIO(GF_Read, 0, 0, 1, 1, cell.data(), 1, 1, grid.type, 0,
                                               0, nullptr) == CE_None);
  return cell;
}

}  // namespace

TileSink::TileSink(GDALDatasetUniquePtr header, TileTarget target)
    : target_(std::move(target)),
      layout_(layout_of(*header, target_.name, SinkLayout::Blank::nodata_or_zero)),
      codec_(grid_, target_.options.level, blank_cell_of(*header, target_)) {
  // A batch repays the start of its threads, unless its tiles would take too much memory.
  constexpr std::size_t kBytesForAThread = std::size_t{2} << 20;
  constexpr std::size_t kMostBatchBytes = std::size_t{128} << 20;
  const std::size_t threads = target_.options.threads;
  batch_size_ = std::min(threads * divide_up(kBytesForAThread, grid_.tile_bytes()),
                         kMostBatchBytes / grid_.tile_bytes());

  if (GDALRasterBand& band = *header->GetRasterBand(1); band.GetMaskFlags() == GMF_NODATA)
    target_.nodata = stored_nodata_of(band);
  const ErrorTrap trap;
  header.reset();
  trap.check(target_.name + ": cannot write");
  CPLDebug("SPT", "The tile writer takes %s", target_.name.c_str());
  file_ = (target_.options.is_cog ? make_cog_file : make_geotiff_file)(target_, codec_);
}

void TileSink::read(const Cells& /*cells*/) {
  throw IoError(target_.name, ": a new raster cannot be read before it is finished");
}

RasterSink::Store TileSink::encode(const Cells& cells) {
  const Window& window = cells.window;
  const Window block = grid_.window(tile_at(cells.bands.front(), window.left, window.top));
  if (window.left != block.left || window.top != block.top || window.right != block.right ||
      window.bottom != block.bottom || std::ssize(cells.bands) < grid_.samples) {
    return [this, pieces = cut(cells)]() mutable {
      const std::lock_guard lock(mutex_);
      for (Piece& piece : pieces) add(std::move(piece));
    };
  }
  std::vector<std::pair<std::size_t, TileBytes>> tiles;
  for (std::size_t first = 0; first < cells.bands.size(); first += grid_.samples) {
    const Bands bands = Bands(cells.bands).subspan(first, grid_.samples);
    if (TileBytes compressed = pack_whole(cells, bands); !compressed.empty())
      tiles.emplace_back(tile_at(bands.front(), window.left, window.top), std::move(compressed));
  }
  return [this, tiles = std::move(tiles)] {
    const std::lock_guard lock(mutex_);
    put_ready_tiles();  // Or else the size of a batch would change the order.
    for (const auto& [tile, compressed] : tiles) file_->put(tile, compressed);
  };
}

void TileSink::release() {
  const std::lock_guard lock(mutex_);
  put_ready_tiles();
  // The rest of these tiles may come much later or never, so they wait in less memory.
  for (const std::size_t tile : std::exchange(touched_, {})) {
    const auto found = partial_.find(tile);
    if (found == partial_.end()) continue;
    for (Piece& piece : found->second.pieces) {
      if (!std::exchange(piece.is_packed, true)) piece.bytes = codec_.pack(piece.bytes);
    }
  }
}

void TileSink::close(const Progress& progress) {
  const std::lock_guard lock(mutex_);
  if (!file_) return;
  const std::size_t unfinished = partial_.size();
  const double share = unfinished > 0 ? 0.2 : 0;
  for (std::size_t done = 0; done < unfinished; ++done) {
    progress(share * fraction(done, unfinished));
    std::vector<Piece> pieces = std::move(partial_.extract(partial_.begin()).mapped().pieces);
    if (!pieces.empty()) ready_.push_back(std::move(pieces));
    if (ready_.size() >= batch_size_) put_ready_tiles();
  }
  put_ready_tiles();
  naming_failures<IoError>(target_.name, [&] { file_->close(part_of(progress, share, 1)); });
  file_.reset();
}

std::size_t TileSink::tile_at(const Cells::Band& band, int x, int y) const {
  return grid_.index((band.number - 1) / grid_.samples, y / grid_.tile_height,
                     x / grid_.tile_width);
}

TileBytes TileSink::pack_whole(const Cells& cells, Bands bands) const {
  const Window& window = cells.window;
  const bool is_full = window.width() == grid_.tile_width && window.height() == grid_.tile_height;
  if (is_full && bands.size() == 1 && bands[0].type == grid_.type &&
      cells.columns == grid_.tile_width)
    return codec_.pack({static_cast<const std::uint8_t*>(bands[0].buffer), grid_.tile_bytes()});
  const auto tile = codec_.borrow_tile();
  if (!is_full) *tile = codec_.blank();
  for (const Cells::Band& band : bands) {
    convert_rows(rows_in_job(cells, band, window),
                 rows_in_tile(*tile, grid_, (band.number - 1) % grid_.samples, window), window);
  }
  return codec_.pack(*tile);
}

std::vector<TileSink::Piece> TileSink::cut(const Cells& cells) const {
  std::vector<Piece> pieces;
  const Window& window = cells.window;
  for (const Cells::Band& band : cells.bands) {
    Window part;
    for (part.top = window.top; part.top < window.bottom; part.top = part.bottom) {
      for (part.left = window.left; part.left < window.right; part.left = part.right) {
        const std::size_t tile = tile_at(band, part.left, part.top);
        part.right = std::min(grid_.window(tile).right, window.right);
        part.bottom = std::min(grid_.window(tile).bottom, window.bottom);
        TileBytes bytes(part.area() * grid_.cell_bytes());
        convert_rows(rows_in_job(cells, band, part), rows_in_piece(bytes.data(), grid_, part),
                     part);
        if (codec_.is_blank(bytes)) bytes = TileBytes();
        pieces.push_back({tile, (band.number - 1) % grid_.samples, part, std::move(bytes)});
      }
    }
  }
  return pieces;
}

void TileSink::add(Piece piece) {
  const std::size_t tile = piece.tile;
  PartialTile& partial = partial_[tile];
  partial.cells += piece.window.area();
  if (!piece.bytes.empty()) {
    if (partial.pieces.empty() || partial.pieces.back().is_packed) touched_.push_back(tile);
    partial.pieces.push_back(std::move(piece));
  }
  if (partial.cells < grid_.window(tile).area() * grid_.samples) return;
  if (!partial.pieces.empty()) ready_.push_back(std::move(partial.pieces));
  partial_.erase(tile);
  if (ready_.size() >= batch_size_) put_ready_tiles();
}

TileBytes TileSink::pack_pieces(std::vector<Piece>& pieces) const {
  const auto tile = codec_.borrow_tile();
  *tile = codec_.blank();
  TileBytes unpacked;
  for (Piece& piece : pieces) {
    if (piece.is_packed) {
      unpacked.resize(piece.window.area() * grid_.cell_bytes());
      codec_.unpack(piece.bytes, unpacked);
    }
    std::uint8_t* cells = (piece.is_packed ? unpacked : piece.bytes).data();
    convert_rows(rows_in_piece(cells, grid_, piece.window),
                 rows_in_tile(*tile, grid_, piece.sample, piece.window), piece.window);
  }
  return codec_.pack(*tile);
}

void TileSink::put_ready_tiles() {
  if (ready_.empty()) return;
  std::vector<TileBytes> compressed(ready_.size());
  parallel_for(ready_.size(), target_.options.threads,
               [&](std::size_t i, unsigned) { compressed[i] = pack_pieces(ready_[i]); });
  for (std::size_t i = 0; i < ready_.size(); ++i) file_->put(ready_[i].front().tile, compressed[i]);
  ready_.clear();
}

}  // namespace spt
