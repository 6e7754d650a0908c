// A tile once it is drawn, in whichever of three forms was quickest to make.
#pragma once

#include "core/burn/flat_runs.h"
#include "core/burn/host_canvas.h"

namespace spt::burn {

/// How one band of a raster follows from a canvas.
struct BandRecipe {
  int canvas_band = 0;
  CellType cell;
  /// The value for a cover canvas, or a factor for a sum.
  std::optional<CellValue> constant;
  bool mean = false;
  /// Whether the cell's earlier value takes part in a sum, a minimum, a maximum or a first.
  bool keeps_earlier = false;
  /// An earlier cell with this value holds nothing, and takes no part.
  std::optional<double> vacant;
  bool is_audited = false;  ///< Its Findings have the total and the greatest of the canvas's sums.
};

/// What came to light as cells were made.
struct Findings {
  /// The cells' type could not hold some sum, or some value of a canvas of another type.
  bool altered = false;
  double total = 0;
  double greatest = 0;

  void add(const Findings& other) {
    *this = {altered || other.altered, total + other.total, std::max(greatest, other.greatest)};
  }
};

/// Which squares of a tile the boxes of its blocks meet. Scanning the others would take longer than
/// drawing a sparse tile does.
class Footprint {
 public:
  Footprint() = default;  ///< Meets everything.
  explicit Footprint(const Window& tile);

  void add(const Box& pixels);
  bool meets(const Window& part) const;

 private:
  static constexpr int kSide = 128;
  Window squares_of(const Window& part) const;

  Window tile_;
  std::size_t across_ = 0;
  std::vector<std::uint8_t> is_met_;
};

struct DrawnTile {
  Canvas canvas;  ///< Its arrays are blank unless `on_canvas`.
  bool on_canvas = false;
  PackedFlags packed_flags{};   ///< If the GPU alone drew a canvas without words.
  std::vector<FlatRow> rows{};  ///< If only binned blocks reach the tile.

  Footprint footprint{};

  bool anything() const { return on_canvas || packed_flags || !rows.empty(); }
  bool reaches(const Window& part, int band) const;

  /// Changes the cells of `part` that were reached. `cells` starts at its top left corner, and has
  /// `stride` cells from one row to the next.
  Findings resolve(const BandRecipe& recipe, const Window& part, std::uint8_t* cells,
                   std::size_t stride) const;
};

}  // namespace spt::burn
