// Keeps a tile's canvas on the GPU while it is drawn, and merges it into the host's afterwards.
#include <algorithm>
#include <utility>

#include "core/burn/host_canvas.h"
#include "core/common/parallel.h"
#include "cuda/burn/gpu_backend.h"
#include "cuda/burn/gpu_lane.h"
#include "cuda/runtime/device.h"

namespace spt::cuda {
namespace {

/// The flags are padded to a multiple of this many, which aligns the words and the packed flags.
constexpr std::size_t kFlagStep = 256;

class GpuBackend : public burn::Backend {
 public:
  GpuBackend(std::string name, unsigned lanes, const burn::Tuning& tuning)
      : name_(std::move(name)), tuning_(tuning), lanes_(lanes) {}

  std::string name() const override { return cat("GPU (", name_, ")"); }

  void keep_blocks_in(burn::Residence* residence) override {
    residence_ = static_cast<GpuResidence*>(residence);
  }

  void begin_tile(const burn::Canvas& host) override {
    host_ = canvas_ = host;
    const std::size_t flag_bytes = round_up<std::size_t>(host.pixel_count(), kFlagStep);
    const std::size_t bytes = flag_bytes + host.pixel_count() * word_bytes();
    memory_.reserve(bytes + flag_bytes / 8);
    canvas_.reached = memory_.as<std::uint8_t>();
    canvas_.words = memory_.as<std::uint64_t>(flag_bytes);
    bits_ = memory_.as<std::uint32_t>(bytes);
    Launcher& launcher = lane(0).launcher();
    launcher.zero(canvas_.reached, bytes);
    launcher.wait();
  }

  GpuLane& lane(unsigned number) override {
    if (!lanes_[number]) lanes_[number] = std::make_unique<GpuLane>(canvas_, tuning_);
    lanes_[number]->keep_blocks_in(residence_);
    return *lanes_[number];
  }

  burn::PackedFlags end_tile(bool host_is_blank) override {
    // Each thread should have a few pieces, since a lane that does not exist yet takes time to set
    // up.
    constexpr std::size_t kPiecesForAThread = 4;
    const std::size_t total = canvas_.pixel_count();
    Launcher& first_launcher = lane(0).launcher();
    pack_flags(first_launcher, canvas_.reached, round_up<std::size_t>(total, kFlagStep), bits_);
    first_launcher.wait();
    // The pixels of a piece. Their words fill a staging buffer, or their flags alone a quarter of
    // one.
    const std::size_t staging = first_launcher.staging_bytes();
    const std::size_t step = word_bytes() == 0 ? 2 * staging : staging / word_bytes() / 64 * 64;
    if (step == 0)
      throw DeviceError("the pinned buffers are too small for this sum. Raise SPT_GPU_RING_BYTES");
    const bool stays_packed = host_is_blank && word_bytes() == 0;
    const HostArray<std::uint64_t> packed =
        stays_packed ? unused_flags(divide_up<std::size_t>(total, 64)) : nullptr;
    const std::size_t pieces = divide_up(total, step);
    const auto threads =
        static_cast<unsigned>(std::min(lanes_.size(), divide_up(pieces, kPiecesForAThread)));
    parallel_for(pieces, threads, [&](std::size_t piece, unsigned thread) {
      Launcher& launcher = lane(thread).launcher();
      const std::size_t first = piece * step;
      const std::size_t count = std::min(step, total - first);
      const std::size_t bit_words = divide_up<std::size_t>(count, 64);
      const std::span reached(reinterpret_cast<const std::uint64_t*>(
                                  launcher.download(bits_ + first / 32, 8 * bit_words)),
                              bit_words);
      if (stays_packed) {
        std::ranges::copy(reached, packed.get() + first / 64);
        return;
      }
      const void* words = nullptr;
      if (word_bytes() > 0 && std::ranges::max(reached) != 0)
        words = launcher.download(canvas_.words_at(first), count * word_bytes());
      burn::merge_pixels(host_, first, reached, static_cast<const std::uint64_t*>(words));
    });
    return packed;
  }

 private:
  // One tile's flags are written out while the next is drawn. Reusing them saves the page faults.
  HostArray<std::uint64_t> unused_flags(std::size_t words) {
    if (std::exchange(most_flag_words_, std::max(most_flag_words_, words)) < words)
      packed_flags_ = {};
    std::swap(packed_flags_[0], packed_flags_[1]);
    if (packed_flags_[0].use_count() != 1)
      packed_flags_[0] = host_array<std::uint64_t>(most_flag_words_, Contents::anything);
    return packed_flags_[0];
  }

  std::size_t word_bytes() const { return 8 * static_cast<std::size_t>(host_.layout.words); }

  std::string name_;
  burn::Tuning tuning_;
  burn::Canvas host_;
  burn::Canvas canvas_;
  GpuResidence* residence_ = nullptr;
  DeviceMemory memory_;
  std::uint32_t* bits_ = nullptr;  ///< The reached flags, packed for the way back.
  std::array<HostArray<std::uint64_t>, 2> packed_flags_;
  std::size_t most_flag_words_ = 0;
  std::vector<std::unique_ptr<GpuLane>> lanes_;
};

}  // namespace

std::unique_ptr<burn::Backend> make_burn_backend(unsigned lanes, const burn::Tuning& tuning) {
  return std::make_unique<GpuBackend>(start().get(), lanes, tuning);
}

std::unique_ptr<burn::Lane> make_listing_lane(const burn::Canvas& canvas,
                                              const burn::Tuning& tuning, burn::TakeRuns take) {
  start().get();
  return std::make_unique<GpuLane>(canvas, tuning, std::move(take));
}

}  // namespace spt::cuda
