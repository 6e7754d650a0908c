#include <malloc.h>

#include "apps/terminal.h"
#include "apps/tool.h"
#include "lib/map/picture.h"

#ifdef SPT_HAVE_SERVER
#include "lib/serve/web_map.h"
#endif

namespace spt {
namespace {

std::string help() {
  return help_of<MapOptions>(
      "gdal_gpu_map [options] SOURCE... [OUTPUT]",
      "Draws vector data as a map, antialiased and shaded by density. OUTPUT is a picture in any "
      "of\n"
      "GDAL's formats, or an .sptmap, which GDAL opens as a raster that is drawn on demand. With\n"
      "-serve there is no output, and a browser pans and zooms the map.");
}

void serve([[maybe_unused]] const MapOptions& options, [[maybe_unused]] const Console& console) {
#ifdef SPT_HAVE_SERVER
  // Each connection has a thread, and each thread would keep a heap as large as its largest tile.
  mallopt(M_ARENA_MAX, static_cast<int>(options.resources.thread_count()));
  serve_map(options, terminal_progress(false), console.notify(), [](const std::string& address) {
    if (std::printf("Serving the map at %s until Ctrl-C\n", address.c_str()) < 0 ||
        std::fflush(stdout) != 0)
      terminal::say("Serving the map at " + address);
  });
#else
  throw UsageError(
      "This build cannot -serve. Install libmicrohttpd-dev and libjs-leaflet, and build again");
#endif
}

void run(const std::vector<std::string>& arguments) {
  const auto options = parse_command_line<MapOptions>(arguments);
  prepare_cuda(options.resources, "2");
  register_drivers();

  const Console console(options.resources, {options.output.name});
  if (options.serves) return serve(options, console);
  const MapResult result = draw_map(options, console.progress(), console.notify());
  console.finish(cat(options.output.name, ": a map of ", result.width, " x ", result.height,
                     " pixels in ", result.crs),
                 result.as_json());
}

}  // namespace
}  // namespace spt

int main(int argc, char** argv) {
  spt::run_tool({"gdal_gpu_map", spt::help(), spt::cuda::build_description(), spt::run}, argc,
                argv);
}
