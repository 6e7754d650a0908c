#include "lib/vector/arrow_rows.h"

#include "lib/vector/arrow_values.h"

namespace spt {

ArrowRows::ArrowRows(ArrowStream stream, ArrowGeometry geometry, std::vector<int> columns,
                     std::int64_t most_rows)
    : stream_(std::move(stream)),
      geometry_(std::move(geometry)),
      columns_(std::move(columns)),
      rows_left_(most_rows) {
  fetch_batch();
}

void ArrowRows::fetch_batch() {
  batch_ = nullptr;  // The stream ends here if it throws.
  row_ = 0;
  ArrowBatch batch = stream_.next();
  const ArrowSchema& schema = stream_.schema();
  const auto is_sound = [&](int column) {
    const ArrowArray& child = *batch->children[column];
    return agrees(*schema.children[column], child) && child.length >= batch->offset + batch->length;
  };
  if (batch &&
      !(batch->n_children == schema.n_children && std::ranges::all_of(columns_, is_sound) &&
        std::ranges::all_of(geometry_.columns(), is_sound)))
    throw UnnamedError("a batch of features disagrees with its schema");
  batch_ = std::move(batch);
}

ArrowRows::Portion ArrowRows::next() {
  // Enough for several blocks, so that few of them are left part empty.
  constexpr std::int64_t kPortionPoints = 1 << 18;
  constexpr std::int64_t kPortionRows = 1 << 16;
  constexpr std::int64_t kRowsAtATime = 64;
  Portion portion;
  while (batch_ && rows_left_ > 0 && portion.points < kPortionPoints &&
         portion.rows < kPortionRows) {
    if (row_ >= batch_->length) {
      if (portion.points >= kPortionPoints / 2) break;  // Another thread can fetch the next.
      fetch_batch();
      continue;
    }
    if (portion.slices.empty() || portion.slices.back().batch != batch_)
      portion.slices.push_back({batch_, row_, row_});
    const std::int64_t count = std::min({kRowsAtATime, batch_->length - row_, rows_left_});
    portion.points += geometry_.points_in({stream_.schema(), *batch_}, row_, row_ + count);
    portion.rows += count;
    portion.slices.back().end = row_ += count;
    rows_left_ -= count;
  }
  return portion;
}

void ArrowRows::read(const Portion& portion, format::Features& block, IngestReport& report,
                     const std::function<void()>& added) const {
  for (const auto& [array, first, end] : portion.slices) {
    const ArrowView batch(stream_.schema(), *array);
    for (std::int64_t row = first; row < end; ++row) {
      geometry_.add(batch, row, block.geometries, report);
      for (std::size_t i = 0; i < columns_.size(); ++i)
        add_arrow_value(batch.child(columns_[i]), batch.place_of(row), block.columns[i]);
      added();
    }
  }
}

}  // namespace spt
