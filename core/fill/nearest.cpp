// First each cell finds the nearest known one in its column. Along a row, the squared distances to
// those are parabolas, and the least of them is the nearest of all (Felzenszwalb and Huttenlocher,
// Distance Transforms of Sampled Functions, 2012).
#include "core/fill/nearest.h"

#include <cmath>

#include "core/common/box.h"

namespace spt::fill {
namespace {

struct Site {
  double x;
  double rows_away;
  double value;
  double from = -kInfinity;  ///< It is the nearest right of this column.
};

// `step` is 1 to look up, and -1 to look down.
void search_columns(const Cells& filled, const Cells& rim, const auto& runs, int step,
                    std::vector<float>& rows_away) {
  struct Column {
    int last_row = INT32_MIN;
    int known_row = 0;
    double value = 0;
  };
  std::vector<Column> columns(filled.runs.width());
  for (const Run& run : runs) {
    for (int x = run.left; x < run.right; ++x) {
      Column& column = columns[x];
      if (column.last_row != run.y - step) {
        const std::optional<std::size_t> known = rim.runs.find(x, run.y - step);
        if (!known) continue;
        column = {0, run.y - step, rim.values.get()[*known]};
      }
      column.last_row = run.y;
      const std::size_t cell = run.first + (x - run.left);
      const auto away = static_cast<float>(std::abs(run.y - column.known_row));
      if (away >= rows_away[cell]) continue;
      rows_away[cell] = away;
      filled.values.get()[cell] = column.value;
    }
  }
}

// Keeps the sites that are the nearest anywhere. They come from left to right.
void add_site(Site site, double aspect, std::vector<Site>& sites) {
  for (; !sites.empty(); sites.pop_back()) {
    const Site& last = sites.back();
    const double rise =
        (site.rows_away * site.rows_away - last.rows_away * last.rows_away) / (aspect * aspect);
    site.from = (site.x + last.x + rise / (site.x - last.x)) / 2;
    if (site.from > last.from) break;
  }
  sites.push_back(site);
}

}  // namespace

void fill_from_nearest(const Cells& filled, const Cells& rim, std::span<const double> aspects) {
  std::vector<float> rows_away(filled.runs.cells(), HUGE_VALF);
  const std::span<const Run> runs = filled.runs.all();
  search_columns(filled, rim, runs, 1, rows_away);
  search_columns(filled, rim, std::vector(runs.rbegin(), runs.rend()), -1, rows_away);
  std::vector<Site> sites;
  for (const Run& run : runs) {
    sites.clear();
    for (int x = run.left - 1; x <= run.right; ++x) {
      const std::size_t cell = run.first + (x - run.left);
      if (x >= run.left && x < run.right) {
        if (rows_away[cell] < HUGE_VALF)
          add_site({1.0 * x, rows_away[cell], filled.values.get()[cell]}, aspects[run.y + 1U],
                   sites);
      } else if (const auto known = rim.runs.find(x, run.y)) {
        add_site({1.0 * x, 0, rim.values.get()[*known]}, aspects[run.y + 1U], sites);
      }
    }
    std::size_t nearest = 0;
    for (int x = run.left; x < run.right; ++x) {
      while (nearest + 1 < sites.size() && sites[nearest + 1].from < x) ++nearest;
      filled.of(run)[x - run.left] = sites.at(nearest).value;
    }
  }
}

}  // namespace spt::fill
