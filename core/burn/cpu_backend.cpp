// Draws on the host canvas from all cores.
#include <utility>

#include "core/burn/host_drawer.h"
#include "core/common/stopwatch.h"

namespace spt::burn {
namespace {

class CpuLane : public Lane {
 public:
  CpuLane(const Canvas& canvas, bool is_alone, const Tuning& tuning)
      : canvas_(canvas), is_alone_(is_alone), drawer_(make_host_drawer(tuning)) {}

  void draw(const Drawing& drawing, const BlockToDraw& block,
            const Checkpoint& checkpoint) override {
    const Stopwatch watch;
    HostTarget target(canvas_, nullptr, checkpoint, {is_alone_, block.is_scattered});
    const std::uint64_t failed = drawer_->draw(drawing, block, target);
    target.finish();
    report_.add({block.count_failures ? failed : 0, 0, watch.seconds(), target.repaired});
  }

  LaneReport finish(const Checkpoint& /*checkpoint*/) override {
    return std::exchange(report_, {});
  }

 private:
  const Canvas& canvas_;
  bool is_alone_;
  std::unique_ptr<HostDrawer> drawer_;
  LaneReport report_;
};

class CpuBackend : public Backend {
 public:
  CpuBackend(unsigned lanes, const Tuning& tuning, bool takes_turns)
      : tuning_(tuning), takes_turns_(takes_turns || lanes == 1), lanes_(lanes) {}

  std::string name() const override { return cat("CPU (", counted(lanes_.size(), "thread"), ")"); }
  void begin_tile(const Canvas& host) override { canvas_ = host; }
  Lane& lane(unsigned number) override {
    if (!lanes_[number]) lanes_[number] = std::make_unique<CpuLane>(canvas_, takes_turns_, tuning_);
    return *lanes_[number];
  }
  PackedFlags end_tile(bool /*host_is_blank*/) override { return {}; }

 private:
  Canvas canvas_;
  Tuning tuning_;
  bool takes_turns_;
  std::vector<std::unique_ptr<CpuLane>> lanes_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(unsigned lanes, const Tuning& tuning, bool takes_turns) {
  return std::make_unique<CpuBackend>(lanes, tuning, takes_turns);
}

}  // namespace spt::burn
