// The raster while it is being drawn, and the atomic operations that merge a value into a pixel.
#pragma once

#include "core/burn/drawing.h"

namespace spt::burn {

/// Both arrays are zero until something is drawn. They run band after band, and within a band row
/// after row.
struct Canvas {
  Window window;
  int bands = 1;
  PixelLayout layout;
  std::uint8_t* reached = nullptr;
  std::uint64_t* words = nullptr;

  SPT_PORTABLE std::size_t pixel_count() const {
    return window.area() * static_cast<std::size_t>(bands);
  }
  SPT_PORTABLE std::size_t index(int column, int row, int band) const {
    return (static_cast<std::size_t>(band) * static_cast<std::size_t>(window.height()) +
            static_cast<std::size_t>(row - window.top)) *
               static_cast<std::size_t>(window.width()) +
           static_cast<std::size_t>(column - window.left);
  }
  SPT_PORTABLE std::uint64_t* words_at(std::size_t pixel) const {
    return words + pixel * static_cast<std::size_t>(layout.words);
  }
};

inline constexpr std::uint64_t kAddedNaN = 1;
inline constexpr std::uint64_t kAddedPlusInfinity = 2;
inline constexpr std::uint64_t kAddedMinusInfinity = 4;

/// While a thread changes a pair of words, it keeps this bit of the first one set.
inline constexpr std::uint64_t kPairIsBusy = std::uint64_t{1} << 63;

// NOLINTBEGIN(readability-non-const-parameter): the atomic built-ins write through these pointers.
#ifdef __CUDA_ARCH__
SPT_PORTABLE void set_reached(std::uint8_t* flag) {
  *flag = 1;
}

struct SharedWords {
  using Word = unsigned long long;
  SPT_PORTABLE static void add(std::uint64_t* word, std::uint64_t value) {
    atomicAdd(reinterpret_cast<Word*>(word), value);
  }
  SPT_PORTABLE static void set_bits(std::uint64_t* word, std::uint64_t value) {
    atomicOr(reinterpret_cast<Word*>(word), value);
  }
  SPT_PORTABLE static void raise(std::uint64_t* word, std::uint64_t value) {
    atomicMax(reinterpret_cast<Word*>(word), value);
  }
  SPT_PORTABLE_COLD static void raise_pair(std::uint64_t* words, std::uint64_t first,
                                           std::uint64_t second) {
    auto* pair = reinterpret_cast<Word*>(words);
    for (Word seen = 0; (seen & ~kPairIsBusy) <= first;) {
      const Word expected = seen & ~kPairIsBusy;
      seen = atomicCAS(pair, expected, first | kPairIsBusy);
      if (seen != expected) continue;
      __threadfence();
      seen < first ? atomicExch(pair + 1, second) : atomicMax(pair + 1, second);
      __threadfence();
      atomicExch(pair, first);
      seen = ~Word{0};  // Leaving at the loop's head keeps these steps within one turn of it.
    }
  }
};
#else
// Looking first leaves the cache line shared between cores when there is nothing to change.
SPT_PORTABLE void set_reached(std::uint8_t* flag) {
  if (__atomic_load_n(flag, __ATOMIC_RELAXED) == 0) __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
}

/// Changes words that other threads may be changing too.
struct SharedWords {
  SPT_PORTABLE static void add(std::uint64_t* word, std::uint64_t value) {
    __atomic_fetch_add(word, value, __ATOMIC_RELAXED);
  }
  SPT_PORTABLE static void set_bits(std::uint64_t* word, std::uint64_t value) {
    __atomic_fetch_or(word, value, __ATOMIC_RELAXED);
  }
  SPT_PORTABLE static void raise(std::uint64_t* word, std::uint64_t value) {
    std::uint64_t seen = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
  }
  /// Keeps the pair whose first word is greater, and of equal ones that whose second is.
  SPT_PORTABLE_COLD static void raise_pair(std::uint64_t* words, std::uint64_t first,
                                           std::uint64_t second) {
    for (std::uint64_t seen = __atomic_load_n(words, __ATOMIC_RELAXED);
         (seen &= ~kPairIsBusy) <= first;) {
      if (!__atomic_compare_exchange_n(words, &seen, first | kPairIsBusy, true, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED))
        continue;
      words[1] = seen < first ? second : greater(words[1], second);
      return __atomic_store_n(words, first, __ATOMIC_RELEASE);
    }
  }
};
#endif
// NOLINTEND(readability-non-const-parameter)

/// The same for words that one thread has to itself.
struct OwnWords {
  SPT_PORTABLE static void add(std::uint64_t* word, std::uint64_t value) { *word += value; }
  SPT_PORTABLE static void set_bits(std::uint64_t* word, std::uint64_t value) { *word |= value; }
  SPT_PORTABLE static void raise(std::uint64_t* word, std::uint64_t value) {
    *word = greater(*word, value);
  }
  SPT_PORTABLE static void raise_pair(std::uint64_t* words, std::uint64_t first,
                                      std::uint64_t second) {
    if (words[0] <= first) words[1] = words[0] < first ? second : greater(words[1], second);
    raise(words, first);
  }
};

/// A finite number as sign, magnitude and exponent, or one of the kAdded flags.
struct Addend {
  std::uint64_t magnitude = 0;
  int exponent = 0;
  bool negative = false;
  std::uint64_t special = 0;
};

SPT_PORTABLE Addend addend_of(std::uint64_t value, bool is_integer) {
  const bool negative = value >> 63 != 0;
  if (is_integer) return {negative ? 0 - value : value, 0, negative};
  const auto biased = static_cast<int>(value >> 52 & 0x7FF);
  const std::uint64_t fraction = value & ((std::uint64_t{1} << 52) - 1);
  if (biased == 0x7FF) {
    return {0, 0, negative,
            fraction != 0 ? kAddedNaN
            : negative    ? kAddedMinusInfinity
                          : kAddedPlusInfinity};
  }
  if (biased == 0) return {fraction, -1074, negative};
  return {fraction | std::uint64_t{1} << 52, biased - 1075, negative};
}

template <typename Words>
SPT_PORTABLE void add_exactly(const PixelLayout& layout, std::uint64_t* words,
                              std::uint64_t value) {
  Addend addend = addend_of(value, layout.integer_values);
  if (layout.has_count) Words::add(words + layout.words - 1, 1);
  int place = addend.exponent - layout.lowest_exponent;
  if (place < 0) {
    addend.magnitude = place > -64 ? addend.magnitude >> -place : 0;
    place = 0;
  }
  int limb = place < layout.limb_bits ? 0 : place / layout.limb_bits;
  int shift = place - limb * layout.limb_bits;
  const std::uint64_t mask = (std::uint64_t{1} << layout.limb_bits) - 1;
  for (; addend.magnitude != 0 && limb < layout.limbs; ++limb, shift = 0) {
    const std::uint64_t piece = addend.magnitude << shift & mask;
    if (piece != 0) Words::add(words + limb, addend.negative ? 0 - piece : piece);
    addend.magnitude >>= layout.limb_bits - shift;
  }
  if (addend.special != 0 && layout.has_specials)
    Words::set_bits(words + layout.limbs, addend.special);
}

/// Merges `value`, in the form that Part::value has, into the words of a pixel.
template <typename Words>
SPT_PORTABLE void merge_value(const PixelLayout& layout, std::uint64_t* words, std::uint64_t value,
                              std::uint64_t rank) {
  if (layout.merge == Merge::cover) return;
  if (layout.merge == Merge::sum) return add_exactly<Words>(layout, words, value);
  if (layout.merge == Merge::min || layout.merge == Merge::max) {
    const std::uint64_t key = to_order_key(value, layout.cell);
    return Words::raise(words, layout.merge == Merge::min ? ~key : key);
  }
  if (layout.merge == Merge::largest)
    return Words::raise_pair(words, rank, to_order_key(value, layout.cell));
  const std::uint64_t priority = (layout.merge == Merge::first ? ~rank : rank)
                                 << layout.payload_bits;
  const std::uint64_t mask = (std::uint64_t{1} << layout.payload_bits) - 1;
  for (int i = 0; i < layout.words; ++i, value >>= layout.payload_bits) {
    Words::raise(words + i, priority | (value & mask));
  }
}

SPT_PORTABLE void stamp(const Canvas& canvas, std::size_t pixel, std::uint64_t value,
                        std::uint64_t rank) {
  set_reached(canvas.reached + pixel);
  merge_value<SharedWords>(canvas.layout, canvas.words_at(pixel), value, rank);
}

}  // namespace spt::burn
