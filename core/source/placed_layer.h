// What a burn draws: layers of triples, and how each is to be drawn.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "core/burn/drawing.h"
#include "core/format/reader.h"
#include "core/project/transformer.h"
#include "core/source/dateline.h"

namespace spt::burn {

/// For each feature of a block. An empty list means the same for all: band 0, or the value 1.
struct FeatureStyles {
  static constexpr std::uint16_t kSkipped = kNoBand;
  std::vector<std::uint16_t> bands;
  std::vector<std::uint64_t> values;  ///< In the form of Part::value.
};

/// Reads the attributes that decide which features are drawn, where, and with what value.
/// For one thread at a time.
using Styler = std::function<void(const format::BlockEntry& block, FeatureStyles& out)>;

/// Where the coordinates are longitudes that a jump across the antimeridian would smear over the
/// map.
struct Seam {
  LongitudeSpan span;
  bool after_transform = false;
  bool wrap = false;  ///< Otherwise jumps are only counted.
};

struct LayerJob {
  std::shared_ptr<const format::Reader> reader;
  std::size_t layer = 0;
  Drawing drawing;
  /// If set, points are transformed by this on the host, and `drawing.pipeline` does nothing.
  std::function<Transformer()> make_foreign_transformer;
  /// Map units by which a foreign transformation may jump between samples, where a datum shift
  /// changes.
  double foreign_slack = 0;
  std::function<Styler()> make_styler;  ///< May be empty.
  std::optional<Seam> seam;
  bool outlines = false;  ///< Draw rings as lines.

  const format::Layer& stored() const { return reader->root().layers[layer]; }
  /// From the layer's coordinates to the map's, by whichever way applies.
  Transformer make_transformer() const {
    return make_foreign_transformer ? make_foreign_transformer()
                                    : native_transformer(drawing.pipeline);
  }
};

/// Cutting at the antimeridian adds points, so a wrapped block's ranks are spread this much wider.
inline constexpr std::uint64_t kWrappedRanks = 32;

}  // namespace spt::burn
