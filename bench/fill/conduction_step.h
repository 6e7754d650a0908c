// One pass of Jacobi or of coloured Gauss-Seidel for steady heat conduction in a square or a cube.
#pragma once

#include "core/fill/level.h"

namespace spt::fill {

inline constexpr int kAllColours = -1;

/// Finite differences have 5 or 7 points, and two colours by the parity of x + y + z. Linear
/// elements have 9 or 21, and a colour for each combination of the parities.
template <int Dimensions, bool Elements>
struct Conduct {
  static constexpr int kColours = Elements ? 1 << Dimensions : 2;

  int nodes;  ///< Along each side, with the boundary.
  int colour;
  const double* from;
  double* to;

  SPT_PORTABLE int row_step() const { return Elements && colour != kAllColours ? 2 : 1; }
  SPT_PORTABLE int rows() const { return divide_up(nodes - 2, row_step()); }

  Extent extent() const {
    return {Dimensions == 3 ? rows() * rows() : rows(),
            colour == kAllColours ? nodes - 2 : divide_up(nodes - 2, 2)};
  }

  SPT_PORTABLE void operator()(int line, int place) const {
    const bool by_parities = row_step() == 2;
    const int y = 1 + line % rows() * row_step() + (by_parities ? colour / 2 % 2 : 0);
    const int z =
        Dimensions == 3 ? 1 + line / rows() * row_step() + (by_parities ? colour / 4 : 0) : 0;
    const int x = colour == kAllColours ? 1 + place
                                        : 1 + 2 * place + (Elements ? colour : colour + y + z) % 2;
    if (x > nodes - 2 || y > nodes - 2 || z > nodes - 2) return;
    const std::ptrdiff_t own = (std::ptrdiff_t{z} * nodes + y) * nodes + x;
    to[own] = balanced(from + own);
  }

  SPT_PORTABLE double sides(const double* at) const {
    return (at[-1] + at[1]) + (at[-nodes] + at[nodes]);
  }
  SPT_PORTABLE double corners(const double* at) const {
    return (at[-nodes - 1] + at[-nodes + 1]) + (at[nodes - 1] + at[nodes + 1]);
  }

  /// The temperature at which a node gains as much heat as it loses.
  SPT_PORTABLE double balanced(const double* at) const {
    if constexpr (Dimensions == 2) {
      return Elements ? (sides(at) + corners(at)) / 8 : sides(at) / 4;
    } else {
      const double* below = at - std::ptrdiff_t{nodes} * nodes;
      const double* above = at + std::ptrdiff_t{nodes} * nodes;
      if (!Elements) return (sides(at) + (*below + *above)) / 6;
      // Trilinear elements do not couple nodes that share an edge.
      return (2 * (corners(at) + sides(below) + sides(above)) + corners(below) + corners(above)) /
             32;
    }
  }
};

}  // namespace spt::fill
