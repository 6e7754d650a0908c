#include "core/format/writer.h"

#include <algorithm>
#include <utility>

#include "core/format/compaction.h"

namespace spt::format {
namespace {

void note_values(Field& field, const ChunkInfo& chunk) {
  constexpr std::int64_t kLargestExact = std::int64_t{1} << 53;
  field.has_unset = field.has_unset || (chunk.flags & ChunkInfo::kHasUnset) != 0;
  field.has_wide_integers =
      field.has_wide_integers ||
      (is_integer(chunk.type) && (chunk.minimum < -kLargestExact || chunk.maximum > kLargestExact));
  // A field may have been widened to real before these integers showed how large they are.
  if (field.has_wide_integers && field.type == FieldType::real) {
    Field text;
    text.nullable = field.nullable;
    widen(field, text);
  }
}

void check_name(const std::string& name, const std::string& path) {
  if (name.size() <= kMaxNameBytes) return;
  throw UsageError(path, ": a name of ", name.size(), " bytes is above the limit of ",
                   kMaxNameBytes, ". Shorten the name that starts with ", name.substr(0, 20));
}

void check_schema(const Schema& schema, const std::string& path) {
  check_name(schema.name, path);
  for (std::size_t i = 0; i < schema.fields.size(); ++i) check_field(schema.fields[i], i, path);
}

}  // namespace

void check_field(const Field& field, std::size_t index, const std::string& path) {
  check_name(field.name, path);
  if (index < kMaxFields) return;
  throw UsageError(path, ": field ", field.name, " is beyond the limit of ", kMaxFields,
                   " in a layer");
}

Writer::Writer(std::shared_ptr<Storage> storage, std::string path, WriteMode mode)
    : storage_(std::move(storage)),
      path_(std::move(path)),
      lock_(lock_for_writing(*storage_, path_)) {
  if (mode == WriteMode::append) {
    link_target_lock_ = lock_link_target(*storage_, path_);
    members_ = open_members(*storage_, path_, Access::update);
    commit_ = members_.header.current;
    committed_ = reader(Verify::blocks);
    state_ = {committed_->root(), {}, commit_.lengths};
    for (const Layer& layer : state_.root.layers)
      state_.open_pages.emplace_back(Page(), layer.next_id());
    truncate_members();
    return;
  }
  refuse_foreign_members(*storage_, path_);
  create_members();
}

Writer::Writer(std::shared_ptr<Storage> storage, std::string path, std::shared_ptr<void> lock)
    : storage_(std::move(storage)), path_(std::move(path)), lock_(std::move(lock)) {
  create_members();
}

void Writer::create_members() {
  commit_.id = new_set_id();
  pending_names_ = true;
  try {
    for (std::size_t i = 0; i < kMemberCount; ++i) {
      const Member member = kMembers[i];
      members_.files[i] = storage_->open(pending_name(path_, member, commit_.id), Access::create);
      members_.files[i]->write(0, member == Member::spt
                                      ? Bytes(header_size(member))
                                      : serialise_member_header(member, commit_.id));
      state_.lengths[i] = header_size(member);
    }
  } catch (...) {
    discard();
    throw;
  }
}

Writer::~Writer() {
  discard();
}

void Writer::discard() noexcept {
  for (std::size_t i = 0; i < kMemberCount; ++i) {
    try {
      if (pending_names_) {
        storage_->remove(pending_name(path_, kMembers[i], commit_.id));
      } else if (!header_in_doubt_ && members_.files[i]->size() > commit_.lengths[i]) {
        members_.files[i]->truncate(commit_.lengths[i]);
      }
    } catch (const std::exception&) {
      continue;  // Readers ignore what is left, and the next writer removes it.
    }
  }
}

std::uint64_t Writer::feature_count(std::size_t layer) const {
  std::uint64_t count = state_.root.layers[layer].counts().features;
  for (const BlockEntry& block : state_.open_pages[layer].first) count += block.feature_count;
  return count;
}

std::size_t Writer::add_layer(Schema schema) {
  check_schema(schema, path_);
  state_.root.layers.emplace_back().schema = std::move(schema);
  state_.open_pages.emplace_back();
  return layer_count() - 1;
}

void Writer::remove_layer(std::size_t layer) {
  const auto offset = static_cast<std::ptrdiff_t>(layer);
  state_.root.layers.erase(state_.root.layers.begin() + offset);
  state_.open_pages.erase(state_.open_pages.begin() + offset);
}

Layer& Writer::to_change(std::size_t layer) {
  if (mark_ && layer < mark_->layer_count)
    mark_->changed.try_emplace(layer, state_.root.layers[layer], state_.open_pages[layer]);
  return state_.root.layers[layer];
}

void Writer::undo() {
  Mark& mark = mark_.value();
  state_.root.layers.resize(mark.layer_count);
  state_.open_pages.resize(mark.layer_count);
  for (auto& [layer, before] : std::exchange(mark.changed, {}))
    std::tie(state_.root.layers[layer], state_.open_pages[layer]) = std::move(before);
  state_.lengths = mark.lengths;
  truncate_members();
}

void Writer::truncate_members() {
  for (std::size_t i = 0; i < kMemberCount; ++i) {
    if (members_.files[i]->size() > state_.lengths[i])
      members_.files[i]->truncate(state_.lengths[i]);
  }
}

ChunkInfo Writer::store(const EncodedChunk& chunk) {
  ChunkInfo info = chunk.info;
  if (info.size == 0) return info;
  std::uint64_t& length = state_.lengths[static_cast<std::size_t>(info.member)];
  info.offset = length;
  members_.file(info.member).write(length, chunk.bytes);
  length += chunk.bytes.size();
  return info;
}

ChunkInfo Writer::store_plain(Bytes bytes) {
  EncodedChunk chunk;
  chunk.info.type = FieldType::binary;
  chunk.info.codec = Codec::plain;
  chunk.seal(Member::spt, std::move(bytes));
  return store(chunk);
}

// Without this, every small append would add a page to the root for good.
void Writer::reopen_last_page(std::size_t layer) {
  std::vector<PageEntry>& pages = state_.root.layers[layer].pages;
  if (pages.empty() || pages.back().counts.blocks == kMaxPageBlocks) return;
  if (!committed_) committed_ = reader(Verify::blocks);
  // Layers may have been removed since the commit, so the page is found by its offset.
  for (std::size_t i = 0; i < committed_->root().layers.size(); ++i) {
    const std::vector<PageEntry>& old = committed_->root().layers[i].pages;
    if (old.empty() || old.back().chunk.offset != pages.back().chunk.offset) continue;
    state_.open_pages[layer].first = committed_->read_page(i, old.size() - 1);
    pages.pop_back();
    return;
  }
}

void Writer::close_page(std::size_t layer) {
  Page& blocks = state_.open_pages[layer].first;
  if (blocks.empty()) return;
  PageEntry page;
  page.before = state_.root.layers[layer].counts();
  page.chunk = store_plain(serialise_page(blocks, page));
  state_.root.layers[layer].pages.push_back(page);
  blocks.clear();
}

void Writer::add_block(std::size_t layer, EncodedBlock block) {
  auto& [open_page, next_id] = state_.open_pages[layer];
  Layer& target = to_change(layer);
  if (open_page.empty()) reopen_last_page(layer);

  BlockEntry& entry = block.entry;
  for (const auto& [role, chunk] : block.chunks) entry.chunk(role) = store(chunk);
  ChunkInfo& ids = entry.chunk(Role::ids);
  if (!block.chunks.contains(Role::ids)) {
    if (next_id > INT64_MAX - entry.feature_count) {
      throw UsageError(path_, ": layer ", target.schema.name, " has no feature ids left");
    }
    ids.codec = Codec::sequence;
    ids.minimum = next_id;
    ids.maximum = next_id + entry.feature_count - 1;
  }
  next_id = std::max(next_id, ids.maximum == INT64_MAX ? ids.maximum : ids.maximum + 1);

  ColumnTable table;
  for (const auto& [field, chunk] : block.columns) {
    note_values(target.schema.fields.at(field), chunk.info);
    table[field] = store(chunk);
  }
  if (!table.empty()) entry.chunk(Role::column_table) = store_plain(serialise_column_table(table));

  // A reader may rely on a flag that says "never null", as Arrow's do.
  for (std::size_t field = 0; field < target.schema.fields.size(); ++field) {
    bool& nullable = target.schema.fields[field].nullable;
    nullable = nullable || has_gaps(table, field);
  }
  target.schema.geometry_nullable = target.schema.geometry_nullable || entry.has_null_geometry();
  target.extent.add(block.extent);
  target.part_kinds |= block.part_kinds;
  open_page.push_back(entry);
  if (open_page.size() == kMaxPageBlocks) close_page(layer);
}

// The copy that is not current goes first, so that an intact one exists at every moment.
void Writer::write_header() {
  const Bytes header = serialise_commit(commit_);
  File& spt = members_.file(Member::spt);
  std::size_t& current = members_.header.current_copy;
  for (int copies = 0; copies < 2; ++copies) {
    spt.write((1 - current) * kCommitSize, header);
    spt.sync();
    current = 1 - current;
  }
}

void Writer::take_back(const Commit& previous, const IoError& cause) {
  commit_ = previous;
  if (pending_names_) return;
  header_in_doubt_ = true;  // Either commit may be current, so nothing may be cut off.
  try {
    write_header();
  } catch (const IoError&) {
    throw IoError(cause.what(), ". ", path_,
                  " is whole, but may hold the new data: check before adding it again");
  }
  header_in_doubt_ = false;
}

void Writer::put_in_place() {
  const std::string folder = folder_of(path_);
  storage_->sync_folder(folder);
  storage_->rename(pending_name(path_, Member::spt, commit_.id), path_);
  pending_names_ = false;
  try {
    settle_members(*storage_, path_, commit_.id);
    storage_->sync_folder(folder);
    members_ = open_members(*storage_, path_, Access::update);
  } catch (const IoError& cause) {
    throw IoError(cause.what(), ". ", path_,
                  " is whole and holds the new data. The next write to it tidies its files");
  }
}

void Writer::make_durable() {
  mark_.reset();
  for (std::size_t layer = 0; layer < layer_count(); ++layer) {
    check_schema(schema(layer), path_);
    close_page(layer);
  }
  const ChunkInfo root = store_plain(serialise_root(state_.root));
  for (const auto& file : members_.files) file->sync();

  const Commit previous = commit_;
  commit_ = {commit_.id, commit_.generation + 1, root.offset,
             root.size,  root.checksum,          state_.lengths};
  try {
    write_header();
  } catch (const IoError& cause) {
    take_back(previous, cause);
    throw;
  }
  members_.header = {commit_, 0, true};
  committed_.reset();
  if (pending_names_) put_in_place();
}

void Writer::compact_if_wasteful() {
  // A replacement would turn a link into a file of its own, or leave a misnamed member behind.
  for (const Member member : kMembers) {
    const std::string name = plain_name(path_, member);
    if (members_.file(member).path() != name || storage_->follow_link(name) != name) return;
  }
  committed_ = reader(Verify::blocks);
  if (!is_wasteful(*committed_)) return;
  Writer copy(storage_, path_, lock_);
  for (const Member member : kMembers)
    storage_->copy_permissions(plain_name(path_, member), copy.members_.file(member).path());
  copy_set(*committed_, copy);
  try {
    copy.make_durable();
  } catch (const IoError&) {
    if (copy.pending_names_) throw;  // Otherwise the copy is the set now.
  }
  members_ = copy.members_;
  commit_ = copy.commit_;
  state_ = std::move(copy.state_);
  committed_.reset();
}

void Writer::commit() {
  const bool appends = !pending_names_;
  make_durable();
  try {
    if (appends) compact_if_wasteful();
  } catch (const Error&) {
    return;  // The disk may be full, say. The set is whole, and the next append tries again.
  }
}

std::shared_ptr<Reader> Writer::reader(Verify verify) const {
  return std::make_shared<Reader>(members_, verify);
}

}  // namespace spt::format
