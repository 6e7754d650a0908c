// Marks code that is compiled both for the host and, by nvcc, for the GPU.
#pragma once

#ifdef __CUDACC__
#define SPT_PORTABLE __host__ __device__ __forceinline__
#define SPT_PORTABLE_COLD __host__ __device__ __noinline__ inline
#define SPT_PORTABLE_APART SPT_PORTABLE_COLD
#else
#define SPT_PORTABLE inline __attribute__((always_inline))
#define SPT_PORTABLE_COLD inline __attribute__((cold))
// For code that is hot in some jobs, and should not weigh on its callers in the others.
#define SPT_PORTABLE_APART inline __attribute__((noinline))
#endif

// Unrolls the next loop, which has at most 16 steps.
#if defined(__CUDA_ARCH__)
#define SPT_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define SPT_UNROLL
#else
#define SPT_UNROLL _Pragma("GCC unroll 16")
#endif

namespace spt {

// The standard's min, max, clamp and bit_cast are host-only under nvcc.
template <typename T>
SPT_PORTABLE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <typename T>
SPT_PORTABLE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

template <typename T>
SPT_PORTABLE constexpr T clamped(T value, T low, T high) {
  return lesser(greater(value, low), high);
}

template <typename To, typename From>
SPT_PORTABLE To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

template <typename T>
SPT_PORTABLE constexpr T divide_up(T value, T step) {
  return (value + step - 1) / step;
}

template <typename T>
SPT_PORTABLE constexpr T round_up(T value, T step) {
  return divide_up(value, step) * step;
}

}  // namespace spt
