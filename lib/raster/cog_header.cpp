#include "lib/raster/cog_header.h"

#include <cstring>

#include "core/common/text.h"

namespace spt {
namespace {

// Text after the TIFF header, by which GDAL knows the layout. It is specified in the manual of its
// COG driver. The last space leaves room for an editor to change NO to YES.
void write_layout_note(TiffFile& cog) {
  constexpr std::string_view kItems =
      "LAYOUT=IFDS_BEFORE_DATA\nBLOCK_ORDER=ROW_MAJOR\nBLOCK_LEADER=SIZE_AS_UINT4\n"
      "BLOCK_TRAILER=LAST_4_BYTES_REPEATED\nKNOWN_INCOMPATIBLE_EDITION=NO\n ";
  const std::string note =
      cat(CPLSPrintf("GDAL_STRUCTURAL_METADATA_SIZE=%06zu bytes\n", kItems.size()), kItems);
  cog.append(TileBytes(note.begin(), note.end()));
}

template <typename Value>
void copy_single_tags(TiffFile& to, TIFF* from, std::initializer_list<std::uint32_t> tags) {
  for (const std::uint32_t tag : tags) {
    if (Value value{}; TIFFGetField(from, tag, &value) != 0)
      to.check(TIFFSetField(to.tiff(), tag, value) != 0);
  }
}

// If GDAL has a libtiff of its own, ours does not know GDAL's tags. It reads them as counted
// arrays, and must be told of them before it writes them.
const TIFFField* known_field(TiffFile& file, std::uint32_t tag, TIFFDataType type) {
  if (TIFFFindField(file.tiff(), tag, TIFF_ANY) == nullptr) {
    const bool is_counted = type != TIFF_ASCII;
    const short count = is_counted ? TIFF_VARIABLE2 : TIFF_VARIABLE;
    const TIFFFieldInfo info = {tag,          count, count,      type,
                                FIELD_CUSTOM, 1,     is_counted, const_cast<char*>("GDAL's tag")};
    file.check(TIFFMergeFieldInfo(file.tiff(), &info, 1) == 0);
  }
  return TIFFFindField(file.tiff(), tag, TIFF_ANY);
}

// An array or a text. GDAL writes nothing else to the tags that libtiff keeps in its general list.
struct TagValue {
  const void* items = nullptr;  ///< Null if the file lacks the tag.
  std::uint32_t count = 0;
  TIFFDataType type = TIFF_ASCII;
};

TagValue array_tag(TIFF* from, std::uint32_t tag) {
  const TIFFField* field = TIFFFindField(from, tag, TIFF_ANY);
  if (field == nullptr) return {};
  TagValue value = {nullptr, 0, TIFFFieldDataType(field)};
  if (TIFFFieldPassCount(field) == 0) {
    if (value.type == TIFF_ASCII && TIFFGetField(from, tag, &value.items) != 0)
      value.count = std::strlen(static_cast<const char*>(value.items)) + 1;
  } else if (TIFFFieldReadCount(field) == TIFF_VARIABLE2) {
    TIFFGetField(from, tag, &value.count, &value.items);
  } else if (std::uint16_t count = 0; TIFFGetField(from, tag, &count, &value.items) != 0) {
    value.count = count;
  }
  return value;
}

void set_array_tag(TiffFile& to, std::uint32_t tag, const TagValue& value) {
  if (value.items == nullptr) return;
  to.check((TIFFFieldPassCount(known_field(to, tag, value.type)) != 0
                ? TIFFSetField(to.tiff(), tag, value.count, value.items)
                : TIFFSetField(to.tiff(), tag, value.items)) != 0);
}

// Like the COG driver of GDAL 3.13, this records in the XML metadata how the overviews were made.
void record_resampling(TiffFile& cog, TIFF* header, Resampling resampling) {
  const void* old = array_tag(header, TIFFTAG_GDAL_METADATA).items;
  std::string xml =
      old != nullptr ? static_cast<const char*>(old) : "<GDALMetadata>\n</GDALMetadata>";
  xml.insert(xml.rfind("</"),
             cat(R"(  <Item name="OVERVIEW_RESAMPLING" domain="IMAGE_STRUCTURE">)",
                 resampling == Resampling::average ? "AVERAGE" : "NEAREST", "</Item>\n"));
  set_array_tag(cog, TIFFTAG_GDAL_METADATA,
                {xml.c_str(), static_cast<std::uint32_t>(xml.size() + 1)});
}

void describe_cells(TiffFile& cog, TIFF* header, const TileGrid& grid) {
  cog.check(TIFFSetField(cog.tiff(), TIFFTAG_IMAGEWIDTH, grid.width) != 0 &&
            TIFFSetField(cog.tiff(), TIFFTAG_IMAGELENGTH, grid.height) != 0);
  copy_single_tags<std::uint32_t>(cog, header, {TIFFTAG_TILEWIDTH, TIFFTAG_TILELENGTH});
  copy_single_tags<std::uint16_t>(
      cog, header,
      {TIFFTAG_BITSPERSAMPLE, TIFFTAG_SAMPLESPERPIXEL, TIFFTAG_SAMPLEFORMAT, TIFFTAG_PLANARCONFIG,
       TIFFTAG_PHOTOMETRIC, TIFFTAG_COMPRESSION});
  for (const std::uint32_t tag : {TIFFTAG_EXTRASAMPLES, TIFFTAG_GDAL_NODATA})
    set_array_tag(cog, tag, array_tag(header, tag));
}

// The georeferencing, the names of the bands and all other metadata.
void describe_contents(TiffFile& cog, TIFF* header) {
  copy_single_tags<float>(cog, header, {TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION});
  copy_single_tags<std::uint16_t>(
      cog, header, {TIFFTAG_RESOLUTIONUNIT, TIFFTAG_MINSAMPLEVALUE, TIFFTAG_MAXSAMPLEVALUE});
  for (int i = 0; i < TIFFGetTagListCount(header); ++i) {
    const std::uint32_t tag = TIFFGetTagListEntry(header, i);
    set_array_tag(cog, tag, array_tag(header, tag));
  }
}

}  // namespace

void write_cog_header(TiffFile& cog, const TiffFile& header, const TileOptions& options) {
  write_layout_note(cog);
  TileGrid grid = options.grid;
  for (int image = 0; image <= options.overviews; ++image, grid = grid.halved()) {
    describe_cells(cog, header.tiff(), grid);
    if (image == 0) {
      describe_contents(cog, header.tiff());
      if (options.overviews > 0) record_resampling(cog, header.tiff(), options.resampling);
    } else {
      cog.check(TIFFSetField(cog.tiff(), TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE) != 0);
    }
    // The indices are put off, so that a reader finds all the directories in its first request.
    cog.check(TIFFDeferStrileArrayWriting(cog.tiff()) != 0 &&
              TIFFWriteCheck(cog.tiff(), 1, "write_cog_header") != 0 &&
              TIFFWriteDirectory(cog.tiff()) != 0);
  }
  for (int image = 0; image <= options.overviews; ++image) {
    cog.check(TIFFSetDirectory(cog.tiff(), image) != 0);
    cog.write_tile_index();
  }
}

}  // namespace spt
