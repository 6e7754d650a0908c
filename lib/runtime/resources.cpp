#include "lib/runtime/resources.h"

#include <cpl_conv.h>
#include <cpl_vsi.h>

#include "core/common/parallel.h"
#include "lib/options/command_line.h"

namespace spt::apps {

unsigned thread_count(unsigned requested) {
  return requested > 0 ? requested : available_cores();
}

std::size_t working_bytes(std::size_t requested_megabytes) {
  constexpr std::size_t kDefault = std::size_t{2048} << 20;
  if (requested_megabytes > 0) return requested_megabytes << 20;
  const auto installed = static_cast<std::size_t>(CPLGetUsablePhysicalRAM());
  return installed > 0 ? std::min(kDefault, installed / 4) : kDefault;
}

double configured_number(const char* key, double fallback) {
  const char* text = CPLGetConfigOption(key, nullptr);
  if (text == nullptr) return fallback;
  const std::optional<double> value = parse_number(text);
  if (!value || !(*value >= 0 && *value < 0x1p50))
    throw UsageError(key, " must be a number that is not negative, not '", text, "'");
  return *value;
}

std::string gpu_unused_notice(const std::string& cause) {
  return cat("The GPU is not used (", cause, "), so the CPU does the work.");
}

}  // namespace spt::apps
