// Times window updates at p = 256, q = 512 and a window of 2,048, and prints their number a second
// and the solves that took place.
//
//   spt_bench_window SECONDS SAMPLES_PER_CALL update|solve [the flags of SPTStreamingCCANew]
//
// With `solve`, each call is followed by a request for the solution.
#include <iostream>
#include <random>

#include "apps/tool.h"
#include "core/common/stopwatch.h"
#include "lib/change/stream.h"

namespace spt {
namespace {

constexpr int kP = 256;
constexpr int kQ = 512;
constexpr std::size_t kWindow = 2048;
constexpr std::size_t kSamples = 12 * kWindow;  // 151 MB.

void run(const std::vector<std::string>& arguments) {
  const double seconds = std::stod(arguments.at(0));
  const std::size_t step = std::stoul(arguments.at(1));
  const bool solves = arguments.at(2) == "solve";
  std::vector<std::string> flags(arguments.begin() + 3, arguments.end());
  flags.insert(flags.end(), {"-window", std::to_string(kWindow)});
  const auto stream = open_stream(kP, kQ, flags);

  std::mt19937_64 random(1);
  std::vector<double> x(kSamples * kP);
  std::vector<double> y(kSamples * kQ);
  for (double& value : x) value = static_cast<double>(random() >> 11) * 0x1p-53;
  for (double& value : y) value = static_cast<double>(random() >> 11) * 0x1p-53;
  stream->update(2 * kWindow, x.data(), y.data(), nullptr);
  stream->solve(true);

  const Stopwatch watch;
  std::size_t updates = 0;
  for (std::size_t next = 2 * kWindow; watch.seconds() < seconds; next += step, updates += step) {
    if (next + step > kSamples) next = 0;
    stream->update(step, &x[next * kP], &y[next * kQ], nullptr);
    if (solves) stream->solve(false);
  }
  stream->moments();  // Waits for the GPU.
  std::cout << static_cast<double>(updates) / watch.seconds() << ' ' << stream->solves() - 1
            << std::endl;
}

}  // namespace
}  // namespace spt

int main(int argc, char** argv) {
  spt::run_tool(
      {"spt_bench_window", "Give SECONDS SAMPLES_PER_CALL update|solve [flags]\n", "", spt::run},
      argc, argv);
}
