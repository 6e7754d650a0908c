#include "lib/gdal/error_trap.h"

#include <algorithm>

namespace spt {

ErrorTrap::ErrorTrap() {
  CPLPushErrorHandlerEx(record, this);
  CPLSetCurrentErrorHandlerCatchDebug(FALSE);
}

ErrorTrap::~ErrorTrap() {
  CPLPopErrorHandler();
  for (const std::string& warning : warnings_)
    CPLError(CE_Warning, CPLE_AppDefined, "%s", warning.c_str());
}

void ErrorTrap::record(CPLErr level, CPLErrorNum /*number*/, const char* message) {
  constexpr std::size_t kMaxWarnings = 20;
  auto& trap = *static_cast<ErrorTrap*>(CPLGetErrorHandlerUserData());
  if (level >= CE_Failure && trap.failures_++ == 0) trap.first_failure_ = message;
  if (level == CE_Warning && trap.warnings_.size() < kMaxWarnings &&
      std::ranges::count(trap.warnings_, message) == 0) {
    trap.warnings_.emplace_back(message);
  }
}

}  // namespace spt
