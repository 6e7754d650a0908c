// How a library function reports on its work and learns that it should stop.
#pragma once

#include <cmath>
#include <functional>
#include <string>

namespace spt::apps {

/// Called on the caller's thread with the share that is done. It throws Cancelled to stop the work.
using Progress = std::function<void(double)>;

/// Maps a step's own 0 to 1 onto `from` to `to` of the whole.
inline Progress part_of(const Progress& whole, double from, double to) {
  return [=](double done) { whole(std::lerp(from, to, done)); };
}

/// Tells the user about a choice that was made for them. Unlike a warning, -q silences it.
using Notify = std::function<void(const std::string&)>;

}  // namespace spt::apps
