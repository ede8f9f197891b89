#include "qgraph/kernels/simd/folds_impl.hpp"

namespace qgraph::simd {

template Fold fold_of<std::uint8_t, false>(Kernels);
template Fold fold_of<std::uint8_t, true>(Kernels);
template Fold fold_of<std::int8_t, false>(Kernels);
template Fold fold_of<std::int8_t, true>(Kernels);
template Fold fold_of<std::int16_t, false>(Kernels);
template Fold fold_of<std::int16_t, true>(Kernels);
template Fold fold_of<float, false>(Kernels);
template Fold fold_of<float, true>(Kernels);

}  // namespace qgraph::simd
