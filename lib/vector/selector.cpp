#include "lib/vector/selector.h"

#include <atomic>
#include <mutex>

#include "driver/attribute_filter.h"
#include "lib/gdal/guard.h"
#include "lib/gdal/thread_relay.h"
#include "lib/vector/numbers.h"

namespace spt {
namespace {

using source::kNoBand;
using source::Selection;

// What the threads' selectors for one layer share.
struct SelectorSettings {
  const SourceLayer& layer;
  ValueForm form;
  const BandClasses* classes;
  std::atomic<bool> warned_of_text = false;
  std::atomic<bool> warned_of_range = false;
  ThreadRelay relay{};
};

class BlockSelector {
 public:
  explicit BlockSelector(std::shared_ptr<SelectorSettings> shared) : shared_(std::move(shared)) {
    if (shared_->layer.pending_where.empty()) return;
    static std::mutex compiling;  // Burns on other threads may share the layer.
    const std::lock_guard lock(compiling);
    filter_.emplace(*shared_->layer.definition, shared_->layer.pending_where);
  }

  void select(const format::BlockEntry& entry, Selection& out) {
    const SourceLayer& layer = shared_->layer;
    format::LazyBlock block = layer.features.open(entry);
    out.bands.clear();
    out.values.clear();
    out.widths.clear();
    if (filter_) {
      filter_->evaluate(block, passes_);
      if (std::ranges::count(passes_, 1) == 0) return out.bands.assign(passes_.size(), kNoBand);
    }
    if (shared_->classes != nullptr)
      shared_->classes->classify(SourceLayer::values_in(block, layer.band_field.value()),
                                 out.bands);
    if (filter_) {
      out.bands.resize(passes_.size());
      for (std::size_t row = 0; row < passes_.size(); ++row)
        out.bands[row] = passes_[row] != 0 ? out.bands[row] : kNoBand;
    }
    if (shared_->form.codes_classes) code_classes(out);
    if (shared_->form.kind != ValueForm::Kind::unused)
      convert(SourceLayer::values_in(block, layer.value_field.value()), out);
    if (layer.width_field)
      read_numbers(SourceLayer::values_in(block, *layer.width_field), out.widths);
  }

 private:
  void code_classes(Selection& out) const {
    out.values.resize(out.bands.size());
    for (std::size_t row = 0; row < out.bands.size(); ++row) {
      if (out.skips(row)) continue;
      out.values[row] = to_cell(std::exchange(out.bands[row], 0) + 1.0, shared_->form.cell);
    }
  }

  const std::string& field_name() const {
    return shared_->layer.field(*shared_->layer.value_field).name;
  }

  std::vector<double> numbers_in_text(const format::Column& column) const {
    std::vector<double> numbers(column.entry_count());
    std::vector<bool> done(numbers.size());
    for (std::size_t row = 0; !numbers.empty() && row < column.size(); ++row) {
      const auto i = static_cast<std::size_t>(column.words[row]);
      if (!column.is_set(row) || done[i]) continue;
      done[i] = true;
      const std::string text = format::value_as_text(column, row);
      if (text.empty() && !shared_->form.skips_text) continue;
      const bool is_number = CPLGetValueType(text.c_str()) != CPL_VALUE_STRING;
      const bool is_skipped = !is_number && shared_->form.skips_text;
      numbers[i] = is_skipped ? kNaN : CPLAtof(text.c_str());
      if (is_number || shared_->warned_of_text.exchange(true)) continue;
      const ThreadRelay::Scope relayed(shared_->relay);
      const bool has_marks = text.find_first_not_of("+-0123456789,. ") == std::string::npos;
      warn("Layer ", shared_->layer.name, ": field ", field_name(),
           " has text that is not a number, such as '", text, "', which ",
           is_skipped ? "is left out" : cat("burns ", numbers[i]),
           has_marks    ? ". Save numbers with a decimal point, and no mark between thousands"
           : is_skipped ? ""
                        : ". For one band a value, use -by");
    }
    return numbers;
  }

  void warn_unless_it_fits(const Range& burned) const {
    const CellType cell = shared_->form.cell;
    if (burned.empty()) return;
    const double value = is_clamped(burned.max, cell) ? burned.max : burned.min;
    if (is_clamped(value, cell)) warn_of_change(cat(value), to_cell(value, cell));
  }

  void warn_of_change(const std::string& value, std::uint64_t burned) const {
    if (shared_->warned_of_range.exchange(true)) return;
    const ThreadRelay::Scope relayed(shared_->relay);
    warn("Layer ", shared_->layer.name, ": field ", field_name(),
         " has values that the raster's type cannot hold, such as ", value, ", which burns ",
         cell_to_double(burned, shared_->form.cell),
         ". Choose a wider type with -ot, such as Int64 or Float64");
  }

  void convert(const format::Column& column, Selection& out) const {
    const ValueForm form = shared_->form;
    const std::vector<double> numbers = numbers_in_text(column);
    const bool is_integer = format::is_integer(column.type);
    out.values.resize(column.size());
    if (form.skips_null || form.skips_nan) out.bands.resize(column.size());
    Range burned;
    for (std::size_t row = 0; row < column.size(); ++row) {
      // An empty cell of a table often comes as empty text.
      const bool is_set = column.is_set(row) &&
                          (column.type != format::FieldType::text || !column.bytes(row).empty());
      const std::int64_t word = is_set ? column.words[row] : 0;
      double number = is_integer ? static_cast<double>(word) : std::bit_cast<double>(word);
      if (is_set && !format::is_number(column.type))
        number = numbers[static_cast<std::size_t>(word)];
      if ((form.skips_null && !is_set) || (form.skips_nan && std::isnan(number)))
        out.bands[row] = kNoBand;
      if (!out.skips(row)) burned.add(number);
      if (form.kind != ValueForm::Kind::cell) {
        out.values[row] = form.kind == ValueForm::Kind::integer_addend
                              ? static_cast<std::uint64_t>(word)
                              : std::bit_cast<std::uint64_t>(number);
      } else if (is_integer && form.cell.kind != CellKind::real) {
        out.values[row] = integer_to_cell(word, form.cell);
      } else {
        out.values[row] = to_cell(number, form.cell);
        if (is_integer && !out.skips(row) && std::abs(number) >= kLargestExactInteger &&
            is_altered(word, form.cell))
          warn_of_change(cat(word), out.values[row]);
      }
    }
    if (form.kind == ValueForm::Kind::cell) warn_unless_it_fits(burned);
  }

  std::shared_ptr<SelectorSettings> shared_;
  std::optional<driver::AttributeFilter> filter_;
  std::vector<std::uint8_t> passes_;
};

}  // namespace

std::function<source::Selector()> selector_factory(const SourceLayer& layer, const ValueForm& form,
                                                   const BandClasses* classes) {
  if (layer.pending_where.empty() && classes == nullptr && form.kind == ValueForm::Kind::unused &&
      !layer.width_field)
    return nullptr;
  const std::shared_ptr<SelectorSettings> shared(new SelectorSettings{layer, form, classes});
  return [shared]() -> source::Selector {
    return [selector = std::make_shared<BlockSelector>(shared)](
               const format::BlockEntry& entry, Selection& out) { selector->select(entry, out); };
  };
}

}  // namespace spt
