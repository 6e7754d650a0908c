// How much of the machine a job may take: cores, memory, and the GPU.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace spt {

inline constexpr unsigned kMaxThreads = 1024;

enum class Device { automatic, cpu, gpu };

/// What GDAL_NUM_THREADS says, or zero for all cores.
unsigned configured_threads();

struct Resources {
  Device device = Device::automatic;
  unsigned threads = configured_threads();  ///< Zero for all cores.
  std::size_t working_megabytes = 0;        ///< Zero for the default.

  unsigned thread_count() const;
  /// The host memory that a job plans for.
  std::size_t working_bytes() const;
  /// How long the threads need for what takes one core `core_seconds`.
  double wall_seconds(double core_seconds) const;
};

/// If the machine has less memory than `bytes`, the words "needs 9 GB but this machine has 8 GB of
/// memory". An allocation would succeed, and the process be killed as it fills.
std::optional<std::string> lack_of_memory(double bytes);
std::string in_gigabytes(double bytes);

/// A GDAL configuration option. Throws UsageError unless it is a number from 0 up.
double configured_number(const char* key, double fallback);

}  // namespace spt
