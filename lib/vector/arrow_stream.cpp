#include "lib/vector/arrow_stream.h"

#include <cstring>
#include <utility>

namespace spt {
namespace {

template <typename ArrowStruct>
std::shared_ptr<ArrowStruct> released_at_end(const ArrowStruct& value = {}) {
  return {new ArrowStruct(value), [](ArrowStruct* held) {
            if (held->release != nullptr) held->release(held);
            delete held;
          }};
}

[[noreturn]] void fail_as_ragged(std::int64_t first, std::int64_t end, std::int64_t limit) {
  throw UnnamedError("the offsets ", first, " and ", end, " do not lie in order between 0 and ",
                     limit, ". Check how the array was built");
}

// A fixed-size list's format is "+w:" and the size.
std::int64_t fixed_size(const ArrowSchema& schema) {
  return std::strtoll(schema.format + std::strlen("+w:"), nullptr, 10);
}

}  // namespace

std::pair<std::int64_t, std::int64_t> ArrowView::items(std::int64_t row) const {
  const char kind = schema_->format[1];
  const auto start = [&](std::int64_t at) {
    return kind == 'w' ? place_of(at) * fixed_size(*schema_) : offset(at, kind == 'L');
  };
  const std::int64_t first = start(row);
  const std::int64_t end = start(row + 1);
  const std::int64_t limit = array_->children[0]->length;
  if (first < 0 || end < first || end > limit) fail_as_ragged(first, end, limit);
  return {first, end};
}

format::ByteView ArrowView::bytes(std::int64_t row) const {
  const char kind = schema_->format[0];
  if (kind == 'v') return viewed_bytes(row);
  const bool is_wide = kind == 'U' || kind == 'Z';
  const std::int64_t first = offset(row, is_wide);
  const std::int64_t end = offset(row + 1, is_wide);
  const std::int64_t limit = offset(size(), is_wide);
  if (first < 0 || end < first || end > limit) fail_as_ragged(first, end, limit);
  return {buffer(2) + first, buffer(2) + end};
}

// A short value lies in its view. A long one lies in a data buffer, and the last buffer of the
// array has their sizes.
format::ByteView ArrowView::viewed_bytes(std::int64_t row) const {
  struct View {
    std::int32_t size, prefix, buffer, first;
  };
  constexpr std::int32_t kLongestInline = 12;
  const auto view = get<View>(row);
  if (view.size >= 0 && view.size <= kLongestInline)
    return {buffer(1) + place_of(row) * sizeof view + sizeof view.size, std::size_t(view.size)};
  const std::int64_t sizes = array_->n_buffers - 1;
  const bool is_there = view.buffer >= 0 && view.buffer < sizes - 2;
  const std::int64_t limit =
      is_there ? format::load<std::int64_t>(buffer(sizes) + view.buffer * sizeof(std::int64_t)) : 0;
  const std::int64_t end = std::int64_t{view.first} + view.size;
  if (view.first < 0 || view.size < 0 || end > limit) fail_as_ragged(view.first, end, limit);
  return {buffer(2 + view.buffer) + view.first, std::size_t(view.size)};
}

bool is_list(const ArrowSchema& schema) {
  const std::string_view format = schema.format;
  return format == "+l" || format == "+L";
}

// The metadata is a count of items, and then each key and each value after its length.
std::string_view metadata_item(const ArrowSchema& schema, std::string_view key) {
  const char* at = schema.metadata;
  const auto number = [&] {
    return format::load<std::int32_t>(std::exchange(at, at + sizeof(std::int32_t)));
  };
  const auto text = [&] {
    const std::size_t size = number();
    return std::string_view(std::exchange(at, at + size), size);
  };
  for (std::int32_t left = at != nullptr ? number() : 0; left > 0; --left) {
    const bool is_wanted = text() == key;
    if (const std::string_view value = text(); is_wanted) return value;
  }
  return {};
}

int find_child(const ArrowSchema& schema, std::string_view name) {
  for (int i = 0; i < schema.n_children; ++i) {
    if (schema.children[i]->name != nullptr && name == schema.children[i]->name) return i;
  }
  return -1;
}

bool agrees(const ArrowSchema& schema, const ArrowArray& array) {
  const std::string_view format = schema.format;
  const bool is_struct = format == "+s";
  const std::int64_t buffers = format == "n"                                          ? 0
                               : is_struct || format.starts_with("+w:")               ? 1
                               : format.starts_with('v')                              ? 3
                               : format.size() == 1 && std::strchr("uUzZ", format[0]) ? 3
                                                                                      : 2;
  if ((format.starts_with('v') ? array.n_buffers < buffers : array.n_buffers != buffers) ||
      array.n_children != schema.n_children || array.length < 0 || array.offset < 0 ||
      (array.dictionary == nullptr) != (schema.dictionary == nullptr))
    return false;
  for (std::int64_t i = 0; i < array.n_children; ++i) {
    const ArrowArray& child = *array.children[i];
    if (!agrees(*schema.children[i], child) ||
        (is_struct && child.length < array.offset + array.length))
      return false;
  }
  return array.dictionary == nullptr || agrees(*schema.dictionary, *array.dictionary);
}

ArrowStream::ArrowStream(ArrowArrayStream& given)
    : stream_(released_at_end(given)), schema_(released_at_end<ArrowSchema>()) {
  if (std::exchange(given.release, nullptr) == nullptr)
    throw UnnamedError("the stream has been read already. Make it again");
  check(stream_->get_schema(stream_.get(), schema_.get()));
}

void ArrowStream::check(int status) const {
  if (status == 0) return;
  const char* cause = stream_->get_last_error(stream_.get());
  throw UnnamedError(cause != nullptr ? cause : "a batch of features is unreadable");
}

ArrowBatch ArrowStream::next() {
  const auto batch = released_at_end<ArrowArray>();
  check(stream_->get_next(stream_.get(), batch.get()));
  return batch->release != nullptr ? batch : nullptr;
}

}  // namespace spt
