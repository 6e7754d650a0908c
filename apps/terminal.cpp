#include "apps/terminal.h"

#include <cpl_error.h>
#include <cpl_progress.h>

#include <cstdio>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

namespace spt::terminal {
namespace {

struct Bar {
  std::recursive_mutex mutex;
  bool is_open = false;
  std::vector<std::function<void()>> held;
};

Bar& bar() {
  static Bar only;
  return only;
}

void close_bar() {
  bar().is_open = false;
  static_cast<void>(std::fflush(stdout));
  for (const auto& print : std::exchange(bar().held, {})) print();
}

void print_or_hold(std::function<void()> print) {
  const std::lock_guard lock(bar().mutex);
  if (!bar().is_open) return print();
  bar().held.push_back(std::move(print));
}

void CPL_STDCALL report(CPLErr level, CPLErrorNum number, const char* message) {
  if (level == CE_Debug || level == CE_Fatal) return CPLDefaultErrorHandler(level, number, message);
  print_or_hold(
      [=, text = std::string(message)] { CPLDefaultErrorHandler(level, number, text.c_str()); });
}

}  // namespace

void take_over_messages() {
  CPLSetErrorHandler(report);
}

void show_progress(double done) {
  const std::lock_guard lock(bar().mutex);
  bar().is_open = true;
  GDALTermProgress(done, nullptr, nullptr);
  if (done >= 1) close_bar();
}

void say(const std::string& line) {
  print_or_hold([line] { std::fputs((line + '\n').c_str(), stderr); });
}

void end_bar() {
  const std::lock_guard lock(bar().mutex);
  if (bar().is_open) std::fputs("\n", stdout);
  close_bar();
}

}  // namespace spt::terminal
