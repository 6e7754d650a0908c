#include "core/project/atlas.h"

#include <array>

#include "core/project/chart_fitting.h"

namespace spt::project {
namespace {

constexpr double kToleranceMetres = 2e-8;
// The squares' side is the power of two of the source's unit that is next below this: 8 degrees, or
// 524 km.
constexpr double kMostSquareMetres = 1e6;
// The plane reaches this many squares from the origin, beyond any false easting.
constexpr double kSquaresToTheEdge = 256;
// No piece is halved below this share of a square. A failed fit costs 169 calls of PROJ.
constexpr double kSmallestShare = 1.0 / 32;

}  // namespace

/// A node of a k-d tree. Once it is decided it has two halves, or a chart, or is left to PROJ.
struct Atlas::Piece {
  Box box;
  bool must_halve_y = false;       ///< Its parent has failed, and has been halved in x alone.
  double error_above = kInfinity;  ///< In metres: that of the last fit that failed around it.
  std::atomic<bool> is_decided = false;
  std::mutex deciding{};

  bool divides_y = false;
  double at = 0;
  std::array<std::unique_ptr<Piece>, 2> halves{};  ///< Below `at`, and from it on.
  std::unique_ptr<Chart> chart{};
  std::uint32_t chart_number = 0;  ///< Unique, small, and above zero if there is a chart.

  void divide(bool y, double position) {
    divides_y = y;
    at = position;
    for (std::unique_ptr<Piece>& half : halves) half.reset(new Piece{box, false, error_above});
    (y ? halves[0]->box.y : halves[0]->box.x).max = position;
    (y ? halves[1]->box.y : halves[1]->box.x).min = position;
  }
  void halve(bool y) { divide(y, (y ? box.y : box.x).centre()); }
};

/// Sorts a batch of points by their charts, so that each chart is evaluated with whole vectors.
class Atlas::Reader {
 public:
  static constexpr std::size_t kBatch = 1024;

  explicit Reader(std::shared_ptr<const Atlas> atlas) : atlas_(std::move(atlas)) {}

  void transform(double* x, double* y, double* z, std::size_t count) {
    if (atlas_->ignores_heights()) z = nullptr;
    const Piece& first = piece_of({x[0], y[0]});
    if (!is_scattered_ && first.chart && z == nullptr && all_lie_in(first.box, x, y, count))
      return transform_points(*first.chart, x, y, count);

    groups_.assign(1, {});
    const std::size_t stretches =
        is_scattered_ || z != nullptr ? group_each(x, y, z, count) : group_stretches(x, y, count);
    is_scattered_ = stretches * kLongStretch > count;
    if (z == nullptr && !is_scattered_) return transform_stretches(x, y, count);
    std::uint32_t end = 0;
    for (Group& group : groups_) group.first = end += group.count;
    for (std::size_t i = count; i-- > 0;) {
      const std::uint32_t place = places_[i] = --groups_[group_of_point_[i]].first;
      x_[place] = x[i];
      y_[place] = y[i];
      if (z != nullptr) z_[place] = z[i];
    }
    for (const Group& group : groups_) {
      if (group.piece != nullptr) {
        transform_points(*group.piece->chart, &x_[group.first], &y_[group.first], group.count);
        group_of_chart_[group.piece->chart_number] = 0;
      } else if (group.count > 0) {
        atlas_->ask_proj(x_.data(), y_.data(), z != nullptr ? z_.data() : nullptr, group.count);
      }
    }
    for (std::size_t i = 0; i < count; ++i) {
      x[i] = x_[places_[i]];
      y[i] = y_[places_[i]];
      if (z != nullptr && is_height(z[i])) z[i] = z_[places_[i]];
    }
  }

 private:
  /// The points of one chart. Group 0 has those that are left to PROJ.
  struct Group {
    const Piece* piece = nullptr;
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };
  static constexpr std::int64_t kGuessesASide = 64;
  static constexpr double kGuessesASquare = 8;

  static bool is_height(double z) { return z != 0 && std::isfinite(z); }

  // These two give each point its group, and return how many stretches of one group there are. This
  // one is quicker for neighbours in a line, which mostly share a piece.
  std::size_t group_stretches(const double* x, const double* y, std::size_t count) {
    std::size_t stretches = 0;
    for (std::size_t i = 0; i < count; ++stretches) {
      const Piece& piece = piece_of({x[i], y[i]});
      const std::size_t start = i++;
      while (i < count && piece.chart && lies_in({x[i], y[i]}, piece.box)) ++i;
      const std::uint16_t group = group_of(piece);
      std::fill(&group_of_point_[start], group_of_point_.data() + i, group);
      groups_[group].count += i - start;
    }
    return stretches;
  }

  // No branch here depends on whether two points share a piece, which for points in no order the
  // processor could not predict.
  std::size_t group_each(const double* x, const double* y, const double* z, std::size_t count) {
    std::size_t stretches = 0;
    for (std::size_t i = 0; i < count; ++i)
      group_of_point_[i] = z != nullptr && is_height(z[i]) ? 0 : group_of(piece_of({x[i], y[i]}));
    for (std::size_t i = 0; i < count; ++i) {
      ++groups_[group_of_point_[i]].count;
      stretches += i == 0 || group_of_point_[i] != group_of_point_[i - 1] ? 1 : 0;
    }
    return stretches;
  }

  // Stretches of points with one chart need no sorting, if they fill a few vectors.
  static constexpr std::size_t kLongStretch = 32;
  void transform_stretches(double* x, double* y, std::size_t count) {
    for (std::size_t first = 0, end = 0; first < count; first = end) {
      while (end < count && group_of_point_[end] == group_of_point_[first]) ++end;
      if (const Piece* piece = groups_[group_of_point_[first]].piece) {
        transform_points(*piece->chart, x + first, y + first, end - first);
        group_of_chart_[piece->chart_number] = 0;
      } else {
        atlas_->ask_proj(x + first, y + first, nullptr, end - first);
      }
    }
  }

  static bool all_lie_in(const Box box, const double* x, const double* y, std::size_t count) {
    // Without branches, so that the compiler uses vectors.
    std::int64_t inside = 0;
    for (std::size_t i = 0; i < count; ++i) {
      inside += static_cast<std::int64_t>(x[i] >= box.x.min) &
                static_cast<std::int64_t>(x[i] < box.x.max) &
                static_cast<std::int64_t>(y[i] >= box.y.min) &
                static_cast<std::int64_t>(y[i] < box.y.max);
    }
    return inside == static_cast<std::int64_t>(count);
  }

  /// Outside the plane this is the plane itself, which has no chart.
  [[gnu::always_inline]] const Piece& piece_of(Point point) {
    if (!lies_in(point, plane_)) return *atlas_->plane_;
    const auto cell = [&](double offset) {
      return static_cast<std::int64_t>(offset * cells_a_unit_) & (kGuessesASide - 1);
    };
    const Piece*& guess =
        guesses_[cell(point.x - plane_.x.min) * kGuessesASide + cell(point.y - plane_.y.min)];
    if (guess == nullptr || !lies_in(point, guess->box)) guess = &search(point);
    return *guess;
  }

  [[gnu::noinline]] const Piece& search(Point point) const {
    const Piece* piece = atlas_->plane_.get();
    while (atlas_->has_halves(*piece))
      piece = piece->halves[(piece->divides_y ? point.y : point.x) < piece->at ? 0 : 1].get();
    return *piece;
  }

  [[gnu::always_inline]] std::uint16_t group_of(const Piece& piece) {
    const std::uint32_t chart = piece.chart_number;
    if (chart >= group_of_chart_.size() || (group_of_chart_[chart] == 0 && chart != 0))
      add_group(piece);
    return group_of_chart_[chart];
  }

  [[gnu::noinline]] void add_group(const Piece& piece) {
    group_of_chart_.resize(std::max<std::size_t>(group_of_chart_.size(), piece.chart_number + 1));
    if (!piece.chart) return;
    group_of_chart_[piece.chart_number] = static_cast<std::uint16_t>(groups_.size());
    groups_.push_back({&piece});
  }

  std::shared_ptr<const Atlas> atlas_;
  Box plane_ = atlas_->plane_->box;
  bool is_scattered_ = false;  ///< The last batch had short stretches.
  double cells_a_unit_ = kGuessesASquare / atlas_->square_side_;
  /// For each cell of a lattice that repeats, the piece that its last point lay in.
  std::array<const Piece*, kGuessesASide * kGuessesASide> guesses_{};
  std::vector<std::uint16_t> group_of_chart_;  ///< All zero between batches.
  std::vector<Group> groups_;
  std::array<std::uint16_t, kBatch> group_of_point_{};
  std::array<std::uint32_t, kBatch> places_{};  ///< Of each point, in the next three.
  std::array<double, kBatch> x_{};
  std::array<double, kBatch> y_{};
  std::array<double, kBatch> z_{};
};

Atlas::Atlas(Definition definition)
    : definition_(std::move(definition)),
      square_side_(std::ldexp(1.0, std::ilogb(kMostSquareMetres / definition_.source_unit))),
      plane_(new Piece{Box{{0, 0}, {0, 0}}.padded(kSquaresToTheEdge * square_side_)}) {}

Atlas::~Atlas() = default;

HeightTransformer Atlas::make_transformer(std::shared_ptr<const Atlas> atlas) {
  return [reader = std::make_shared<Reader>(std::move(atlas))](double* x, double* y, double* z,
                                                               std::size_t count) {
    for (std::size_t i = 0; i < count; i += Reader::kBatch)
      reader->transform(x + i, y + i, z != nullptr ? z + i : z,
                        std::min(Reader::kBatch, count - i));
  };
}

void Atlas::ask_proj(double* x, double* y, double* z, std::size_t count) const {
  // A thread that finds PROJ in use sets up another, which can take as long as this many points. So
  // threads take turns until there have been more.
  constexpr std::size_t kPointsInTurn = 1 << 19;
  std::unique_lock in_turn(asking_alone_, std::defer_lock);
  if (asked_points_.fetch_add(count) + count <= kPointsInTurn) in_turn.lock();
  definition_.borrow_from_proj()(x, y, z, count);
}

bool Atlas::has_halves(const Piece& piece) const {
  if (piece.is_decided.load(std::memory_order_acquire)) return piece.halves[0] != nullptr;
  // No reader looks at a piece until it is decided.
  auto& undecided = const_cast<Piece&>(piece);
  const std::lock_guard lock(undecided.deciding);
  if (!piece.is_decided) decide(undecided);
  undecided.is_decided = true;
  return piece.halves[0] != nullptr;
}

void Atlas::decide(Piece& piece) const {
  const Box& box = piece.box;
  if (std::max(box.x.size(), box.y.size()) > square_side_ || piece.must_halve_y)
    return piece.halve(box.y.size() > box.x.size() || piece.must_halve_y);
  const auto overlaps = [](const Range& a, const Range& b) {
    return a.min < b.max && b.min < a.max;
  };
  const auto holds_piece = [&](const Box& reserved) { return reserved.holds(box); };
  if (std::ranges::any_of(definition_.reserved, holds_piece)) return;
  for (const Box& reserved : definition_.reserved) {
    if (!overlaps(reserved.x, box.x) || !overlaps(reserved.y, box.y)) continue;
    // Cutting along a border first, and then at its ends, leaves the fewest pieces.
    const bool runs_across = reserved.x.size() > reserved.y.size();
    for (const bool y : {runs_across, !runs_across}) {
      const Range side = y ? box.y : box.x;
      for (const double edge :
           {(y ? reserved.y : reserved.x).min, (y ? reserved.y : reserved.x).max}) {
        if (side.min < edge && edge < side.max) return piece.divide(y, edge);
      }
    }
  }
  fit_or_halve(piece);
}

void Atlas::fit_or_halve(Piece& piece) const {
  // Halving shrinks the error of a smooth map 500 times. A small one that stays is PROJ's rounding.
  constexpr double kNoiseMetres = 1e-5;
  constexpr double kLeastGain = 16;
  const FittedChart fitted = fit_chart(
      piece.box, [&](double* x, double* y, std::size_t count) { ask_proj(x, y, nullptr, count); });
  const double error = fitted.error * definition_.target_unit;
  if (error <= kToleranceMetres) {
    piece.chart = std::make_unique<Chart>(fitted.chart);
    piece.chart_number = ++fits_;
    return;
  }
  if (fitted.all_samples_fail || (error < kNoiseMetres && error * kLeastGain > piece.error_above))
    return;
  piece.error_above = error;
  const bool halves_x = piece.box.x.size() > kSmallestShare * square_side_;
  const bool halves_y = piece.box.y.size() > kSmallestShare * square_side_;
  if (halves_x || halves_y) piece.halve(!halves_x);
  if (halves_x) piece.halves[0]->must_halve_y = piece.halves[1]->must_halve_y = halves_y;
}

bool Atlas::copy_charts(const Box& box, std::size_t most_pieces, Gaps gaps, Excerpt& out) const {
  out.forks.clear();
  out.charts.clear();
  bool fits =
      !box.empty() && (gaps == Gaps::allow || (lies_in({box.x.min, box.y.min}, plane_->box) &&
                                               lies_in({box.x.max, box.y.max}, plane_->box)));
  std::size_t pieces = 0;
  const auto copy = [&](const auto& self, const Piece& piece) -> ChartTree::Link {
    if (!fits) return ChartTree::kNothing;
    if (!has_halves(piece)) {
      fits = ++pieces <= most_pieces && (piece.chart || gaps == Gaps::allow);
      if (!piece.chart) return ChartTree::kNothing;
      out.charts.push_back(*piece.chart);
      return ~static_cast<ChartTree::Link>(out.charts.size() - 1);
    }
    const Range& side = piece.divides_y ? box.y : box.x;
    if (side.max < piece.at) return self(self, *piece.halves[0]);
    if (side.min >= piece.at) return self(self, *piece.halves[1]);
    const ChartTree::Link below = self(self, *piece.halves[0]);
    const ChartTree::Link above = self(self, *piece.halves[1]);
    out.forks.push_back({piece.at, piece.divides_y ? 1 : 0, below, above});
    return static_cast<ChartTree::Link>(out.forks.size() - 1);
  };
  out.root = copy(copy, *plane_);
  return fits;
}

}  // namespace spt::project
