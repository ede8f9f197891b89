// Winograd's three transforms of one column, for floats and for integers.
// Their results are in the order of the points 0, a, -a, b, -b and infinity.

inline constexpr float point_a = 0.70710678F;
inline constexpr float point_b = 1.41421356F;

QGRAPH_INLINE Floats plus_times(Floats sum, Floats values, float factor) {
  return dot(FloatDot{}, sum, values, splat(factor));
}

// For each point, the polynomial whose roots are the other points.
QGRAPH_INLINE void spread_inputs(const Floats (&in)[6], Floats (&out)[6]) {
  const Floats even[2] = {plus_times(in[4], in[2], -2), plus_times(in[4], in[2], -0.5F)};
  const Floats odd[2] = {plus_times(in[3], in[1], -2), plus_times(in[3], in[1], -0.5F)};
  out[0] = plus_times(in[0] + in[4], in[2], -2.5F);
  out[1] = plus_times(even[0], odd[0], point_a);
  out[2] = plus_times(even[0], odd[0], -point_a);
  out[3] = plus_times(even[1], odd[1], point_b);
  out[4] = plus_times(even[1], odd[1], -point_b);
  out[5] = plus_times(in[1] + in[5], in[3], -2.5F);
}

// The filter as a polynomial, at each point.
QGRAPH_INLINE void spread_weights(Floats first, Floats middle, Floats last, Floats (&out)[6]) {
  const Floats even[2] = {plus_times(first, last, 0.5F), plus_times(first, last, 2)};
  out[0] = first;
  out[1] = plus_times(even[0], middle, point_a);
  out[2] = plus_times(even[0], middle, -point_a);
  out[3] = plus_times(even[1], middle, point_b);
  out[4] = plus_times(even[1], middle, -point_b);
  out[5] = last;
}

// Powers of the points, each divided by the value of its polynomial in spread_inputs(): -1.5 for ±a and 6 for ±b.
QGRAPH_INLINE void gather_sums(const Floats (&in)[6], Floats (&out)[4]) {
  constexpr float for_a = -1 / 1.5F;
  constexpr float for_b = 1 / 6.F;
  const Floats even[2] = {in[1] + in[2], in[3] + in[4]};
  const Floats odd[2] = {in[1] - in[2], in[3] - in[4]};
  out[0] = plus_times(plus_times(in[0], even[0], for_a), even[1], for_b);
  out[1] = plus_times(odd[0] * (for_a * point_a), odd[1], for_b * point_b);
  out[2] = plus_times(even[0] * (for_a / 2), even[1], for_b * 2);
  out[3] = plus_times(plus_times(in[5], odd[0], for_a * point_a / 2), odd[1], for_b * point_b * 2);
}

// Integers have the points 1 and 2. Both ways together, this makes a byte up to 100 times as large: it still fits.
QGRAPH_INLINE void spread_inputs(const Words (&in)[6], Words (&out)[6]) {
  const Words even[2] = {in[4] - in[2] * 4, in[4] - in[2]};
  const Words odd[2] = {in[3] - in[1] * 4, (in[3] - in[1]) * 2};
  out[0] = (in[0] - in[2]) * 4 + even[1];
  out[1] = even[0] + odd[0];
  out[2] = even[0] - odd[0];
  out[3] = even[1] + odd[1];
  out[4] = even[1] - odd[1];
  out[5] = in[5] - in[3] - odd[1] * 2;
}

// Up to 49 times as large.
QGRAPH_INLINE void spread_weights(Words first, Words middle, Words last, Words (&out)[6]) {
  const Words even[2] = {first + last, first + last * 4};
  out[0] = first;
  out[1] = even[0] + middle;
  out[2] = even[0] - middle;
  out[3] = even[1] + middle * 2;
  out[4] = even[1] - middle * 2;
  out[5] = last;
}

// The polynomials' values are 4, -6, -6, 24, 24 and 1. In place of dividing by them, this gives 24 times the outputs.
QGRAPH_INLINE void gather_sums(const Uints (&in)[6], Uints (&out)[4]) {
  const Uints even[2] = {(in[1] + in[2]) * 4, in[3] + in[4]};
  const Uints odd[2] = {(in[1] - in[2]) * 4, in[3] - in[4]};
  out[0] = in[0] * 6 + even[1] - even[0];
  out[1] = odd[1] * 2 - odd[0];
  out[2] = even[1] * 4 - even[0];
  out[3] = (in[5] * 3 + odd[1]) * 8 - odd[0];
}

// A sum below winograd::sum_limit in size, from the low 32 bits of 24 · 24 = 9 · 64 times it.
QGRAPH_INLINE Ints true_sums(Uints multiples) {
  constexpr std::uint32_t inverse_of_9 = 0x38e38e39;
  return as<Ints>(multiples * inverse_of_9) >> 6;
}
