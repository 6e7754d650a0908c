#include "lib/map/options.h"

namespace spt {

Flags MapOptions::flags() {
  const Flags picture = {
      {"-legend", "", "Draw a legend in a corner of the picture", into(has_legend)},
      {"-window", "XOFF YOFF XSIZE YSIZE", "Draw only this part of the grid",
       [this](Values& v) { window = read_window(v); }},
  };
  const Flags serving = {
      {"-serve", "", "Serve a web map, in place of writing an output", into(serves)},
      {"-port", "N", "Default: 8080, or a free one if that is taken",
       [this](Values& v) { port = v.integer(0, 65535); }},
      {"-host", "ADDRESS", "Listen there, and not only to this machine. 0.0.0.0 is everywhere",
       into(host)},
  };
  return joined({settings.flags(), source.flags(), grid.flags(), picture,
                 picked(output.flags(), {{"-of"}, {"-co"}, {"-overwrite"}}), serving,
                 resources.flags()});
}

void MapOptions::set_paths(const std::vector<std::string>& paths) {
  refuse_if(serves && paths.empty(), "-serve needs a source");
  if (!serves)
    require_paths(paths, std::max<std::size_t>(paths.size(), 2),
                  "a source and an output, or -serve and a source");
  std::vector<DatasetRef> inputs(paths.size() - (serves ? 0 : 1));
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i].name = paths[i];
  source.set_inputs(std::move(inputs));
  if (!serves) output.name = paths.back();
}

void MapOptions::finish() const {
  Style::of(settings);
  source.check();
  grid.check();
  refuse_if(!serves && (port || !host.empty()), "-port and -host need -serve");
  refuse_if(serves && (!grid.target_crs.empty() || !grid.assigned_crs.empty() ||
                       !grid.like.empty() || grid.resolution || grid.size || window),
            "A web map has its own grid, in Web Mercator. Leave out -t_srs, -a_srs, -like, -tr, "
            "-ts and -window; -te sets its first view");
}

}  // namespace spt
