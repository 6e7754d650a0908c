#include "lib/options/groups.h"

#include <climits>

namespace spt {
namespace {

constexpr std::int64_t kMaxMegabytes = 1 << 24;

Box read_extent(Values& values) {
  Box box;
  for (double* edge : {&box.x.min, &box.y.min, &box.x.max, &box.y.max})
    *edge = values.finite_number();
  return box;
}

// As in gdal_rasterize, a fraction is cut off.
int read_size(Values& values) {
  const double size = values.finite_number();
  if (size < 0 || size > INT_MAX)
    throw UsageError("-ts needs sizes from 0 to the limit of ", INT_MAX, ", not ", size);
  return static_cast<int>(size);
}

std::optional<GDALDataType> read_type(Values& values) {
  const std::string name = values.text();
  if (name.empty()) return std::nullopt;
  const GDALDataType type = GDALGetDataTypeByName(same_name(name, "UInt8") ? "Byte" : name.c_str());
  if (type != GDT_Unknown) return type;
  std::vector<std::string> names;
  for (int known = 1; known < GDT_TypeCount; ++known)
    names.emplace_back(GDALGetDataTypeName(static_cast<GDALDataType>(known)));
  throw UsageError("-ot needs one of ", join(names, ", "), ", not '", name, "'");
}

int read_int(Values& values, int lowest) {
  return static_cast<int>(values.integer(lowest, INT_MAX));
}

}  // namespace

Window read_window(Values& values) {
  const std::array<int, 4> n = {read_int(values, 0), read_int(values, 0), read_int(values, 1),
                                read_int(values, 1)};
  if (n[2] > INT_MAX - n[0] || n[3] > INT_MAX - n[1])
    throw UsageError("-window reaches beyond the limit of ", INT_MAX, " pixels");
  return {n[0], n[1], n[0] + n[2], n[1] + n[3]};
}

void read_bands(Values& values, std::vector<int>& bands, bool cuts_fractions) {
  for (const CellValue& value : values.numbers()) {
    const double band = value.real;
    refuse_if(!(band >= 1 && band <= INT_MAX && (cuts_fractions || band == std::floor(band))),
              cat("-b needs band numbers from 1, not ", band));
    bands.push_back(static_cast<int>(band));
  }
}

unsigned read_thread_count(Values& values) {
  return values.takes("ALL_CPUS") ? 0 : values.integer(1, kMaxThreads);
}

Flags SourceOptions::flags() {
  return {
      {"-l", "LAYER", "Use this layer; may be repeated. Default: all",
       [this](Values& v) { layers.push_back(v.text()); }},
      {"-where", "CONDITION", "Use the features that meet an SQL condition",
       [this](Values& v) { where = v.text_or_file(); }},
      {"-sql", "STATEMENT|@FILE", "Use the result of a query",
       [this](Values& v) { sql = v.text_or_file(); }},
      {"-dialect", "NAME", "The dialect of -sql", into(dialect)},
      {"-oo", "NAME=VALUE", "An open option for the source", into_settings(open.settings)},
      {"-if", "FORMAT", "", [this](Values& v) { open.drivers.push_back(v.text()); }},
      {"-skipfailures", "", "Go on when the source reports read errors", into(skip_failures)},
      {"-s_srs", "SRS", "Override the source's CRS", into(crs)},
  };
}

void SourceOptions::check() const {
  refuse_if(!sql.empty() && !layers.empty(), "Give either -sql or -l");
}

void SourceOptions::set_inputs(std::vector<DatasetRef> inputs) {
  static_cast<DatasetRef&>(*this) = inputs.at(0);
  several.clear();
  if (inputs.size() == 1) return;
  name += cat(" and ", counted(inputs.size() - 1, "other source"));
  several = std::move(inputs);
}

Flags GridOptions::flags() {
  const auto read_resolution = [this](Values& v) {
    resolution = Point{v.positive_number(), v.positive_number()};
  };
  const auto read_sizes = [this](Values& v) { size = {read_size(v), read_size(v)}; };
  return {
      {"-t_srs", "SRS|utm", "Reproject; utm is the zone of the data's centre", into(target_crs)},
      {"-a_srs", "SRS", "Label the output, without reprojecting", into(assigned_crs)},
      {"-wrapdateline", "", "Take segments the short way over the antimeridian",
       into(wrap_dateline)},
      {"-te", "XMIN YMIN XMAX YMAX", "The extent, in the output's CRS",
       [this](Values& v) { extent = read_extent(v); }},
      {"-te_srs", "SRS", "The CRS of -te", into(extent_crs)},
      {"-tr", "XRES YRES", "The pixel size, in the output's units", read_resolution},
      {"-ts|-outsize", "WIDTH HEIGHT", "The size in pixels. Default: fit 1920 x 1080", read_sizes},
      {"-tap", "", "Align the extent to multiples of -tr", into(align_pixels)},
      {"-like", "RASTER", "Take another raster's grid and CRS", into(like)},
  };
}

void GridOptions::check() const {
  refuse_if(resolution && size, "Give either -tr or -ts");
  refuse_if(align_pixels && !resolution, "-tap needs -tr");
  refuse_if(size && (*size)[0] == 0 && (*size)[1] == 0, "-ts needs a width or a height above zero");
  refuse_if(!extent_crs.empty() && !extent, "-te_srs needs -te");
  refuse_if(extent && (extent->y.size() == 0 || extent->x.size() == 0),
            "-te has no area. Give XMIN YMIN XMAX YMAX");
  refuse_if(!assigned_crs.empty() && !target_crs.empty(),
            "Give either -t_srs, which reprojects, or -a_srs, which only labels");
  refuse_if(!like.empty() &&
                (extent || resolution || size || !target_crs.empty() || !assigned_crs.empty()),
            "-like sets the grid and the CRS, and cannot be combined with -te, -tr, -ts, -t_srs or "
            "-a_srs");
}

Flags MeasureOptions::flags() {
  return {
      {"-ground", "", "Measure on the ellipsoid, and not on the map", into(on_ground)},
      {"-validate", "", "Check every polygon with GEOS before measuring it", into(validates)},
  };
}

Flags OutputOptions::flags() {
  return {
      {"-of|-f", "FORMAT", "The output format. Default: by extension", into(format)},
      {"-ot", "TYPE", "The data type, such as Byte or Float32",
       [this](Values& v) { type = read_type(v); }},
      {"-co", "NAME=VALUE", "A creation option", into_settings(creation_options)},
      {"-a_nodata", "VALUE", "The nodata value",
       [this](Values& v) { nodata = v.number_or_none(); }},
      {"-overwrite|--overwrite", "", "Replace an existing output", into(overwrite)},
  };
}

Flags ResourceOptions::flags() {
  const auto read_device = [this](Values& v) {
    device = static_cast<Device>(v.choice({"auto", "cpu", "gpu"}));
  };
  return {
      {"-device", "auto|cpu|gpu", "Default: auto, which uses a GPU for large jobs", read_device},
      {"-threads", "N", "Default: all cores",
       [this](Values& v) { threads = read_thread_count(v); }},
      {"-wm", "MB", "The cap on working memory. Default: 2048",
       [this](Values& v) { working_megabytes = v.integer(1, kMaxMegabytes); }},
      {"-timing", "", "Print the time of each stage as JSON", into(timing)},
      {"-q|-quiet|--quiet", "", "Print only warnings and errors", into(quiet)},
  };
}

}  // namespace spt
