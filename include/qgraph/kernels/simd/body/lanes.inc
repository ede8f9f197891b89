// Moves between lanes, and the ends of rows.

template <class V>
using LaneOf = std::remove_cvref_t<decltype(std::declval<V>()[0])>;

template <class V>
inline constexpr int lanes_of = sizeof(V) / sizeof(LaneOf<V>);

template <class T, int... Lane>
QGRAPH_INLINE Vector<T> numbered(std::integer_sequence<int, Lane...> /*lanes*/) {
  return Vector<T>{static_cast<T>(Lane)...};
}

// 0, 1, 2 and so on.
template <class T = std::int32_t>
QGRAPH_INLINE Vector<T> lane_numbers() {
  return numbered<T>(std::make_integer_sequence<int, lanes_of<Vector<T>>>{});
}

// Lanes `First`, `First + Step` and so on of two vectors in a row.
template <int First, int Step, class V, int... Lane>
QGRAPH_INLINE Lanes<LaneOf<V>, sizeof...(Lane)> pick_lanes(V a, V b, std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (First + Lane * Step)...);
}

// The sum of two vectors or, with `Largest`, the larger lanes. A NaN in `next` is then ignored. Integers wrap.
template <bool Largest, class V>
QGRAPH_INLINE V combine(V total, V next) {
  if constexpr (Largest) {
    return next > total ? next : total;
  } else if constexpr (std::same_as<LaneOf<V>, std::int32_t>) {
    using Wrapping = Lanes<std::uint32_t, lanes_of<V>>;
    return as<V>(as<Wrapping>(total) + as<Wrapping>(next));
  } else {
    return total + next;
  }
}

// combine() of all lanes.
template <bool Largest, class V>
QGRAPH_INLINE LaneOf<V> fold_lanes(V vector) {
  constexpr int half = lanes_of<V> / 2;
  if constexpr (half == 1) {
    return combine<Largest>(vector, __builtin_shufflevector(vector, vector, 1, 0))[0];
  } else {
    constexpr std::make_integer_sequence<int, half> some{};
    return fold_lanes<Largest>(
        combine<Largest>(pick_lanes<0, 1>(vector, vector, some), pick_lanes<half, 1>(vector, vector, some)));
  }
}

// fold_lanes() of as many vectors as there are lanes, each in its own lane. It overwrites them.
template <bool Largest, class V>
QGRAPH_INLINE V fold_each(V (&vectors)[lanes]) {
  constexpr std::make_integer_sequence<int, lanes> all{};
  // A tree, whose inner nodes take the places of the leaves that have been read.
  QGRAPH_UNROLL for (int at = 0; at < lanes - 1; ++at) {
    const V a = vectors[2 * at % lanes];
    const V b = vectors[(2 * at + 1) % lanes];
    vectors[at] = combine<Largest>(pick_lanes<0, 2>(a, b, all), pick_lanes<1, 2>(a, b, all));
  }
  return vectors[lanes - 2];
}

QGRAPH_INLINE Floats to_floats(Ints values) { return __builtin_convertvector(values, Floats); }

// One element for each lane, as a float.
template <class T>
QGRAPH_INLINE Floats load_floats(const T* from) {
  if constexpr (std::same_as<T, float>) {
    return load<Floats>(from);
  } else {
    return to_floats(load_widened(from));
  }
}

QGRAPH_INLINE Uints sign_of(Floats x) { return as<Uints>(x) & 0x80000000U; }
QGRAPH_INLINE Floats size_of(Floats x) { return as<Floats>(as<Uints>(x) & 0x7fffffffU); }
QGRAPH_INLINE Floats with_sign(Floats size, Uints sign) { return as<Floats>(as<Uints>(size) | sign); }

// A NaN stays, and so does the sign of a zero that equals a bound.
QGRAPH_INLINE Floats clamped(Floats x, Clamp<float> bounds) {
  return at_most(at_least(x, splat(bounds.low)), splat(bounds.high));
}

// Stores a vector, or as much of it as lies before `end`. Rows that are written in order need no other care for their
// last vector, since the next row overwrites the excess.
template <class V>
QGRAPH_INLINE void store_before(const void* end, void* to, V vector) {
  const std::ptrdiff_t room = static_cast<const std::byte*>(end) - static_cast<std::byte*>(to);
  if (room >= vector_bytes) [[likely]] {
    store(to, vector);
  } else {
    store_first(to, vector, static_cast<int>(room));
  }
}

// As store_before(), for lanes whose values fit the integer type `T`.
template <class T>
QGRAPH_INLINE void store_narrowed_before(const void* end, T* to, Ints values) {
  const auto room = static_cast<int>(std::min<std::ptrdiff_t>(static_cast<const T*>(end) - to, lanes));
  if constexpr (sizeof(T) == 1) {
    const Words words = pack_words(values & 0xff, values & 0xff);
    store_first(to, pack_bytes(words, words), room);
  } else {
    store_first(to, order_words(pack_words(values, values)), 2 * room);
  }
}

// Ties go away from zero. `x` is below 2^30 in size.
QGRAPH_INLINE Ints round_away(Floats x) { return truncate(x + with_sign(splat(0.49999997F), sign_of(x))); }
