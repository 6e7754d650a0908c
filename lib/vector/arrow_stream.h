// Arrow's C stream interface: who owns what, and how one value of an array is found.
#pragma once

#include <ogr_recordbatch.h>

#include <cstdint>
#include <memory>
#include <string_view>

#include "core/format/bytes.h"

namespace spt {

/// One array with its type. It points into a batch and a schema, which outlive it.
class ArrowView {
 public:
  ArrowView(const ArrowSchema& schema, const ArrowArray& array)
      : schema_(&schema), array_(&array) {}

  /// The type, in Arrow's letters.
  std::string_view format() const { return schema_->format; }
  std::int64_t size() const { return array_->length; }
  std::int64_t child_count() const { return array_->n_children; }
  ArrowView child(std::int64_t i) const { return {*schema_->children[i], *array_->children[i]}; }
  bool has_dictionary() const { return schema_->dictionary != nullptr; }
  ArrowView dictionary() const { return {*schema_->dictionary, *array_->dictionary}; }
  /// A row of a struct is this row of its children.
  std::int64_t place_of(std::int64_t row) const { return array_->offset + row; }

  bool is_null(std::int64_t row) const {
    return array_->null_count != 0 &&
           (array_->n_buffers == 0 || (array_->buffers[0] != nullptr && !bit(0, row)));
  }
  bool boolean(std::int64_t row) const { return bit(1, row); }
  template <typename T>
  T get(std::int64_t row) const {
    return format::load<T>(buffer(1) + place_of(row) * sizeof(T));
  }

  // These throw UnnamedError if the offsets run backwards, or beyond what they count.

  /// The first and the end of a list's items, as rows of its child.
  std::pair<std::int64_t, std::int64_t> items(std::int64_t row) const;
  /// Of text or binary data.
  format::ByteView bytes(std::int64_t row) const;

 private:
  const std::uint8_t* buffer(std::int64_t number) const {
    return static_cast<const std::uint8_t*>(array_->buffers[number]);
  }
  bool bit(int number, std::int64_t row) const {
    return (buffer(number)[place_of(row) / 8] >> place_of(row) % 8 & 1) != 0;
  }
  std::int64_t offset(std::int64_t row, bool is_wide) const {
    return is_wide ? get<std::int64_t>(row) : get<std::int32_t>(row);
  }
  format::ByteView viewed_bytes(std::int64_t row) const;

  const ArrowSchema* schema_;
  const ArrowArray* array_;
};

bool is_list(const ArrowSchema& schema);

/// Empty if the schema has no such item.
std::string_view metadata_item(const ArrowSchema& schema, std::string_view key);

/// The index of the child with just that name, or -1.
int find_child(const ArrowSchema& schema, std::string_view name);

/// Whether an array of a type that we read has the buffers and the children that the type needs.
bool agrees(const ArrowSchema& schema, const ArrowArray& array);

/// A struct array, with one child for each column.
using ArrowBatch = std::shared_ptr<const ArrowArray>;

/// Its methods throw an UnnamedError with the producer's reason.
class ArrowStream {
 public:
  /// Takes the stream over, and leaves `given` marked as released.
  explicit ArrowStream(ArrowArrayStream& given);

  const ArrowSchema& schema() const { return *schema_; }
  /// Null at the end.
  ArrowBatch next();

 private:
  void check(int status) const;

  std::shared_ptr<ArrowArrayStream> stream_;
  std::shared_ptr<ArrowSchema> schema_;
};

}  // namespace spt
