#include <gtest/gtest.h>

#include <random>

#include "core/common/box.h"
#include "core/common/highway.h"
#include "core/project/scalar.h"

#include <hwy/targets.h>

namespace spt::project {
namespace {

constexpr int kSamples = 100000;

class Formulas : public testing::Test {
 protected:
  double uniform(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }

 private:
  std::mt19937_64 random_{1};
};

double ulps_between(double ours, long double exact) {
  return static_cast<double>(std::abs(ours - exact) / std::ldexp(1.0L, std::ilogb(exact) - 52));
}

TEST_F(Formulas, ElementaryFunctionsAreWithinThreeUlps) {
  double worst = 0;
  for (int i = 0; i < kSamples; ++i) {
    const long double x = uniform(-20, 20);
    const long double y = uniform(-20, 20);
    const scalar::SineCosine both = scalar::sine_cosine(static_cast<double>(x));
    worst =
        std::max({worst, ulps_between(both.sin, std::sin(x)), ulps_between(both.cos, std::cos(x)),
                  ulps_between(scalar::arctangent(static_cast<double>(y), static_cast<double>(x)),
                               std::atan2(y, x)),
                  ulps_between(scalar::exponential(static_cast<double>(x)), std::exp(x))});
    const long double a = std::exp(static_cast<double>(x));
    worst = std::max(worst, ulps_between(scalar::half_log_ratio(static_cast<double>(a), 3),
                                         std::log1p((a - 3) / 3) / 2) *
                                (a > 1e-2 ? 1 : 0));
  }
  EXPECT_LT(worst, 3);
}

TEST_F(Formulas, CosineKeepsItsPrecisionAtThePole) {
  EXPECT_EQ(scalar::sine_cosine(kPi / 2).cos, std::cos(kPi / 2));
}

Definition on_grs80(Method method) {
  Definition d;
  d.method = method;
  d.semi_major = 6378137;
  d.eccentricity_squared = 0.006694380022900787;
  d.origin_longitude = 0.3;
  d.origin_latitude = method == Method::polar_stereographic ? kPi / 2 : 0.6;
  d.parallel_1 = 0.5;
  d.parallel_2 = 0.8;
  return d;
}

TEST_F(Formulas, TransverseMercatorComesBackThroughItsInverse) {
  Pipeline there;
  Pipeline back;
  there.forward = prepare_forward(on_grs80(Method::transverse_mercator)).value();
  back.inverse = prepare_inverse(on_grs80(Method::transverse_mercator)).value();
  for (int i = 0; i < kSamples; ++i) {
    const Point start = {uniform(-0.3, 0.9), uniform(-1.5, 1.5)};
    Point p = start;
    scalar::transform(there, p.x, p.y);
    scalar::transform(back, p.x, p.y);
    ASSERT_LT(std::hypot((p.x - start.x) * std::cos(start.y), p.y - start.y) * 6.4e6, 2e-8);
  }
}

TEST_F(Formulas, ParametersWithoutFormulasAreDeclined) {
  Definition sphere = on_grs80(Method::transverse_mercator);
  sphere.eccentricity_squared = 0;
  EXPECT_FALSE(prepare_forward(sphere));
  Definition oblique = on_grs80(Method::polar_stereographic);
  oblique.origin_latitude = 1;
  EXPECT_FALSE(prepare_forward(oblique));
  EXPECT_FALSE(prepare_inverse(on_grs80(Method::albers)));
}

std::size_t digest(const std::vector<double>& values) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)});
}

TEST_F(Formulas, EveryInstructionSetGivesTheScalarBits) {
  std::vector<Pipeline> pipelines;
  for (const Method method :
       {Method::transverse_mercator, Method::mercator, Method::lambert_conic,
        Method::polar_stereographic, Method::albers, Method::lambert_azimuthal}) {
    pipelines.emplace_back().forward = prepare_forward(on_grs80(method)).value();
  }
  Definition polar = on_grs80(Method::lambert_azimuthal);
  polar.origin_latitude = kPi / 2;
  pipelines.emplace_back().forward = prepare_forward(polar).value();
  Definition web_mercator = on_grs80(Method::mercator);
  web_mercator.eccentricity_squared = 0;
  for (const Definition& definition : {on_grs80(Method::transverse_mercator), web_mercator}) {
    pipelines.emplace_back().inverse = prepare_inverse(definition).value();
    pipelines.back().before = {true, 5e6, -5e6};
  }
  std::vector<double> x = {kNaN, kInfinity, 0, -0.0, 1e300};
  std::vector<double> y = {0, 0, kPi / 2, -0.0, kNaN};
  while (x.size() < 10007) {
    x.push_back(uniform(-4, 4));
    y.push_back(uniform(-1.6, 1.6));
  }
  // `./dev arm` compares these records between processors.
  RecordProperty("target", hwy::TargetName(hwy::SupportedAndGeneratedTargets().front()));
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const Pipeline& pipeline : pipelines) {
      std::vector<double> simd_x = x;
      std::vector<double> simd_y = y;
      transform_points(pipeline, simd_x.data(), simd_y.data(), x.size());
      RecordProperty("digest_" + std::to_string(&pipeline - pipelines.data()),
                     std::to_string(digest(simd_x)) + ' ' + std::to_string(digest(simd_y)));
      for (std::size_t i = 0; i < x.size(); ++i) {
        Point p = {x[i], y[i]};
        scalar::transform(pipeline, p.x, p.y);
        ASSERT_EQ(bits_as<std::uint64_t>(p.x), bits_as<std::uint64_t>(simd_x[i]))
            << hwy::TargetName(target) << ' ' << i;
        ASSERT_EQ(bits_as<std::uint64_t>(p.y), bits_as<std::uint64_t>(simd_y[i]))
            << hwy::TargetName(target) << ' ' << i;
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace spt::project
