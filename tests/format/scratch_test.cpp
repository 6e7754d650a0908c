// Scratch files against plain vectors of bytes.
#include <gtest/gtest.h>

#include <random>

#include "core/format/storage.h"

namespace spt::format {
namespace {

TEST(Scratch, FilesKeepTheirBytesInMemoryAndOnDisk) {
  for (const std::size_t memory : {0, 50'000, 10'000'000}) {
    const std::shared_ptr<Storage> storage = scratch_storage(::testing::TempDir(), memory);
    std::mt19937 random(memory);
    std::array<std::shared_ptr<File>, 3> files;
    std::array<Bytes, 3> expected;
    for (int step = 0; step < 600; ++step) {
      const std::size_t number = random() % files.size();
      Bytes& bytes = expected.at(number);
      // A new file takes over the room of the one that it replaces.
      if (!files.at(number) || random() % 40 == 0) {
        files.at(number) = storage->open(std::to_string(number), Access::create);
        bytes.clear();
      }
      File& file = *files.at(number);
      const std::size_t offset = bytes.size() * (random() % 12) / 10;
      if (random() % 10 == 0) {
        file.truncate(offset);
        bytes.resize(offset);
      } else {
        Bytes added(1 + random() % 9000);
        std::ranges::generate(added, std::ref(random));
        file.write(offset, added);
        bytes.resize(std::max(bytes.size(), offset + added.size()));
        std::ranges::copy(added, &bytes[offset]);
      }
      ASSERT_EQ(file.size(), bytes.size());
      const std::size_t first = random() % (bytes.size() + 1);
      const ByteView wanted = ByteView(bytes).subspan(first, random() % (bytes.size() - first + 1));
      ASSERT_TRUE(std::ranges::equal(file.map(first, wanted.size()).bytes, wanted));
    }
  }
}

}  // namespace
}  // namespace spt::format
