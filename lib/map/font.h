// Writes text into an image, through FreeType.
#pragma once

#include <functional>
#include <memory>

#include "lib/map/pixmap.h"

struct FT_FaceRec_;  // NOLINT(readability-identifier-naming): FreeType's name.

namespace spt {

class Font {
 public:
  /// The file that SPT_FONT names, or else DejaVu Sans. Throws UsageError if there is none.
  explicit Font(int pixels);

  /// Texts are UTF-8.
  int width_of(const std::string& text) const;
  void write(const std::string& text, int left, int baseline, Colour colour, Pixmap& image) const;

 private:
  /// Calls visit(across, up, opacity) for each pixel of the text, and returns its width.
  int trace(const std::string& text, const std::function<void(int, int, float)>& visit) const;

  std::shared_ptr<FT_FaceRec_> face_;
};

}  // namespace spt
