#include "lib/map/picture.h"

#include "core/common/json.h"
#include "core/common/stopwatch.h"
#include "driver/vsi_storage.h"
#include "lib/gdal/guard.h"
#include "lib/map/legend.h"
#include "lib/map/map_file.h"
#include "lib/map/scene.h"
#include "lib/raster/output.h"
#include "lib/vector/input.h"

namespace spt {
namespace {

// Whole raster blocks, about as many across as down. The pieces count from the sink's corner.
burn::Tiling pieces_of(const SinkLayout& sink, std::int64_t pixels) {
  const std::int64_t block_width = sink.bands[0].block_width;
  const std::int64_t block_height = sink.bands[0].block_height;
  const Window whole = {0, 0, sink.width, sink.height};
  if (std::cmp_less_equal(whole.area(), pixels)) return {whole, 0, 0, sink.width, sink.height};
  const std::int64_t width =
      block_width * std::max<std::int64_t>(std::llround(std::sqrt(pixels)) / block_width, 1);
  return {whole, 0, 0, width,
          block_height * std::max<std::int64_t>(pixels / width / block_height, 1)};
}

void lay_over(const Pixmap& top, Pixmap& image) {
  const Window& a = top.window();
  const Window& b = image.window();
  for (int row = std::max(a.top, b.top); row < std::min(a.bottom, b.bottom); ++row) {
    for (int column = std::max(a.left, b.left); column < std::min(a.right, b.right); ++column)
      image.set(column, row, top.at(column, row).over(image.at(column, row)));
  }
}

// Each raster block is compressed by a thread of its own.
void write_piece(Pixmap& image, const Window& piece, RasterSink& sink, unsigned threads) {
  const SinkLayout& layout = sink.layout();
  const SinkBand& first = layout.bands[0];
  std::vector<Window> blocks;
  burn::Tiling{piece, 0, 0, first.block_width, first.block_height}.for_each(
      [&](const Window& block) { blocks.push_back(block); });
  std::vector<RasterSink::Store> stores(blocks.size());
  parallel_for(blocks.size(), threads, [&](std::size_t number, unsigned) {
    const Window& block = blocks[number];
    const auto room = std::make_shared<std::vector<std::uint8_t>>(
        layout.bands.size() * first.block_width * first.block_height);
    Cells cells = {block, first.block_width, first.block_height, {}, room};
    std::uint8_t* out = room->data();
    for (int band = 0; band < std::ssize(layout.bands); ++band, out += cells.columns * cells.rows) {
      for (std::int64_t row = 0; row < block.height(); ++row) {
        std::copy_n(image.band(band) + (block.top - piece.top + row) * piece.width() +
                        (block.left - piece.left),
                    block.width(), out + row * cells.columns);
      }
      cells.bands.push_back({band + 1, GDT_Byte, out});
    }
    stores[number] = sink.encode(cells);
  });
  for (const RasterSink::Store& store : stores) store();
  sink.release();
}

Window window_of(const MapOptions& options, const Grid& grid) {
  refuse_if(std::max(grid.width, grid.height) > MapView::kLargestSide,
            cat("The grid has ", grid.width, " x ", grid.height,
                " pixels, and the limit of a map is ", MapView::kLargestSide, " a side"));
  const Window window = options.window.value_or(Window{0, 0, grid.width, grid.height});
  refuse_if(window.right > grid.width || window.bottom > grid.height,
            cat("-window reaches beyond the grid, which has ", grid.width, " x ", grid.height,
                " pixels"));
  return window;
}

void draw_picture(const MapData& data, RasterSpec spec, MapResult& result, const Progress& progress,
                  const Notify& notify) {
  const MapOptions& options = data.options;
  const Grid& grid = data.placement.grid;
  const Window window = window_of(options, grid);
  const std::optional<Pixmap> legend =
      options.has_legend ? std::optional(draw_legend(data, window)) : std::nullopt;
  spec.place = data.placement.raster.part(window);
  spec.band_names.resize(data.style.is_transparent ? Pixmap::kBands : Pixmap::kBands - 1);
  spec.overview_resampling = "AVERAGE";
  RasterOutput output(spec);
  Easel easel(options.resources, options.source.open, false,
              driver::scratch_storage_near(options.output.name), notify);
  if (!options.grid.extent && options.grid.like.empty() && !options.window)
    easel.expect(stored_points(data.layers));
  Scene scene(data, easel, {});

  const double drawn = output.needs_copy() ? 0.6 : 0.99;
  RasterSink& sink = output.sink();
  std::size_t done = 0;
  pieces_of(sink.layout(), static_cast<std::int64_t>(pixels_at_once(options.resources)))
      .for_each([&](const Window& piece) {
        const Progress step = part_of(progress, drawn * fraction(done, window.area()),
                                      drawn * fraction(done + piece.area(), window.area()));
        done += piece.area();
        const Stopwatch watch;
        Pixmap image = scene.draw({grid,
                                   {window.left + piece.left, window.top + piece.top,
                                    window.left + piece.right, window.top + piece.bottom}},
                                  step);
        result.draw_seconds += watch.seconds();
        if (legend) lay_over(*legend, image);
        write_piece(image, piece, sink, easel.threads());
      });
  if (!scene.has_drawn() && !options.window)
    warn(options.source.name, ": the map is empty. Check -where, and that the extent in ",
         result.crs, " meets the data");
  result.in_memory = output.finish(part_of(progress, drawn, 1));
  result.width = window.width();
  result.height = window.height();
  result.on_gpu = easel.has_used_gpu();
}

}  // namespace

std::string MapResult::as_json() const {
  JsonObject json;
  json.add_seconds("read", read_seconds)
      .add_seconds("draw", draw_seconds)
      .add_seconds("total", total_seconds);
  return json.add("device", on_gpu ? "gpu" : "cpu").line();
}

std::size_t pixels_at_once(const Resources& resources) {
  // The fills' samples and the ink, with some to spare.
  constexpr std::size_t kBytesOfAPixel = 256;
  return std::clamp<std::size_t>(resources.working_bytes() / 2 / kBytesOfAPixel, 1 << 12, 1 << 22);
}

MapResult draw_map(const MapOptions& options, const Progress& progress, const Notify& notify) {
  const Stopwatch watch;
  const std::string& path = options.output.name;
  refuse_if(options.serves, "Only the tool gdal_gpu_map can -serve");
  refuse_if(raster_exists(path) && !options.writes_map_file() && has_vector_extension(path),
            path +
                " seems to hold vector data, and is not replaced by a map. The last name is the "
                "output: add one");
  check_output(path, {options.source.name}, options.output.overwrite);
  MapResult result;
  if (options.writes_map_file()) {
    const Georeference grid = write_map_file(options, part_of(progress, 0, 0.99), notify);
    result = {nullptr, grid.width, grid.height, describe(grid.crs.get())};
  } else {
    const RasterSpec spec = RasterSpec::of(options.output, options.resources);
    refuse_if(Style::of(options.settings).is_transparent &&
                  same_name(spec.driver->GetDescription(), "JPEG"),
              path + ": a JPEG cannot be transparent. Write a PNG, or choose another -background");
    const DeviceChoice early(options.resources.device);  // CUDA starts while the source is read.
    constexpr double kRead = 0.3;
    const MapData data(options, MapData::Use::picture, part_of(progress, 0, kRead), notify);
    check_output(path, data.source.files(options.grid.like), true);
    result.read_seconds = watch.seconds();
    result.crs = describe(data.placement.raster.crs.get());
    draw_picture(data, spec, result, part_of(progress, kRead, 1), notify);
  }
  result.total_seconds = watch.seconds();
  progress(1);
  return result;
}

}  // namespace spt
