#include "lib/raster/cog_header.h"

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

// `Count` is the type in which libtiff passes this tag's length.
template <typename Count>
void copy_counted_tag(TiffFile& to, TIFF* from, std::uint32_t tag) {
  Count count = 0;
  if (void* values = nullptr; TIFFGetField(from, tag, &count, &values) != 0)
    to.check(TIFFSetField(to.tiff(), tag, count, values) != 0);
}

// Copies a tag that libtiff keeps in its general list. GDAL writes only arrays and text there.
void copy_listed_tag(TiffFile& to, TIFF* from, std::uint32_t tag) {
  const TIFFField* field = TIFFFindField(from, tag, TIFF_ANY);
  if (field == nullptr) return;
  const auto count = static_cast<short>(TIFFFieldReadCount(field));
  const bool is_counted = TIFFFieldPassCount(field) != 0;
  if (TIFFFindField(to.tiff(), tag, TIFF_ANY) == nullptr) {
    // GDAL has a libtiff of its own, so ours has learned of this tag only by reading it.
    const TIFFFieldInfo info = {tag,          count, count,      TIFFFieldDataType(field),
                                FIELD_CUSTOM, 1,     is_counted, const_cast<char*>("GDAL's tag")};
    to.check(TIFFMergeFieldInfo(to.tiff(), &info, 1) == 0);
  }
  if (is_counted && count == TIFF_VARIABLE2) {
    copy_counted_tag<std::uint32_t>(to, from, tag);
  } else if (is_counted) {
    copy_counted_tag<std::uint16_t>(to, from, tag);
  } else if (TIFFFieldDataType(field) == TIFF_ASCII) {
    copy_single_tags<const char*>(to, from, {tag});
  }
}

// Like the COG driver of GDAL 3.13, this records in the XML metadata how the overviews were made.
void record_resampling(TiffFile& cog, Resampling resampling) {
  const TIFFField* field = TIFFFindField(cog.tiff(), TIFFTAG_GDAL_METADATA, TIFF_ANY);
  if (field == nullptr || TIFFFieldPassCount(field) != 0) return;
  const char* old = "<GDALMetadata>\n</GDALMetadata>";
  TIFFGetField(cog.tiff(), TIFFTAG_GDAL_METADATA, &old);
  std::string xml = old;
  xml.insert(xml.rfind("</"),
             cat(R"(  <Item name="OVERVIEW_RESAMPLING" domain="IMAGE_STRUCTURE">)",
                 resampling == Resampling::average ? "AVERAGE" : "NEAREST", "</Item>\n"));
  cog.check(TIFFSetField(cog.tiff(), TIFFTAG_GDAL_METADATA, xml.c_str()) != 0);
}

void describe_cells(TiffFile& cog, TIFF* header, const TileGrid& grid) {
  cog.check(TIFFSetField(cog.tiff(), TIFFTAG_IMAGEWIDTH, grid.width) != 0 &&
            TIFFSetField(cog.tiff(), TIFFTAG_IMAGELENGTH, grid.height) != 0);
  copy_single_tags<std::uint32_t>(cog, header, {TIFFTAG_TILEWIDTH, TIFFTAG_TILELENGTH});
  copy_single_tags<std::uint16_t>(
      cog, header,
      {TIFFTAG_BITSPERSAMPLE, TIFFTAG_SAMPLESPERPIXEL, TIFFTAG_SAMPLEFORMAT, TIFFTAG_PLANARCONFIG,
       TIFFTAG_PHOTOMETRIC, TIFFTAG_COMPRESSION});
  copy_counted_tag<std::uint16_t>(cog, header, TIFFTAG_EXTRASAMPLES);
  copy_listed_tag(cog, header, TIFFTAG_GDAL_NODATA);
}

// The georeferencing, the names of the bands and all other metadata.
void describe_contents(TiffFile& cog, TIFF* header) {
  copy_single_tags<float>(cog, header, {TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION});
  copy_single_tags<std::uint16_t>(
      cog, header, {TIFFTAG_RESOLUTIONUNIT, TIFFTAG_MINSAMPLEVALUE, TIFFTAG_MAXSAMPLEVALUE});
  for (int i = 0; i < TIFFGetTagListCount(header); ++i)
    copy_listed_tag(cog, header, TIFFGetTagListEntry(header, i));
}

}  // namespace

void write_cog_header(TiffFile& cog, const TiffFile& header, const TileOptions& options) {
  write_layout_note(cog);
  TileGrid grid = options.grid;
  for (int image = 0; image <= options.overviews; ++image, grid = grid.halved()) {
    describe_cells(cog, header.tiff(), grid);
    if (image == 0) {
      describe_contents(cog, header.tiff());
      if (options.overviews > 0) record_resampling(cog, options.resampling);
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
