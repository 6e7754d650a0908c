#include "tests/format/memory_storage.h"

#include <algorithm>

namespace spt::format::testing {

template <typename Value>
void MemoryStorage::Journalled<Value>::change(std::function<void(Value&)> apply) {
  apply(now);
  changes.push_back(std::move(apply));
}

template <typename Value>
void MemoryStorage::Journalled<Value>::sync() {
  synced = now;
  changes.clear();
}

template <typename Value>
Value MemoryStorage::Journalled<Value>::after_power_cut(
    const std::function<bool()>& survives) const {
  Value value = synced;
  for (const auto& apply : changes) {
    if (survives()) apply(value);
  }
  return value;
}

class MemoryStorage::OpenFile : public File {
 public:
  OpenFile(MemoryStorage& storage, const std::string& path, std::size_t index)
      : File(path), storage_(storage), index_(index) {}

  std::uint64_t size() const override { return content().now.size(); }

  void read(std::uint64_t offset, std::span<std::uint8_t> out) const override {
    storage_.before_step(Step::read);
    if (out.empty()) return;
    if (offset > size() || out.size() > size() - offset) throw IoError(path(), ": cut short");
    std::memcpy(out.data(), &content().now[offset], out.size());
  }

  void write(std::uint64_t offset, ByteView bytes) override {
    try {
      storage_.before_step(Step::write);
    } catch (const IoError&) {
      store(offset, bytes.first(bytes.size() / 2));
      throw;
    }
    store(offset, bytes);
  }

  void truncate(std::uint64_t length) override {
    storage_.before_step(Step::truncate);
    content().change([length](Bytes& file) { file.resize(length); });
  }

  void sync() override {
    storage_.before_step(Step::sync);
    content().sync();
  }

 private:
  Journalled<Bytes>& content() const { return storage_.contents_[index_]; }

  void store(std::uint64_t offset, ByteView view) {
    content().change([offset, bytes = Bytes(view.begin(), view.end())](Bytes& file) {
      file.resize(std::max(file.size(), offset + bytes.size()));
      std::ranges::copy(bytes, file.data() + offset);
    });
  }

  MemoryStorage& storage_;
  std::size_t index_;
};

MemoryStorage::MemoryStorage(const Files& files) {
  for (const auto& [name, bytes] : files) {
    names_.now[name] = contents_.size();
    contents_.push_back({bytes, bytes, {}});
  }
  names_.sync();
}

MemoryStorage::Files MemoryStorage::files() const {
  return after_power_cut([] { return true; });
}

MemoryStorage::Files MemoryStorage::after_power_cut(const std::function<bool()>& survives) const {
  Files files;
  for (const auto& [name, index] : names_.after_power_cut(survives)) {
    files[name] = contents_[index].after_power_cut(survives);
  }
  return files;
}

std::shared_ptr<MemoryStorage> MemoryStorage::after_kill() const {
  auto next = std::make_shared<MemoryStorage>();
  next->names_ = names_;
  next->contents_ = contents_;
  return next;
}

std::shared_ptr<File> MemoryStorage::open(const std::string& path, Access access) {
  before_step(access == Access::create ? Step::create : Step::open);
  const std::string name = file_name_of(path);
  if (access == Access::create) {
    names_.change([name, index = contents_.size()](Names& names) { names[name] = index; });
    contents_.emplace_back();
  }
  const auto found = names_.now.find(name);
  if (found == names_.now.end()) return nullptr;
  return std::make_shared<OpenFile>(*this, path, found->second);
}

void MemoryStorage::rename(const std::string& from, const std::string& to) {
  before_step(Step::rename);
  names_.change([from, to, index = names_.now.at(from)](Names& names) {
    names.erase(from);
    names[to] = index;
  });
}

void MemoryStorage::remove(const std::string& path) {
  before_step(Step::remove);
  names_.change([name = file_name_of(path)](Names& names) { names.erase(name); });
}

std::vector<std::string> MemoryStorage::list(const std::string& /*folder*/) {
  std::vector<std::string> names;
  names.reserve(names_.now.size());
  for (const auto& [name, index] : names_.now) names.push_back(name);
  return names;
}

void MemoryStorage::sync_folder(const std::string& /*folder*/) {
  before_step(Step::sync_folder);
  names_.sync();
}

std::shared_ptr<void> MemoryStorage::try_lock(const std::string& path) {
  if (!locks_.insert(path).second) return nullptr;
  return {this, [this, path](void*) { locks_.erase(path); }};
}

}  // namespace spt::format::testing
