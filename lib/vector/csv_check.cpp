#include "lib/vector/csv_check.h"

#include <cpl_csv.h>

#include <memory>

#include "lib/gdal/guard.h"

namespace spt {
namespace {

constexpr int kRowsChecked = 10000;

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// Whether the text is digits on both sides of `mark`, with an optional minus.
bool is_number_with(char mark, std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const std::size_t at = text.find(mark);
  return at != std::string_view::npos && is_digits(text.substr(0, at)) &&
         is_digits(text.substr(at + 1));
}

// "1.200" and "1,200" are a fraction in some countries, and twelve hundred in others.
bool may_mark_thousands(char mark, std::string_view text) {
  return is_number_with(mark, text) && text.size() - text.find(mark) == 4;
}

struct Findings {
  int rows = 0;
  int long_rows = 0;
  int first_long_row = 0;
  bool has_decimal_comma = false;
  std::string doubtful_number{};

  void add(const CPLStringList& cells, int header_cells) {
    if (cells.empty()) return;
    ++rows;
    bool is_long = false;
    for (int i = 0; i < cells.size(); ++i) {
      const std::string_view cell = cells[i];
      is_long |= i >= header_cells && !cell.empty();
      has_decimal_comma |= is_number_with(',', cell) && !may_mark_thousands(',', cell);
      if (doubtful_number.empty() && may_mark_thousands('.', cell)) doubtful_number = cell;
    }
    if (is_long && long_rows++ == 0) first_long_row = rows;
  }
};

}  // namespace

void check_csv(const std::string& path) {
  VSIStatBufL status;
  if (path.starts_with("/vsistdin") || VSIStatL(path.c_str(), &status) != 0 ||
      !VSI_ISREG(status.st_mode))
    return;
  const std::unique_ptr<VSILFILE, int (*)(VSILFILE*)> file(VSIFOpenL(path.c_str(), "rb"),
                                                           VSIFCloseL);
  const char* first_line = file ? CPLReadLineL(file.get()) : nullptr;
  if (first_line == nullptr) return;
  const char separator = CSVDetectSeperator(first_line);
  VSIRewindL(file.get());
  const CPLStringList header(CSVReadParseLine2L(file.get(), separator));
  // With one column, the separator is not known. Such a table has no position either.
  if (header.size() < 2) return;
  Findings found;
  for (int row = 0; row < kRowsChecked; ++row) {
    char** cells = CSVReadParseLine2L(file.get(), separator);
    if (cells == nullptr) break;
    found.add(CPLStringList(cells), header.size());
  }
  if (found.long_rows > 0) {
    const std::string fault =
        cat(" more cells than the header's ", header.size(), ", so values may be in the wrong ",
            "columns. Name every column, and put quotes round the cells that hold '", separator,
            "', such as numbers with a decimal comma");
    if (found.long_rows == found.rows) throw IoError(path, ": its rows have", fault);
    warn(path, ": row ", found.first_long_row, " has", fault);
  }
  if (found.has_decimal_comma && !found.doubtful_number.empty())
    warn(
        path, " has decimal commas, but the point in ", found.doubtful_number,
        " is read as a decimal point too. If it marks thousands, save the file without such marks");
}

}  // namespace spt
