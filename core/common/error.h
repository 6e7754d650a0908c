// The project's error vocabulary. A message names the file, the cause and, where one exists, the
// remedy; it is shown to the user as it is.
#pragma once

#include <stdexcept>

#include "core/common/text.h"

namespace spt {

class Error : public std::runtime_error {
 public:
  template <typename... Parts>
  explicit Error(std::string_view first, const Parts&... rest)
      : std::runtime_error(cat(first, rest...)) {}
};

/// The operating system or GDAL refused a read or a write.
class IoError : public Error {
  using Error::Error;
};

/// Stored bytes contradict the format.
class CorruptError : public Error {
  using Error::Error;
};

/// The options, or their combination with the data, make no sense.
class UsageError : public Error {
  using Error::Error;
};

/// The GPU is missing or failed; the same work may still succeed on the CPU.
class DeviceError : public Error {
  using Error::Error;
};

/// The GPU has too little memory left, and is otherwise sound.
class DeviceMemoryError : public DeviceError {
  using DeviceError::DeviceError;
};

/// A failure in code that knows no file, such as a solver. naming_failures() completes its message.
class UnnamedError : public Error {
  using Error::Error;
};

/// Returns what `work` does. An UnnamedError becomes a `Kind` that starts with `subject`.
template <typename Kind = Error>
auto naming_failures(const std::string& subject, const auto& work) {
  try {
    return work();
  } catch (const UnnamedError& error) {
    throw Kind(subject, ": ", error.what());
  }
}

class Cancelled : public Error {
 public:
  Cancelled() : Error("Interrupted") {}
};

}  // namespace spt
