// The vector types and plain moves of an instruction set that has defined `vector_bytes`.

template <class T>
using Vector = Lanes<T, vector_bytes / sizeof(T)>;

using Floats = Vector<float>;
using Words = Vector<std::int16_t>;
using Ints = Vector<std::int32_t>;
using Uints = Vector<std::uint32_t>;  // For sums that may wrap.
using Longs = Vector<std::uint64_t>;

inline constexpr int lanes = vector_bytes / lane_bytes;

template <class V>
QGRAPH_INLINE V load(const void* from) {
  V vector;
  __builtin_memcpy(&vector, from, sizeof(V));
  return vector;
}

template <class V>
QGRAPH_INLINE void store(void* to, V vector) {
  __builtin_memcpy(to, &vector, sizeof(V));
}

// Into the second cache. The address may lie past an array, where no pointer may.
QGRAPH_INLINE void prefetch(std::uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(performance-no-int-to-ptr)
}

template <class T>
QGRAPH_INLINE Vector<T> splat(T value) {
  return value - Vector<T>{};
}

// The same bits as another type.
template <class To, class From>
QGRAPH_INLINE To as(From vector) {
  return reinterpret_cast<To>(vector);
}

// A NaN in `vector` stays.
template <class V>
QGRAPH_INLINE V at_least(V vector, V low) {
  return vector < low ? low : vector;
}

template <class V>
QGRAPH_INLINE V at_most(V vector, V high) {
  return vector > high ? high : vector;
}

QGRAPH_INLINE Ints wrapping_add(Ints a, Ints b) { return as<Ints>(as<Uints>(a) + as<Uints>(b)); }
