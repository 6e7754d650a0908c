// A layer on its way onto a map: which of its features are wanted, and where their points go.
#pragma once

#include "core/project/transformer.h"
#include "core/source/block_source.h"
#include "core/source/cutter.h"
#include "core/source/repairs.h"
#include "core/source/selection.h"
#include "core/source/view.h"

namespace spt::source {

/// Reads the attributes that decide a block's Selection. For one thread at a time.
using Selector = std::function<void(const format::BlockEntry& block, Selection& out)>;

class MapBoxes;

struct PlacedLayer {
  BlockSource blocks;
  project::Transformation to_map{};
  /// Map units by which `to_map` may jump between two samples, where a datum shift changes.
  double slack = 0;
  std::shared_ptr<const Tears> tears{};       ///< Null if the layer meets none.
  std::function<Selector()> make_selector{};  ///< Empty if all features are wanted, and alike.
  /// If set, all indexes of this layer and of its copies share what they have projected.
  std::shared_ptr<MapBoxes> boxes{};
  std::shared_ptr<const Repairs> repairs{};  ///< Set if its polygons are to be measured.

  bool validates() const {
    return repairs && repairs->is_valid &&
           (blocks.layer().part_kinds & bit_of(format::PartKind::outer_ring)) != 0;
  }
};

/// Takes decoded geometries to the map: it projects them, cuts those that meet a tear, and
/// repairs those that the layer asks it to. For one thread.
class Placer {
 public:
  /// A job that projects points itself, on its device, can ask to get them unprojected.
  enum class Projecting { always, only_if_a_device_cannot };
  struct Outcome {
    bool projected = false;
    std::vector<bool> cut_features{};             ///< Empty if none was cut.
    std::vector<std::size_t> invalid_features{};  ///< They have been repaired.
    // These count only what the view shows.
    std::uint64_t jumps = 0;       ///< Segments that go the long way round the globe.
    std::uint64_t torn_parts = 0;  ///< Parts that meet a tear, and were not cut.
  };

  /// Without a view, nothing is counted.
  explicit Placer(const PlacedLayer& layer, std::optional<View> view = std::nullopt)
      : layer_(layer), view_(view) {}

  /// A box on the map that holds all that lies inside `box`, once it is placed.
  struct Reach {
    Box map;
    bool near_tear = false;
  };
  Reach reach_of(const Box& box);

  /// `near_tear` may be false where reach_of() has said so.
  Outcome place(format::Geometries& geometries, bool near_tear = true,
                Projecting when = Projecting::always);

  /// The layer's own transformer. It lasts until rest().
  const project::Transformer& transformer() {
    wake();
    return transformer_;
  }

  /// Gives back PROJ's objects until they are next needed, so that other layers can use them.
  void rest();

 private:
  /// The index of a part, and its pieces.
  using Cut = std::pair<std::uint32_t, std::vector<Path>>;

  void wake();
  void project(format::Geometries& geometries);
  Outcome project_and_cut(format::Geometries& geometries, bool near_tear, Projecting when);
  void repair(format::Geometries& geometries, Outcome& outcome) const;
  std::vector<Cut> find_cuts(const format::Geometries& geometries, std::span<const Point> stored,
                             Outcome& outcome);
  Path whole_on_map(std::span<const Point> stored) const;

  const PlacedLayer& layer_;
  std::optional<View> view_;
  // These are made on first use, since PROJ's objects take milliseconds.
  project::HeightTransformer with_heights_;
  project::Transformer transformer_;
  std::optional<Cutter> cutter_;
};

}  // namespace spt::source
