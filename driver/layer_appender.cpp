#include "driver/layer_appender.h"

#include "driver/vsi_storage.h"

namespace spt::driver {

bool IdSet::insert(std::int64_t id) {
  const auto next = runs_.upper_bound(id);
  auto run = next == runs_.begin() ? runs_.end() : std::prev(next);
  if (run != runs_.end() && run->second >= id) return false;
  if (run == runs_.end() || run->second != id - 1) run = runs_.emplace_hint(next, id, id);
  run->second = id;
  if (next != runs_.end() && next->first - 1 == id) {
    run->second = next->second;
    runs_.erase(next);
  }
  return true;
}

LayerAppender::LayerAppender(const std::string& path, const format::Schema& schema,
                             const LayerOptions& options, BlockFinder* stored)
    : subject_(cat(path, ", layer ", schema.name)),
      options_(options),
      builder_(subject_, options.limits),
      stored_(stored),
      first_free_id_(stored != nullptr ? stored->layer().next_id() : 0),
      next_id_(first_free_id_) {
  for (std::size_t i = 0; i < schema.fields.size(); ++i)
    add_field(schema.fields[i], static_cast<int>(i));
  if (options.hilbert_sort) sorter_.emplace(scratch_storage_near(path), options.sort_memory);
}

std::int64_t LayerAppender::claim_id(std::int64_t wanted) {
  const std::int64_t id = wanted == OGRNullFID ? next_id_ : wanted;
  if (stored_ != nullptr && (id < first_free_id_ || id == INT64_MAX)) {
    stored_->for_all_ids([&](const std::vector<std::int64_t>& ids) {
      for (const std::int64_t stored_id : ids) ids_.insert(stored_id);
    });
    stored_ = nullptr;
  }
  if (!ids_.insert(id)) {
    throw UsageError(subject_, ": feature id ", id,
                     " is in use. Add -unsetFid, or leave out -preserve_fid, to get new ids");
  }
  ids_given_ = ids_given_ || wanted != OGRNullFID;
  next_id_ = std::max(next_id_, id == INT64_MAX ? id : id + 1);
  return id;
}

void LayerAppender::add(OGRFeature& feature, format::Writer& writer, std::size_t layer) {
  feature.SetFID(claim_id(feature.GetFID()));
  builder_.add(feature);
  builder_.block().ids.push_back(feature.GetFID());
  ++added_;
  if (builder_.full()) pass_on_block(writer, layer);
}

void LayerAppender::pass_on_block(format::Writer& writer, std::size_t layer) {
  format::Features block = builder_.take();
  if (block.size() == 0) return;
  if (sorter_) return sorter_->add(std::move(block));
  writer.add_block(layer, format::encode_block(block, options_.encoding));
}

void LayerAppender::finish(format::Writer& writer, std::size_t layer) {
  pass_on_block(writer, layer);
  if (!builder_.text_is_utf8()) writer.schema(layer).text_is_utf8 = false;
  if (!sorter_) return;
  const std::vector<format::Field> fields = writer.schema(layer).fields;
  sorter_->drain(fields, options_.limits, [&](format::Features block) {
    // Ids that nobody chose follow the stored order, which takes no bytes and keeps lookups direct.
    if (!ids_given_) block.ids.clear();
    writer.add_block(layer, format::encode_block(block, options_.encoding));
  });
}

}  // namespace spt::driver
