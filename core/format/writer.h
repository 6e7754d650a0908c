// Adds to a set, or replaces it. Readers see nothing until commit(), and then all of it.
#pragma once

#include <memory>

#include "core/format/block_encoder.h"
#include "core/format/reader.h"

namespace spt::format {

enum class WriteMode {
  replace,  ///< Start empty. A set that exists under the name stays whole until the commit.
  append,
};

class Writer {
 public:
  /// Throws if another writer has the set.
  Writer(std::shared_ptr<Storage> storage, std::string path, WriteMode mode);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  /// Discards whatever is not committed.
  ~Writer();

  /// The newest commit; its generation is zero if there is none.
  const Commit& last_commit() const { return commit_; }

  std::size_t layer_count() const { return state_.root.layers.size(); }
  std::optional<std::size_t> find_layer(std::string_view name) const {
    return state_.root.find_layer(name);
  }
  /// Fields may be added and widened, but not removed or reordered.
  Schema& schema(std::size_t layer) { return to_change(layer).schema; }
  Metadata& metadata() { return state_.root.metadata; }
  std::uint64_t feature_count(std::size_t layer) const;

  std::size_t add_layer(Schema schema);
  /// The layer's bytes stay in the files, unreachable, until a commit finds the set wasteful.
  void remove_layer(std::size_t layer);
  /// A block without ids continues from the layer's highest.
  void add_block(std::size_t layer, EncodedBlock block);

  /// Remembers the present state, at a cost that follows what changes afterwards.
  void mark() { mark_ = {layer_count(), state_.lengths, {}}; }
  /// Returns to the last mark(). No layer was removed since, and there was no commit.
  void undo();

  /// Makes everything added so far durable and visible. After a failure the writer is unusable.
  /// An append may then compact the set, which is not needed for it to succeed.
  void commit();
  /// Reads the newest commit through this writer's open files.
  std::shared_ptr<Reader> reader(Verify verify) const;

 private:
  /// A layer's entries that are in no page yet, and its next feature id.
  using OpenPage = std::pair<Page, std::int64_t>;
  using Lengths = std::array<std::uint64_t, kMemberCount>;
  struct State {
    Root root;
    std::vector<OpenPage> open_pages;
    Lengths lengths{};
  };
  struct Mark {
    std::size_t layer_count;
    Lengths lengths;
    std::map<std::size_t, std::pair<Layer, OpenPage>> changed;  ///< As they were at the mark.
  };

  /// Starts a replacement, under a lock that is held already.
  Writer(std::shared_ptr<Storage> storage, std::string path, std::shared_ptr<void> lock);
  void create_members();
  void truncate_members();
  Layer& to_change(std::size_t layer);
  void make_durable();
  void compact_if_wasteful();
  ChunkInfo store(const EncodedChunk& chunk);
  ChunkInfo store_plain(Bytes bytes);
  void reopen_last_page(std::size_t layer);
  void close_page(std::size_t layer);
  void write_header();
  void take_back(const Commit& previous, const IoError& cause);
  void put_in_place();
  void discard() noexcept;

  std::shared_ptr<Storage> storage_;
  std::string path_;
  std::shared_ptr<void> lock_;
  std::shared_ptr<void> link_target_lock_;
  OpenMembers members_;
  Commit commit_;
  State state_;
  std::optional<Mark> mark_;
  std::shared_ptr<Reader> committed_;  ///< Of `commit_`. Made when it is first needed.
  bool pending_names_ = false;
  bool header_in_doubt_ = false;
};

/// Throws UsageError if the format cannot hold `field` as a layer's field number `index`.
void check_field(const Field& field, std::size_t index, const std::string& path);

}  // namespace spt::format
