#include "lib/raster/output.h"

#include <unistd.h>

#include <cfloat>
#include <cmath>
#include <filesystem>

#include "lib/gdal/error_trap.h"
#include "lib/raster/classes.h"
#include "lib/raster/input.h"
#include "lib/raster/stretch.h"
#include "lib/raster/tile_sink.h"
#include "lib/raster/types.h"

namespace spt {
namespace {

constexpr const char* kNameInMemory = "The raster in memory";

bool has(GDALDriver& driver, const char* capability) {
  return driver.GetMetadataItem(capability) != nullptr;
}

bool can_write_rasters(GDALDriver& driver) {
  return has(driver, GDAL_DCAP_RASTER) &&
         (has(driver, GDAL_DCAP_CREATE) || has(driver, GDAL_DCAP_CREATECOPY));
}

bool is_named(const GDALDriver& driver, std::string_view name) {
  return same_name(driver.GetDescription(), name);
}

void set_default(CPLStringList& options, const char* key, const std::string& value) {
  if (options.FetchNameValue(key) == nullptr) options.SetNameValue(key, value.c_str());
}

// GDAL keeps its writers' threads for the life of the process. A forked child has none of them, and
// would wait for them for ever.
void use_threads(CPLStringList& options, unsigned threads) {
  if (threads == 1) return;
  static const pid_t first_user = getpid();
  if (getpid() == first_user) set_default(options, "NUM_THREADS", cat(threads));
}

void add_tidy_defaults(CPLStringList& options, const RasterSpec& spec) {
  const auto [shorter, longer] = std::minmax(spec.place.width, spec.place.height);
  const bool has_strips = spec.writes_rows && shorter < 128 && longer > 1024 &&
                          options.FetchNameValue("BLOCKXSIZE") == nullptr;
  set_default(options, "TILED", has_strips ? "NO" : "YES");
  set_default(options, "BIGTIFF", "IF_SAFER");
  // A compressed block that is written in slices is read and packed again for each.
  int side = 256;
  while (side > 16 && std::size_t{1} * side * side > spec.most_block_pixels) side /= 2;
  if (side < 256 && options.FetchBoolean("TILED", FALSE) != 0) {
    set_default(options, "BLOCKXSIZE", cat(side));
    set_default(options, "BLOCKYSIZE", cat(side));
  }
  if (options.FetchNameValue("COMPRESS") == nullptr) {
    options.SetNameValue("COMPRESS", "DEFLATE");
    set_default(options, "ZLEVEL", "1");  // Four times as fast as the default, and little larger.
  }
  if (spec.has_named_bands()) {
    set_default(options, "PHOTOMETRIC", "MINISBLACK");
    set_default(options, "INTERLEAVE", "BAND");
  }
}

CPLStringList cog_options(const RasterSpec& spec) {
  CPLStringList options = to_string_list(spec.creation_options);
  set_default(options, "BIGTIFF", "IF_SAFER");
  if (options.FetchNameValue("COMPRESS") == nullptr) {
    options.SetNameValue("COMPRESS", "DEFLATE");
    set_default(options, "LEVEL", "1");
  }
  if (!spec.overview_resampling.empty() && options.FetchNameValue("RESAMPLING") == nullptr)
    set_default(options, "OVERVIEW_RESAMPLING", spec.overview_resampling);
  return options;
}

bool lies_in(const std::string& file, const std::string& folder) {
  std::error_code missing;
  const std::string outer = std::filesystem::canonical(folder, missing);
  return !missing && std::filesystem::canonical(file, missing).string().starts_with(outer + '/');
}

void set_nodata(GDALRasterBand& band, const CellValue& value) {
  const GDALDataType type = band.GetRasterDataType();
  if (type == GDT_Int64) {
    band.SetNoDataValueAsInt64(static_cast<std::int64_t>(value.as(cell_type(type))));
  } else if (type == GDT_UInt64) {
    band.SetNoDataValueAsUInt64(value.as(cell_type(type)));
  } else if (const auto single = static_cast<float>(value.real);
             type == GDT_Float32 && std::abs(single) == FLT_MAX) {
    // The limit as gdalinfo prints it, 3.4028235e38, is out of range. Until it reopens the file,
    // GDAL would mask no cell by it, and version 3.6 would fill blank blocks with infinity.
    band.SetNoDataValue(single);
  } else {
    band.SetNoDataValue(value.real);
  }
}

void describe_raster(const RasterSpec& spec, GDALDataset& dataset) {
  spec.place.apply_to(dataset);
  for (std::size_t i = 0; i < spec.band_names.size(); ++i) {
    GDALRasterBand& band = *dataset.GetRasterBand(static_cast<int>(i) + 1);
    if (!spec.band_names[i].empty()) band.SetDescription(spec.band_names[i].c_str());
    if (spec.nodata) set_nodata(band, *spec.nodata);
    const ErrorTrap unsupported;
    if (!spec.unit.empty() && !spec.stretch) band.SetUnitType(spec.unit.c_str());
  }
  if (!spec.class_names.empty()) describe_classes(*dataset.GetRasterBand(1), spec.class_names);
}

}  // namespace

GDALDriver* driver_for_extension(const std::string& path, bool (*suits)(GDALDriver&)) {
  const std::string name = lower_case(format::file_name_of(path));
  GDALDriverManager& manager = *GetGDALDriverManager();
  for (int i = 0; i < manager.GetDriverCount(); ++i) {
    GDALDriver& driver = *manager.GetDriver(i);
    const CPLStringList extensions(CSLTokenizeString(driver.GetMetadataItem(GDAL_DMD_EXTENSIONS)));
    for (int j = 0; j < extensions.size(); ++j) {
      if (name.ends_with('.' + lower_case(extensions[j])) && suits(driver)) return &driver;
    }
  }
  return nullptr;
}

GDALDriver& find_raster_driver(const std::string& name, const std::string& path) {
  GDALDriverManager& manager = *GetGDALDriverManager();
  const std::string extension = lower_case(std::filesystem::path(path).extension().string());
  if (!name.empty() || extension.empty() || extension == ".tif" || extension == ".tiff") {
    GDALDriver* driver = manager.GetDriverByName(name.empty() ? "GTiff" : name.c_str());
    if (driver != nullptr && can_write_rasters(*driver) && !is_named(*driver, "MEM") &&
        !is_named(*driver, "VRT"))
      return *driver;
    throw UsageError("-of ", name,
                     ": this GDAL cannot write pixels to a file in that format. See --formats");
  }
  const auto suits = [](GDALDriver& driver) {
    return can_write_rasters(driver) && !is_named(driver, "VRT");
  };
  if (GDALDriver* driver = driver_for_extension(path, suits)) return *driver;
  throw UsageError(path, ": this GDAL writes pixels to no format with the extension ", extension,
                   ". Use .tif, or name a format with -of");
}

RasterSpec RasterSpec::of(const OutputOptions& output, const Resources& resources) {
  RasterSpec spec;
  spec.path = output.name;
  spec.driver = &find_raster_driver(output.format, output.name);
  spec.creation_options = output.creation_options;
  spec.threads = resources.thread_count();
  return spec;
}

bool can_hold(GDALDriver& driver, GDALDataType type) {
  if (is_named(driver, "AAIGrid") && type == GDT_Float64) return true;  // It does not say so.
  const char* types = driver.GetMetadataItem(GDAL_DMD_CREATIONDATATYPES);
  return types == nullptr ||
         cat(' ', types, ' ').find(cat(' ', GDALGetDataTypeName(type), ' ')) != std::string::npos;
}

bool raster_exists(const std::string& path) {
  if (path.empty() || path.starts_with("/vsistdout")) return false;
  if (exists(path)) return true;
  const ErrorTrap quiet;
  return path.find(':') != std::string::npos && !path.starts_with("/vsi") &&
         GDALDatasetUniquePtr(GDALDataset::Open(path.c_str(), GDAL_OF_RASTER)) != nullptr;
}

void check_output(const std::string& path, const std::vector<std::string>& inputs, bool may_exist) {
  if (path.empty()) return;
  if (std::ranges::any_of(inputs, [&](const std::string& input) {
        return same_file(input, path) || lies_in(input, path);
      }))
    throw UsageError(path, ": the output is also an input. Choose another name");
  if (!may_exist && raster_exists(path))
    throw UsageError(path, " exists. Add -overwrite to replace it");
}

GDALDatasetUniquePtr create_described(const char* driver_name, const RasterSpec& spec) {
  const ErrorTrap trap;
  GDALDatasetUniquePtr dataset;
  if (GDALDriver* driver = GetGDALDriverManager()->GetDriverByName(driver_name)) {
    dataset.reset(driver->Create("", spec.place.width, spec.place.height,
                                 static_cast<int>(spec.band_names.size()), spec.type, nullptr));
  }
  if (dataset) describe_raster(spec, *dataset);
  trap.check(cat("GDAL's driver ", driver_name, " cannot create a raster of ", spec.place.width,
                 " x ", spec.place.height, " pixels"),
             dataset != nullptr);
  return dataset;
}

RasterOutput::RasterOutput(std::shared_ptr<GDALDataset> existing) : existing_(std::move(existing)) {
  spec_.path = existing_->GetDescription();
  const std::string name = spec_.path.empty() ? kNameInMemory : spec_.path;
  sink_ = make_dataset_sink(*existing_, name, SinkLayout::Blank::unknown);
}

RasterOutput::RasterOutput(RasterSpec spec) : spec_(std::move(spec)) {
  if (spec_.path.empty()) {
    create_in_memory();
    return;
  }
  staged_.emplace(spec_.path, spec_.driver);
  if (to_string_list(spec_.creation_options).FetchBoolean("APPEND_SUBDATASET", FALSE) != 0 &&
      exists(spec_.path)) {
    const ErrorTrap trap;
    trap.check(spec_.path + ": cannot copy it to append to",
               CPLCopyFile(staged_->path().c_str(), spec_.path.c_str()) == 0);
  }
  // Drivers that only copy may offer Create() too, and then hide a copy in their closing.
  needs_copy_ = !has(*spec_.driver, GDAL_DCAP_CREATE) || is_named(*spec_.driver, "COG") ||
                is_named(*spec_.driver, "PNG") || spec_.stretch;
  // A Zarr raster of several bands takes a nodata value only in a copy.
  needs_copy_ = needs_copy_ ||
                (is_named(*spec_.driver, "Zarr") && spec_.nodata && spec_.band_names.size() > 1);
  writes_geotiff_ = needs_copy_ || is_named(*spec_.driver, "GTiff");
  if (is_named(*spec_.driver, "COG") && !spec_.stretch && spec_.class_names.empty() &&
      !spec_.has_colour_table) {
    tile_options_ = cog_tile_options(spec_, cog_options(spec_));
    needs_copy_ = !tile_options_;
  }
  create_dataset();
}

RasterOutput::~RasterOutput() {
  if (!dataset_ || !staged_) return;
  const ErrorTrap ignored;
  dataset_->MarkSuppressOnClose();
  dataset_.reset();
}

void RasterOutput::refuse_unless_it_fits(const CPLStringList& options) const {
  const double cells = static_cast<double>(spec_.place.width) * spec_.place.height *
                       static_cast<double>(spec_.band_names.size());
  const double bits =
      CPLAtof(options.FetchNameValueDef("NBITS", cat(GDALGetDataTypeSizeBits(spec_.type)).c_str()));
  const bool compressed =
      !EQUAL(options.FetchNameValueDef("COMPRESS", "NONE"), "NONE") || !writes_geotiff_;
  // What is certain before the work is done: an index entry for each block, and no codec that GDAL
  // offers shrinks a block of 256 x 256 cells below a few bytes.
  double least =
      compressed || options.FetchBoolean("SPARSE_OK", FALSE) != 0 ? cells / 4096 : cells * bits / 8;
  if (!writes_geotiff_ && (is_named(*spec_.driver, "ENVI") || is_named(*spec_.driver, "EHdr")))
    least = cells * bits / 8;
  const auto available = static_cast<double>(staged_->free_bytes());
  if (least <= available || !CPLTestBool(CPLGetConfigOption("CHECK_DISK_FREE_SPACE", "YES")))
    return;
  throw IoError(spec_.path, ": a raster of ", spec_.place.width, " x ", spec_.place.height,
                " pixels needs at least ", in_gigabytes(least), " but the disk has ",
                in_gigabytes(available),
                " of free space. Check that -tr is in the units of the CRS, or use ",
                compressed ? "" : "-co COMPRESS=DEFLATE, ", "larger pixels or -window");
}

void RasterOutput::create_dataset() {
  CPLStringList options = to_string_list(needs_copy_ ? std::vector<std::string>{"SPARSE_OK=YES"}
                                                     : spec_.creation_options);
  if (writes_geotiff_ && (spec_.tidy_defaults || needs_copy_)) add_tidy_defaults(options, spec_);
  if (writes_geotiff_ && !tile_options_) tile_options_ = geotiff_tile_options(spec_, options);
  if (tile_options_) {
    options = tile_options_->header_options;
  } else if (writes_geotiff_ && options.FetchNameValue("COMPRESS") != nullptr) {
    use_threads(options, spec_.threads);
  }
  refuse_unless_it_fits(options);

  const ErrorTrap trap;
  GDALDriver& driver = writes_geotiff_ ? find_raster_driver("GTiff", "") : *spec_.driver;
  dataset_.reset(driver.Create(cells_path().c_str(), spec_.place.width, spec_.place.height,
                               static_cast<int>(spec_.band_names.size()), spec_.type,
                               options.List()));
  trap.check(cat(spec_.path, ": cannot create a raster of ", spec_.place.width, " x ",
                 spec_.place.height, " pixels"),
             dataset_ != nullptr);
  describe_raster(spec_, *dataset_);
  trap.check(spec_.path + ": cannot describe the raster");
  if (tile_options_) return;
  using enum SinkLayout::Blank;
  sink_ = make_dataset_sink(*dataset_, spec_.path, writes_geotiff_ ? nodata_or_zero : unknown);
}

std::string RasterOutput::cells_path() const {
  return needs_copy_ ? staged_->work_path("cells.tif") : staged_->path();
}

RasterSink& RasterOutput::sink() {
  if (tile_options_ && dataset_) {
    tile_sink_ = std::make_unique<TileSink>(
        std::move(dataset_),
        TileTarget{cells_path(), staged_->work_path("tiles"), spec_.path, *tile_options_});
  }
  return tile_sink_ ? *tile_sink_ : *sink_;
}

void RasterOutput::create_in_memory() {
  const auto bands = static_cast<double>(spec_.band_names.size());
  const double bytes = static_cast<double>(spec_.place.width) * spec_.place.height * bands *
                       GDALGetDataTypeSizeBytes(spec_.type);
  if (const auto lack = lack_of_memory(bytes)) {
    throw UsageError(
        "A raster of ", spec_.place.width, " x ", spec_.place.height, " pixels ", *lack,
        ". Check that -tr is in the units of the CRS, or write it to a file, or burn it in parts");
  }
  dataset_ = create_described("MEM", spec_);
  sink_ = make_memory_sink(*dataset_, kNameInMemory);
}

void RasterOutput::copy_to_format(const Progress& progress) {
  const ErrorTrap trap;
  GDALDatasetUniquePtr cells = open_raster(cells_path(), false);
  if (spec_.stretch)
    cells = stretched_copy(*cells, staged_->work_path("stretched.tif"), part_of(progress, 0, 0.3));
  CPLStringList options = to_string_list(spec_.creation_options);
  if (is_named(*spec_.driver, "COG")) {
    options = cog_options(spec_);
    use_threads(options, spec_.threads);
  }
  struct Callback {
    Progress progress;
    std::exception_ptr thrown{};  ///< Must not unwind through GDAL.
  } callback = {part_of(progress, spec_.stretch ? 0.3 : 0, 1)};
  const auto report = [](double done, const char*, void* data) {
    auto& state = *static_cast<Callback*>(data);
    try {
      state.progress(done);
    } catch (...) {
      state.thrown = std::current_exception();
    }
    return static_cast<int>(!state.thrown);
  };
  GDALDatasetUniquePtr copy(spec_.driver->CreateCopy(staged_->path().c_str(), cells.get(), FALSE,
                                                     options.List(), report, &callback));
  if (callback.thrown) std::rethrow_exception(callback.thrown);
  const bool created = copy != nullptr;
  copy.reset();
  trap.check(spec_.path + ": cannot write", created);
}

void RasterOutput::flush(const Progress& progress) {
  if (tile_options_) {
    sink();
    return tile_sink_->close(progress);
  }
  const ErrorTrap trap;
  dataset().FlushCache(false);
  trap.check(sink_->layout().name + ": cannot write");
}

GDALDatasetUniquePtr RasterOutput::finish(const Progress& progress) {
  if (!existing_ && !staged_) return std::move(dataset_);
  const double flushed = !tile_options_ ? 0 : needs_copy_ ? 0.05 : 0.99;
  if (tile_options_) {
    flush(part_of(progress, 0, flushed));
  } else {
    const ErrorTrap trap;
    if (existing_) existing_->FlushCache(false);
    existing_.reset();
    dataset_.reset();
    trap.check(sink_->layout().name + ": cannot finish writing");
  }
  if (needs_copy_) copy_to_format(part_of(progress, flushed, 0.99));
  if (!staged_) return nullptr;
  progress(0.995);  // The last chance to cancel.
  staged_->publish();
  return nullptr;
}

}  // namespace spt
