#include "driver/arrow_batch.h"

#include <cpl_time.h>

#include <climits>
#include <ctime>
#include <numeric>

#include "driver/wkb_writer.h"

namespace spt::driver {
namespace {

using format::Column;
using format::FieldType;
using Rows = std::span<const std::uint32_t>;

// An ArrowArray and everything it points to. A consumer may move a child out and release it alone.
class Array {
 public:
  explicit Array(std::size_t length) : length_(length) {}
  Array(Array&&) = default;
  Array& operator=(Array&&) = delete;
  ~Array() {
    for (ArrowArray& child : children_) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  template <typename T>
  T* add_buffer(std::size_t count) {
    void* memory = VSIMallocAligned(64, round_up<std::size_t>(count * sizeof(T) + 1, 64));
    if (memory == nullptr) throw std::bad_alloc();
    memory_.emplace_back(memory, VSIFreeAligned);
    buffers_.push_back(memory);
    return static_cast<T*>(memory);
  }

  template <typename Test>
  void add_bitmap(Test test) {
    const std::size_t size = divide_up<std::size_t>(length_, 8);
    auto* bits = add_buffer<std::uint8_t>(size);
    std::fill_n(bits, size, 0);
    for (std::size_t i = 0; i < length_; ++i) {
      if (test(i)) bits[i / 8] |= static_cast<std::uint8_t>(1U << i % 8);
    }
  }

  template <typename Test>
  void add_validity(Test is_valid) {
    for (std::size_t i = 0; i < length_; ++i) null_count_ += is_valid(i) ? 0 : 1;
    if (null_count_ > 0) return add_bitmap(is_valid);
    buffers_.push_back(nullptr);
  }

  void add_child(Array child) { std::move(child).export_to(children_.emplace_back()); }

  void export_to(ArrowArray& out) && {
    auto self = std::make_unique<Array>(std::move(*this));
    for (ArrowArray& child : self->children_) self->child_pointers_.push_back(&child);
    out = {};
    out.length = static_cast<std::int64_t>(self->length_);
    out.null_count = self->null_count_;
    out.n_buffers = std::ssize(self->buffers_);
    out.buffers = self->buffers_.data();
    out.n_children = std::ssize(self->children_);
    out.children = self->child_pointers_.data();
    out.private_data = self.release();
    out.release = [](ArrowArray* array) {
      delete static_cast<Array*>(array->private_data);
      array->release = nullptr;
    };
  }

 private:
  std::size_t length_;
  std::int64_t null_count_ = 0;
  std::vector<std::unique_ptr<void, decltype(&VSIFreeAligned)>> memory_;
  std::vector<const void*> buffers_;
  std::vector<ArrowArray> children_;
  std::vector<ArrowArray*> child_pointers_;
};

void check_offset(std::size_t bytes) {
  if (bytes <= INT_MAX) return;
  throw Error(
      "An Arrow batch would hold more than 2 GiB in one column. Lower MAX_FEATURES_IN_BATCH");
}

std::int64_t milliseconds_of_day(const format::DateTime& value) {
  const double second = std::abs(value.second) < 100 ? value.second : 0;
  return (value.hour * 3600 + value.minute * 60) * std::int64_t{1000} + std::llround(second * 1000);
}

std::int64_t days_since_1970(const format::DateTime& value) {
  std::tm date{};
  date.tm_year = value.year - 1900;
  date.tm_mon = value.month - 1;
  date.tm_mday = value.day;
  return CPLYMDHMSToUnixTime(&date) / 86400;
}

// A timestamp with a time zone counts from midnight UTC; one without keeps its wall-clock time.
std::int64_t timestamp(const format::DateTime& value, bool has_zone) {
  const int minutes_east = has_zone && value.time_zone > 2 ? (value.time_zone - 100) * 15 : 0;
  return (days_since_1970(value) * 1440 - minutes_east) * 60000 + milliseconds_of_day(value);
}

Array column_array(const Column& column, Rows rows, std::string_view format,
                   std::string_view item_format);

void add_list(Array& array, const Column& column, Rows rows, std::string_view item_format) {
  auto* offsets = array.add_buffer<std::int32_t>(rows.size() + 1);
  *offsets++ = 0;
  Column items;
  for (const std::uint32_t row : rows) {
    const std::string_view bytes = column.is_set(row) ? column.bytes(row) : "";
    if (column.type == FieldType::text_list) {
      for (const std::string_view item : format::split_text_list(bytes)) items.add_bytes(item);
    } else {
      for (std::size_t at = 0; at < bytes.size(); at += 8) {
        items.add_integer(format::load<std::int64_t>(&bytes[at]));
      }
    }
    check_offset(items.size());
    *offsets++ = static_cast<std::int32_t>(items.size());
  }
  std::vector<std::uint32_t> all(items.size());
  std::iota(all.begin(), all.end(), 0);
  array.add_child(column_array(items, all, item_format, ""));
}

void add_strings(Array& array, const Column& column, Rows rows) {
  auto* offsets = array.add_buffer<std::int32_t>(rows.size() + 1);
  std::size_t size = 0;
  *offsets++ = 0;
  for (const std::uint32_t row : rows) {
    size += column.is_set(row) ? column.bytes(row).size() : 0;
    *offsets++ = static_cast<std::int32_t>(size);
  }
  check_offset(size);
  char* out = array.add_buffer<char>(size);
  for (const std::uint32_t row : rows) {
    if (column.is_set(row)) out += column.bytes(row).copy(out, std::string_view::npos);
  }
}

template <typename T, typename Value>
void add_values(Array& array, const Column& column, Rows rows, Value value) {
  T* out = array.add_buffer<T>(rows.size());
  for (const std::uint32_t row : rows)
    *out++ = column.is_set(row) ? static_cast<T>(value(row)) : T{};
}

Array column_array(const Column& column, Rows rows, std::string_view format,
                   std::string_view item_format) {
  Array array(rows.size());
  array.add_validity([&](std::size_t i) { return column.is_set(rows[i]); });
  const auto word = [&](std::uint32_t row) { return column.words[row]; };
  const auto moment = [&](std::uint32_t row) {
    return format::load<format::DateTime>(column.bytes(row).data());
  };
  if (format == "b") {
    array.add_bitmap([&](std::size_t i) { return column.is_set(rows[i]) && word(rows[i]) != 0; });
  } else if (format == "s") {
    add_values<std::int16_t>(array, column, rows, word);
  } else if (format == "i") {
    add_values<std::int32_t>(array, column, rows, word);
  } else if (format == "l" || format == "g") {
    add_values<std::int64_t>(array, column, rows, word);
  } else if (format == "f") {
    add_values<float>(array, column, rows, [&](auto row) { return column.real(row); });
  } else if (format == "tdD") {
    add_values<std::int32_t>(array, column, rows,
                             [&](auto row) { return days_since_1970(moment(row)); });
  } else if (format == "ttm") {
    add_values<std::int32_t>(array, column, rows,
                             [&](auto row) { return milliseconds_of_day(moment(row)); });
  } else if (format.starts_with("tsm:")) {
    add_values<std::int64_t>(array, column, rows,
                             [&](auto row) { return timestamp(moment(row), format != "tsm:"); });
  } else if (format == "+l") {
    add_list(array, column, rows, item_format);
  } else {
    add_strings(array, column, rows);
  }
  return array;
}

Array geometry_array(const format::Geometries& geometries, Rows rows) {
  Array array(rows.size());
  array.add_validity([&](std::size_t i) {
    return format::shape_of(geometries.types[rows[i]]) != format::Shape::none;
  });
  auto* offsets = array.add_buffer<std::int32_t>(rows.size() + 1);
  const std::size_t room = max_wkb_size(geometries, rows);
  check_offset(room);
  auto* start = array.add_buffer<std::uint8_t>(room);
  write_wkb(geometries, rows, start, offsets);
  return array;
}

bool is_handled(OGRFieldType type, std::string_view format) {
  switch (type) {
    case OFTInteger:
      return format == "b" || format == "s" || format == "i";
    case OFTInteger64:
      return format == "l";
    case OFTReal:
      return format == "f" || format == "g";
    case OFTString:
      return format == "u";
    case OFTBinary:
      return format == "z";
    case OFTDate:
      return format == "tdD";
    case OFTTime:
      return format == "ttm";
    case OFTDateTime:
      return format.starts_with("tsm:");
    default:
      return format == "+l";
  }
}

}  // namespace

std::optional<ArrowBatcher> ArrowBatcher::for_schema(const ArrowSchema& schema,
                                                     const OGRFeatureDefn& definition) {
  std::vector<int> fields;
  for (int i = 0; i < definition.GetFieldCount(); ++i) {
    if (definition.GetFieldDefn(i)->IsIgnored() == 0) fields.push_back(i);
  }
  if (definition.GetGeomFieldCount() > 0 && definition.IsGeometryIgnored() == 0) {
    fields.push_back(Child::kGeometry);
  }
  if (schema.n_children == std::ssize(fields) + 1) fields.insert(fields.begin(), Child::kId);
  if (schema.n_children != std::ssize(fields)) return std::nullopt;

  ArrowBatcher batcher;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const ArrowSchema& child = *schema.children[i];
    OGRFieldType type = fields[i] == Child::kId ? OFTInteger64 : OFTBinary;
    if (fields[i] >= 0) type = definition.GetFieldDefn(fields[i])->GetType();
    if (!is_handled(type, child.format) || child.dictionary != nullptr) return std::nullopt;
    batcher.children_.push_back(
        {fields[i], child.format, child.n_children > 0 ? child.children[0]->format : ""});
  }
  return batcher;
}

void ArrowBatcher::build(format::LazyBlock& block, Rows rows, ArrowArray& out) const {
  Array batch(rows.size());
  batch.add_validity([](std::size_t) { return true; });
  for (const Child& child : children_) {
    if (child.field == Child::kGeometry) {
      batch.add_child(geometry_array(block.geometries(), rows));
    } else {
      const Column& column = child.field == Child::kId
                                 ? block.ids()
                                 : block.column(static_cast<std::size_t>(child.field));
      batch.add_child(column_array(column, rows, child.format, child.item_format));
    }
  }
  std::move(batch).export_to(out);
}

}  // namespace spt::driver
