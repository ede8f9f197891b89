// The exponential on vectors, what is made of it, the logarithm and the sine.
// The polynomials are fitted for the least greatest error.

template <std::size_t Count>
QGRAPH_INLINE Floats polynomial(Floats x, const float (&highest_first)[Count]) {
  Floats sum = splat(highest_first[0]);
  QGRAPH_UNROLL for (std::size_t at = 1; at < Count; ++at) sum = dot(FloatDot{}, splat(highest_first[at]), sum, x);
  return sum;
}

// GCC only takes one instruction for a bound whose value it cannot see.
QGRAPH_INLINE Floats bounded(Floats x, float low, float high) {
  return at_most(at_least(x, unfused(splat(low))), unfused(splat(high)));
}

// e^(factor · x) as `half_scale · (2 + rest · slope)`, for exponents from -86.9 to 89. Half the scale stays finite for
// every power that is. Near those ends, the change of base costs a few millionths of the result.
struct Exponential {
  Floats half_scale;
  Floats rest;
  Floats slope;

  QGRAPH_INLINE static Exponential of(Floats x, float factor = 1) {
    const Floats to_base_2 = splat(factor * std::numbers::log2e_v<float>);
    const Floats magic = splat(0x1.8p23F + 126);  // Adding it leaves the exponent of the half scale in the low bits.
    const Floats power = dot(FloatDot{}, magic, x, to_base_2);
    const Floats rest = dot(FloatDot{}, unfused(magic - power), x, to_base_2);
    return {as<Floats>(as<Uints>(power) << 23U), rest,
            polynomial(rest, {0.00266670762F, 0.0193324909F, 0.111010008F, 0.480447024F, 1.38629425F})};
  }

  [[nodiscard]] QGRAPH_INLINE Floats twice_fraction() const { return dot(FloatDot{}, splat(2.0F), rest, slope); }
};

// Results that would be subnormal are 0.
QGRAPH_INLINE Floats exp(Floats x) {
  constexpr float lowest = -86.9F;
  const Exponential e = Exponential::of(bounded(x, lowest, 89));
  return x < lowest ? Floats{} : e.twice_fraction() * e.half_scale;
}

// e^(factor · x) - 1, where that exponent is from -20 to 0.
QGRAPH_INLINE Floats exp_minus_one(Floats x, float factor) {
  const Exponential e = Exponential::of(x, factor);
  return dot(FloatDot{}, dot(FloatDot{}, splat(-1.0F), e.half_scale, splat(2.0F)), e.half_scale * e.rest, e.slope);
}

QGRAPH_INLINE Floats elu(Floats x) { return x < 0 ? exp_minus_one(bounded(x, -20, 0), 1) : x; }

// 1 + e^-x
QGRAPH_INLINE Floats logistic_divisor(Floats x) {
  const Exponential e = Exponential::of(bounded(x, -89, 32), -1);
  return dot(FloatDot{}, splat(1.0F), e.half_scale, e.twice_fraction());
}

QGRAPH_INLINE Floats logistic(Floats x) { return 1 / logistic_divisor(x); }

QGRAPH_INLINE Floats tanh(Floats x) {
  const Floats e = exp_minus_one(at_most(size_of(x), unfused(splat(10.0F))), -2);
  return with_sign((0 - e) / (2 + e), sign_of(x));
}

QGRAPH_INLINE Floats approximate_gelu(Floats x) {
  constexpr auto twice_root_of_2_over_pi = static_cast<float>(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  return x / logistic_divisor(twice_root_of_2_over_pi * (x + 0.044715F * (x * x * x)));
}

// The normal distribution beyond |x| is t · p(t) · e^(-x² / 2), for t = 1 / (1 + |x| / 4). Past 13 that is 0.
QGRAPH_INLINE Floats gelu(Floats x) {
  const Floats t = 1 / dot(FloatDot{}, splat(1.0F), size_of(x), splat(0.25F));
  const Floats p = polynomial(t, {-0.0325803411F, 0.0572432572F, 0.0572654092F, 0.0264550454F, 0.105229085F,
                                  0.0857419706F, 0.10099088F, 0.0996538366F});
  const Floats square = x * x;
  const Exponential e = Exponential::of(square, -0.5F);
  const Floats tail = square < 169 ? t * e.half_scale * (p * e.twice_fraction()) : Floats{};
  return x * (x < 0 ? tail : 1 - tail);
}

// For x = 2^power · m with m from √½ to √2, ln m is the series of 2 · artanh((m - 1) / (m + 1)).
QGRAPH_INLINE Floats log(Floats x) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  constexpr std::int32_t root_of_half = 0x3f3504f3;
  const Ints subnormal = x < std::numeric_limits<float>::min();
  const Ints above = as<Ints>(size_of(subnormal != 0 ? x * 0x1p23F : x)) - root_of_half;
  const Floats power = to_floats((above >> 23) - (subnormal & 23));
  const auto m = as<Floats>((above & 0x7fffff) + root_of_half);
  const Floats s = (m - 1) / (m + 1);
  const Floats series = polynomial(s * s, {2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3, 2.0F});
  const Floats plain = dot(FloatDot{}, s * series, power, splat(std::numbers::ln2_v<float>));
  const Floats outside = x == 0 ? splat(-infinity) : splat(std::numeric_limits<float>::quiet_NaN());
  return x > 0 ? (x < infinity ? plain : x) : outside;
}

// Past `limit` in size, the vector form would lose too many digits of the angle.
[[gnu::noinline]] inline Floats sine_of_large(Floats x, Floats results, float limit, bool cosine) {
  for (int lane = 0; lane < lanes; ++lane) {
    if (__builtin_fabsf(x[lane]) > limit) results[lane] = cosine ? __builtin_cosf(x[lane]) : __builtin_sinf(x[lane]);
  }
  return results;
}

// Either is ± the sine of what is left of x after whole half turns; for the cosine, those start at a quarter turn.
template <bool Cosine>
QGRAPH_INLINE Floats sine(Floats x) {
  constexpr float limit = 32768;
  const Floats magic = splat(0x1.8p23F);  // Adding it leaves the nearest whole number in the low bits.
  const Floats turns = unfused(dot(FloatDot{}, splat(Cosine ? 0.5F : 0.0F), x, splat(std::numbers::inv_pi_v<float>)));
  const Floats whole = unfused(turns + magic);
  const Floats quarters = (whole - magic) * 2 - (Cosine ? 1.0F : 0.0F);
  Floats rest = x;
  // π / 2 in parts, all but the last short enough for their products to be exact.
  constexpr float parts[] = {0x1.92p0F, 0x1.fbp-12F, 0x1.51p-22F, 0x1.0b4612p-34F};
  QGRAPH_UNROLL for (const float part : parts) rest = dot(FloatDot{}, rest, quarters, splat(-part));
  const Floats series = polynomial(rest * rest, {2.60383217e-06F, -0.00019808764F, 0.0083330553F, -0.166666597F, 1.0F});
  const Floats size = at_most(size_of(rest * series), splat(1.0F));
  const Floats results = with_sign(size, sign_of(Cosine ? rest : (x == 0 ? x : rest)) ^ (as<Uints>(whole) << 31U));
  if (nonzero_lanes(size_of(x) > limit ? x : Floats{}) != 0) [[unlikely]]
    return sine_of_large(x, results, limit, Cosine);
  return results;
}
