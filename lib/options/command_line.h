// Parses arguments in the style of GDAL's utilities, and prints the help from the same table.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/common/cell.h"
#include "core/common/error.h"

namespace spt {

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
  std::vector<CellValue> numbers();
  /// One such number, or nothing for "none" or an empty argument.
  std::optional<CellValue> number_or_none();
  /// Everything up to the next flag.
  std::vector<std::string> texts();
  /// The index of the argument among `names`, whatever its case.
  std::size_t choice(std::initializer_list<std::string_view> names);

  /// Takes the next argument if it is `word`, whatever its case.
  bool takes(std::string_view word);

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

  std::string_view name() const { return names.substr(0, names.find('|')); }
};
using Flags = std::vector<Flag>;

/// Readers for the commonest flags. The variable outlives the flag.
inline auto into(bool& given) {
  return [&given](Values&) { given = true; };
}
inline auto into(std::string& text) {
  return [&text](Values& v) { text = v.text(); };
}
inline auto into_settings(std::vector<std::string>& settings) {
  return [&settings](Values& v) { settings.push_back(v.key_and_value()); };
}

Flags joined(std::initializer_list<Flags> tables);

struct Pick {
  std::string_view name;
  std::string_view help{};  ///< Empty for the table's own.
};
/// Some flags of a shared table, for a tool that does not take them all.
Flags picked(const Flags& table, std::initializer_list<Pick> picks);

/// Returns the arguments that belong to no flag.
std::vector<std::string> parse_flags(std::span<const Flag> flags,
                                     std::span<const std::string> arguments);

/// Throws UsageError if an argument belongs to no flag.
void parse_only_flags(std::span<const Flag> flags, std::span<const std::string> arguments);

std::string describe_flags(std::span<const Flag> flags);

/// Splits at commas. An item in double quotes may hold commas.
std::vector<std::string> split_list(const std::string& text);

inline void refuse_if(bool wrong, std::string_view message) {
  if (wrong) throw UsageError(message);
}

/// Throws UsageError unless there are `count` paths and the last, an output, is not empty.
void require_paths(const std::vector<std::string>& paths, std::size_t count, std::string_view what);

/// Reads a job's options from flags alone, as the C API gets them. `Options` has flags(), and
/// finish(), which throws UsageError for anything that can be refused without opening a file.
template <typename Options>
Options parse_options(const std::vector<std::string>& arguments) {
  Options options;
  parse_only_flags(options.flags(), arguments);
  options.finish();
  return options;
}

/// The same for a tool's command line, whose other arguments go to set_paths().
template <typename Options>
Options parse_command_line(const std::vector<std::string>& arguments) {
  Options options;
  options.set_paths(parse_flags(options.flags(), arguments));
  options.finish();
  return options;
}

}  // namespace spt
