// Times GDAL's own threaded GeoTIFF writer on the pixels of a one-band tiled raster, held in
// memory, with the creation options that gdal_gpu_burn uses. Prints the seconds.
//
//   spt_bench_geotiff_writer SOURCE.tif OUTPUT.tif
#include <gdal_priv.h>

#include <iostream>

#include "apps/tool.h"
#include "core/common/error.h"
#include "core/common/parallel.h"
#include "core/common/stopwatch.h"
#include "lib/raster/input.h"
#include "lib/raster/output.h"

namespace spt {
namespace {

constexpr int kBlockSide = 256;
using Block = std::vector<std::uint8_t>;

// Blank blocks stay empty and are not written, which is the least work that GDAL can be given.
std::vector<Block> read_blocks(const std::string& path, int across, int down) {
  std::vector<Block> blocks(static_cast<std::size_t>(across) * static_cast<std::size_t>(down));
  std::vector<GDALDatasetUniquePtr> handles(available_cores());
  parallel_for(blocks.size(), available_cores(), [&](std::size_t i, unsigned thread) {
    if (!handles[thread]) handles[thread] = open_raster(path, false);
    Block block(std::size_t{kBlockSide} * kBlockSide);
    const auto number = static_cast<int>(i);
    if (handles[thread]->GetRasterBand(1)->ReadBlock(number % across, number / across,
                                                     block.data()) != CE_None) {
      throw IoError(path, ": cannot read");
    }
    if (std::ranges::max(block) > 0) blocks[i] = std::move(block);
  });
  return blocks;
}

void run(const std::vector<std::string>& paths) {
  register_drivers();
  const Georeference place = Georeference::of(*open_raster(paths.at(0), false));
  const int across = divide_up(place.width, kBlockSide);
  std::vector<Block> blocks = read_blocks(paths[0], across, divide_up(place.height, kBlockSide));

  const Stopwatch watch;
  const char* const options[] = {"TILED=YES",        "COMPRESS=DEFLATE",     "ZLEVEL=1",
                                 "BIGTIFF=IF_SAFER", "NUM_THREADS=ALL_CPUS", nullptr};
  GDALDatasetUniquePtr out(find_raster_driver("GTiff", "")
                               .Create(paths.at(1).c_str(), place.width, place.height, 1, GDT_Byte,
                                       const_cast<char**>(options)));
  if (!out) throw IoError(paths[1], ": cannot create");
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const auto number = static_cast<int>(i);
    if (!blocks[i].empty() && out->GetRasterBand(1)->WriteBlock(number % across, number / across,
                                                                blocks[i].data()) != CE_None) {
      throw IoError(paths[1], ": cannot write");
    }
  }
  out.reset();
  std::cout << watch.seconds() << std::endl;
}

}  // namespace
}  // namespace spt

int main(int argc, char** argv) {
  spt::run_tool({"spt_bench_geotiff_writer", "Give SOURCE.tif OUTPUT.tif\n", "", spt::run}, argc,
                argv);
}
