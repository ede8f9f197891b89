// Products that skip the inputs which are 0.

template <class Kind>
void mask_nonzero(const zeros::MaskJob& shared) {
  const zeros::MaskJob job = shared;  // A copy, which no store can alias.
  std::uint64_t* masks = job.masks;
  for (int first = 0; first < job.depth; first += zeros::steps) {
    const int count = std::min(zeros::steps, job.depth - first);
    for (std::ptrdiff_t row = 0; row < job.rows; ++row) {
      const auto* inputs = reinterpret_cast<const float*>(job.inputs + row * job.input_stride) + first;
      std::uint64_t mask = 0;
      QGRAPH_UNROLL for (int at = 0; at < zeros::steps; at += lanes) {
        if (at < count) mask |= std::uint64_t{nonzero_lanes(load<Floats>(inputs + at))} << at;
      }
      *masks++ = mask & ~std::uint64_t{0} >> (zeros::steps - count);
    }
  }
}

template <class Kind>
void multiply_nonzero(const zeros::ProductJob& shared) {
  const zeros::ProductJob job = shared;
  constexpr int blocks = zeros::vectors / max_vectors;
  constexpr std::ptrdiff_t step_bytes = std::ptrdiff_t{max_vectors} * vector_bytes;
  const Floats low = splat(job.clamp.low);
  const Floats high = splat(job.clamp.high);
  for (std::ptrdiff_t row = 0; row < job.rows; ++row) {
    const auto* inputs = reinterpret_cast<const float*>(job.inputs + row * job.input_stride);
    std::byte* output = job.sums + row * job.sum_stride;
    const std::byte* initial = job.bias != nullptr ? job.bias : output;
    const std::ptrdiff_t initial_stride = job.bias != nullptr ? job.bias_stride : step_bytes;
    Floats sums[zeros::vectors];
    QGRAPH_UNROLL for (int v = 0; v < zeros::vectors; ++v) sums[v] =
        constant_at<Floats>(initial + v / max_vectors * initial_stride, v % max_vectors);
    // Each of the first rows asks for two steps of the upcoming weights.
    if (job.upcoming != 0 && 2 * row < zeros::steps) {
      QGRAPH_UNROLL for (int block = 0; block < blocks; ++block) {
        QGRAPH_UNROLL for (std::ptrdiff_t at = 0; at < 2 * step_bytes; at += 64)
            prefetch(job.upcoming + static_cast<std::uintptr_t>(block * job.block_stride + 2 * row * step_bytes + at));
      }
    }
    for (std::uint64_t mask = job.masks[row]; mask != 0; mask &= mask - 1) {
      const auto step = static_cast<unsigned>(__builtin_ctzll(mask));
      const Floats value = splat(inputs[step]);
      QGRAPH_UNROLL for (int v = 0; v < zeros::vectors; ++v) {
        const std::byte* weights = job.weights + v / max_vectors * job.block_stride + step * step_bytes;
        sums[v] = dot(Kind{}, sums[v], value, constant_at<Floats>(weights, v % max_vectors));
      }
    }
    QGRAPH_UNROLL for (int v = 0; v < zeros::vectors; ++v)
        store(output + v * vector_bytes, at_most(at_least(sums[v], low), high));
  }
}
