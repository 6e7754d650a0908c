// Times GDAL alone on the files of a job, on all cores: reading the inputs once and keeping
// nothing, and writing the result's tiles from memory, with our creation options. Prints the
// seconds of each.
//
//   spt_bench_gdal_io RESULT.tif OUTPUT.tif [INPUT...]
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

using Bytes = std::vector<std::uint8_t>;

// Reads all bands of each block. With `kept`, into cells of its own.
void read_blocks(const std::string& path, std::vector<Bytes>* kept) {
  const GDALDatasetUniquePtr first = open_raster(path, false);
  GDALRasterBand& band = *first->GetRasterBand(1);
  int width = 0;
  int height = 0;
  band.GetBlockSize(&width, &height);
  height = round_up(8, height);  // Strips may be of one row.
  const int across = divide_up(band.GetXSize(), width);
  const auto count = static_cast<std::size_t>(across) * divide_up(band.GetYSize(), height);
  const GSpacing cell = GDALGetDataTypeSizeBytes(band.GetRasterDataType());
  std::vector<GDALDatasetUniquePtr> handles(available_cores());
  std::vector<Bytes> reused(available_cores());
  if (kept != nullptr) kept->resize(count);
  parallel_for(count, available_cores(), [&](std::size_t i, unsigned thread) {
    if (!handles[thread]) handles[thread] = open_raster(path, false);
    Bytes& cells = kept != nullptr ? (*kept)[i] : reused[thread];
    cells.resize(cell * width * height * handles[thread]->GetRasterCount());
    const int x = static_cast<int>(i) % across * width;
    const int y = static_cast<int>(i) / across * height;
    const int columns = std::min(width, band.GetXSize() - x);
    const int rows = std::min(height, band.GetYSize() - y);
    if (handles[thread]->RasterIO(GF_Read, x, y, columns, rows, cells.data(), columns, rows,
                                  band.GetRasterDataType(), first->GetRasterCount(), nullptr, cell,
                                  cell * width, cell * width * height, nullptr) != CE_None) {
      throw IoError(path, ": cannot read");
    }
    for (GDALRasterBand* each : handles[thread]->GetBands()) each->FlushCache();
    // A blank tile is not written, which is the least work that GDAL can be given.
    if (kept != nullptr && std::ranges::max(cells) == 0) cells = Bytes();
  });
}

void run(const std::vector<std::string>& arguments) {
  constexpr int kSide = 256;
  register_drivers();
  Stopwatch watch;
  for (std::size_t i = 2; i < arguments.size(); ++i) read_blocks(arguments[i], nullptr);
  const double read_seconds = watch.lap();

  std::vector<Bytes> tiles;
  read_blocks(arguments.at(0), &tiles);
  const GDALDatasetUniquePtr result = open_raster(arguments[0], false);
  const GDALDataType type = result->GetRasterBand(1)->GetRasterDataType();
  const int across = divide_up(result->GetRasterXSize(), kSide);
  const std::string& path = arguments.at(1);
  CPLStringList options =
      to_string_list({"TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "INTERLEAVE=BAND",
                      "BIGTIFF=IF_SAFER", "NUM_THREADS=ALL_CPUS"});
  watch.lap();
  GDALDatasetUniquePtr out(find_raster_driver("GTiff", "")
                               .Create(path.c_str(), result->GetRasterXSize(),
                                       result->GetRasterYSize(), result->GetRasterCount(), type,
                                       options.List()));
  if (!out) throw IoError(path, ": cannot create");
  for (int i = 0; i < static_cast<int>(tiles.size()); ++i) {
    for (int band = 0; band < out->GetRasterCount() && !tiles[i].empty(); ++band) {
      std::uint8_t* cells = &tiles[i].at(GDALGetDataTypeSizeBytes(type) * kSide * kSide * band);
      if (out->GetRasterBand(band + 1)->WriteBlock(i % across, i / across, cells) != CE_None)
        throw IoError(path, ": cannot write");
    }
  }
  out.reset();
  std::cout << read_seconds << ' ' << watch.seconds() << std::endl;
}

}  // namespace
}  // namespace spt

int main(int argc, char** argv) {
  spt::run_tool({"spt_bench_gdal_io", "Give RESULT.tif OUTPUT.tif [INPUT...]\n", "", spt::run},
                argc, argv);
}
