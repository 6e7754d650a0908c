// Parses arguments in the style of GDAL's utilities, and prints the help from the same table.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/common/error.h"

namespace spt::apps {

/// The arguments that follow one flag. Each method throws a UsageError that names the flag.
class Values {
 public:
  Values(std::string flag, std::span<const std::string>& rest)
      : flag_(std::move(flag)), rest_(rest) {}

  std::string text();
  /// Like text(), but "@FILE" stands for that file's contents.
  std::string text_or_file();
  std::string key_and_value();
  double finite_number();
  double positive_number();
  std::int64_t integer(std::int64_t lowest, std::int64_t highest);
  /// One or more, as separate arguments or in one with spaces. NaN and infinities count as numbers.
  std::vector<double> numbers();
  /// Everything up to the next flag.
  std::vector<std::string> texts();
  /// The index of the argument among `names`, whatever its case.
  std::size_t choice(std::initializer_list<std::string_view> names);

 private:
  [[noreturn]] void reject(const std::string& value, std::string_view wanted) const;

  std::string flag_;
  std::span<const std::string>& rest_;
};

struct Flag {
  std::string_view names;  ///< Separated by '|'.
  std::string_view value_names;
  std::string_view help;  ///< Empty to leave the flag out of the help.
  std::function<void(Values&)> read;
};

/// Returns the arguments that belong to no flag.
std::vector<std::string> parse_flags(std::span<const Flag> flags,
                                     std::span<const std::string> arguments);

/// Throws UsageError if an argument belongs to no flag.
void parse_only_flags(std::span<const Flag> flags, std::span<const std::string> arguments);

std::string describe_flags(std::span<const Flag> flags);

/// Reads a whole argument as a number, in any locale.
std::optional<double> parse_number(std::string_view text);

/// Splits at commas. An item in double quotes may hold commas.
std::vector<std::string> split_list(const std::string& text);

/// Reads a number of threads, or ALL_CPUS.
unsigned read_thread_count(Values& values);

}  // namespace spt::apps
