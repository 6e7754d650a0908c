// Answers the requests of a web map: its page, its tiles and its features.
#pragma once

#include <semaphore>

#include "lib/map/scene.h"
#include "lib/serve/http.h"
#include "lib/serve/recent.h"

namespace spt {

/// Any number of threads may ask at once.
class WebMap {
 public:
  WebMap(MapOptions options, const Progress& progress, const Notify& notify);

  HttpResponse answer(const HttpRequest& request) noexcept;

  /// Works out the shading of one more zoom if nobody is waiting for a tile. For one thread.
  void use_idle_time(const Progress& progress);

 private:
  HttpResponse route(const HttpRequest& request);
  HttpResponse describe(const HttpRequest& request);
  HttpResponse tile(const HttpRequest& request, const Progress& progress);
  HttpResponse features(const HttpRequest& request, const Progress& progress);
  Choice choice_of(const HttpRequest& request) const;
  std::shared_ptr<Scene> scene_for(const Choice& choice);

  const MapData data_;
  Easel easel_;
  std::shared_ptr<Scene> whole_;
  Recent<Choice, Scene> scenes_;
  Recent<std::pair<Choice, std::string>, const std::string> tiles_;
  /// Bounds the tiles that are drawn at once, and so their memory.
  std::counting_semaphore<> places_{4 * std::ptrdiff_t{easel_.threads()}};
  std::atomic<int> busy_ = 0;
  std::atomic<int> next_zoom_ = -1;  ///< To prepare. It starts from that of the first tile.
};

/// Serves until `progress` throws Cancelled, and then returns. `announce` gets the address.
void serve_map(const MapOptions& options, const Progress& progress, const Notify& notify,
               const Notify& announce);

}  // namespace spt
