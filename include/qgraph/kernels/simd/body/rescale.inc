// Applies multipliers to vectors of sums. rescale.hpp explains it, and writes the constants that these read.

template <class V = Uints>
QGRAPH_INLINE V constant_at(const std::byte* constants, int index) {
  return load<V>(constants + index * vector_bytes);
}

// Multiplier::apply() on each lane.
struct MultiplierLanes {
  Ints even_mantissas;
  Ints odd_mantissas;
  Uints left;
  Uints half;
  Uints right;

  QGRAPH_INLINE static MultiplierLanes read(const std::byte* from) {
    return {constant_at<Ints>(from, 0), constant_at<Ints>(from, 1), constant_at(from, 2), constant_at(from, 3),
            constant_at(from, 4)};
  }

  QGRAPH_INLINE static MultiplierLanes all(Multiplier multiplier) {
    const MultiplierSteps steps{multiplier};
    return {splat(steps.mantissa), splat(steps.mantissa), splat(steps.left), splat(steps.half), splat(steps.right)};
  }

  QGRAPH_INLINE Ints operator()(Ints sums) const {
    sums = as<Ints>(as<Uints>(sums) << left);
    const Longs even = multiply_even(sums, even_mantissas);
    const Longs odd = multiply_even(odd_lanes(sums), odd_mantissas);
    constexpr std::uint64_t nudge = 1U << 31U;
    const Ints high = high_halves(even + even + nudge, odd + odd + nudge);
    const Ints size = high < 0 ? -high : high;
    const auto rounded = as<Ints>((as<Uints>(size) + half) >> right);
    return high < 0 ? -rounded : rounded;
  }
};

// Adds the zero point to up to four vectors of rescaled values, clamps them, and stores `count` of them as `Out`.
template <class Out>
struct Narrower {
  std::int32_t zero;
  std::int32_t low;
  std::int32_t high;

  template <int Vectors>
  QGRAPH_INLINE void operator()(const Ints (&values)[Vectors], void* to, int count) const {
    constexpr int last = Vectors - 1;
    Words words[2];
    QGRAPH_UNROLL for (int half = 0; half < 2; ++half) {
      words[half] = pack_words(clamp(values[std::min(2 * half, last)]), clamp(values[std::min(2 * half + 1, last)]));
    }
    if constexpr (sizeof(Out) == 1) {
      store_first(to, pack_bytes(words[0], words[1]), count);
    } else {
      QGRAPH_UNROLL for (int v = 0; v < Vectors; v += 2) {
        store_first(static_cast<Out*>(to) + v * lanes, order_words(words[v / 2]),
                    v + 2 < Vectors ? vector_bytes : 2 * (count - v * lanes));
      }
    }
  }

  QGRAPH_INLINE Ints clamp(Ints values) const {
    const Ints stored = at_most(at_least(values, splat(low - zero)), splat(high - zero)) + zero;
    return sizeof(Out) == 1 ? stored & 0xff : stored;
  }
};

QGRAPH_INLINE Ints estimate_scaled(Ints values, const MultiplierEstimate& estimate) {
  const Floats offset = values < 0 ? splat(estimate.offset_if_negative) : splat(estimate.offset_if_positive);
  return truncate(dot(FloatDot{}, offset, __builtin_convertvector(values, Floats), splat(estimate.factor)));
}

// Stores `count` bytes from estimates of the outputs less `low`, to which their error has been added.
struct EstimateNarrower {
  std::int32_t low;
  std::int32_t high;
  int error;

  template <int Vectors>
  QGRAPH_INLINE Vector<std::uint8_t> bytes(const Ints (&estimates)[Vectors]) const {
    return at_most(whole_parts(estimates), splat(static_cast<std::uint8_t>(high - low))) +
           static_cast<std::uint8_t>(low);
  }

  // Whether an estimate is too close to the next output. One that overflowed always is.
  template <int Vectors>
  QGRAPH_INLINE bool is_doubtful(const Ints (&estimates)[Vectors]) const {
    using Halves = Vector<std::uint16_t>;
    auto least = as<Halves>(estimates[0]);
    QGRAPH_UNROLL for (int v = 1; v < Vectors; ++v) least = at_most(least, as<Halves>(estimates[v]));
    return any_below(least, as<Halves>(splat(2 * error)));
  }

  // Stores them, and says whether they are doubtful.
  template <int Vectors>
  QGRAPH_INLINE bool operator()(const Ints (&estimates)[Vectors], void* to, int count) const {
    store_first(to, bytes(estimates), count);
    return is_doubtful(estimates);
  }
};

template <class Out, int Vectors>
QGRAPH_INLINE void rescale_row(const RescaleJob& job, std::ptrdiff_t row) {
  Ints values[Vectors];
  QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) {
    const auto multipliers = MultiplierLanes::read(job.constants + v * rescale_constants * vector_bytes);
    values[v] = multipliers(load<Ints>(job.sums + (row * Vectors + v) * vector_bytes));
  }
  Narrower<Out>{job.zero, job.low, job.high}(values, job.output + row * job.output_stride, job.channels);
}

template <class Out, int Vectors>
void rescale(const RescaleJob& shared) {
  const RescaleJob job = shared;  // A copy, which no store can alias.
  for (int row = 0; row < job.rows; ++row) rescale_row<Out, Vectors>(job, row);
}

// Four vectors of sums make one of bytes, so the rows of a narrow block are narrowed together.
constexpr int rows_together(int vectors) { return lane_bytes / vectors; }

template <int Vectors>
[[gnu::noinline]] void rescale_doubtful(const RescaleJob& job, int doubts) {
  for (int at = 0; at < doubts; ++at) {
    const int first = job.doubts[at];
    for (int row = first; row < std::min(first + rows_together(Vectors), job.rows); ++row)
      rescale_row<std::uint8_t, Vectors>(job, row);
  }
}

// Moves the lanes from `Skipped` on to the front.
template <int Skipped, int... Lane>
QGRAPH_INLINE Ints skip_lanes(Ints vector, std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(vector, vector, (Lane + Skipped) % lanes...);
}

// Stores a vector of bytes that holds `Rows` rows, each made of `Vectors` vectors.
template <int Rows, int Vectors>
QGRAPH_INLINE void store_rows(Ints bytes, std::byte* output, std::ptrdiff_t stride, int channels) {
  store_first(output, bytes, channels);
  if constexpr (Rows > 1) {
    store_rows<Rows - 1, Vectors>(
        skip_lanes<Vectors * lanes / lane_bytes>(bytes, std::make_integer_sequence<int, lanes>{}), output + stride,
        stride, channels);
  }
}

// Rescales rows to 8 bits. Their sums are `Stored` in the job, or else in `sums`. `Rectified` says that negative sums
// become `low`. It takes one stage at a time for all rows, so that no instruction waits for the one before.
template <bool Rectified, bool Stored, int Rows, int Vectors>
QGRAPH_INLINE void estimate_rows(const RescaleJob& shared, int first, Ints (&sums)[Rows][Vectors], int& doubts) {
  const RescaleJob job = shared;  // A copy, which no store can alias.
  std::byte* kept = job.sums + std::ptrdiff_t{first} * Vectors * vector_bytes;
  QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) {
    const std::byte* own = job.constants + v * rescale_constants * vector_bytes;
    const auto factor = constant_at<Floats>(own, 5);
    const auto positive = constant_at<Floats>(own, 6);
    const Floats negative = Rectified ? positive : constant_at<Floats>(own, 7);
    QGRAPH_UNROLL for (int r = 0; r < Rows; ++r) {
      if (Stored) sums[r][v] = constant_at<Ints>(kept, r * Vectors + v);
      if (!Stored) store(kept + (r * Vectors + v) * vector_bytes, sums[r][v]);
      const Floats offset = sums[r][v] < 0 ? negative : positive;
      sums[r][v] = as<Ints>(dot(FloatDot{}, offset, __builtin_convertvector(sums[r][v], Floats), factor));
    }
  }
  QGRAPH_UNROLL for (int r = 0; r < Rows; ++r) {
    QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) sums[r][v] = truncate(as<Floats>(sums[r][v]));
  }
  const EstimateNarrower narrower{job.low, job.high, layer_estimate_error};
  std::byte* output = job.output + first * job.output_stride;
  constexpr int together = std::min(Rows, rows_together(Vectors));
  static_assert(Rows % together == 0);
  const bool adjacent = together > 1 && job.output_stride == Vectors * lanes && job.channels == Vectors * lanes;
  QGRAPH_UNROLL for (int r = 0; r < Rows; r += together, output += together * job.output_stride) {
    Ints group[together * Vectors];
    QGRAPH_UNROLL for (int at = 0; at < together * Vectors; ++at) group[at] = sums[r + at / Vectors][at % Vectors];
    const auto bytes = as<Ints>(narrower.bytes(group));
    if (adjacent) {
      store_first(output, bytes, together * Vectors * lanes);
    } else {
      store_rows<together, Vectors>(bytes, output, job.output_stride, job.channels);
    }
    job.doubts[doubts] = first + r;
    doubts += narrower.is_doubtful(group) ? 1 : 0;
  }
}

template <int Vectors, bool Rectified>
void rescale_bytes(const RescaleJob& job) {
  constexpr int batch = is_tuned ? tile_rows(Vectors) : 1;
  int row = 0;
  int doubts = 0;
  for (Ints sums[batch][Vectors]; row + batch <= job.rows; row += batch)
    estimate_rows<Rectified, true>(job, row, sums, doubts);
  for (Ints sums[1][Vectors]; batch > 1 && row < job.rows; ++row)
    estimate_rows<Rectified, true>(job, row, sums, doubts);
  if (doubts > 0) rescale_doubtful<Vectors>(job, doubts);
}

// The product with the mantissa distributes over the parts of a sum, so no 64-bit multiplication is needed.
template <class Out, int Vectors>
void rescale_wide(const RescaleJob& shared) {
  const RescaleJob job = shared;
  const Narrower<Out> narrower{job.zero, job.low, job.high};
  for (std::ptrdiff_t row = 0; row < job.rows; ++row) {
    Ints values[Vectors];
    QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) {
      const std::byte* constants = job.constants + v * rescale_constants * vector_bytes;
      std::byte* totals = job.totals + (row * Vectors + v) * 2 * vector_bytes;
      const std::byte* before = job.first_part ? constants + 2 * vector_bytes : totals;
      const Ints sums = load<Ints>(job.sums + (row * Vectors + v) * vector_bytes);
      Longs halves[2] = {multiply_even(sums, constant_at<Ints>(constants, 0)),
                         multiply_even(odd_lanes(sums), constant_at<Ints>(constants, 1))};
      QGRAPH_UNROLL for (int half = 0; half < 2; ++half) {
        halves[half] = (halves[half] << job.part_shift) + load<Longs>(before + half * vector_bytes);
        if (!job.last_part) store(totals + half * vector_bytes, halves[half]);
        halves[half] = halves[half] >> constant_at<Longs>(constants, 4 + half) << 32;
      }
      values[v] = as<Ints>(as<Uints>(high_halves(halves[0], halves[1])) - constant_at(constants, 6));
    }
    if (job.last_part) narrower(values, job.output + row * job.output_stride, job.channels);
  }
}

template <int Vectors>
void rescale_hybrid(const RescaleJob& shared) {
  const RescaleJob job = shared;
  for (std::ptrdiff_t row = 0; row < job.rows; ++row) {
    const Affine input = job.inputs[row * job.input_step];
    QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) {
      const std::byte* constants = job.constants + v * rescale_constants * vector_bytes;
      const Ints sums = load<Ints>(job.sums + (row * Vectors + v) * vector_bytes) -
                        constant_at<Ints>(constants, 0) * input.zero_point;
      const Floats product =
          unfused(__builtin_convertvector(sums, Floats) * (constant_at<Floats>(constants, 1) * input.scale));
      const Floats real =
          at_most(at_least(product + constant_at<Floats>(constants, 2), splat(job.clamp.low)), splat(job.clamp.high));
      store_first(job.output + row * job.output_stride + v * vector_bytes, real,
                  std::min(job.channels - v * lanes, lanes) * lane_bytes);
    }
  }
}
