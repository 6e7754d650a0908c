#include "lib/map/font.h"

#include <cpl_conv.h>

#include "core/common/error.h"

#ifdef SPT_HAVE_FREETYPE
#include <ft2build.h>
#include FT_FREETYPE_H
#endif

namespace spt {

#ifdef SPT_HAVE_FREETYPE
Font::Font(int pixels) {
  FT_Library library = nullptr;
  if (FT_Init_FreeType(&library) != 0) throw std::bad_alloc();
  const std::shared_ptr<FT_LibraryRec_> owner(library, FT_Done_FreeType);
  // Where Debian, conda, Fedora and Arch keep it.
  std::vector<std::string> paths = {
      "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf", SPT_GDAL_PREFIX "/fonts/DejaVuSans.ttf",
      "/usr/share/fonts/dejavu-sans-fonts/DejaVuSans.ttf", "/usr/share/fonts/TTF/DejaVuSans.ttf"};
  const char* given = CPLGetConfigOption("SPT_FONT", nullptr);
  if (given != nullptr) paths = {given};
  for (const std::string& path : paths) {
    FT_Face face = nullptr;
    if (FT_New_Face(library, path.c_str(), 0, &face) != 0) continue;
    face_ = {face, [owner](FT_Face done) { FT_Done_Face(done); }};
    if (FT_Set_Pixel_Sizes(face, 0, pixels) == 0) return;
  }
  throw UsageError(
      given != nullptr ? cat(given, " is no font that can be scaled") : "-legend finds no font",
      ". Install fonts-dejavu-core, or name a .ttf file with --config SPT_FONT");
}

int Font::trace(const std::string& text, const std::function<void(int, int, float)>& visit) const {
  const std::unique_ptr<wchar_t, decltype(&VSIFree)> letters(
      CPLRecodeToWChar(text.c_str(), CPL_ENC_UTF8, CPL_ENC_UCS2), VSIFree);
  int pen = 0;
  for (const wchar_t* letter = letters.get(); letter != nullptr && *letter != 0; ++letter) {
    if (FT_Load_Char(face_.get(), *letter,
                     FT_LOAD_RENDER | FT_LOAD_NO_BITMAP | FT_LOAD_TARGET_LIGHT) != 0)
      continue;
    const FT_GlyphSlotRec& glyph = *face_->glyph;
    for (int row = 0; row < static_cast<int>(glyph.bitmap.rows); ++row) {
      for (int column = 0; column < static_cast<int>(glyph.bitmap.width); ++column)
        visit(pen + glyph.bitmap_left + column, glyph.bitmap_top - row,
              static_cast<float>(glyph.bitmap.buffer[row * glyph.bitmap.pitch + column]) / 255);
    }
    pen += static_cast<int>((glyph.advance.x + 32) / 64);
  }
  return pen;
}
#else
Font::Font(int /*pixels*/) {
  throw UsageError(
      "-legend needs FreeType, which this build lacks. Install libfreetype-dev and build again");
}

int Font::trace(const std::string& /*text*/,
                const std::function<void(int, int, float)>& /*visit*/) const {
  return 0;
}
#endif

int Font::width_of(const std::string& text) const {
  return trace(text, [](int, int, float) {});
}

void Font::write(const std::string& text, int left, int baseline, Colour colour,
                 Pixmap& image) const {
  trace(text, [&](int across, int up, float opacity) {
    const int column = left + across;
    const int row = baseline - up;
    if (image.window().holds(column, row))
      image.set(column, row, Paint{colour, opacity}.over(image.at(column, row)));
  });
}

}  // namespace spt
