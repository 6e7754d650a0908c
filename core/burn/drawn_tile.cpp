#include "core/burn/drawn_tile.h"

#include <bit>
#include <cstring>

#include "core/burn/exact_sum.h"

namespace spt::burn {
namespace {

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
std::uint64_t flags_at(const std::uint64_t* flags, std::size_t first, std::size_t count) {
  const std::size_t shift = first % 64;
  std::uint64_t bits = flags[first / 64] >> shift;
  if (shift + count > 64) bits |= flags[first / 64 + 1] << (64 - shift);
  return bits & ~std::uint64_t{0} >> (64 - count);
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
  if (layout.merge == Merge::largest) {
    cell = from_order_key(words[1], layout.cell);
  } else if (layout.merge == Merge::min || layout.merge == Merge::max) {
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

// The stretches of one row and band that meet the columns of `part`, as a range of indices.
std::pair<std::size_t, std::size_t> stretches_in(const FlatRow& row, int band, const Window& part) {
  const std::size_t first = row.find(band, part.left);
  std::size_t end = first;
  while (end < row.stretches.size() && row.stretches[end].band == band &&
         row.stretches[end].first < part.right)
    ++end;
  return {first, end};
}

// Resolves one row of a part at a time.
template <typename Cell>
struct RowResolver {
  const DrawnTile& tile;
  const BandRecipe& recipe;
  const Window& part;
  const PixelLayout& layout = tile.canvas.layout;
  std::size_t width = part.width();
  Cell constant = static_cast<Cell>(recipe.constant.value_or(CellValue()).as(recipe.cell));
  Findings found{};

  // For `count` cells that are alike.
  Cell resolved(const std::uint64_t* words, Cell earlier, std::ptrdiff_t count = 1) {
    if (layout.merge == Merge::cover) return constant;
    if (!recipe.is_audited)
      return static_cast<Cell>(resolved_cell(layout, recipe, words, earlier, found.altered));
    const double sum = rounded_sum(layout, words, 0);
    found.add({false, sum * static_cast<double>(count), sum});
    const bool is_cell = earlier == 0 && (!recipe.constant || recipe.constant->real == 1);
    return static_cast<Cell>(is_cell
                                 ? checked_cell(sum, recipe.cell, found.altered)
                                 : resolved_cell(layout, recipe, words, earlier, found.altered));
  }

  void from_canvas(int row, Cell* cells) {
    const std::size_t first = tile.canvas.index(part.left, row, recipe.canvas_band);
    const std::uint8_t* __restrict reached = tile.canvas.reached + first;
    if (layout.merge == Merge::cover) {
      const Cell value = constant;
      for (std::size_t i = 0, count = width; i < count; ++i)
        cells[i] = reached[i] != 0 ? value : cells[i];
      return;
    }
    // The commonest case: the low bits of a pixel's one word are its cell.
    if ((layout.merge == Merge::last || layout.merge == Merge::first) && layout.words == 1 &&
        layout.cell == recipe.cell && !recipe.constant && !recipe.keeps_earlier) {
      const std::uint64_t* words = tile.canvas.words_at(first);
      return for_each_set(reached, width,
                          [=](std::size_t i) { cells[i] = static_cast<Cell>(words[i]); });
    }
    for_each_set(reached, width, [&](std::size_t i) {
      cells[i] = resolved(tile.canvas.words_at(first + i), cells[i]);
    });
  }

  void from_flags(int row, Cell* cells) const {
    const std::size_t first = tile.canvas.index(part.left, row, recipe.canvas_band);
    const Cell value = constant;
    for (std::size_t i = 0; i < width; i += 64) {
      std::uint64_t bits =
          flags_at(tile.packed_flags.get(), first + i, std::min<std::size_t>(64, width - i));
      if (~bits == 0) {
        std::fill_n(cells + i, 64, value);
        continue;
      }
      for (; bits != 0; bits &= bits - 1) cells[i + std::countr_zero(bits)] = value;
    }
  }

  void from_stretches(int row, Cell* cells) {
    const FlatRow& flat = tile.rows[row - tile.canvas.window.top];
    for (auto [i, end] = stretches_in(flat, recipe.canvas_band, part); i < end; ++i) {
      const std::uint64_t* words = flat.words.data() + i * layout.words;
      Cell* at = cells + (std::max(flat.stretches[i].first, part.left) - part.left);
      Cell* const stop = cells + (std::min(flat.stretches[i].end, part.right) - part.left);
      // Cells that were equal stay so.
      while (at < stop) {
        Cell* const next =
            recipe.keeps_earlier
                ? std::find_if(at, stop, [was = *at](Cell cell) { return cell != was; })
                : stop;
        std::fill(at, next, resolved(words, *at, next - at));
        at = next;
      }
    }
  }

  Findings run(std::uint8_t* bytes, std::size_t stride) {
    auto* cells = reinterpret_cast<Cell*>(bytes);
    for (int row = part.top; row < part.bottom; ++row, cells += stride) {
      if (tile.on_canvas) from_canvas(row, cells);
      if (tile.packed_flags) from_flags(row, cells);
      if (!tile.rows.empty()) from_stretches(row, cells);
    }
    return found;
  }
};

}  // namespace

Footprint::Footprint(const Window& tile)
    : tile_(tile), across_(squares_of(tile).right), is_met_(squares_of(tile).area()) {}

Window Footprint::squares_of(const Window& part) const {
  return {(part.left - tile_.left) / kSide, (part.top - tile_.top) / kSide,
          (part.right - 1 - tile_.left) / kSide + 1, (part.bottom - 1 - tile_.top) / kSide + 1};
}

void Footprint::add(const Box& pixels) {
  const Window squares = squares_of(nearest_part(tile_, pixels));
  for (int row = squares.top; row < squares.bottom; ++row)
    std::fill_n(&is_met_[row * across_ + squares.left], squares.width(), 1);
}

bool Footprint::meets(const Window& part) const {
  if (is_met_.empty()) return true;
  const Window squares = squares_of(part);
  for (int row = squares.top; row < squares.bottom; ++row) {
    if (any_set(&is_met_[row * across_ + squares.left], squares.width())) return true;
  }
  return false;
}

bool DrawnTile::reaches(const Window& part, int band) const {
  if (!footprint.meets(part)) return false;
  const auto width = static_cast<std::size_t>(part.width());
  for (int row = part.top; row < part.bottom; ++row) {
    const std::size_t first = canvas.index(part.left, row, band);
    if (on_canvas && any_set(canvas.reached + first, width)) return true;
    for (std::size_t i = 0; packed_flags && i < width; i += 64) {
      if (flags_at(packed_flags.get(), first + i, std::min<std::size_t>(64, width - i)) != 0)
        return true;
    }
    if (rows.empty()) continue;
    if (const auto [i, end] = stretches_in(rows[row - canvas.window.top], band, part); i < end)
      return true;
  }
  return false;
}

Findings DrawnTile::resolve(const BandRecipe& recipe, const Window& part, std::uint8_t* cells,
                            std::size_t stride) const {
  switch (recipe.cell.bytes) {
    case 1:
      return RowResolver<std::uint8_t>{*this, recipe, part}.run(cells, stride);
    case 2:
      return RowResolver<std::uint16_t>{*this, recipe, part}.run(cells, stride);
    case 4:
      return RowResolver<std::uint32_t>{*this, recipe, part}.run(cells, stride);
    default:
      return RowResolver<std::uint64_t>{*this, recipe, part}.run(cells, stride);
  }
}

}  // namespace spt::burn
