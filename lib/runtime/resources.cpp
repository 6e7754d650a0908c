#include "lib/runtime/resources.h"

#include <cpl_conv.h>
#include <cpl_vsi.h>

#include "core/common/error.h"
#include "core/common/parallel.h"

namespace spt {

unsigned configured_threads() {
  const double threads = parse_number(CPLGetConfigOption("GDAL_NUM_THREADS", "")).value_or(0);
  return threads >= 1 ? static_cast<unsigned>(std::min<double>(threads, kMaxThreads)) : 0;
}

unsigned Resources::thread_count() const {
  return threads > 0 ? threads : available_cores();
}

std::size_t Resources::working_bytes() const {
  constexpr std::size_t kDefault = std::size_t{2048} << 20;
  if (working_megabytes > 0) return working_megabytes << 20;
  const auto installed = static_cast<std::size_t>(CPLGetUsablePhysicalRAM());
  return installed > 0 ? std::min(kDefault, installed / 4) : kDefault;
}

double Resources::wall_seconds(double core_seconds) const {
  return core_seconds / std::min(thread_count(), available_cores());
}

std::string in_gigabytes(double bytes) {
  return cat(std::round(bytes / 1e7) / 100, " GB");
}

std::optional<std::string> lack_of_memory(double bytes) {
  const auto memory = static_cast<double>(CPLGetUsablePhysicalRAM());
  if (memory <= 0 || bytes <= memory) return std::nullopt;
  return cat("needs ", in_gigabytes(bytes), " but this machine has ", in_gigabytes(memory),
             " of memory");
}

double configured_number(const char* key, double fallback) {
  const char* text = CPLGetConfigOption(key, nullptr);
  if (text == nullptr) return fallback;
  const std::optional<double> value = parse_number(text);
  if (!value || !(*value >= 0 && *value < 0x1p50))
    throw UsageError(key, " must be a number that is not negative, not '", text, "'");
  return *value;
}

}  // namespace spt
