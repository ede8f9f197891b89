// Sums and extremes of rows, columns and windows.

// The sum of `T`, in 32-bit lanes, or its largest value, in lanes of its own width.
template <class T, bool Largest>
struct Folding {
  using Lane = std::conditional_t<Largest || std::same_as<T, float>, T, std::int32_t>;
  using V = Vector<Lane>;
  static constexpr int width = lanes_of<V>;

  std::uint32_t flip;

  QGRAPH_INLINE static V start() { return splat<Lane>(Largest ? std::numeric_limits<Lane>::lowest() : 0); }

  [[nodiscard]] QGRAPH_INLINE V flipped(V values) const { return Largest ? as<V>(as<Uints>(values) ^ flip) : values; }

  [[nodiscard]] QGRAPH_INLINE V read(const T* from) const {
    if constexpr (std::same_as<T, Lane>) {
      return flipped(load<V>(from));
    } else {
      return load_widened(from);
    }
  }
};

template <class T, bool Largest>
void fold_rows(const FoldJob& shared) {
  const FoldJob job = shared;  // A copy, which no store can alias.
  using Way = Folding<T, Largest>;
  using Lane = typename Way::Lane;
  const Way way{job.flip};
  const std::int64_t last = (job.columns - 1) / Way::width * Way::width;
  const auto in_row = lane_numbers<Lane>() < static_cast<Lane>(job.columns - last);
  const auto* row = reinterpret_cast<const T*>(job.input);
  for (std::int64_t index = 0; index < job.rows; ++index, row += job.stride) {
    auto totals = combine<Largest>(Way::start(), in_row ? way.read(row + last) : Way::start());
    for (std::int64_t at = 0; at < last; at += Way::width) totals = combine<Largest>(totals, way.read(row + at));
    store(job.totals + index * std::int64_t{sizeof(Lane)}, way.flipped(splat(fold_lanes<Largest>(totals)))[0]);
  }
}

// It takes a few rows at a time, so that it reads memory in order.
template <class T, bool Largest>
void fold_columns(const FoldJob& shared) {
  const FoldJob job = shared;
  using Way = Folding<T, Largest>;
  constexpr int together = is_tuned ? 8 : 2;
  const Way way{job.flip};
  for (std::int64_t row = 0; row < job.rows; row += together) {
    const T* from = reinterpret_cast<const T*>(job.input) + row * job.stride;
    std::byte* kept = job.totals;
    for (std::int64_t at = 0; at < job.columns; at += Way::width, kept += vector_bytes) {
      auto totals = row > 0 || job.continues ? way.flipped(load<typename Way::V>(kept)) : Way::start();
      QGRAPH_UNROLL for (int down = 0; down < together; ++down) {
        if (row + down >= job.rows) break;
        totals = combine<Largest>(totals, way.read(from + down * job.stride + at));
      }
      store(kept, way.flipped(totals));
    }
  }
}

template <class T, bool Largest, class V>
QGRAPH_INLINE void store_pooled(const PoolJob& job, V totals, std::int64_t taps, const T* end, T* to) {
  if constexpr (Largest) {
    const V bounded =
        at_most(at_least(totals, splat(static_cast<T>(job.clamp.low))), splat(static_cast<T>(job.clamp.high)));
    store_before(end, to, Folding<T, true>{job.flip}.flipped(bounded));
  } else if constexpr (std::same_as<T, float>) {
    store_before(end, to, clamped(totals / static_cast<float>(taps), job.clamp));
  } else {  // A float quotient of numbers this small never rounds up to a whole one.
    const Floats sums = to_floats(totals);
    const Floats nudged = sums + with_sign(splat(static_cast<float>(taps >> 1)), sign_of(sums));
    store_narrowed_before(end, to, truncate(clamped(nudged / static_cast<float>(taps), job.clamp)));
  }
}

// The taps of one window, from its first channel on.
template <class T>
struct Taps {
  const T* corner;
  std::int64_t height;
  std::int64_t width;
  std::int64_t row_length;
};

// Several vectors of channels at once do not wait for each other.
template <int Vectors, bool Largest, class T>
QGRAPH_INLINE void pool_channels(const PoolJob& job, Taps<T> taps, std::int64_t first, const T* end, T* output) {
  using Way = Folding<T, Largest>;
  const Way way{job.flip};
  typename Way::V totals[Vectors];
  QGRAPH_UNROLL for (auto& total : totals) total = Way::start();
  for (std::int64_t row = 0; row < taps.height; ++row) {
    const T* tap = taps.corner + row * taps.row_length + first;
    for (std::int64_t column = 0; column < taps.width; ++column, tap += job.channels) {
      QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) totals[v] =
          combine<Largest>(totals[v], way.read(tap + v * Way::width));
    }
  }
  QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) {
    store_pooled<T, Largest>(job, totals[v], taps.height * taps.width, end, output + first + v * Way::width);
  }
}

template <class T, bool Largest>
void pool(const PoolJob& shared) {
  const PoolJob job = shared;
  constexpr int step = Folding<T, Largest>::width;
  const WindowAxis& down = job.window.y;
  const WindowAxis& across = job.window.x;
  const std::int64_t row_length = across.input * job.channels;
  T* output = reinterpret_cast<T*>(job.output);
  const T* end = output + (job.last - job.first) * across.output * job.channels;
  for (std::int64_t line = job.first; line < job.last; ++line) {
    const int y = static_cast<int>(line % down.output);
    const int top = std::max(down.source(y, 0), 0);
    const std::int64_t height = std::min(down.source(y, down.taps), down.input) - top;
    const T* rows =
        reinterpret_cast<const T*>(job.input) + (line / down.output * down.input + top - job.input_row) * row_length;
    for (int x = 0; x < across.output; ++x, output += job.channels) {
      const int left = std::max(across.source(x, 0), 0);
      const std::int64_t width = std::min(across.source(x, across.taps), across.input) - left;
      const Taps<T> taps{rows + left * job.channels, height, width, row_length};
      std::int64_t at = 0;
      for (; is_tuned && at + 3 * step < job.channels; at += 4 * step)
        pool_channels<4, Largest>(job, taps, at, end, output);
      for (; at < job.channels; at += step) pool_channels<1, Largest>(job, taps, at, end, output);
    }
  }
}

// The largest value so far in each lane, and where it first came. Nothing replaces a NaN, and a NaN replaces nothing.
struct Leader {
  Floats values;
  Ints positions;

  QGRAPH_INLINE void offer(Floats next, Ints at) {
    positions = next > values ? at : positions;
    values = combine<true>(values, next);
  }
};

template <class T>
QGRAPH_INLINE Floats load_flipped(const T* from, std::uint32_t flip) {
  return as<Floats>(as<Uints>(load_floats(from)) ^ flip);
}

// One element of each of `lanes` rows.
template <class T, int... Lane>
QGRAPH_INLINE Floats load_column(const T* from, std::int64_t stride, std::uint32_t flip,
                                 std::integer_sequence<int, Lane...> /*lanes*/) {
  using Lanes32 = Vector<std::conditional_t<std::same_as<T, float>, float, std::int32_t>>;
  return as<Floats>(as<Uints>(__builtin_convertvector((Lanes32{from[Lane * stride]...}), Floats)) ^ flip);
}

template <class T>
void find_in_rows(const FoldJob& shared) {
  const FoldJob job = shared;
  const auto columns = static_cast<std::int32_t>(job.columns);
  std::int64_t first = 0;
  // Short rows take a lane each, which saves comparing across lanes.
  for (; columns <= 6 && first + lanes <= job.rows; first += lanes) {
    constexpr std::make_integer_sequence<int, lanes> all{};
    const T* from = reinterpret_cast<const T*>(job.input) + first * job.stride;
    Leader leader{load_column(from, job.stride, job.flip, all), Ints{}};
    for (std::int32_t at = 1; at < columns; ++at)
      leader.offer(load_column(from + at, job.stride, job.flip, all), splat(at));
    store(job.totals + first * lane_bytes, leader.positions);
  }
  for (; first < job.rows; first += lanes) {
    const auto rows = static_cast<int>(std::min<std::int64_t>(job.rows - first, lanes));
    Leader leaders[lanes];
    Floats values[lanes];
    Ints positions[lanes];
    for (int index = 0; index < lanes; ++index) {
      const T* row = reinterpret_cast<const T*>(job.input) + (first + std::min(index, rows - 1)) * job.stride;
      Leader leader{splat(job.flip != 0 ? -static_cast<float>(*row) : static_cast<float>(*row)), Ints{}};
      for (std::int32_t at = 0; at < columns && index < rows; at += lanes) {
        const Ints next = lane_numbers() + at;
        leader.offer(next < columns ? load_flipped(row + at, job.flip) : leader.values, next);
      }
      leaders[index] = leader;
      values[index] = leader.values;
    }
    float tops[lanes];
    store(tops, fold_each<true>(values));
    for (int index = 0; index < lanes; ++index)
      positions[index] = leaders[index].values < tops[index] ? splat(-columns) : -leaders[index].positions;
    store_first(job.totals + first * lane_bytes, -fold_each<true>(positions), rows * lane_bytes);
  }
}

template <class T>
void find_in_columns(const FoldJob& shared) {
  const FoldJob job = shared;
  for (std::int64_t at = 0; at < job.columns; at += lanes) {
    const T* from = reinterpret_cast<const T*>(job.input) + at;
    Leader leader{load_flipped(from, job.flip), Ints{}};
    for (std::int32_t row = 1; row < job.rows; ++row)
      leader.offer(load_flipped(from + row * job.stride, job.flip), splat(row));
    store(job.totals + at * lane_bytes, leader.positions);
  }
}

template <class T, bool Largest>
constexpr Fold own_fold() {
  using In = std::conditional_t<Largest && sizeof(T) == 1, std::uint8_t, T>;
  using Lane = typename Folding<In, Largest>::Lane;
  return {&fold_rows<In, Largest>, &fold_columns<In, Largest>, &fold_columns<Lane, Largest>, &pool<In, Largest>,
          sizeof(Lane)};
}

template <class T>
constexpr Fold search_of() {
  return {&find_in_rows<T>, &find_in_columns<T>, nullptr, nullptr, lane_bytes};
}

// A template, so that a source that only includes this does not instantiate the routines.
template <class Byte = std::uint8_t, class Signed = std::int8_t, class Word = std::int16_t, class Real = float>
const FoldRoutines& all_fold_routines() {
  static constexpr FoldRoutines routines{
      {own_fold<Byte, false>(), own_fold<Signed, false>(), own_fold<Word, false>(), own_fold<Real, false>()},
      {own_fold<Byte, true>(), own_fold<Signed, true>(), own_fold<Word, true>(), own_fold<Real, true>()},
      {search_of<Byte>(), search_of<Signed>(), search_of<Word>(), search_of<Real>()},
      &softmax<false>,
      &softmax<true>,
      &divide_by_root,
      &standardize_columns};
  return routines;
}
