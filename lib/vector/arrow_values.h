// Arrow's columns as fields.
#pragma once

#include <optional>

#include "core/format/column.h"
#include "lib/vector/arrow_stream.h"

namespace spt {

/// The field that holds a column of numbers, text, bytes, dates or timestamps, with or without a
/// dictionary. Nothing for any other type.
std::optional<format::Field> field_for(const ArrowSchema& column);

/// Of a column whose field is a number. A null gives NaN.
double number_at(const ArrowView& values, std::int64_t row);

/// `out` has the type of field_for(), or another width of it. Throws UnnamedError for a value that
/// no field can hold.
void add_arrow_value(const ArrowView& values, std::int64_t row, format::Column& out);

/// Adds a time that is counted from 1970 in UTC, in units of which `per_second` make a second.
void add_timestamp(std::int64_t count, std::int64_t per_second, bool is_utc, format::Column& out);

}  // namespace spt
