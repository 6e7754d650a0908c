// Makes any smooth transformation as cheap as our own formulas, by covering the source CRS with
// charts.
//
// The plane is divided in a fixed way, which depends on no data: into squares of about 8 degrees,
// then along every border that is known, and then in halves wherever a chart fails its checks. A
// piece is looked at when a point first falls into it. So a point has the same image in every job.
//
// A chart is kept if it is within 2e-8 m of PROJ at its 81 nodes and at the 64 points between them,
// where an interpolant errs most, and if PROJ goes on smoothly on a ring around it. The ring shows
// a curved tear or horizon that could enter between two nodes. PROJ transforms all other points.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "core/project/chart.h"
#include "core/project/transformer.h"

namespace spt::project {

/// Copies of the charts that meet a box.
struct Excerpt {
  std::vector<ChartTree::Fork> forks;
  std::vector<Chart> charts;
  ChartTree::Link root = ChartTree::kNothing;

  ChartTree tree() const { return {forks.data(), charts.data(), root}; }
};

/// Any number of threads may use it at once.
class Atlas {
 public:
  struct Definition {
    std::function<HeightTransformer()> borrow_from_proj;
    double source_unit = 1;  ///< In metres, as is the next.
    double target_unit = 1;
    /// Boxes of the source CRS that are left to PROJ, because samples could miss what happens
    /// there.
    std::vector<Box> reserved{};
    /// Whether a height neither changes nor moves a point. If not, charts serve only height zero.
    bool ignores_heights = false;
  };
  enum class Gaps { refuse, allow };

  explicit Atlas(Definition definition);
  Atlas(const Atlas&) = delete;
  Atlas& operator=(const Atlas&) = delete;
  ~Atlas();

  bool ignores_heights() const { return definition_.ignores_heights; }

  /// The result keeps the atlas alive.
  static HeightTransformer make_transformer(std::shared_ptr<const Atlas> atlas);

  /// Returns false if `box` meets more than `most_pieces` pieces, or has a gap that is refused. A
  /// gap is a piece that is left to PROJ.
  bool copy_charts(const Box& box, std::size_t most_pieces, Gaps gaps, Excerpt& out) const;

 private:
  struct Piece;
  class Reader;

  void ask_proj(double* x, double* y, double* z, std::size_t count) const;
  /// Decides the piece first, if no thread has yet.
  bool has_halves(const Piece& piece) const;
  void decide(Piece& piece) const;
  void fit_or_halve(Piece& piece) const;

  Definition definition_;
  double square_side_;
  std::unique_ptr<Piece> plane_;
  mutable std::atomic<std::uint32_t> fits_ = 0;
  mutable std::atomic<std::size_t> asked_points_ = 0;
  mutable std::mutex asking_alone_;
};

}  // namespace spt::project
