#include "lib/burn/burn.h"

#include "core/common/stopwatch.h"
#include "lib/burn/plan.h"

namespace spt::apps {

std::string BurnResult::as_json() const {
  const StageTimes& s = seconds;
  return cat(R"({"startup": )", to_microsecond(s.startup), R"(, "read": )", to_microsecond(s.read),
             R"(, "load": )", to_microsecond(s.load), R"(, "convert_and_render": )",
             to_microsecond(s.convert_and_render), R"(, "transfer": )", to_microsecond(s.transfer),
             R"(, "write": )", to_microsecond(s.write), R"(, "total": )", to_microsecond(s.total),
             R"(, "device": ")", device, R"(", "transform": ")", transform, R"(", "threads": )",
             threads, R"(, "points": )", points, R"(, "blocks": )", blocks, R"(, "tiles": )", tiles,
             '}');
}

BurnResult burn_vectors(const BurnOptions& options, const Progress& progress,
                        const Notify& notify) {
  BurnJob job(options, BurnJob::Use::whole, progress, notify);
  BurnResult result =
      job.run(job.window(), options.output, part_of(progress, job.planning_share(), 1), notify);
  const StageTimes& planning = job.planning_seconds();
  result.seconds.startup += planning.startup;
  result.seconds.read += planning.read;
  result.seconds.total += planning.total;
  return result;
}

}  // namespace spt::apps
