// Times PROJ and our SIMD formulas on one core, from NAD83 to UTM zone 14 over the conterminous US.
// Prints the seconds of each.
//
//   spt_bench_projection POINTS
#include <iostream>

#include "apps/tool.h"
#include "core/common/stopwatch.h"
#include "lib/crs/transformation.h"

namespace spt {
namespace {

constexpr Box kStates = {{-125, -67}, {25, 49}};

double time_of(const project::Transformer& transform, std::size_t count) {
  std::vector<double> x(count);
  std::vector<double> y(count);
  for (std::size_t i = 0; i < count; ++i) {
    // Neighbours are close, as along a line, which lets PROJ's branches be predicted.
    x[i] = kStates.x.min + std::fmod(static_cast<double>(i) * 3e-4, kStates.x.size());
    y[i] = kStates.y.min + std::fmod(static_cast<double>(i) * 7e-5, kStates.y.size());
  }
  const Stopwatch watch;
  transform(x.data(), y.data(), count);
  return watch.seconds();
}

void run(const std::vector<std::string>& arguments) {
  const auto count = static_cast<std::size_t>(parse_number(arguments.at(0)).value_or(0));
  const auto context = make_proj_context();
  const ProjPtr<PJ> declared(
      proj_create_crs_to_crs(context.get(), "EPSG:4269", "EPSG:26914", nullptr));
  const ProjPtr<PJ> operation(proj_normalize_for_visualization(context.get(), declared.get()));
  const auto with_proj = [&](double* x, double* y, std::size_t n) {
    proj_trans_generic(operation.get(), PJ_FWD, x, sizeof *x, n, y, sizeof *y, n, nullptr, 0, 0,
                       nullptr, 0, 0);
  };
  const Transformation ours =
      resolve_transformation(parse_crs("EPSG:4269", ""), parse_crs("EPSG:26914", ""), kStates);
  if (ours.kind != Transformation::Kind::native)
    throw Error("The transformation was not recognised");
  std::cout << time_of(with_proj, count) << ' ' << time_of(ours.make_transformer(), count)
            << std::endl;
}

}  // namespace
}  // namespace spt

int main(int argc, char** argv) {
  spt::run_tool({"spt_bench_projection", "Give the number of points\n", "", spt::run}, argc, argv);
}
