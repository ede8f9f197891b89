#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "qgraph/core/error.hpp"

#include "qgraph/core/define_macros.inc"

#if defined(QGRAPH_ARM) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace qgraph {

/// Which kernels run. All of them give the same integer results.
enum class Kernels : std::uint8_t {
  best,       ///< The fastest that this processor has.
  reference,  ///< The plain loops that define each result.
  portable,   ///< The fast algorithms, without any processor's own instructions.
  avx2,       ///< With FMA.
  avx512,     ///< With BW, DQ, VL and VNNI.
  neon,       ///< What every 64-bit Arm core has.
  neon_dot,   ///< With the dot products of Armv8.2.
};

/// Every choice. Of two that a processor has, the later is the faster.
inline constexpr std::array all_kernels{Kernels::best,   Kernels::reference, Kernels::portable, Kernels::avx2,
                                        Kernels::avx512, Kernels::neon,      Kernels::neon_dot};

/// The enumerator's name.
inline std::string to_string(Kernels kernels) {
  constexpr std::array names{"best", "reference", "portable", "avx2", "avx512", "neon", "neon_dot"};
  return names.at(static_cast<std::size_t>(kernels));
}

namespace detail {

inline bool processor_has(Kernels kernels) {
#ifdef QGRAPH_X86
  __builtin_cpu_init();
  if (kernels == Kernels::avx2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (kernels == Kernels::avx512) {
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni");
  }
#elif defined(QGRAPH_ARM)
  if (kernels == Kernels::neon) return true;
#if defined(__ARM_FEATURE_DOTPROD)
  if (kernels == Kernels::neon_dot) return true;
#elif defined(__linux__)
  if (kernels == Kernels::neon_dot) return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#endif
#endif
  return kernels <= Kernels::portable;
}

}  // namespace detail

/// Whether this program can run `kernels` on this processor. One that is built with `-DQGRAPH_KERNELS=avx2`, or another
/// set's name, holds only that set and the reference kernels, and needs a processor that has it.
inline bool is_available(Kernels kernels) {
#ifdef QGRAPH_KERNELS
  static_assert(Kernels::QGRAPH_KERNELS >= Kernels::portable, "QGRAPH_KERNELS names an instruction set, such as avx2");
  return (kernels < Kernels::portable || kernels == Kernels::QGRAPH_KERNELS) &&
         detail::processor_has(Kernels::QGRAPH_KERNELS);
#else
  return detail::processor_has(kernels);
#endif
}

/// What Kernels::best stands for on this processor.
inline Kernels best_kernels() {
  const auto found = std::ranges::find_if(all_kernels.rbegin(), all_kernels.rend(), is_available);
  require(found != all_kernels.rend(), "this processor lacks the instruction set that QGRAPH_KERNELS named");
  return *found;
}

}  // namespace qgraph

#include "qgraph/core/undefine_macros.inc"
