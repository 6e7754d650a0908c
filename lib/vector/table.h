// Makes a triple in memory of a caller's arrays or Arrow stream. From there it is a source like any
// other, with no OGR feature and no file on the way.
#pragma once

#include "core/common/progress.h"
#include "core/format/reader.h"
#include "lib/vector/arrow_stream.h"
#include "lib/vector/table_arrays.h"

namespace spt {

/// python/gdal_spt/_table.py mirrors it.
struct TableParts {
  const char* name;  ///< For messages.
  const char* layer_name;
  const char* crs;            ///< Null for none, or for the stream's own.
  std::int64_t threads;       ///< Zero for the default.
  std::int64_t rows;          ///< Of the arrays.
  GeometryArrays geometries;  ///< Unused if there is a stream.
  std::int64_t value_count;
  const ValueArray* values;  ///< They follow the stream's columns.

  ArrowArrayStream* stream;  ///< Null, or taken over.
  const char* x;             ///< Null, or the stream's columns of coordinates.
  const char* y;
  /// Is given the names of the stream's other columns, and sets a flag for each that is wanted.
  void (*choose)(std::int64_t count, const char* const* names, std::uint8_t* is_wanted);
};

/// Returns the table with the number of its rows that have no geometry. Throws a UsageError that
/// starts with the table's name.
std::pair<std::shared_ptr<format::Reader>, std::uint64_t> make_table(const TableParts& parts,
                                                                     const Progress& progress);

/// Makes the same table again of the bytes of its three members.
std::shared_ptr<format::Reader> restore_table(
    const std::array<format::ByteView, format::kMemberCount>& members);

}  // namespace spt
