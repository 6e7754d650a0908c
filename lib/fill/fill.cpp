#include "lib/fill/fill.h"

#include "core/common/json.h"
#include "core/common/stopwatch.h"

namespace spt {

std::string FillResult::as_json() const {
  JsonObject json;
  json.add_seconds("read", read_seconds).add_seconds("solve", solve_seconds);
  json.add_seconds("write", write_seconds).add_seconds("total", total_seconds);
  json.add("device", gpu.empty() ? "cpu" : "gpu").add("threads", threads).add("voids", voids);
  json.add("filled", filled_cells).add("unfilled", unfilled_cells);
  return json.add("iterations", convergence.iterations).add("error", convergence.error).line();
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

}  // namespace spt
