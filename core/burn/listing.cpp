#include "core/burn/listing.h"

#include "core/burn/host_drawer.h"

namespace spt::burn {
namespace {

class ListingLane : public Lane {
 public:
  ListingLane(const Canvas& shape, const Tuning& tuning, RunList& runs)
      : shape_(shape), runs_(runs), drawer_(make_host_drawer(tuning)) {}

  void draw(const Drawing& drawing, const BlockToDraw& block,
            const Checkpoint& checkpoint) override {
    HostTarget target(shape_, &runs_, checkpoint);
    const std::uint64_t failed = drawer_->draw(drawing, block, target);
    report_.add({failed, 0, 0, target.repaired});
  }

  LaneReport finish(const Checkpoint& /*checkpoint*/) override { return report_; }

 private:
  const Canvas& shape_;
  RunList& runs_;
  std::unique_ptr<HostDrawer> drawer_;
  LaneReport report_;
};

}  // namespace

BurnReport list_runs(const Listing& listing, RunStore& store, const Progress& progress) {
  // Under a sum, a feature counts once in a pixel.
  const Canvas shape = {
      store.tiling().window, 1, {.merge = Merge::sum, .cell = {}, .integer_values = true}};
  const std::span<const source::IndexedBlock> blocks = listing.index.blocks();
  std::vector<BurnReport> reports(std::clamp<std::size_t>(blocks.size(), 1, listing.threads));
  std::atomic<std::size_t> next = 0;
  const auto list_blocks = [&](unsigned thread, const Checkpoint& checkpoint) {
    BurnReport& report = reports[thread];
    RunList runs(store, listing.tuning.section_bytes / sizeof(Run));
    runs.begin_block(kInfinity, false);
    BlockFeeder feeder(listing.layers, listing.index, listing.drawing, listing.tuning);
    const auto take = [&](std::span<const Run> taken) {
      for (const Run& run : taken) runs.add(run);
    };
    const std::unique_ptr<Lane> lane =
        listing.make_gpu_lane ? listing.make_gpu_lane(shape, listing.tuning, take)
                              : std::make_unique<ListingLane>(shape, listing.tuning, runs);
    const auto draw = [&](std::size_t number, BlockPreparer& preparer, const PointBytes& bytes) {
      PreparedBlock prepared = preparer.prepare(blocks[number], bytes, shape, nullptr);
      if (prepared.drawing == nullptr) return 0.0;
      prepared.block.count_failures = true;
      report.count(prepared);
      lane->draw(*prepared.drawing, prepared.block, checkpoint);
      return 0.0;
    };
    for (std::size_t number = next++; number < blocks.size(); number = next++) {
      checkpoint();
      feeder.for_each_block({number}, *lane, draw);
    }
    report.lanes = lane->finish(checkpoint);
    runs.flush();
  };
  run_watched(static_cast<unsigned>(reports.size()), list_blocks,
              [&] { progress(fraction(next.load(), blocks.size() + reports.size())); });
  BurnReport all;
  for (const BurnReport& report : reports) all.add(report);
  return all;
}

}  // namespace spt::burn
