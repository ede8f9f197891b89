// Elementwise functions whose results are floats.

template <Formula Which>
QGRAPH_INLINE Floats of_two(Floats a, Floats b, [[maybe_unused]] Clamp<float> clamp) {
  if constexpr (Which == Formula::add) return clamped(a + b, clamp);
  if constexpr (Which == Formula::subtract) return clamped(a - b, clamp);
  if constexpr (Which == Formula::multiply) return clamped(a * b, clamp);
  if constexpr (Which == Formula::divide) return clamped(a / b, clamp);
  if constexpr (Which == Formula::maximum) return a > b ? a : b;
  if constexpr (Which == Formula::minimum) return a < b ? a : b;
  if constexpr (Which == Formula::squared_difference) return (a - b) * (a - b);
  if constexpr (Which == Formula::prelu) return a >= 0 ? a : a * b;
}

// From 2^23 on all floats are whole, so adding that rounds to the nearest, ties to even.
template <int Direction>
QGRAPH_INLINE Floats whole_number(Floats x) {
  const Floats size = size_of(x);
  Floats nearest = with_sign(size < 0x1p23F ? size + 0x1p23F - 0x1p23F : size, sign_of(x));
  if constexpr (Direction < 0) nearest = nearest > x ? nearest - 1 : nearest;
  if constexpr (Direction > 0) nearest = nearest < x ? nearest + 1 : nearest;
  return with_sign(nearest, sign_of(x));
}

template <Formula Which>
QGRAPH_INLINE Floats of_one(Floats x, [[maybe_unused]] const FormulaConstants& constants) {
  if constexpr (Which == Formula::clamp) return clamped(x, constants.clamp);
  if constexpr (Which == Formula::leaky_relu) return x > 0 ? x : x * constants.slope;
  if constexpr (Which == Formula::hard_swish) return x * clamped(x + 3, {0, 6}) / 6;
  if constexpr (Which == Formula::absolute) return size_of(x);
  if constexpr (Which == Formula::negate) return -x;
  if constexpr (Which == Formula::sign) return to_floats((x < 0) - (x > 0));  // True is -1.
  if constexpr (Which == Formula::square) return x * x;
  if constexpr (Which == Formula::cube) return x * x * x;
  if constexpr (Which == Formula::root) return square_root(x);
  if constexpr (Which == Formula::inverse_root) return 1 / square_root(x);
  if constexpr (Which == Formula::floor) return whole_number<-1>(x);
  if constexpr (Which == Formula::ceil) return whole_number<1>(x);
  if constexpr (Which == Formula::round) return whole_number<0>(x);
  if constexpr (Which == Formula::exp) return exp(x);
  if constexpr (Which == Formula::log) return log(x);
  if constexpr (Which == Formula::sine || Which == Formula::cosine) return sine<Which == Formula::cosine>(x);
  if constexpr (Which == Formula::elu) return elu(x);
  if constexpr (Which == Formula::logistic) return logistic(x);
  if constexpr (Which == Formula::swish) return clamped(x * logistic(x), constants.clamp);
  if constexpr (Which == Formula::tanh) return tanh(x);
  if constexpr (Which == Formula::gelu) return gelu(x);
  if constexpr (Which == Formula::approximate_gelu) return approximate_gelu(x);
}

// The steps of Half's own conversion.
QGRAPH_INLINE Floats from_halves(Ints bits) {
  const Ints rest = bits & 0x7fff;
  const Ints normal = (rest << 13) + (112 << 23);
  const Floats size =
      rest < 0x400 ? to_floats(rest) * 0x1p-24F : as<Floats>(rest >= 0x7c00 ? normal | 0x7f800000 : normal);
  return with_sign(size, as<Uints>(bits) & 0x80000000U);
}

// It squares the ratio of the parts, since their own squares may overflow.
QGRAPH_INLINE Floats complex_size(const float* pairs, bool has_second_vector) {
  constexpr std::make_integer_sequence<int, lanes> all{};
  const Floats first = size_of(load<Floats>(pairs));
  const Floats second = size_of(load<Floats>(pairs + (has_second_vector ? lanes : 0)));
  const Floats real = pick_lanes<0, 2>(first, second, all);
  const Floats imaginary = pick_lanes<1, 2>(first, second, all);
  const Floats larger = real > imaginary ? real : imaginary;
  const Floats ratio = real == imaginary ? splat(1.0F) : (real > imaginary ? imaginary : real) / larger;
  return larger * square_root(1 + ratio * ratio);
}

template <Formula Which>
struct FormulaMap {
  FormulaConstants constants;

  QGRAPH_INLINE Floats operator()(const MapJob& job, std::int64_t at) const {
    if constexpr (Which <= Formula::prelu) {
      return of_two<Which>(load<Floats>(job.in<float>(0) + at), load<Floats>(job.in<float>(1) + at), constants.clamp);
    } else if constexpr (Which == Formula::from_half) {
      return from_halves(load_widened(job.in<std::int16_t>(0) + at));
    } else if constexpr (Which == Formula::complex_size) {
      return complex_size(job.in<float>(0) + 2 * at, job.count - at > lanes / 2);
    } else {
      return of_one<Which>(load<Floats>(job.in<float>(0) + at), constants);
    }
  }
};

template <class T>
struct DequantizeMap {
  Affine constants;

  QGRAPH_INLINE Floats operator()(const MapJob& job, std::int64_t at) const {
    return constants.scale * (load_floats(job.in<T>(0) + at) - static_cast<float>(constants.zero_point));
  }
};

template <class Map>
void map_to_floats(const MapJob& shared) {
  const MapJob job = shared;  // Copies, which no store can alias.
  const Map map{*static_cast<const decltype(Map::constants)*>(job.constants)};
  for (std::int64_t at = 0;; at += lanes) {
    const Floats results = map(job, at);
    std::byte* to = job.output + at * lane_bytes;
    if (at + lanes >= job.count) [[unlikely]]
      return store_first(to, results, static_cast<int>(job.count - at) * lane_bytes);
    store(to, results);
  }
}

template <class Word>
QGRAPH_INLINE void spread_as(const std::byte* from, std::int64_t words, std::int64_t bytes_each, std::byte* to) {
  for (; words > 0; --words, from += sizeof(Word), to += bytes_each) {
    const Vector<Word> pattern = splat(load<Word>(from));
    for (std::int64_t at = 0; at < bytes_each; at += vector_bytes) store(to + at, pattern);
  }
}

inline void spread_words(const std::byte* from, std::int64_t words, std::int64_t word_bytes, std::int64_t bytes_each,
                         std::byte* to) {
  if (word_bytes == 4) return spread_as<std::uint32_t>(from, words, bytes_each, to);
  if (word_bytes == 1) return spread_as<std::uint8_t>(from, words, bytes_each, to);
  if (word_bytes == 2) return spread_as<std::uint16_t>(from, words, bytes_each, to);
  spread_as<std::uint64_t>(from, words, bytes_each, to);
}
