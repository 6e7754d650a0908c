#include "lib/benchmark/make_benchmark.h"

#include "core/common/in_order.h"
#include "core/format/writer.h"
#include "driver/schema_conversion.h"
#include "driver/vsi_storage.h"
#include "lib/benchmark/county.h"
#include "lib/crs/crs.h"
#include "lib/vector/input.h"

namespace spt {
namespace {

constexpr double kGridScale = 1e6;
constexpr std::size_t kQueuedBytes = std::size_t{256} << 20;

struct Copy {
  std::size_t county;
  Point centre;
  std::uint64_t points;  ///< Fewer than the county has, in the last copy.
};

bool is_in_the_states(Point p) {
  // A rough outline, a little inside the borders.
  constexpr std::array<Point, 27> kOutline = {
      {{-123.8, 48.2}, {-122.5, 48.6}, {-95, 48.6},   {-89, 46.6},   {-84.5, 45.8}, {-83, 41.8},
       {-79, 42.6},    {-74.8, 44.7},  {-71, 44.9},   {-69, 47},     {-67.5, 44.9}, {-70.8, 41.8},
       {-74.3, 40.3},  {-76.2, 35.5},  {-81.6, 31.3}, {-80.4, 25.6}, {-82.4, 27.5}, {-83.8, 30.3},
       {-94, 29.9},    {-97.6, 27.6},  {-97.7, 26.3}, {-101, 30},    {-106.4, 32},  {-111, 31.7},
       {-117, 32.9},   {-120.4, 34.8}, {-124, 40.4}}};
  bool inside = false;
  Point a = kOutline.back();
  for (const Point b : kOutline) {
    if ((a.y > p.y) != (b.y > p.y) && p.x < a.x + (p.y - a.y) * (b.x - a.x) / (b.y - a.y))
      inside = !inside;
    a = b;
  }
  return inside;
}

// An additive sequence with irrational steps covers the country evenly for any number of copies.
Point next_centre(Point& state) {
  for (;;) {
    state = {std::fmod(state.x + 0.7548776662466927, 1),
             std::fmod(state.y + 0.5698402909980532, 1)};
    const Point centre = {-125 + 58 * state.x, 25 + 24 * state.y};
    if (is_in_the_states(centre)) return centre;
  }
}

std::vector<Copy> plan_copies(const std::vector<County>& counties, std::uint64_t total) {
  std::vector<Copy> copies;
  Point state = {0.5, 0.5};
  std::vector<std::uint64_t> uses(counties.size());
  double records = 0;
  for (std::uint64_t points = 0; points < total;) {
    // The least used of the counties that bring the mean line length toward the paper's.
    const bool too_long = static_cast<double>(points) > kPointsPerRecord * records;
    const auto cost = [&](std::size_t i) {
      return std::pair((points_per_record(counties[i]) > kPointsPerRecord) == too_long, uses[i]);
    };
    std::size_t best = 0;
    for (std::size_t i = 1; i < counties.size(); ++i) best = cost(i) < cost(best) ? i : best;
    ++uses[best];
    copies.push_back(
        {best, next_centre(state),
         std::min<std::uint64_t>(counties[best].geometries.points.size(), total - points)});
    points += copies.back().points;
    records += static_cast<double>(counties[best].size());
  }
  // TIGER comes state by state, and its counties within a state in no spatial order.
  std::ranges::stable_sort(copies, {}, [](const Copy& copy) {
    return std::pair(std::floor(copy.centre.x / 5), std::floor(copy.centre.y / 4));
  });
  return copies;
}

// TIGER's coordinates are an ulp or two off their grid, which costs bits to pack. A copy keeps
// that.
double shifted(double value, double steps) {
  const double position = std::nearbyint(value * kGridScale);
  const auto ulps = std::bit_cast<std::int64_t>(std::abs(value)) -
                    std::bit_cast<std::int64_t>(std::abs(position / kGridScale));
  if (std::abs(ulps) > 16) return value + steps / kGridScale;
  return std::bit_cast<double>(std::bit_cast<std::int64_t>((position + steps) / kGridScale) + ulps);
}

// A last line of one point would burn nothing, so the line before it takes that point as well.
std::uint64_t points_to_copy(format::PartKind kind, std::uint64_t size, std::uint64_t left) {
  return kind == format::PartKind::line && left <= size + 1 ? left : size;
}

void write_copy(const County& county, const Copy& copy, format::Encoding encoding,
                const InOrder<format::EncodedBlock>::Emit& emit) {
  const Box box = format::box_of(county.geometries.points);
  const Point steps = {std::round((copy.centre.x - box.x.centre()) * kGridScale),
                       std::round((copy.centre.y - box.y.centre()) * kGridScale)};
  const std::vector<format::Field> fields = benchmark_fields();
  format::Features block = format::Features::for_fields(fields);
  std::uint64_t left = copy.points;
  for (std::size_t record = 0; left > 0; ++record) {
    const format::Geometries& from = county.geometries;
    for (auto part = from.part_starts[record]; part < from.part_starts[record + 1]; ++part) {
      const Point* points = &from.points[from.point_starts[part]];
      const std::uint64_t stored = from.point_starts[part + 1] - from.point_starts[part];
      const std::uint64_t size = points_to_copy(from.part_kinds[part], stored, left);
      for (std::size_t i = 0; i < size; ++i) {
        const Point point = points[std::min(i, stored - 1)];
        block.geometries.points.push_back({shifted(point.x, steps.x), shifted(point.y, steps.y)});
      }
      block.geometries.end_part(from.part_kinds[part]);
      left -= std::min(size, left);
    }
    block.geometries.end_feature(county.geometries.types[record]);
    for (std::size_t i = 0; i < fields.size(); ++i)
      block.columns[i].add_row_of(county.columns[i], record);

    if (left > 0 && !format::BlockLimits().reached_by(block)) continue;
    emit_encoded(std::exchange(block, format::Features::for_fields(fields)), encoding, emit);
  }
}

std::vector<County> load_counties(const std::vector<std::string>& sources, bool as_polygons) {
  if (as_polygons && sources.empty())
    throw UsageError("--polygons needs --from, with the polygons to copy");
  if (sources.empty()) return {generate_county()};
  std::vector<County> counties;
  for (const std::string& source : sources) {
    for (const std::string& path : expand_folder(source))
      counties.push_back(read_county(path, as_polygons));
  }
  if (!as_polygons && std::ranges::all_of(counties, [](const County& county) {
        return points_per_record(county) > kPointsPerRecord;
      })) {
    for (County& county : counties) county = with_shorter_lines(county);
  }
  return counties;
}

}  // namespace

format::Counts make_benchmark(const BenchmarkOptions& options, const Progress& progress) {
  if (exists(options.output) && !options.overwrite)
    throw UsageError(options.output, " exists. Add --overwrite to replace it");
  for (const std::string& source : options.sources) {
    if (same_file(source, options.output))
      throw UsageError(options.output, ": the output is also an input. Choose another name");
  }
  const std::vector<County> counties = load_counties(options.sources, options.polygons);
  const std::vector<Copy> copies = plan_copies(counties, options.points);
  format::Writer writer(driver::storage_for(options.output), options.output,
                        format::WriteMode::replace);
  format::Schema schema;
  schema.name = options.polygons ? "faces" : "edges";
  schema.geometry_type =
      format::geometry_type(options.polygons ? format::Shape::none : format::Shape::line);
  schema.crs = driver::to_crs(parse_crs("EPSG:4269", "").get());
  schema.fields = benchmark_fields();
  schema.metadata[""] = {cat("DESCRIPTION=", options.sources.empty() ? "Generated " : "Replicated ",
                             options.polygons ? "polygons" : "lines", ", for benchmarks")};
  writer.add_layer(schema);
  InOrder<format::EncodedBlock>::run(
      copies.size(), options.resources.thread_count(), kQueuedBytes,
      [&](std::size_t copy, const auto& emit) {
        write_copy(counties[copies[copy].county], copies[copy], options.encoding, emit);
      },
      [&](std::size_t, format::EncodedBlock block) { writer.add_block(0, std::move(block)); },
      [&](std::size_t copy) { progress(fraction(copy, copies.size())); });
  writer.commit();
  progress(1);
  return writer.reader(format::Verify::blocks)->root().layers[0].counts();
}

}  // namespace spt
