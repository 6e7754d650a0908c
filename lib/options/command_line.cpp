#include "lib/options/command_line.h"

#include <cpl_string.h>
#include <cpl_vsi.h>

#include <cmath>
#include <memory>

#include "driver/gdal_versions.h"

namespace spt {
namespace {

std::vector<std::string> tokens(const std::string& text, const char* separators, int flags) {
  const CPLStringList list(CSLTokenizeString2(text.c_str(), separators, flags));
  return {list.List(), list.List() + list.size()};
}

// An integer keeps all its digits, where a double would round those beyond 2^53.
std::optional<CellValue> parse_cell_value(std::string_view text) {
  const std::optional<double> number = parse_number(text);
  if (!number) return std::nullopt;
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  std::uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), magnitude);
  if (error != std::errc() || end != text.data() + text.size()) return CellValue{*number};
  return CellValue{*number, negative ? -static_cast<__int128_t>(magnitude) : magnitude};
}

bool looks_like_flag(const std::string& argument) {
  return argument.size() > 1 && argument[0] == '-';
}

bool has_name(const Flag& flag, std::string_view argument) {
  return std::ranges::any_of(tokens(std::string(flag.names), "|", 0),
                             [&](const std::string& name) { return same_name(name, argument); });
}

}  // namespace

std::vector<std::string> split_list(const std::string& text) {
  const int empty_items = text.find("\"\"") != std::string::npos ? CSLT_ALLOWEMPTYTOKENS : 0;
  return tokens(text, ",",
                CSLT_HONOURSTRINGS | CSLT_STRIPLEADSPACES | CSLT_STRIPENDSPACES | empty_items);
}

void Values::reject(const std::string& value, std::string_view wanted) const {
  throw UsageError(flag_, " needs ", wanted, ", not '", value, "'");
}

std::string Values::text() {
  if (rest_.empty()) throw UsageError(flag_, " needs more values. See --help");
  std::string value = rest_.front();
  rest_ = rest_.subspan(1);
  return value;
}

std::string Values::text_or_file() {
  constexpr GIntBig kMaxBytes = 10 << 20;
  std::string value = text();
  if (!value.starts_with('@')) return value;
  GByte* contents = nullptr;
  if (VSIIngestFile(nullptr, value.c_str() + 1, &contents, nullptr, kMaxBytes) == 0) {
    throw IoError(value.substr(1), ": cannot read the file given to ", flag_);
  }
  const std::unique_ptr<GByte, decltype(&VSIFree)> owner(contents, VSIFree);
  std::string_view read = reinterpret_cast<const char*>(contents);
  if (read.starts_with("\xEF\xBB\xBF")) read.remove_prefix(3);
  return driver::without_sql_comments(std::string(read));
}

std::string Values::key_and_value() {
  std::string value = text();
  if (value.find('=') == std::string::npos) reject(value, "NAME=VALUE");
  return value;
}

double Values::finite_number() {
  const std::string value = text();
  const std::optional<double> number = parse_number(value);
  if (!number || !std::isfinite(*number)) reject(value, "a number, with a point for decimals");
  return *number;
}

double Values::positive_number() {
  const double number = finite_number();
  if (number <= 0) reject(cat(number), "a number above zero");
  return number;
}

std::int64_t Values::integer(std::int64_t lowest, std::int64_t highest) {
  const std::string value = text();
  const std::optional<double> number = parse_number(value);
  if (!number || *number != std::floor(*number) || *number < static_cast<double>(lowest) ||
      *number > static_cast<double>(highest)) {
    reject(value, cat("a whole number from ", lowest, " to ", highest));
  }
  return static_cast<std::int64_t>(*number);
}

std::optional<CellValue> Values::number_or_none() {
  if (takes("none") || takes("")) return std::nullopt;
  const std::string value = text();
  const std::optional<CellValue> number = parse_cell_value(value);
  if (!number) reject(value, "a number or nan");
  return number;
}

std::vector<CellValue> Values::numbers() {
  const std::string first = text();
  std::vector<std::string> words = tokens(first, " ", 0);
  if (words.empty()) reject(first, "a number");
  while (words.front() == first && !rest_.empty() && parse_number(rest_.front()))
    words.push_back(text());
  std::vector<CellValue> numbers;
  for (const std::string& word : words) {
    const std::optional<CellValue> number = parse_cell_value(word);
    if (!number) reject(word, "a number, with a point for decimals");
    numbers.push_back(*number);
  }
  return numbers;
}

std::vector<std::string> Values::texts() {
  std::vector<std::string> values = {text()};
  while (!rest_.empty() && !looks_like_flag(rest_.front())) values.push_back(text());
  return values;
}

std::size_t Values::choice(std::initializer_list<std::string_view> names) {
  const std::string value = text();
  const auto* found =
      std::ranges::find_if(names, [&](std::string_view name) { return same_name(name, value); });
  if (found == names.end()) reject(value, cat("one of ", join(names, ", ")));
  return static_cast<std::size_t>(found - names.begin());
}

bool Values::takes(std::string_view word) {
  const bool found = !rest_.empty() && same_name(rest_.front(), word);
  if (found) text();
  return found;
}

Flags joined(std::initializer_list<Flags> tables) {
  Flags all;
  for (const Flags& table : tables) all.insert(all.end(), table.begin(), table.end());
  return all;
}

Flags picked(const Flags& table, std::initializer_list<Pick> picks) {
  Flags chosen;
  for (const Pick& pick : picks) {
    const auto found = std::ranges::find(table, pick.name, &Flag::name);
    Flag& flag = chosen.emplace_back(table.at(found - table.begin()));
    if (!pick.help.empty()) flag.help = pick.help;
  }
  return chosen;
}

void require_paths(const std::vector<std::string>& paths, std::size_t count,
                   std::string_view what) {
  if (paths.size() != count) {
    throw UsageError("Give ", what, ", not ", counted(paths.size(), "name"),
                     paths.empty() ? "" : ": ", join(paths, " "), ". See --help");
  }
  refuse_if(paths.back().empty(), "The output's name is empty");
}

std::vector<std::string> parse_flags(std::span<const Flag> flags,
                                     std::span<const std::string> arguments) {
  std::vector<std::string> positional;
  while (!arguments.empty()) {
    const std::string& argument = arguments.front();
    arguments = arguments.subspan(1);
    if (!looks_like_flag(argument)) {
      positional.push_back(argument);
      continue;
    }
    const auto flag =
        std::ranges::find_if(flags, [&](const Flag& known) { return has_name(known, argument); });
    if (flag == flags.end()) throw UsageError("Unknown option ", argument, ". See --help");
    Values values(argument, arguments);
    flag->read(values);
  }
  return positional;
}

void parse_only_flags(std::span<const Flag> flags, std::span<const std::string> arguments) {
  const std::vector<std::string> strays = parse_flags(flags, arguments);
  if (!strays.empty())
    throw UsageError("'", strays.front(), "' belongs to no option. Check the number of values");
}

std::string describe_flags(std::span<const Flag> flags) {
  constexpr std::size_t kHelpColumn = 32;
  std::string text;
  for (const Flag& flag : flags) {
    if (flag.help.empty()) continue;
    std::string line = cat("  ", flag.name(), ' ', flag.value_names);
    if (line.size() >= kHelpColumn) {
      text += line + '\n';
      line.clear();
    }
    line.resize(kHelpColumn, ' ');
    text += cat(line, flag.help, '\n');
  }
  return text;
}

}  // namespace spt
