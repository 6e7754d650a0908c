#include "lib/serve/web_map.h"

#include <numbers>
#include <regex>
#include <thread>

#include "driver/vsi_storage.h"
#include "lib/gdal/error_trap.h"
#include "lib/map/legend.h"
#include "lib/serve/page_files.h"
#include "lib/serve/picking.h"

namespace spt {
namespace {

constexpr int kMostZoom = 20;
constexpr int kTileSide = 256;
constexpr double kRadius = 6378137;
constexpr double kHalfWorld = std::numbers::pi * kRadius;
constexpr double kDegree = std::numbers::pi / 180;
constexpr std::size_t kLongestFilter = 2000;
constexpr std::size_t kMostScenes = 4;
constexpr std::size_t kBytesOfTiles = 32 << 20;

double pixel_size_at(int zoom) {
  return 2 * kHalfWorld / (kTileSide << zoom);
}

MapOptions in_web_mercator(MapOptions options) {
  options.grid.target_crs = "EPSG:3857";
  // A file that is cut short then costs only its tiles.
  options.source.open.mapping = format::Mapping::never;
  return options;
}

double number_of(const HttpRequest& request, const char* name, double limit) {
  const std::optional<double> number = parse_number(request.parameter(name));
  refuse_if(!number || !(std::abs(*number) <= limit),
            cat(name, " must be a number within ", limit, " of zero"));
  return number.value();
}

HttpResponse as_response(const CPLJSONObject& json) {
  return {.type = "application/json", .body = json.Format(CPLJSONObject::PrettyFormat::Plain)};
}

std::string as_png(Pixmap& image, int bands) {
  const int side = image.window().width();
  const ErrorTrap trap;
  GDALDriverManager& manager = *GetGDALDriverManager();
  const GDALDatasetUniquePtr cells(
      manager.GetDriverByName("MEM")->Create("", side, side, bands, GDT_Byte, nullptr));
  trap.check("Cannot make a tile",
             cells && manager.GetDriverByName("PNG") != nullptr &&
                 cells->RasterIO(GF_Write, 0, 0, side, side, image.band(0), side, side, GDT_Byte,
                                 bands, nullptr, 0, 0, 0, nullptr) == CE_None);
  const std::string path =
      cat("/vsimem/gdal-spt-tile-", reinterpret_cast<std::uintptr_t>(&image), ".png");
  const std::array<const char*, 2> quickly = {"ZLEVEL=1", nullptr};
  GDALClose(GDALCreateCopy(manager.GetDriverByName("PNG"), path.c_str(), cells.get(), FALSE,
                           quickly.data(), nullptr, nullptr));
  vsi_l_offset size = 0;
  const std::unique_ptr<GByte, decltype(&VSIFree)> bytes(
      VSIGetMemFileBuffer(path.c_str(), &size, TRUE), VSIFree);
  trap.check("Cannot make a tile", bytes != nullptr);
  return {reinterpret_cast<const char*>(bytes.get()), size};
}

CPLJSONObject legend_of(const MapData& data) {
  const Palette& palette = data.palette.value();
  CPLJSONObject legend;
  legend.Add("background", data.style.background.as_hex());
  legend.Add("dark", data.style.background.is_dark());
  legend.Add("title", as_utf8(data.style.by ? data.style.by->field : ""));
  CPLJSONArray entries;
  for (const Palette::Entry& entry : palette.entries()) {
    CPLJSONObject item;
    item.Add("name", as_utf8(entry.name));
    if (palette.ramp().stops.empty()) item.Add("color", entry.colour.as_hex());
    entries.Add(item);
  }
  legend.Add("entries", entries);
  if (palette.ramp().stops.empty()) return legend;
  const RampLabels labels = RampLabels::of(data);
  CPLJSONArray colours;
  for (const Colour& stop : palette.ramp().stops) colours.Add(stop.as_hex());
  legend.Add("ramp/colors", colours);
  legend.Add("ramp/title", as_utf8(labels.title));
  legend.Add("ramp/low", labels.low);
  legend.Add("ramp/high", labels.high);
  return legend;
}

}  // namespace

WebMap::WebMap(MapOptions options, const Progress& progress, const Notify& notify)
    : data_(in_web_mercator(std::move(options)), MapData::Use::browsing, progress, notify),
      easel_(data_.options.resources, data_.options.source.open, true,
             driver::scratch_storage_near(""), notify),
      scenes_(kMostScenes),
      tiles_(kBytesOfTiles) {
  easel_.expect(stored_points(data_.layers));
  whole_ = std::make_shared<Scene>(data_, easel_, Choice());
  DeviceChoice(data_.options.resources.device).confirm();
}

Choice WebMap::choice_of(const HttpRequest& request) const {
  Choice choice = {request.parameter("filter")};
  refuse_if(choice.filter.size() > kLongestFilter,
            cat("The filter is longer than the limit of ", kLongestFilter, " bytes"));
  if (choice.filter.find_first_not_of(" \t\r\n") == std::string::npos) choice.filter.clear();
  const auto count = static_cast<double>(data_.palette.value().entries().size());
  for (const std::string& word : split_list(request.parameter("hide"))) {
    const double number = parse_number(word).value_or(-1);
    refuse_if(!(number >= 0 && number < count),
              cat("hide lists entries of the legend, from 0 to ", count - 1));
    choice.hidden.insert(static_cast<std::size_t>(number));
  }
  return choice;
}

std::shared_ptr<Scene> WebMap::scene_for(const Choice& choice) {
  if (choice == Choice()) return whole_;
  const std::shared_ptr<Scene> known = scenes_.find(choice);
  return known ? known : scenes_.add(choice, std::make_shared<Scene>(data_, easel_, choice), 1);
}

// TileJSON 3.0, with the legend besides.
HttpResponse WebMap::describe(const HttpRequest& request) {
  const Choice choice = choice_of(request);
  scene_for(choice);
  const std::unique_ptr<char, decltype(&VSIFree)> filter(
      CPLEscapeString(choice.filter.c_str(), -1, CPLES_URL), VSIFree);
  std::vector<std::string> hidden;
  hidden.reserve(choice.hidden.size());
  for (const std::size_t entry : choice.hidden) hidden.push_back(cat(entry));
  // GDAL leaves a plus as it is, and a query would read that as a space.
  const std::string query = cat("?filter=", CPLString(filter.get()).replaceAll('+', "%2B").c_str(),
                                "&hide=", join(hidden, ","));
  CPLJSONArray tiles;
  tiles.Add(
      cat("http://", request.host, "/tiles/{z}/{x}/{y}.png", choice == Choice() ? "" : query));
  const Georeference& raster = data_.placement.raster;
  const Box box = bounds_of(Window{0, 0, raster.width, raster.height}.box(), raster.from_pixel);
  CPLJSONArray bounds;
  for (const Point corner : {Point{box.x.min, box.y.min}, Point{box.x.max, box.y.max}}) {
    bounds.Add(std::clamp(corner.x / kRadius / kDegree, -180.0, 180.0));
    bounds.Add(std::atan(std::sinh(std::clamp(corner.y, -kHalfWorld, kHalfWorld) / kRadius)) /
               kDegree);
  }
  CPLJSONObject json;
  json.Add("tilejson", "3.0.0");
  json.Add("name", as_utf8(format::file_name_of(data_.options.source.name)));
  json.Add("tiles", tiles);
  json.Add("minzoom", 0);
  json.Add("maxzoom", kMostZoom);
  json.Add("bounds", bounds);
  json.Add("legend_entries", legend_of(data_));
  return as_response(json);
}

HttpResponse WebMap::tile(const HttpRequest& request, const Progress& progress) {
  static const std::regex kAddress(R"(/tiles/(\d{1,9})/(\d{1,9})/(\d{1,9})(@2x)?\.png)");
  std::smatch parts;
  const bool is_address = std::regex_match(request.path, parts, kAddress);
  const int zoom = is_address ? std::stoi(parts[1]) : 0;
  if (!is_address || zoom > kMostZoom ||
      std::max(std::stoi(parts[2]), std::stoi(parts[3])) >= 1 << zoom)
    return {.status = 404,
            .body = cat("Tiles are at /tiles/{z}/{x}/{y}.png and {y}@2x.png, with z up to ",
                        kMostZoom, ", and x and y below 2^z")};
  const std::pair key(choice_of(request), request.path);
  std::shared_ptr<const std::string> png = tiles_.find(key);
  if (!png) {
    constexpr std::chrono::milliseconds kPatience{5};
    while (!places_.try_acquire_for(kPatience)) progress(0);
    const std::shared_ptr<void> place(nullptr, [this](void*) { places_.release(); });
    const int ratio = parts[4].matched ? 2 : 1;
    const int side = kTileSide * ratio;
    const double pixels = ratio / pixel_size_at(zoom);
    const Grid world = {side << zoom,
                        side << zoom,
                        {kHalfWorld * pixels, pixels, 0, kHalfWorld * pixels, 0, -pixels}};
    const int left = side * std::stoi(parts[2]);
    const int top = side * std::stoi(parts[3]);
    Pixmap image =
        scene_for(key.first)->draw({world, {left, top, left + side, top + side}, ratio}, progress);
    png = std::make_shared<std::string>(
        as_png(image, data_.style.is_transparent ? Pixmap::kBands : Pixmap::kBands - 1));
    constexpr std::size_t kBytesOfAnEntry = 512;
    tiles_.add(key, png,
               png->size() + 2 * key.first.filter.size() +
                   kBytesOfAnEntry * (1 + key.first.hidden.size()));
    int none = -1;
    next_zoom_.compare_exchange_strong(none, zoom + ratio - 1);
  }
  return {.type = "image/png", .body = *png};
}

HttpResponse WebMap::features(const HttpRequest& request, const Progress& progress) {
  const Point place = {number_of(request, "lon", 180) * kDegree * kRadius,
                       std::asinh(std::tan(number_of(request, "lat", 90) * kDegree)) * kRadius};
  const double pixel_size =
      pixel_size_at(0) / std::exp2(std::abs(number_of(request, "zoom", kMostZoom + 4)));
  CPLJSONObject json;
  json.Add("features", features_at(*scene_for(choice_of(request)), place, pixel_size, progress));
  return as_response(json);
}

HttpResponse WebMap::route(const HttpRequest& request) {
  const Progress progress = [&](double) {
    if (request.is_dropped()) throw Cancelled();
  };
  progress(0);

  if (request.path == "/tilejson.json" || request.path == "/tiles/tilejson.json")
    return describe(request);
  if (request.path.starts_with("/tiles/")) return tile(request, progress);
  if (request.path == "/features.json") return features(request, progress);
  for (const PageFile& file : page_files()) {
    if (request.path == file.path) return {.type = file.type, .body = std::string(file.bytes)};
  }
  return {.status = 404, .body = "There is no such page"};
}

HttpResponse WebMap::answer(const HttpRequest& request) noexcept {
  ++busy_;
  HttpResponse response;
  try {
    response = route(request);
  } catch (const Cancelled&) {
    response = {.status = 503, .body = "The request was dropped"};
  } catch (const UsageError& error) {
    response = {.status = 400, .body = as_utf8(error.what())};
  } catch (const std::exception& error) {
    // The message may name files, which are the owner's business.
    CPLError(CE_Warning, CPLE_AppDefined, "%s", error.what());
    response = {.status = 500, .body = "The map cannot be drawn. The server has printed why"};
  }
  --busy_;
  return response;
}

void WebMap::use_idle_time(const Progress& progress) {
  const int zoom = next_zoom_;
  if (busy_ > 0 || zoom < 0 || zoom > kMostZoom) return;
  whole_->prepare(pixel_size_at(0) / std::exp2(++next_zoom_), progress);
}

void serve_map(const MapOptions& options, const Progress& progress, const Notify& notify,
               const Notify& announce) {
  constexpr std::chrono::milliseconds kPause{10};
  const DeviceChoice early(options.resources.device);  // CUDA starts while the source is read.
  WebMap map(options, progress, notify);
  const HttpServer server(options.host, options.port,
                          [&](const HttpRequest& request) { return map.answer(request); });
  announce(server.address());
  for (;; std::this_thread::sleep_for(kPause)) {
    try {
      progress(0);
      map.use_idle_time(part_of(progress, 0, 0));
    } catch (const Cancelled&) {
      return;
    } catch (const Error& error) {
      CPLError(CE_Warning, CPLE_AppDefined, "%s", error.what());
    }
  }
}

}  // namespace spt
