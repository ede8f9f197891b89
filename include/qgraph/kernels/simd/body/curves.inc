// The exponential on vectors, and what is made of it. The polynomials are Chebyshev fits.

template <std::size_t Count>
QGRAPH_INLINE Floats polynomial(Floats x, const float (&highest_first)[Count]) {
  Floats sum = splat(highest_first[0]);
  QGRAPH_UNROLL for (std::size_t at = 1; at < Count; ++at) sum = dot(FloatDot{}, splat(highest_first[at]), sum, x);
  return sum;
}

// e^x as `2 · half_scale · (1 + rest)`. Half the scale stays finite for every e^x that is.
struct Exponential {
  static constexpr float lowest = -86.9F;

  Floats half_scale;
  Floats rest;

  QGRAPH_INLINE static Exponential of(Floats x) {
    // GCC only takes one instruction for a bound whose value it cannot see.
    x = at_most(at_least(x, unfused(splat(lowest))), unfused(splat(89.0F)));
    const Floats magic = splat(0x1.8p23F + 126);  // Adding it leaves the exponent of the half scale in the low bits.
    const Floats power = dot(FloatDot{}, magic, x, splat(std::numbers::log2e_v<float>));
    const Floats whole = to_floats(as<Ints>(as<Uints>(power) - as<Uints>(magic)));
    // ln 2 in two parts, the first short enough for its product to be exact.
    const Floats r = dot(FloatDot{}, dot(FloatDot{}, x, whole, splat(-0.693359375F)), whole, splat(2.12194440e-4F));
    const Floats series = polynomial(r, {0.00139336509F, 0.00836317986F, 0.0416664667F, 0.166665763F, 0.5F});
    return {as<Floats>(as<Uints>(power) << 23U), dot(FloatDot{}, r, r * r, series)};
  }
};

// Results that would be subnormal are 0.
QGRAPH_INLINE Floats exp(Floats x) {
  const Exponential e = Exponential::of(x);
  return x < Exponential::lowest ? Floats{} : dot(FloatDot{}, splat(2.0F), e.rest, splat(2.0F)) * e.half_scale;
}

QGRAPH_INLINE Floats exp_minus_one(Floats x) {
  const Exponential e = Exponential::of(at_least(x, unfused(splat(-20.0F))));
  const Floats scale = e.half_scale + e.half_scale;
  return dot(FloatDot{}, scale - 1, scale, e.rest);
}

// 2^(x · slope) as `scale · 2^rest`, for exponents from -126 to 128; that last scale is infinite. It takes fewer and
// shorter steps than an Exponential, and rounding `slope` costs up to 10^-6 of the result.
struct PowerOfTwo {
  Floats scale;
  Floats rest;

  QGRAPH_INLINE static PowerOfTwo of(Floats x, float slope) {
    const Floats magic = splat(0x1.8p23F + 127);  // Adding it leaves the exponent of the whole power in the low bits.
    const Floats power = dot(FloatDot{}, magic, x, splat(slope));
    return {as<Floats>(as<Uints>(power) << 23U), dot(FloatDot{}, unfused(magic - power), x, splat(slope))};
  }
};

// 1 + e^-x
QGRAPH_INLINE Floats logistic_divisor(Floats x) {
  x = at_most(at_least(x, unfused(splat(-89.0F))), unfused(splat(32.0F)));
  const auto [scale, rest] = PowerOfTwo::of(x, -std::numbers::log2e_v<float>);
  return dot(FloatDot{}, splat(1.0F), scale,
             polynomial(rest, {0.00132647273F, 0.00967151299F, 0.0555073358F, 0.240222424F, 0.693147004F, 1.0F}));
}

QGRAPH_INLINE Floats logistic(Floats x) { return 1 / logistic_divisor(x); }

QGRAPH_INLINE Floats tanh(Floats x) {
  const Floats e = exp_minus_one(-2 * size_of(x));
  return with_sign((0 - e) / (2 + e), sign_of(x));
}

QGRAPH_INLINE Floats approximate_gelu(Floats x) {
  constexpr auto twice_root_of_2_over_pi = static_cast<float>(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  return x / logistic_divisor(twice_root_of_2_over_pi * (x + 0.044715F * (x * x * x)));
}

// The normal distribution beyond |x| is t · p(t) · 2^(-x² / ln 4), for t = 1 / (1 + |x| / 4). Past 13 that is 0.
QGRAPH_INLINE Floats gelu(Floats x) {
  const Floats t = 1 / dot(FloatDot{}, splat(1.0F), size_of(x), splat(0.25F));
  const Floats p = polynomial(t, {-0.0325803411F, 0.0572432572F, 0.0572654092F, 0.0264550454F, 0.105229085F,
                                  0.0857419706F, 0.10099088F, 0.0996538366F});
  const Floats square = x * x;
  const auto [scale, rest] = PowerOfTwo::of(square, -std::numbers::log2e_v<float> / 2);
  const Floats fraction = polynomial(rest, {0.00966637F, 0.05592198F, 0.24022349F, 0.69312105F, 1.0F});
  const Floats tail = square < 169 ? t * p * (fraction * scale) : Floats{};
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
