#include "lib/vector/table.h"

#include "core/common/in_order.h"
#include "core/format/writer.h"
#include "driver/block_builder.h"
#include "driver/schema_conversion.h"
#include "lib/crs/crs.h"
#include "lib/gdal/error_trap.h"
#include "lib/gdal/guard.h"
#include "lib/runtime/resources.h"
#include "lib/vector/arrow_rows.h"
#include "lib/vector/arrow_table.h"
#include "lib/vector/arrow_values.h"
#include "lib/vector/spool.h"

namespace spt {
namespace {

constexpr const char* kTablePath = "table.spt";

struct TableBlock {
  format::EncodedBlock encoded;
  IngestReport report;
  std::optional<format::GeometryType> type;  ///< The narrowest that covers its geometries.
};
using Pipe = InOrder<TableBlock>;

void unite_types(std::optional<format::GeometryType>& all, format::GeometryType type) {
  if (all != type) all = all ? format::unite(*all, type) : type;
}

void emit_block(const format::Features& block, IngestReport report, std::uint64_t points_before,
                const Pipe::Emit& emit) {
  report.text_is_utf8 = std::ranges::all_of(block.columns, driver::is_utf8);
  TableBlock out = {encode_to_spool(block, points_before < kMostRawPoints), report, {}};
  for (const format::GeometryType type : block.geometries.types) {
    if (type != 0) unite_types(out.type, type);
  }
  const std::size_t bytes = out.encoded.stored_size();
  emit(std::move(out), bytes);
}

class TableMaker {
 public:
  TableMaker(const TableParts& parts, const Progress& progress)
      : parts_(parts), progress_(progress), values_(parts.values, parts.value_count) {
    schema_.name = parts.layer_name;
  }

  std::shared_ptr<format::Reader> from_arrays() {
    GeometryCursor cursor(parts_.geometries);
    std::int64_t row = 0;
    std::uint64_t points = 0;
    // Copying is quick, so one thread at a time does that, and all encode.
    const auto next = [&](std::size_t) -> Pipe::Work {
      if (row == parts_.rows) return nullptr;
      const auto block =
          std::make_shared<format::Features>(format::Features::for_fields(schema_.fields));
      const format::Geometries& geometries = block->geometries;
      const format::BlockLimits limits;
      const std::int64_t first = row;
      const std::int64_t end = std::min<std::int64_t>(parts_.rows, row + limits.features);
      IngestReport report;
      for (; row < end &&
             std::max(geometries.points.size(), geometries.part_kinds.size()) < limits.points;
           ++row)
        cursor.add_next(block->geometries, report);
      const std::uint64_t before = std::exchange(points, points + geometries.points.size());
      return [=, this](const Pipe::Emit& emit) {
        add_values(first, *block);
        emit_block(*block, report, before, emit);
      };
    };
    constexpr std::int64_t kRowsForAThread = 1024;
    return write(parts_.crs != nullptr ? parts_.crs : "", next, parts_.rows / kRowsForAThread);
  }

  std::shared_ptr<format::Reader> from_stream() {
    ArrowStream stream(*parts_.stream);
    const auto [geometry, crs] = find_geometry(stream.schema(), parts_.x, parts_.y);
    const std::vector<int> columns = choose_columns(stream.schema(), geometry);
    ArrowRows rows(std::move(stream), geometry, columns);
    std::int64_t row = 0;
    std::uint64_t points = 0;
    const auto next = [&](std::size_t) -> Pipe::Work {
      const ArrowRows::Portion portion = rows.next();
      const std::int64_t first = std::exchange(row, row + portion.rows);
      if (!values_.empty() && (portion.rows == 0 ? row != parts_.rows : row > parts_.rows))
        throw UnnamedError("a has ", counted(parts_.rows, "value"), ", but the table has ",
                           portion.rows == 0 ? cat(row) : "more", " rows");
      if (portion.rows == 0) return nullptr;
      return std::bind_front(&TableMaker::read_portion, this, std::cref(rows), portion, first,
                             std::exchange(points, points + portion.points));
    };
    return write(crs, next, INT64_MAX);
  }

  const IngestReport& report() const { return report_; }

 private:
  std::vector<int> choose_columns(const ArrowSchema& table, const ArrowGeometry& geometry) {
    std::vector<int> others;
    std::vector<const char*> names;
    for (int i = 0; i < table.n_children; ++i) {
      if (geometry.columns() == std::vector{i} || table.children[i]->name == nullptr) continue;
      others.push_back(i);
      names.push_back(table.children[i]->name);
    }
    std::vector<std::uint8_t> is_wanted(others.size());
    parts_.choose(std::ssize(names), names.data(), is_wanted.data());
    std::vector<int> chosen;
    for (std::size_t i = 0; i < others.size(); ++i) {
      if (is_wanted[i] == 0) continue;
      if (const std::optional<format::Field> field = field_for(*table.children[others[i]])) {
        schema_.fields.push_back(*field);
        chosen.push_back(others[i]);
      } else {
        warn(parts_.name, ": column ", names[i],
             " is left out, because it holds no integers, floats of 32 or 64 bits, text, ",
             "bytes, dates or timestamps. Cast it to one of those");
      }
    }
    return chosen;
  }

  void add_values(std::int64_t first_row, format::Features& block) const {
    const std::span columns = std::span(block.columns).last(values_.size());
    for (std::size_t i = 0; i < values_.size(); ++i) {
      for (std::int64_t row = 0; row < std::ssize(block); ++row)
        values_[i].add(first_row + row, columns[i]);
    }
  }

  void read_portion(const ArrowRows& rows, const ArrowRows::Portion& portion, std::int64_t row,
                    std::uint64_t points_before, const Pipe::Emit& emit) const {
    const ErrorTrap trap;
    format::Features block = format::Features::for_fields(schema_.fields);
    IngestReport report;
    const auto flush = [&] {
      add_values(std::exchange(row, row + std::ssize(block)), block);
      emit_block(block, std::exchange(report, {}), points_before, emit);
      block = format::Features::for_fields(schema_.fields);
    };
    rows.read(portion, block, report, [&] {
      if (trap.failed())
        throw UnnamedError("row ", row + block.size() - 1, ": ", trap.first_failure(),
                           ". Mend it, or leave it out");
      if (format::BlockLimits().reached_by(block)) flush();
    });
    if (block.size() > 0) flush();
  }

  std::shared_ptr<format::Reader> write(const std::string& crs, const Pipe::Next& next,
                                        std::int64_t most_threads) {
    constexpr std::size_t kQueuedBytes = 64 << 20;
    for (const ValueArray& values : values_) schema_.fields.push_back(values.field());
    if (!crs.empty())
      schema_.crs = driver::to_crs(parse_crs(crs, cat(parts_.name, ": its CRS")).get());
    format::Writer writer(format::scratch_storage("", SIZE_MAX), kTablePath,
                          format::WriteMode::replace);
    writer.add_layer(schema_);
    std::optional<format::GeometryType> type;
    const auto take = [&](std::size_t, TableBlock block) {
      report_.add(block.report);
      if (block.type) unite_types(type, *block.type);
      writer.add_block(0, std::move(block.encoded));
    };
    std::int64_t threads = most_threads;
    if (threads > 1)
      threads = std::min<std::int64_t>(
          threads, parts_.threads > 0 ? parts_.threads : Resources().thread_count());
    Pipe::run(next, threads > 1 ? threads : 0, kQueuedBytes, take,
              [&](std::size_t) { progress_(0); });
    writer.schema(0).geometry_type = type.value_or(0);
    writer.schema(0).text_is_utf8 = report_.text_is_utf8;
    writer.commit();
    return writer.reader(format::Verify::none);
  }

  const TableParts& parts_;
  const Progress& progress_;
  std::span<const ValueArray> values_;
  format::Schema schema_;
  IngestReport report_;
};

}  // namespace

std::pair<std::shared_ptr<format::Reader>, std::uint64_t> make_table(const TableParts& parts,
                                                                     const Progress& progress) {
  TableMaker maker(parts, progress);
  std::shared_ptr<format::Reader> table = naming_failures<UsageError>(parts.name, [&] {
    return parts.stream != nullptr ? maker.from_stream() : maker.from_arrays();
  });
  return {std::move(table), maker.report().without_geometry};
}

std::shared_ptr<format::Reader> restore_table(
    const std::array<format::ByteView, format::kMemberCount>& members) {
  const std::shared_ptr<format::Storage> storage = format::scratch_storage("", SIZE_MAX);
  for (std::size_t i = 0; i < members.size(); ++i) {
    storage->open(format::plain_name(kTablePath, format::kMembers[i]), format::Access::create)
        ->write(0, members[i]);
  }
  return std::make_shared<format::Reader>(*storage, kTablePath);
}

}  // namespace spt
