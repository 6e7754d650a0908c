// How a library function reports on its work and learns that it should stop.
#pragma once

#include <cmath>
#include <functional>
#include <string>

namespace spt {

/// Called on the caller's thread with the share that is done. It throws Cancelled to stop the work.
using Progress = std::function<void(double)>;

/// `done` over `total`, for counts of any type.
inline double fraction(auto done, auto total) {
  return static_cast<double>(done) / static_cast<double>(total);
}

/// Maps a step's own 0 to 1 onto `from` to `to` of the whole.
inline Progress part_of(const Progress& whole, double from, double to) {
  return [=](double done) { whole(std::lerp(from, to, done)); };
}

/// The same for step `index`, counted from 0, of `count` equal ones.
inline Progress step_of(const Progress& whole, std::size_t index, std::size_t count) {
  return part_of(whole, fraction(index, count), fraction(index + 1, count));
}

/// Tells the user about a choice that was made for them. Unlike a warning, -q silences it.
using Notify = std::function<void(const std::string&)>;

}  // namespace spt
