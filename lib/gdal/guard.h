// The boundary between our exceptions and GDAL's error reports.
#pragma once

#include <cpl_error.h>

#include <new>

#include "core/common/error.h"

namespace spt {

/// Returns what `body` does. If it throws, reports through CPLError and returns `on_failure`.
template <typename Result, typename Body>
Result guarded(Result on_failure, Body body) noexcept {
  try {
    return body();
  } catch (const std::bad_alloc&) {
    CPLError(CE_Failure, CPLE_OutOfMemory, "Out of memory");
  } catch (const Cancelled& error) {
    CPLError(CE_Failure, CPLE_UserInterrupt, "%s", error.what());
  } catch (const IoError& error) {
    CPLError(CE_Failure, CPLE_FileIO, "%s", error.what());
  } catch (const CorruptError& error) {
    CPLError(CE_Failure, CPLE_FileIO, "%s", error.what());
  } catch (const DeviceError& error) {
    CPLError(CE_Failure, CPLE_NotSupported, "%s", error.what());
  } catch (const UsageError& error) {
    CPLError(CE_Failure, CPLE_IllegalArg, "%s", error.what());
  } catch (const std::exception& error) {
    CPLError(CE_Failure, CPLE_AppDefined, "%s", error.what());
  }
  return on_failure;
}

template <typename... Parts>
void warn(const Parts&... parts) {
  CPLError(CE_Warning, CPLE_AppDefined, "%s", cat(parts...).c_str());
}

}  // namespace spt
