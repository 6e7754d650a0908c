// A layer on its way onto a map: which of its features are wanted, and where their points go.
#pragma once

#include "core/project/transformer.h"
#include "core/source/block_source.h"
#include "core/source/dateline.h"
#include "core/source/selection.h"

namespace spt::source {

/// Reads the attributes that decide a block's Selection. For one thread at a time.
using Selector = std::function<void(const format::BlockEntry& block, Selection& out)>;

/// Present where x is a longitude, so that a segment across the antimeridian would smear over the
/// map.
struct Dateline {
  LongitudeSpan span;
  bool after_transform = false;  ///< The map has the longitudes, and not the layer.
  bool wrap = false;             ///< Such segments are cut there. Otherwise they are only counted.
};

struct PlacedLayer {
  BlockSource blocks;
  project::Transformation to_map{};
  /// Map units by which `to_map` may jump between two samples, where a datum shift changes.
  double slack = 0;
  std::optional<Dateline> dateline{};
  std::function<Selector()> make_selector{};  ///< Empty if all features are wanted, and alike.
};

/// Takes decoded geometries to the map: it projects them, and deals with the antimeridian on
/// whichever side has the longitudes. For one thread.
class Placer {
 public:
  /// A job that projects points itself, on its device, can ask to get them unprojected.
  enum class Projecting { always, only_if_a_device_cannot };
  struct Outcome {
    bool projected = false;
    std::uint64_t jumps = 0;  ///< Segments that cross the antimeridian, and were not cut.
  };

  explicit Placer(const PlacedLayer& layer) : layer_(layer) {}

  /// `at_dateline` may be false for geometries that are known to stay clear of it.
  Outcome place(format::Geometries& geometries, bool at_dateline = true,
                Projecting when = Projecting::always);

 private:
  void project(std::span<Point> points);

  const PlacedLayer& layer_;
  project::Transformer transformer_;  ///< Made on first use, since PROJ's take milliseconds.
};

}  // namespace spt::source
