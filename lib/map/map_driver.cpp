#include "lib/map/map_driver.h"

#include <list>

#include "driver/gdal_versions.h"
#include "driver/vsi_storage.h"
#include "lib/gdal/guard.h"
#include "lib/map/map_file.h"
#include "lib/map/picture.h"
#include "lib/map/scene.h"

namespace spt {
namespace {

constexpr const char* kMapDriverName = "SPTMAP";
constexpr int kMapBlockSide = 256;

// A request for pixels, as GDAL passes it on.
struct MapRequest {
  Window window;
  int width;
  int height;
  std::uint8_t* buffer;
  GDALDataType type;
  std::span<const int> bands;
  GSpacing pixel_step;
  GSpacing line_step;
  GSpacing band_step;
  const GDALRasterIOExtraArg* extra;
};

// What a map and its overviews share. The source is read when the first pixel is asked for.
class LiveMap {
 public:
  explicit LiveMap(MapFile read) : file_(std::move(read)) {}

  const MapFile& file() const { return file_; }

  // `scale` gives the map's pixels for each of the request's window.
  void read(const MapRequest& request, Point scale) {
    Box box = request.window.box();
    const GDALRasterIOExtraArg* extra = request.extra;
    if (extra != nullptr && extra->bFloatingPointWindowValidity != 0)
      box = {{extra->dfXOff, extra->dfXOff + extra->dfXSize},
             {extra->dfYOff, extra->dfYOff + extra->dfYSize}};
    const Point zoom = {request.width / box.x.size(), request.height / box.y.size()};
    const Affine a = file_.grid.to_pixel();
    const Grid grid = {request.width,
                       request.height,
                       {(a.x0 / scale.x - box.x.min) * zoom.x, a.xx / scale.x * zoom.x, 0,
                        (a.y0 / scale.y - box.y.min) * zoom.y, 0, a.yy / scale.y * zoom.y}};
    refuse_if(std::max(grid.width, grid.height) > MapView::kLargestSide,
              "The request has too many pixels");
    const Window whole = {0, 0, grid.width, grid.height};
    const auto pixels = static_cast<std::int64_t>(pixels_at_once(Resources()));
    const std::int64_t width =
        std::min<std::int64_t>(grid.width, std::max<std::int64_t>(pixels / grid.height, 2048));
    std::size_t done = 0;
    const Progress progress = [&](double) {
      if (extra != nullptr && extra->pfnProgress != nullptr &&
          extra->pfnProgress(fraction(done, whole.area()), "", extra->pProgressData) == 0)
        throw Cancelled();
    };
    burn::Tiling{whole, 0, 0, width, pixels / width}.for_each([&](const Window& piece) {
      copy(image_of({grid, piece}, progress), request);
      done += piece.area();
    });
    progress(1);
  }

 private:
  // Programs ask for one band after another.
  Pixmap& image_of(const MapView& view, const Progress& progress) {
    if (!scene_) open_source();
    const auto key = std::tuple(view.grid.to_pixel, view.window.left, view.window.top,
                                view.window.right, view.window.bottom);
    const auto found = std::ranges::find(recent_, key, &Recent::first);
    if (found != recent_.end()) return found->second;
    recent_.emplace_front(key, scene_->draw(view, progress));
    constexpr std::size_t kMostRecentPixels = 1 << 24;
    std::size_t pixels = 0;
    recent_.remove_if([&](const Recent& each) {
      return (pixels += std::max<std::size_t>(each.second.window().area(), 1 << 16)) >
             kMostRecentPixels;
    });
    return recent_.front().second;
  }

  void open_source() {
    const Notify notify = [](const std::string& notice) {
      CPLDebug(kMapDriverName, "%s", notice.c_str());
    };
    MapOptions options = file_.options;
    // So much that nothing goes to a temporary file.
    options.resources.working_megabytes = std::size_t{1} << 24;
    data_.emplace(
        options, MapData::Use::browsing, [](double) {}, notify);
    easel_.emplace(file_.options.resources, options.source.open, true,
                   driver::scratch_storage_near("", SIZE_MAX / 2), notify);
    easel_->expect(stored_points(data_->layers));
    // The program may end at any time, and must not tear CUDA down as it starts.
    cuda::settle_start();
    scene_.emplace(*data_, *easel_, Choice());
  }

  static void copy(Pixmap& image, const MapRequest& request) {
    const Window& piece = image.window();
    std::uint8_t* out = request.buffer + piece.left * request.pixel_step;
    for (const int band : request.bands) {
      for (int row = piece.top; row < piece.bottom; ++row) {
        GDALCopyWords(image.band(band - 1) + image.index(piece.left, row), GDT_Byte, 1,
                      out + row * request.line_step, request.type,
                      static_cast<int>(request.pixel_step), piece.width());
      }
      out += request.band_step;
    }
  }

  using Recent = std::pair<std::tuple<Affine, int, int, int, int>, Pixmap>;

  MapFile file_;
  std::optional<const MapData> data_;
  std::optional<Easel> easel_;
  std::optional<Scene> scene_;
  std::list<Recent> recent_;
};

class MapDataset final : public GDALDataset {
 public:
  /// `factor` is 1 for the map itself, and otherwise that of an overview.
  MapDataset(std::shared_ptr<LiveMap> map, int factor);

  CPLErr read(GDALRWFlag flag, const MapRequest& request) {
    return guarded(CE_Failure, [&] {
      refuse_if(flag != GF_Read, "An .sptmap is read-only");
      const Georeference& grid = map_->file().grid;
      map_->read(request,
                 {fraction(grid.width, nRasterXSize), fraction(grid.height, nRasterYSize)});
      return CE_None;
    });
  }
  const std::vector<std::unique_ptr<MapDataset>>& overviews() const { return overviews_; }

  const OGRSpatialReference* GetSpatialRef() const override { return map_->file().grid.crs.get(); }
#if SPT_GDAL_AT_LEAST(3, 12)
  CPLErr GetGeoTransform(GDALGeoTransform& out) const override {
    return write_geotransform(out.data());
  }
#else
  CPLErr GetGeoTransform(double* out) override {
    return write_geotransform(out);
  }
#endif

 protected:
#if SPT_GDAL_AT_LEAST(3, 10)
  using BandList = BANDMAP_TYPE;
#else
  using BandList = int*;
#endif
  CPLErr IRasterIO(GDALRWFlag flag, int x, int y, int columns, int rows, void* buffer, int width,
                   int height, GDALDataType type, int band_count, BandList bands,
                   GSpacing pixel_step, GSpacing line_step, GSpacing band_step,
                   GDALRasterIOExtraArg* extra) override {
    return read(flag, {{x, y, x + columns, y + rows},
                       width,
                       height,
                       static_cast<std::uint8_t*>(buffer),
                       type,
                       std::span(bands, band_count),
                       pixel_step,
                       line_step,
                       band_step,
                       extra});
  }

 private:
  CPLErr write_geotransform(double* out) const {
    const Georeference& grid = map_->file().grid;
    Affine own = grid.from_pixel;
    own.xx *= fraction(grid.width, nRasterXSize);
    own.yy *= fraction(grid.height, nRasterYSize);
    std::ranges::copy(std::bit_cast<std::array<double, 6>>(own), out);
    return CE_None;
  }

  std::shared_ptr<LiveMap> map_;
  std::vector<std::unique_ptr<MapDataset>> overviews_;
};

class MapBand final : public GDALRasterBand {
 public:
  MapBand(MapDataset& dataset, int number) : dataset_(dataset) {
    poDS = &dataset;
    nBand = number;
    eDataType = GDT_Byte;
    nBlockXSize = nBlockYSize = kMapBlockSide;
  }

  GDALColorInterp GetColorInterpretation() override {
    return static_cast<GDALColorInterp>(GCI_RedBand + nBand - 1);
  }
  int GetOverviewCount() override { return static_cast<int>(dataset_.overviews().size()); }
  GDALRasterBand* GetOverview(int number) override {
    return number >= 0 && number < GetOverviewCount()
               ? dataset_.overviews()[number]->GetRasterBand(nBand)
               : nullptr;
  }

 protected:
  CPLErr IReadBlock(int across, int down, void* buffer) override {
    const int x = across * kMapBlockSide;
    const int y = down * kMapBlockSide;
    const int width = std::min(kMapBlockSide, nRasterXSize - x);
    const int height = std::min(kMapBlockSide, nRasterYSize - y);
    return IRasterIO(GF_Read, x, y, width, height, buffer, width, height, GDT_Byte, 1,
                     kMapBlockSide, nullptr);
  }
  CPLErr IRasterIO(GDALRWFlag flag, int x, int y, int columns, int rows, void* buffer, int width,
                   int height, GDALDataType type, GSpacing pixel_step, GSpacing line_step,
                   GDALRasterIOExtraArg* extra) override {
    return dataset_.read(flag, {{x, y, x + columns, y + rows},
                                width,
                                height,
                                static_cast<std::uint8_t*>(buffer),
                                type,
                                {&nBand, 1},
                                pixel_step,
                                line_step,
                                0,
                                extra});
  }

 private:
  MapDataset& dataset_;
};

MapDataset::MapDataset(std::shared_ptr<LiveMap> map, int factor) : map_(std::move(map)) {
  const Georeference& grid = map_->file().grid;
  nRasterXSize = divide_up(grid.width, factor);
  nRasterYSize = divide_up(grid.height, factor);
  for (int number = 1; number <= Pixmap::kBands; ++number)
    SetBand(number, std::make_unique<MapBand>(*this, number).release());
  GDALDataset::SetMetadataItem("INTERLEAVE", "PIXEL", "IMAGE_STRUCTURE");
  for (int next = 1; factor == 1 && std::max(grid.width, grid.height) / next > kMapBlockSide;)
    overviews_.push_back(std::make_unique<MapDataset>(map_, next *= 2));
}

int identify_map(GDALOpenInfo* info) {
  return int{info->nHeaderBytes > 0 && lower_case(info->pszFilename).ends_with(".sptmap")};
}

GDALDataset* open_map(GDALOpenInfo* info) {
  if (identify_map(info) == 0) return nullptr;
  return guarded<GDALDataset*>(nullptr, [&] {
    refuse_if(info->eAccess == GA_Update, cat(info->pszFilename, " is read-only"));
    MapFile file = MapFile::read(info->pszFilename);
    SourceOptions& source = file.options.source;
    for (const DatasetRef& each :
         source.several.empty() ? std::vector<DatasetRef>{source} : source.several) {
      if (!exists(each.name))
        throw IoError(info->pszFilename, ": its source ", each.name, " is missing");
    }
    ResourceOptions& resources = file.options.resources;
    if (const char* device = CSLFetchNameValue(info->papszOpenOptions, "DEVICE"))
      parse_only_flags(resources.flags(), std::array<std::string, 2>{"-device", device});
    return std::make_unique<MapDataset>(std::make_shared<LiveMap>(std::move(file)), 1).release();
  });
}

}  // namespace

void register_map_driver() {
  if (GDALGetDriverByName(kMapDriverName) != nullptr) return;
  auto driver = std::make_unique<GDALDriver>();
  driver->SetDescription(kMapDriverName);
  driver->SetMetadataItem(GDAL_DCAP_RASTER, "YES");
  driver->SetMetadataItem(GDAL_DCAP_VIRTUALIO, "YES");
  driver->SetMetadataItem(GDAL_DMD_LONGNAME, "Map of vector data, drawn by gdal-spt");
  driver->SetMetadataItem(GDAL_DMD_EXTENSION, "sptmap");
  driver->SetMetadataItem(
      GDAL_DMD_OPENOPTIONLIST,
      "<OpenOptionList><Option name='DEVICE' type='string-select' default='auto' description='What "
      "draws'>"
      "<Value>auto</Value><Value>cpu</Value><Value>gpu</Value></Option></OpenOptionList>");
  driver->pfnIdentify = identify_map;
  driver->pfnOpen = open_map;
  GetGDALDriverManager()->RegisterDriver(driver.release());
}

}  // namespace spt
