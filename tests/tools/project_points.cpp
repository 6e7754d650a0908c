// Lets the tests reach the projection code directly.
//
//   spt_project_points FROM TO scalar|simd|gpu IN OUT [FROM TO IN OUT]...
//
// A file is all the x and then all the y, as doubles. Prints "native" or "proj" for each job. The
// CRS pair is judged on the first two points, so that the rest may be anything.
#include <fstream>
#include <iostream>
#include <iterator>
#include <span>

#include "apps/tool.h"
#include "core/common/error.h"
#include "core/project/scalar.h"
#include "cuda/project/point_worker.h"
#include "lib/crs/transformation.h"

namespace spt {
namespace {

std::vector<double> read_doubles(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  std::vector<double> values(bytes.size() / sizeof(double));
  bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(double));
  return values;
}

void project_file(const std::string& device, std::span<const std::string, 4> job) {
  std::vector<double> values = read_doubles(job[2]);
  const std::size_t count = values.size() / 2;
  double* x = values.data();
  double* y = x + count;
  Box extent;
  for (std::size_t i = 0; i < std::min<std::size_t>(count, 2); ++i) extent.add(Point{x[i], y[i]});
  const Transformation way =
      resolve_transformation(parse_crs(job[0], "FROM"), parse_crs(job[1], "TO"), extent);
  if (way.borrow_from_proj || device == "simd") {
    way.make_transformer()(x, y, count);
  } else if (device == "gpu") {
    cuda::make_point_worker()->transform_for_host(way.pipeline, {count, x, y, x, y});
  } else {
    for (std::size_t i = 0; i < count; ++i) project::scalar::transform(way.pipeline, x[i], y[i]);
  }
  std::ofstream(job[3], std::ios::binary)
      .write(reinterpret_cast<const char*>(x), std::ssize(values) * 8);
  std::cout << (way.borrow_from_proj ? "proj" : "native") << std::endl;
}

void run(const std::vector<std::string>& given) {
  if (given.size() % 4 != 1)
    throw UsageError("Give FROM TO DEVICE IN OUT, and then FROM TO IN OUT for each further job");
  std::vector<std::string> jobs = given;
  jobs.erase(jobs.begin() + 2);
  for (std::size_t i = 0; i < jobs.size(); i += 4)
    project_file(given[2], std::span(jobs).subspan(i).first<4>());
}

}  // namespace
}  // namespace spt

int main(int argc, char** argv) {
  spt::run_tool({"spt_project_points", "A helper for the tests.\n", "", spt::run}, argc, argv);
}
