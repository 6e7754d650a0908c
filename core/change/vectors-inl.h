// The vectors of doubles that the CPU's kernels use. Include it within Highway's namespace of each
// target; so it has no include guard.

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

// Highway's portable targets round a multiply-add twice.
using Doubles = double;
// clang-format off
HWY_INLINE Doubles load(const double* from) { return *from; }
HWY_INLINE void store(Doubles value, double* to) { *to = value; }
HWY_INLINE Doubles broadcast(double value) { return value; }
HWY_INLINE Doubles mul_add(Doubles a, Doubles b, Doubles c) { return std::fma(a, b, c); }
// clang-format on

#else

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<double> kDoubles;
using Doubles = hn::Vec<decltype(kDoubles)>;
// clang-format off
HWY_INLINE Doubles load(const double* from) { return hn::LoadU(kDoubles, from); }
HWY_INLINE void store(Doubles value, double* to) { hn::StoreU(value, kDoubles, to); }
HWY_INLINE Doubles broadcast(double value) { return hn::Set(kDoubles, value); }
HWY_INLINE Doubles mul_add(Doubles a, Doubles b, Doubles c) { return hn::MulAdd(a, b, c); }
// clang-format on

#endif

constexpr std::size_t kWidth = sizeof(Doubles) / 8;
constexpr bool kHas32Registers = kWidth == 8 || kWidth == 2;  // AVX-512 and NEON.
