#include "apps/tool.h"

#include <cpl_string.h>
#include <gdal_priv.h>
#include <ogr_srs_api.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <memory>
#include <span>

#include "apps/terminal.h"
#include "core/common/stopwatch.h"
#include "driver/registration.h"
#include "lib/gdal/guard.h"
#include "lib/raster/staged_file.h"

namespace spt {
namespace {

constexpr double kSecondsBeforeBar = 0.75;

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a signal handler sets it.
std::atomic<int> stop_signal = 0;

void die_of(int signal) {
  if (std::signal(signal, SIG_DFL) != SIG_ERR) static_cast<void>(std::raise(signal));
}

// A later signal ends the process at once. One in the same instant does not, since `timeout` and
// batch systems signal both a process and its group.
void on_stop(int signal) {
  constexpr std::int64_t kInstantMilliseconds = 250;
  static std::atomic<std::int64_t> first_time = 0;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const std::int64_t time = now.tv_sec * 1000 + now.tv_nsec / 1000000;
  stop_signal = signal;
  if (std::int64_t first = 0;
      !first_time.compare_exchange_strong(first, time) && time - first > kInstantMilliseconds)
    die_of(signal);
}

void on_bus_error(int /*signal*/) {
  // Several threads may fault at once. The first speaks, and its exit ends the others.
  static std::atomic_flag reported;
  while (reported.test_and_set()) pause();
  constexpr std::string_view kMessage =
      "ERROR 3: a .pnt file was cut short, or its disk failed, while it was being read. Restore it "
      "and try again\n";
  remove_staged_file_now();
  _exit(write(STDERR_FILENO, kMessage.data(), kMessage.size()) < 0 ? 2 : 1);
}

void handle(int signal, void (*handler)(int), int flags) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  if (signal == SIGHUP && action.sa_handler == SIG_IGN) return;  // As nohup asks.
  action = {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(signal, &action, nullptr);
}

void install_signal_handlers() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) handle(signal, on_stop, SA_RESTART);
  handle(SIGBUS, on_bus_error, 0);
  // The write then fails, which is reported and cleaned up after.
  for (const int signal : {SIGXFSZ, SIGPIPE}) handle(signal, SIG_IGN, 0);
}

std::string version_of(const Tool& tool) {
  int major = 0;
  int minor = 0;
  int patch = 0;
  OSRGetPROJVersion(&major, &minor, &patch);
  return cat(tool.name, " ", SPT_VERSION, " (GDAL ", GDALVersionInfo("RELEASE_NAME"), ", PROJ ",
             major, '.', minor, '.', patch, tool.build.empty() ? "" : ", ", tool.build, ")\n");
}

int run(const Tool& tool, int argc, char** argv) {
  for (const std::string_view argument : std::span(argv + 1, argv + argc)) {
    if (argument == "--version") return std::fputs(version_of(tool).c_str(), stdout) < 0 ? 1 : 0;
    if (argument == "--help" || argument == "-h" || argument == "--long-usage") {
      return std::fputs(tool.help.c_str(), stdout) < 0 ? 1 : 0;
    }
    if (argument.starts_with("--format")) register_drivers();
  }
  if (argc == 1) return std::fputs(tool.help.c_str(), stderr) < 0 ? 2 : 1;
  install_signal_handlers();
  // Before the drivers, so that --config GDAL_SKIP and the like take effect.
  const int count = GDALGeneralCmdLineProcessor(argc, &argv, 0);
  if (count < 1) return count == 0 ? 0 : 1;
  const CPLStringList owner(argv);
  // GDAL reads gdalrc when it makes its driver manager, over whatever --config has set.
  const CPLStringList given(CPLGetConfigOptions());
  GetGDALDriverManager();
  for (int i = 0; i < given.size(); ++i) {
    const std::string item = given[i];
    const std::size_t equals = item.find('=');
    CPLSetConfigOption(item.substr(0, equals).c_str(), item.c_str() + equals + 1);
  }
  terminal::take_over_messages();
  tool.run({argv + 1, argv + count});
  return 0;
}

bool is_standard_output(const std::string& path) {
  return path.starts_with("/vsistdout") || path == "/dev/stdout";
}

}  // namespace

void prepare_cuda(const Resources& resources, const char* work_queues) {
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", work_queues, 0);
  if (resources.device == Device::gpu) cuda::start();
}

void register_drivers() {
  driver::register_driver();
  GDALAllRegister();
}

void run_tool(const Tool& tool, int argc, char** argv) {
  int status = guarded(1, [&] { return run(tool, argc, argv); });
  terminal::end_bar();
  if (std::fflush(nullptr) != 0 && status == 0) {
    CPLError(CE_Failure, CPLE_FileIO, "The work is done, but standard output cannot be written");
    status = 1;
  }
  // Dying of the signal is what makes a shell stop its loop too.
  if (status != 0 && stop_signal != 0) {
    die_of(stop_signal);
    status = 128 + stop_signal;
  }
  _exit(status);
}

Progress terminal_progress(bool visible) {
  return [visible, watch = Stopwatch(), shown = std::make_shared<bool>()](double done) {
    if (stop_signal != 0 && done < 1) throw Cancelled();
    *shown = *shown || (visible && done < 1 && watch.seconds() > kSecondsBeforeBar);
    if (*shown) terminal::show_progress(done);
  };
}

Console::Console(const ResourceOptions& options, std::initializer_list<std::string> outputs)
    : quiet_(options.quiet),
      timing_(options.timing),
      stdout_has_data_(std::ranges::any_of(outputs, is_standard_output)),
      stdout_is_free_(!timing_ && !stdout_has_data_) {}

Notify Console::notify() const {
  return [quiet = quiet_](const std::string& notice) {
    if (!quiet) terminal::say(notice);
  };
}

void Console::finish(const std::string& summary, const std::string& timing_json) const {
  if (!quiet_) std::fputs((summary + '\n').c_str(), stdout_is_free_ ? stdout : stderr);
  if (timing_) std::fputs((timing_json + '\n').c_str(), stdout_has_data_ ? stderr : stdout);
}

}  // namespace spt
