#include "lib/burn/patch_writer.h"

#include <cstring>

#include "core/common/in_order.h"

namespace spt {
namespace {

std::size_t bands_together(const TileWork& work, const SinkLayout& sink) {
  return sink.bands_are_apart ? 1 : work.bands.size();
}

// Ties go to the class that is listed first. A row at a time, this needs little memory.
void resolve_greatest_class(const burn::DrawnTile& tile, const Window& patch, CellType type,
                            std::uint8_t* cells, std::size_t stride) {
  std::vector<int> classes;
  for (int band = 0; band < tile.canvas.bands; ++band) {
    if (tile.reaches(patch, band)) classes.push_back(band);
  }
  std::vector<double> sums;
  std::vector<double> greatest;
  for (int y = patch.top; y < patch.bottom; ++y, cells += stride * type.bytes) {
    const Window row = {patch.left, y, patch.right, y + 1};
    greatest.assign(row.width(), 0);
    for (const int band : classes) {
      if (!tile.reaches(row, band)) continue;
      sums.assign(row.width(), 0);
      burn::BandRecipe as_doubles;
      as_doubles.canvas_band = band;
      tile.resolve(as_doubles, row, reinterpret_cast<std::uint8_t*>(sums.data()), sums.size());
      const std::uint64_t code = to_cell(band + 1.0, type);
      for (std::size_t x = 0; x < sums.size(); ++x) {
        if (!(sums[x] > greatest[x])) continue;
        greatest[x] = sums[x];
        std::memcpy(cells + x * type.bytes, &code, type.bytes);
      }
    }
  }
}

}  // namespace

std::size_t patch_pixel_bytes(const TileWork& work, const SinkLayout& sink) {
  int widest = 1;
  for (const OutputBand& band : work.bands) widest = std::max<int>(widest, band.recipe.cell.bytes);
  return widest * bands_together(work, sink);
}

PatchWriter::PatchWriter(const TileWork& work, RasterSink& sink, const burn::Tiling& patches,
                         std::size_t memory_bytes)
    : work_(work),
      sink_(sink),
      patches_(patches),
      memory_bytes_(memory_bytes),
      bands_together_(bands_together(work, sink.layout())),
      buffer_bytes_(round_up<std::size_t>(patches.width * patches.height, kCacheLine) *
                    patch_pixel_bytes(work, sink.layout())),
      buffers_([bytes = buffer_bytes_] {
        return std::static_pointer_cast<std::uint8_t>(allocate_pages(bytes, Contents::anything));
      }) {}

RasterSink::Store PatchWriter::encode_bands(const burn::DrawnTile& tile, const Window& patch,
                                            std::span<const OutputBand> bands, bool is_reached) {
  const int x = work_.origin_x;
  const int y = work_.origin_y;
  const std::shared_ptr<std::uint8_t> buffer = buffers_.borrow();
  Cells all = {{patch.left - x, patch.top - y, patch.right - x, patch.bottom - y},
               patches_.width,
               patches_.height,
               {},
               buffer};
  std::uint8_t* cells = buffer.get();
  for (const OutputBand& band : bands) {
    all.bands.push_back({band.number, band.type, cells});
    const int bytes = band.recipe.cell.bytes;
    if (!band.background) {
      sink_.read({all.window, all.columns, all.rows, {all.bands.back()}});
    } else if (*band.background == 0) {
      std::fill_n(cells, all.columns * all.rows * bytes, 0);
    } else {
      GDALCopyWords64(&*band.background, band.type, 0, cells, band.type, bytes,
                      all.columns * all.rows);
    }
    if (is_reached && band.takes_greatest_class) {
      resolve_greatest_class(tile, patch, band.recipe.cell, cells, all.columns);
    } else if (is_reached) {
      const burn::Findings found = tile.resolve(band.recipe, patch, cells, all.columns);
      const std::lock_guard lock(adding_findings_);
      findings_.add(found);
    }
    cells += buffer_bytes_ / bands_together_;
  }
  return sink_.encode(all);
}

void PatchWriter::encode_patch(const burn::DrawnTile& tile, const Window& patch, bool erases,
                               const Take& take) {
  const auto reaches = [&](const OutputBand& band) {
    for (int other = 1; band.takes_greatest_class && other < tile.canvas.bands; ++other) {
      if (tile.reaches(patch, other)) return true;
    }
    return tile.reaches(patch, band.recipe.canvas_band);
  };
  bool any_reached = false;
  for (std::size_t first = 0; first < work_.bands.size(); first += bands_together_) {
    const auto bands = std::span(work_.bands).subspan(first, bands_together_);
    const bool is_reached = tile.anything() && std::ranges::any_of(bands, reaches);
    any_reached |= is_reached;
    if (is_reached || std::ranges::any_of(bands, &OutputBand::writes_background))
      take(encode_bands(tile, patch, bands, is_reached));
  }
  if (any_reached && !reached_any_pixel_) reached_any_pixel_ = true;
  if (any_reached && erases && tile.on_canvas) burn::erase(tile.canvas, patch);
}

void PatchWriter::write(const burn::DrawnTile& tile, bool erases, const Progress& progress) {
  // Threads hand their work over in bundles of about this many bytes of cells.
  constexpr std::size_t kBundleBytes = std::size_t{1} << 19;
  // More than this would wait outside the caches, and gain nothing.
  constexpr std::size_t kMostWaitingBytes = std::size_t{64} << 20;
  constexpr std::size_t kBundlesInTurn = InOrder<Stores>::kItemsOfCurrentTask + 1;
  std::vector<Window> patches;
  patches_.window = tile.canvas.window;
  patches_.for_each([&](const Window& patch) { patches.push_back(patch); });

  // Half of the memory is for the bundles that are being made or written, and half for those that
  // wait.
  const std::size_t buffers = memory_bytes_ / 2 / buffer_bytes_;
  const std::size_t bundle = std::clamp<std::size_t>(buffers / (work_.threads + kBundlesInTurn), 1,
                                                     divide_up(kBundleBytes, buffer_bytes_));
  const std::size_t patches_a_task = divide_up(bundle * bands_together_, work_.bands.size());
  const std::size_t tasks = divide_up(patches.size(), patches_a_task);
  const std::size_t threads = std::min<std::size_t>(
      {work_.threads, tasks, std::max(buffers, kBundlesInTurn) - kBundlesInTurn});
  if (threads < 2) {
    for (std::size_t i = 0; i < patches.size(); ++i) {
      progress(fraction(i, patches.size()));
      const ThreadRelay::Scope relayed(relay_);
      encode_patch(tile, patches[i], erases, [](const RasterSink::Store& store) { store(); });
    }
  } else {
    const auto encode = [&](std::size_t task, const InOrder<Stores>::Emit& emit) {
      const ThreadRelay::Scope relayed(relay_);
      Stores stores;
      const Take take = [&](RasterSink::Store store) {
        stores.push_back(std::move(store));
        if (stores.size() == bundle) emit(std::exchange(stores, {}), bundle * buffer_bytes_);
      };
      const auto rest = std::span(patches).subspan(task * patches_a_task);
      for (const Window& patch : rest.first(std::min(patches_a_task, rest.size())))
        encode_patch(tile, patch, erases, take);
      if (const std::size_t count = stores.size(); count > 0)
        emit(std::move(stores), count * buffer_bytes_);
    };
    const auto store_all = [&](std::size_t, const Stores& stores) {
      const ThreadRelay::Scope relayed(relay_);
      for (const RasterSink::Store& store : stores) store();
    };
    InOrder<Stores>::run(tasks, threads, std::min(memory_bytes_ / 2, kMostWaitingBytes), encode,
                         store_all, [&](std::size_t task) { progress(fraction(task, tasks)); });
  }
  const ThreadRelay::Scope relayed(relay_);
  sink_.release();
}

}  // namespace spt
