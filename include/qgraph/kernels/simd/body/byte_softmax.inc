// The fixed-point division of an 8-bit Softmax.

// fixed::multiply() of numbers whose product does not saturate.
QGRAPH_INLINE Ints fixed_product(Ints a, Ints b) {
  constexpr std::uint64_t nudge = 1U << 31U;
  const Longs even = multiply_even(a, b);
  const Longs odd = multiply_even(odd_lanes(a), odd_lanes(b));
  return high_halves(even + even + nudge, odd + odd + nudge);
}

// The mantissas of fixed::reciprocal(), from the bits that follow the leading 1 of each number.
QGRAPH_INLINE Ints reciprocals(Ints fractions) {
  const Ints half = (fractions >> 1) + (1 << 30);
  Ints estimate = fixed::newton_start[0] + fixed_product(half, splat(fixed::newton_start[1]));
  for (int round = 0; round < 3; ++round)
    estimate += fixed_product(estimate, (1 << 29) - fixed_product(half, estimate)) * 4;
  return estimate >= 1 << 30 ? splat(fixed::one<std::int32_t>) : wrapping_add(estimate, estimate);
}

inline void divide_shares(const ShareJob& job) {
  std::int32_t mantissas[ShareJob::most_rows]{};
  int shifts[ShareJob::most_rows];
  for (std::int64_t row = 0; row < job.rows; ++row) {
    const auto sum = static_cast<std::uint64_t>(job.sums.begin()[row]);
    const int zeros = std::countl_zero(sum);
    mantissas[row] = static_cast<std::int32_t>((sum << zeros >> 32U) & 0x7fffffffU);
    shifts[row] = 75 - zeros - job.output_bits;
  }
  for (std::int64_t row = 0; row < job.rows; row += lanes)
    store(mantissas + row, reciprocals(load<Ints>(mantissas + row)));

  const std::int64_t depth = job.depth;
  const std::int32_t lowest = job.lowest;
  const bool to_bytes = job.output_bits == 8;
  const std::int32_t* from = job.exponentials;
  std::byte* output = job.output;
  const std::byte* end = output + job.rows * depth * (job.output_bits / 8);
  for (std::int64_t row = 0, rows = job.rows; row < rows; ++row) {
    const Ints mantissa = splat(mantissas[row]);
    const int shift = std::min(shifts[row] - 1, 31);
    for (std::int64_t at = row * depth; at < (row + 1) * depth; at += lanes) {
      const Ints doubled = fixed_product(load<Ints>(from + at), mantissa) >> shift;
      const Ints values = at_most((doubled + 1) >> 1, splat(to_bytes ? 255 : 65535)) + lowest;
      if (to_bytes) store_narrowed_before(end, reinterpret_cast<std::uint8_t*>(output) + at, values);
      if (!to_bytes) store_narrowed_before(end, reinterpret_cast<std::int16_t*>(output) + at, values);
    }
  }
}
