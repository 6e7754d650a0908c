// The -device option.
#pragma once

#include "lib/options/command_line.h"

namespace spt::apps {

enum class Device { automatic, cpu, gpu };

inline Device read_device(Values& values) {
  return static_cast<Device>(values.choice({"auto", "cpu", "gpu"}));
}

/// Returns what `work` does, and adds the remedy to a DeviceError.
template <typename Work>
auto explaining_gpu_failure(Work work) {
  try {
    return work();
  } catch (const DeviceError& error) {
    throw DeviceError("The GPU cannot be used: ", error.what(),
                      ". -device auto falls back to the CPU");
  }
}

}  // namespace spt::apps
