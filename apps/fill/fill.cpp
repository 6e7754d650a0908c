#include "apps/fill/fill.h"

#include "apps/fill/sources.h"
#include "core/common/stopwatch.h"

namespace spt::apps {

std::string FillResult::as_json() const {
  const auto rounded = [](double time) { return std::round(time * 1e6) / 1e6; };
  return cat(R"({"read": )", rounded(read_seconds), R"(, "solve": )", rounded(solve_seconds),
             R"(, "write": )", rounded(write_seconds), R"(, "total": )", rounded(total_seconds),
             R"(, "device": ")", gpu.empty() ? "cpu" : "gpu", R"(", "threads": )", threads,
             R"(, "voids": )", voids, R"(, "filled": )", filled_cells, R"(, "unfilled": )",
             unfilled_cells, R"(, "iterations": )", convergence.iterations, R"(, "error": )",
             convergence.error, '}');
}

FillResult fill_surface(const FillOptions& options, const Progress& progress,
                        const Notify& notify) {
  const Stopwatch watch;
  Solvers solvers(options, notify);
  FillResult result = options.reads_vectors()
                          ? fill_from_vectors(options, solvers, progress, notify)
                          : fill_from_raster(options, solvers, progress);
  result.gpu = solvers.gpu_used();
  result.threads = solvers.threads();
  result.total_seconds = watch.seconds();
  progress(1);
  return result;
}

}  // namespace spt::apps
