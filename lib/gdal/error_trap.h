// Turns the failures that GDAL reports on this thread into exceptions. Many of its calls, such as
// GetNextFeature and closing a data set, have no other way to say that they failed.
#pragma once

#include <cpl_error.h>

#include <string>
#include <vector>

#include "core/common/error.h"

namespace spt {

class ErrorTrap {
 public:
  ErrorTrap();
  ErrorTrap(const ErrorTrap&) = delete;
  ErrorTrap& operator=(const ErrorTrap&) = delete;
  /// Passes on the warnings.
  ~ErrorTrap();

  bool failed() const { return failures_ > 0; }
  std::size_t failures() const { return failures_; }
  const std::string& first_failure() const { return first_failure_; }

  /// Throws "<subject>: <GDAL's message>" if GDAL reported a failure or `succeeded` is false.
  template <typename Kind = IoError>
  void check(const std::string& subject, bool succeeded = true) const {
    if (failed()) throw Kind(subject, ": ", first_failure_);
    if (!succeeded) throw Kind(subject);
  }

  /// For a call that went on after all: passes GDAL's first failure on as a warning.
  void forgive(const std::string& subject) {
    if (failed()) warnings_.push_back(cat(subject, ": ", first_failure_));
    failures_ = 0;
  }

 private:
  static void CPL_STDCALL record(CPLErr level, CPLErrorNum number, const char* message);

  std::size_t failures_ = 0;
  std::string first_failure_;
  std::vector<std::string> warnings_;
};

}  // namespace spt
