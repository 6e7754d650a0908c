#include "lib/fill/fill.h"

#include "core/common/stopwatch.h"
#include "lib/fill/sources.h"

namespace spt::apps {

std::string FillResult::as_json() const {
  return cat(R"({"read": )", to_microsecond(read_seconds), R"(, "solve": )",
             to_microsecond(solve_seconds), R"(, "write": )", to_microsecond(write_seconds),
             R"(, "total": )", to_microsecond(total_seconds), R"(, "device": ")",
             gpu.empty() ? "cpu" : "gpu", R"(", "threads": )", threads, R"(, "voids": )", voids,
             R"(, "filled": )", filled_cells, R"(, "unfilled": )", unfilled_cells,
             R"(, "iterations": )", convergence.iterations, R"(, "error": )", convergence.error,
             '}');
}

FillResult fill_surface(const FillOptions& options, const Progress& progress,
                        const Notify& notify) {
  const Stopwatch watch;
  Solvers solvers(options, notify);
  FillResult result = options.reads_vectors()
                          ? fill_from_vectors(options, solvers, progress, notify)
                          : fill_from_raster(options, solvers, progress, notify);
  result.gpu = solvers.gpu_used();
  result.threads = solvers.threads();
  result.total_seconds = watch.seconds();
  progress(1);
  return result;
}

}  // namespace spt::apps
