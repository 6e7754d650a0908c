#include "core/burn/host_canvas.h"

#include <array>
#include <cstring>

#include "core/burn/exact_sum.h"

namespace spt::burn {
namespace {

bool any_set(const std::uint8_t* flags, std::size_t count) {
  std::uint8_t all = 0;
  for (std::size_t i = 0; i < count; ++i) all |= flags[i];
  return all != 0;
}

// Calls visit(i) for each flag that is set, passing over empty stretches eight at a time.
template <typename Visit>
void for_each_set(const std::uint8_t* flags, std::size_t count, Visit visit) {
  std::size_t i = 0;
  for (; i + 8 <= count; i += 8) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, flags + i, 8);
    for (; eight != 0; eight &= eight - 1)
      visit(i + static_cast<std::size_t>(__builtin_ctzll(eight)) / 8);
  }
  for (; i < count; ++i) {
    if (flags[i] != 0) visit(i);
  }
}

/// Returns from 1 to 64 flags, which need not start a word.
std::uint64_t flags_at(PackedFlags flags, std::size_t first, std::size_t count) {
  const std::size_t shift = first % 64;
  std::uint64_t bits = flags[first / 64] >> shift;
  if (shift + count > 64) bits |= flags[first / 64 + 1] << (64 - shift);
  return bits & ~std::uint64_t{0} >> (64 - count);
}

constexpr auto kBitsAsBytes = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table = {};
  for (std::size_t i = 0; i < 8 * table.size(); ++i) table[i / 8][i % 8] = i / 8 >> i % 8 & 1;
  return table;
}();

void merge_words(const PixelLayout& layout, std::uint64_t* ours, const std::uint64_t* theirs) {
  for (int word = 0; word < layout.words; ++word) {
    if (layout.merge != Merge::sum) {
      ours[word] = std::max(ours[word], theirs[word]);
    } else if (layout.has_specials && word == layout.limbs) {
      ours[word] |= theirs[word];
    } else {
      ours[word] += theirs[word];
    }
  }
}

bool is_vacant(const BandRecipe& recipe, std::uint64_t cell) {
  if (!recipe.vacant) return false;
  const double value = cell_to_double(cell, recipe.cell);
  return cell == to_cell(*recipe.vacant, recipe.cell) ||
         (std::isnan(value) && std::isnan(*recipe.vacant));
}

// These set `altered` if the cell's type cannot hold the value.
std::uint64_t checked_cell(double value, CellType type, bool& altered) {
  altered = altered || (type != CellType() && is_clamped(value, type));
  return to_cell(value, type);
}

std::uint64_t summed_cell(const PixelLayout& layout, const BandRecipe& recipe,
                          const std::uint64_t* words, std::uint64_t earlier, bool& altered) {
  if (recipe.mean) {
    const auto count = static_cast<double>(words[layout.words - 1]);
    return checked_cell(rounded_sum(layout, words, 0) / count, recipe.cell, altered);
  }
  const CellValue factor = recipe.constant.value_or(CellValue{1, 1});
  if (recipe.cell.kind != CellKind::real && factor.integer) {
    if (const auto sum = integer_sum(layout, words)) {
      const __int128_t total = *sum * *factor.integer + cell_to_integer(earlier, recipe.cell);
      altered = altered || is_altered(total, recipe.cell);
      return integer_to_cell(total, recipe.cell);
    }
  }
  const double start = cell_to_double(earlier, recipe.cell);
  const double total = factor.real == 1
                           ? rounded_sum(layout, words, start)
                           : std::fma(rounded_sum(layout, words, 0), factor.real, start);
  if (layout.integer_values && std::abs(total) >= kLargestExactInteger)
    altered = altered || is_altered(integer_sum(layout, words).value_or(0), recipe.cell);
  return checked_cell(total, recipe.cell, altered);
}

std::uint64_t chosen_cell(const PixelLayout& layout, const BandRecipe& recipe,
                          const std::uint64_t* words, bool& altered) {
  std::uint64_t cell = 0;
  if (layout.merge == Merge::min || layout.merge == Merge::max) {
    cell = from_order_key(layout.merge == Merge::min ? ~words[0] : words[0], layout.cell);
  } else {
    for (int i = layout.words; i-- > 0;) {
      cell = cell << layout.payload_bits |
             (words[i] & ((std::uint64_t{1} << layout.payload_bits) - 1));
    }
  }
  return layout.cell == recipe.cell
             ? cell
             : checked_cell(cell_to_double(cell, layout.cell), recipe.cell, altered);
}

std::uint64_t resolved_cell(const PixelLayout& layout, const BandRecipe& recipe,
                            const std::uint64_t* words, std::uint64_t earlier, bool& altered) {
  const bool kept = recipe.keeps_earlier && !is_vacant(recipe, earlier);
  if (layout.merge == Merge::sum)
    return summed_cell(layout, recipe, words, kept ? earlier : 0, altered);
  const std::uint64_t cell = recipe.constant ? recipe.constant->as(recipe.cell)
                                             : chosen_cell(layout, recipe, words, altered);
  if (!kept || std::isnan(cell_to_double(earlier, recipe.cell))) return cell;
  if (layout.merge == Merge::first) return earlier;
  const bool lower = to_order_key(cell, recipe.cell) < to_order_key(earlier, recipe.cell);
  return lower == (layout.merge == Merge::min) ? cell : earlier;
}

template <typename Cell>
bool resolve_as(const Canvas& canvas, const BandRecipe& recipe, const Window& part, Cell* cells,
                std::size_t stride) {
  const auto width = static_cast<std::size_t>(part.width());
  const auto constant = static_cast<Cell>(recipe.constant.value_or(CellValue()).as(recipe.cell));
  bool altered = false;
  for (int row = part.top; row < part.bottom; ++row, cells += stride) {
    const std::size_t first = canvas.index(part.left, row, recipe.canvas_band);
    const std::uint8_t* __restrict reached = canvas.reached + first;
    if (canvas.layout.merge == Merge::cover) {
      for (std::size_t i = 0; i < width; ++i) cells[i] = reached[i] != 0 ? constant : cells[i];
    } else {
      for_each_set(reached, width, [&](std::size_t i) {
        cells[i] = static_cast<Cell>(
            resolved_cell(canvas.layout, recipe, canvas.words_at(first + i), cells[i], altered));
      });
    }
  }
  return altered;
}

}  // namespace

CanvasMemory::CanvasMemory(const PixelLayout& layout, int bands, std::size_t pixels_per_band)
    : layout_(layout),
      bands_(bands),
      reached_(host_array<std::uint8_t>(pixels_per_band * bands)),
      words_(host_array<std::uint64_t>(pixels_per_band * bands * layout.words)) {}

Canvas CanvasMemory::canvas(const Window& window) const {
  return {window, bands_, layout_, reached_.get(), words_.get()};
}

void merge_pixels(const Canvas& canvas, std::size_t first, PackedFlags reached,
                  const std::uint64_t* words) {
  const PixelLayout layout = canvas.layout;
  std::uint8_t* __restrict flags = canvas.reached + first;
  for (std::size_t group = 0; group < reached.size(); ++group) {
    for (std::uint64_t left = reached[group]; left != 0; left &= left - 1) {
      const std::size_t i = 64 * group + static_cast<std::size_t>(__builtin_ctzll(left));
      flags[i] = 1;
      if (layout.words > 0)
        merge_words(layout, canvas.words_at(first + i),
                    words + i * static_cast<std::size_t>(layout.words));
    }
  }
}

std::optional<Canvas> unpack(const Canvas& whole, PackedFlags flags, const Window& part,
                             std::vector<std::uint8_t>& room) {
  Canvas small = {part, whole.bands, whole.layout};
  const auto width = static_cast<std::size_t>(part.width());
  // Calls visit(place in the small canvas, up to 64 flags) until that returns true.
  const auto any_word = [&](auto visit) {
    for (int band = 0; band < whole.bands; ++band) {
      for (int row = part.top; row < part.bottom; ++row) {
        const std::size_t from = whole.index(part.left, row, band);
        const std::size_t to = small.index(part.left, row, band);
        for (std::size_t i = 0; i < width; i += 64) {
          if (visit(to + i, flags_at(flags, from + i, std::min<std::size_t>(64, width - i))))
            return true;
        }
      }
    }
    return false;
  };
  if (!any_word([](std::size_t, std::uint64_t bits) { return bits != 0; })) return std::nullopt;
  // A row's last word spills into the next row, which is written after it.
  room.resize(std::max(room.size(), small.pixel_count() + 64));
  small.reached = room.data();
  any_word([bytes = room.data()](std::size_t place, std::uint64_t bits) {
    for (std::size_t i = 0; i < 64; i += 8)
      std::memcpy(bytes + place + i, kBitsAsBytes[bits >> i & 0xFF].data(), 8);
    return false;
  });
  return small;
}

bool any_reached(const Canvas& canvas, const Window& part) {
  for (int band = 0; band < canvas.bands; ++band) {
    for (int row = part.top; row < part.bottom; ++row) {
      if (any_set(canvas.reached + canvas.index(part.left, row, band),
                  static_cast<std::size_t>(part.width())))
        return true;
    }
  }
  return false;
}

void erase(const Canvas& canvas, const Window& part) {
  const auto width = static_cast<std::size_t>(part.width());
  for (int band = 0; band < canvas.bands; ++band) {
    for (int row = part.top; row < part.bottom; ++row) {
      const std::size_t first = canvas.index(part.left, row, band);
      if (!any_set(canvas.reached + first, width)) continue;
      std::fill_n(canvas.reached + first, width, 0);
      std::fill(canvas.words_at(first), canvas.words_at(first + width), 0);
    }
  }
}

bool resolve(const Canvas& canvas, const BandRecipe& recipe, const Window& part,
             std::uint8_t* cells, std::size_t stride) {
  switch (recipe.cell.bytes) {
    case 1:
      return resolve_as(canvas, recipe, part, cells, stride);
    case 2:
      return resolve_as(canvas, recipe, part, reinterpret_cast<std::uint16_t*>(cells), stride);
    case 4:
      return resolve_as(canvas, recipe, part, reinterpret_cast<std::uint32_t*>(cells), stride);
    default:
      return resolve_as(canvas, recipe, part, reinterpret_cast<std::uint64_t*>(cells), stride);
  }
}

}  // namespace spt::burn
