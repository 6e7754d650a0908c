// The host's share of the work on a block: checks, attributes, and any transformation that a
// backend cannot do itself.
#pragma once

#include "core/burn/backend.h"
#include "core/source/block_index.h"

namespace spt::burn {

/// How a block's points find their pixels.
enum class Way {
  estimate,  ///< And the few in doubt by formulas or charts.
  formulas,  ///< Our own, or none if the points are on the map already.
  charts,
  host,  ///< PROJ or the cutter may have a part in them, so no device can do it.
};
inline constexpr std::size_t kWays = 4;

/// Reads a block's point chunk.
using PointBytes = std::function<const std::uint8_t*()>;

struct PreparedBlock {
  const Drawing* drawing = nullptr;  ///< Null if nothing of the block is drawn.
  BlockToDraw block;
  Way way = Way::formulas;
  std::uint64_t selected_points = 0;
  std::uint64_t short_lines = 0;  ///< Lines of one point, which burn nothing.
  std::uint64_t jumps = 0;
  std::uint64_t torn_parts = 0;
  std::uint64_t invalid_features = 0;
};

/// The work on a block that can be done while CUDA starts, and kept in little memory.
struct Preview {
  format::PointView points;  ///< Checked, but no longer mapped.
  std::vector<std::uint64_t>
      start_bits;  ///< Empty unless the block needs nothing more from the host.
  std::uint64_t short_lines = 0;
  std::optional<PixelEstimate> estimate{};
};

/// For one thread and one layer. What it returns lasts until the next call.
class BlockPreparer {
 public:
  BlockPreparer(const source::PlacedLayer& layer, const Drawing& drawing, const source::View& view,
                const Tuning& tuning);

  /// The points are not read if no feature is selected.
  PreparedBlock prepare(const source::IndexedBlock& indexed, const PointBytes& bytes,
                        const Canvas& canvas, const Preview* preview);
  /// Nothing for a layer with a selector, whose blocks may not be needed at all.
  std::optional<Preview> preview(const source::IndexedBlock& indexed, const PointBytes& bytes,
                                 const Canvas& canvas);

  const Drawing& drawing_for(const KeptBlock& block) const {
    return block.is_on_map ? untransformed_ : drawing_;
  }

  /// Says that the thread goes on to another layer.
  void rest() { placer_.rest(); }

 private:
  std::uint64_t common_value(const Canvas& canvas) const;
  bool covers_lines(const Canvas& canvas) const;
  /// Fills `charts_` if it returns Way::charts, and never returns Way::estimate.
  Way exact_way(const source::IndexedBlock& indexed);
  const project::Transformer* to_map();
  std::optional<PixelEstimate> estimate_for(const format::BlockEntry& entry,
                                            const format::PointView& points);
  void use_estimate(const std::optional<PixelEstimate>& estimate, PreparedBlock& out);
  void make_plain(PreparedBlock& out);
  void place_on_host(const source::IndexedBlock& indexed, PreparedBlock& out);
  /// Fills `start_bits_`, and returns how many parts have no points and how many have one.
  std::pair<std::uint32_t, std::uint32_t> mark_starts();
  /// Gives each point its feature's radius. `by_parts` says that each feature is one part.
  void spread_radii(bool by_parts, PreparedBlock& out);
  void describe_uniform_parts(std::uint64_t first_rank, const Canvas& canvas, PreparedBlock& out);
  void list_parts(std::uint64_t first_rank, const Canvas& canvas, PreparedBlock& out);
  void list_features(std::uint64_t first_rank, const Canvas& canvas, PreparedBlock& out);
  bool joins_polygons(std::size_t feature, const Canvas& canvas) const;
  bool measures() const { return drawing_.measure != Measure::none; }
  DrawnAs drawn_as(format::PartKind kind, bool filled_collection) const;

  const source::PlacedLayer& layer_;
  Drawing drawing_;        ///< The burn's drawing, with the layer's pipeline.
  Drawing untransformed_;  ///< The same without one, for points that are on the map already.
  bool estimates_;
  std::optional<PixelEstimate> estimate_;
  project::Excerpt charts_;
  source::Selector selector_;
  source::Placer placer_;
  source::Selection selection_;
  format::Geometries geometries_;
  std::vector<bool> cut_features_;  ///< Empty if none was cut.
  std::vector<std::uint64_t> start_bits_;
  std::vector<Part> parts_;
};

}  // namespace spt::burn
