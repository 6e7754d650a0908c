// Whatever happens to a writer, and whenever a reader looks, the set is the whole old or new one.
#include <gtest/gtest.h>

#include "tests/format/memory_storage.h"
#include "tests/format/samples.h"

namespace spt::format::testing {
namespace {

using Files = MemoryStorage::Files;
using Answer = std::vector<std::string>;
using Disk = std::shared_ptr<MemoryStorage>;

constexpr std::array kTypes = {FieldType::text};

void write(const Disk& disk, WriteMode mode, std::uint64_t seed) {
  Writer writer(disk, "a.spt", mode);
  write_sample(writer, seed, kTypes);
}

Disk disk_with(const Files& files) {
  return std::make_shared<MemoryStorage>(files);
}

/// Empty if there is no set.
Answer answer_of(const Files& files) {
  if (!files.contains("a.spt")) return {};
  MemoryStorage storage(files);
  return describe_set(Reader(storage, "a.spt"));
}

std::vector<std::string> names_in(const Disk& disk) {
  return disk->list(".");
}

class Commits : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const Disk disk = disk_with({});
    if (GetParam() != "create") write(disk, WriteMode::replace, 1);
    old_files_ = disk->files();
    old_ = answer_of(old_files_);
    change(disk);
    new_ = answer_of(disk->files());
    ASSERT_NE(old_, new_);
  }

  void change(const Disk& disk) const { write(disk, mode_, 2); }

  /// Calls `look` before each step of the change, and after the last.
  void at_every_step(const Disk& disk, const std::function<void()>& look) const {
    disk->before_step = [&](Step step) {
      if (changes_files(step)) look();
    };
    change(disk);
    disk->before_step = [](Step) {};
    look();
  }

  /// Loses all that is not synced, or all but one change, or only one, or none.
  static void for_each_power_cut(const Disk& disk, const std::function<void(const Files&)>& look) {
    int changes = 0;
    disk->after_power_cut([&] { return ++changes > 0; });
    std::set<Files> outcomes;
    for (int odd_one = -1; odd_one < changes; ++odd_one) {
      for (const bool others_survive : {false, true}) {
        int index = 0;
        outcomes.insert(
            disk->after_power_cut([&] { return (index++ == odd_one) != others_survive; }));
      }
    }
    for (const Files& files : outcomes) look(files);
  }

  void expect_old_or_new(const Files& files) const {
    const Answer answer = answer_of(files);
    EXPECT_TRUE(answer == old_ || answer == new_);
  }

  void expect_rerun_to_succeed(const Disk& disk) const {
    if (mode_ == WriteMode::append && answer_of(disk->files()) == new_) {
      Writer(disk, "a.spt", mode_).commit();
    } else {
      change(disk);
    }
    EXPECT_EQ(describe_set(Reader(*disk, "a.spt", Verify::full)), new_);
    EXPECT_EQ(names_in(disk), (Answer{"a.pnt", "a.prt", "a.spt"}));
  }

  WriteMode mode_ = GetParam() == "append" ? WriteMode::append : WriteMode::replace;
  Files old_files_;
  Answer old_;
  Answer new_;
};

INSTANTIATE_TEST_SUITE_P(EachKind, Commits, ::testing::Values("create", "append", "replace"),
                         [](const auto& kind) { return kind.param; });

TEST_P(Commits, SurviveAKillAtEveryStep) {
  const Disk disk = disk_with(old_files_);
  at_every_step(disk, [&] {
    expect_old_or_new(disk->files());
    expect_rerun_to_succeed(disk->after_kill());
  });
}

TEST_P(Commits, SurviveAPowerCutAtEveryStep) {
  const Disk disk = disk_with(old_files_);
  at_every_step(disk, [&] {
    for_each_power_cut(disk, [&](const Files& files) { expect_old_or_new(files); });
    expect_rerun_to_succeed(disk_with(disk->after_power_cut([] { return false; })));
  });
  for_each_power_cut(disk, [&](const Files& files) { EXPECT_EQ(answer_of(files), new_); });
}

TEST_P(Commits, SurviveAPowerCutWhileTheNextWriterTidiesUpAfterAKill) {
  const Disk disk = disk_with(old_files_);
  at_every_step(disk, [&] {
    const Disk next = disk->after_kill();
    lock_for_writing(*next, "a.spt");
    for_each_power_cut(next, [&](const Files& files) { expect_old_or_new(files); });
  });
}

TEST_P(Commits, ReportAFailureAtEveryStepAndKeepTheOldSet) {
  // One step fails; or one and the next but `gap`, which may be part of the recovery.
  for (const int gap : {0, 1, 2, 3}) {
    for (int failing = 0;; ++failing) {
      const Disk disk = disk_with(old_files_);
      int steps = 0;
      disk->before_step = [&](Step step) {
        const int number = changes_files(step) ? steps++ : -1;
        if (number == failing || number == failing + gap) throw IoError("The disk is full");
      };
      std::string error;
      try {
        change(disk);
      } catch (const IoError& failure) {
        error = failure.what();
      }
      disk->before_step = [](Step) {};
      if (steps <= failing) break;
      SCOPED_TRACE(cat("step ", failing, ", gap ", gap, ": ", error));
      ASSERT_TRUE(error.starts_with("The disk is full"));
      if (error.find("the new data") != std::string::npos) {
        expect_old_or_new(disk->files());
      } else if (gap == 0) {
        EXPECT_TRUE(disk->files() == old_files_);
      } else {
        EXPECT_EQ(answer_of(disk->files()), old_);
      }
      if (gap == 0) expect_rerun_to_succeed(disk);
    }
  }
}

TEST_P(Commits, LeaveEachReaderOnTheDataThatItOpened) {
  const Disk disk = disk_with(old_files_);
  std::vector<std::pair<std::shared_ptr<Reader>, Answer>> readers;
  at_every_step(disk, [&] {
    if (!disk->open("a.spt", Access::read)) return;
    const auto reader = std::make_shared<Reader>(*disk, "a.spt");
    readers.emplace_back(reader, describe_set(*reader));
  });
  write(disk, WriteMode::append, 3);
  write(disk, WriteMode::replace, 4);
  delete_set(*disk, "a.spt");
  for (const auto& [reader, answer] : readers) {
    EXPECT_TRUE(answer == old_ || answer == new_);
    EXPECT_EQ(describe_set(*reader), answer);
  }
}

TEST_P(Commits, MayHappenBetweenAnyTwoStepsOfAReader) {
  for (int moment = 0, steps = 1; !old_.empty() && moment < steps; ++moment) {
    const Disk disk = disk_with(old_files_);
    bool writing = false;
    steps = 0;
    disk->before_step = [&](Step) {
      if (writing || steps++ != moment) return;
      writing = true;
      change(disk);
      writing = false;
    };
    const Answer answer = describe_set(Reader(*disk, "a.spt"));
    EXPECT_TRUE(answer == old_ || answer == new_) << moment;
  }
}

TEST_P(Commits, RefuseASecondWriterAtEveryStep) {
  const Disk disk = disk_with(old_files_);
  disk->before_step = [&](Step) {
    EXPECT_THROW(write(disk, WriteMode::append, 3), IoError);
    EXPECT_THROW(write(disk, WriteMode::replace, 3), IoError);
    EXPECT_THROW(delete_set(*disk, "a.spt"), IoError);
  };
  change(disk);
  EXPECT_EQ(answer_of(disk->files()), new_);
}

TEST_P(Commits, AreTheOnlyWayToChangeTheFiles) {
  const Disk disk = disk_with(old_files_);
  {
    Random random(1);
    const Schema schema = sample_schema("other", kTypes);
    Writer writer(disk, "a.spt", mode_);
    writer.add_block(writer.add_layer(schema),
                     encode_block(sample_features(random, schema, 9), Encoding::packed));
  }
  EXPECT_TRUE(disk->files() == old_files_);
}

TEST(Appends, FillAndReopenPages) {
  const Disk disk = disk_with({});
  const Schema schema = sample_schema("roads", kTypes);
  Random random(1);
  Answer expected;
  for (const int blocks : {255, 1, 1, 300}) {
    Writer writer(disk, "a.spt", expected.empty() ? WriteMode::replace : WriteMode::append);
    if (expected.empty()) writer.add_layer(schema);
    for (int i = 0; i < blocks; ++i) {
      Features features = sample_features(random, schema, 2);
      writer.add_block(0, encode_block(features, Encoding::packed));
      features.ids = {std::ssize(expected), std::ssize(expected) + 1};
      for (const std::string& line : describe_features(features)) expected.push_back(line);
    }
    writer.commit();
  }
  const Reader reader(*disk, "a.spt", Verify::full);
  const Answer answer = describe_set(reader);
  EXPECT_EQ(Answer(answer.begin() + 1, answer.end()), expected);
  EXPECT_EQ(reader.root().layers[0].pages.size(), 3U);
}

TEST(Appends, LeaveASetWithinThreeTimesAFreshCopy) {
  const Schema schema = sample_schema("roads", kTypes);
  const Disk disk = disk_with({});
  const Disk fresh = disk_with({});
  Random random(1);
  Features all = Features::for_fields(schema.fields);
  for (int i = 0; i < 400; ++i) {
    Writer writer(disk, "a.spt", i == 0 ? WriteMode::replace : WriteMode::append);
    if (i == 0) writer.add_layer(schema);
    const Features features = sample_features(random, schema, 1);
    writer.add_block(0, encode_block(features, Encoding::packed));
    writer.commit();
    all.add_feature_of(features, 0);
  }
  Writer writer(fresh, "a.spt", WriteMode::replace);
  writer.add_block(writer.add_layer(schema), encode_block(all, Encoding::packed));
  writer.commit();
  EXPECT_EQ(describe_set(Reader(*disk, "a.spt", Verify::full)), answer_of(fresh->files()));
  EXPECT_LT(disk->files()["a.spt"].size(), 3 * fresh->files()["a.spt"].size() + (300 << 10));
}

TEST(Compaction, SurvivesAKillAPowerCutOrAFailureAtEveryStep) {
  const Disk start = disk_with({});
  write(start, WriteMode::replace, 1);
  const auto set_note = [](const Disk& disk, std::size_t bytes) {
    Writer writer(disk, "a.spt", WriteMode::append);
    writer.metadata()[""] = {std::string(bytes, 'x')};
    writer.commit();
  };
  set_note(start, 300 << 10);
  const Answer answer = answer_of(start->files());
  const Disk disk = disk_with(start->files());
  int steps = 0;
  disk->before_step = [&](Step step) {
    if (!changes_files(step)) return;
    ++steps;
    EXPECT_EQ(answer_of(disk->files()), answer);
    for (const bool survives : {false, true})
      EXPECT_EQ(answer_of(disk->after_power_cut([&] { return survives; })), answer);
  };
  set_note(disk, 1);
  EXPECT_LT(disk->files()["a.spt"].size(), 100U << 10);
  for (int failing = 0; failing < steps; ++failing) {
    const Disk full = disk_with(start->files());
    full->before_step = [failing, number = 0](Step step) mutable {
      if (changes_files(step) && number++ == failing) throw IoError("The disk is full");
    };
    try {
      set_note(full, 1);
    } catch (const IoError&) {
      EXPECT_TRUE(full->files() == start->files());
    }
    set_note(full, 1);
    EXPECT_EQ(describe_set(Reader(*full, "a.spt", Verify::full)), answer);
    EXPECT_EQ(names_in(full), (Answer{"a.pnt", "a.prt", "a.spt"}));
  }
}

TEST(Replacing, SparesAnotherProgramsFiles) {
  const Files foreign = {{"a.prt", Bytes(100, 'x')}};
  const Disk disk = disk_with(foreign);
  EXPECT_THROW(write(disk, WriteMode::replace, 1), IoError);
  EXPECT_TRUE(disk->files() == foreign);
}

}  // namespace
}  // namespace spt::format::testing
