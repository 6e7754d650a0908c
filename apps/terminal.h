// Keeps messages out of the progress bar, which stays on one open line while it grows.
#pragma once

#include <string>

namespace spt::terminal {

/// Sends GDAL's warnings and errors through here.
void take_over_messages();

/// Advances GDAL's bar, from 0 to 1. What was said meanwhile follows when it ends.
void show_progress(double done);

/// Prints a line on standard error: now, or when the bar has ended.
void say(const std::string& line);

/// Ends the bar's line, if the work stopped short of its end.
void end_bar();

}  // namespace spt::terminal
