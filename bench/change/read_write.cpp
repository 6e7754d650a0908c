// Times GDAL alone on the files of a change detection, on all cores: reading both inputs once and
// keeping nothing, and writing the result's tiles from memory. Prints the seconds of each.
//
//   spt_bench_read_write BEFORE AFTER RESULT.tif OUTPUT.tif CREATION_OPTION...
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

using Cells = std::vector<std::uint8_t>;

// Reads all bands of each block. With `kept`, into cells of its own.
void read_blocks(const std::string& path, std::vector<Cells>* kept) {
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
  std::vector<Cells> reused(available_cores());
  if (kept != nullptr) kept->resize(count);
  parallel_for(count, available_cores(), [&](std::size_t i, unsigned thread) {
    if (!handles[thread]) handles[thread] = open_raster(path, false);
    Cells& cells = kept != nullptr ? (*kept)[i] : reused[thread];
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
  });
}

void run(const std::vector<std::string>& arguments) {
  constexpr int kSide = 256;
  register_drivers();
  Stopwatch watch;
  read_blocks(arguments.at(0), nullptr);
  read_blocks(arguments.at(1), nullptr);
  const double read_seconds = watch.lap();

  std::vector<Cells> tiles;
  read_blocks(arguments.at(2), &tiles);
  const GDALDatasetUniquePtr result = open_raster(arguments[2], false);
  const int across = divide_up(result->GetRasterXSize(), kSide);
  const std::string& path = arguments.at(3);
  CPLStringList options = to_string_list({arguments.begin() + 4, arguments.end()});
  for (const char* option :
       {"TILED=YES", "INTERLEAVE=BAND", "BIGTIFF=IF_SAFER", "NUM_THREADS=ALL_CPUS"}) {
    options.AddString(option);
  }
  watch.lap();
  GDALDatasetUniquePtr out(find_raster_driver("GTiff", "")
                               .Create(path.c_str(), result->GetRasterXSize(),
                                       result->GetRasterYSize(), result->GetRasterCount(),
                                       GDT_Float32, options.List()));
  if (!out) throw IoError(path, ": cannot create");
  for (int i = 0; i < static_cast<int>(tiles.size()); ++i) {
    for (int band = 0; band < out->GetRasterCount(); ++band) {
      std::uint8_t* cells = &tiles[i].at(sizeof(float) * kSide * kSide * band);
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
  spt::run_tool(
      {"spt_bench_read_write", "Give BEFORE AFTER RESULT.tif OUTPUT.tif OPTION...\n", "", spt::run},
      argc, argv);
}
