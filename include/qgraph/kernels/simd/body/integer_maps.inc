// Elementwise functions whose results are quantized. Each map gives its values without the output's zero point.

template <class T>
struct QuantizeMap {
  float scale;
  Narrower<T> narrower;

  QGRAPH_INLINE static QuantizeMap of(const void* constants) {
    const Affine to = *static_cast<const Affine*>(constants);
    return {to.scale, {to.zero_point, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()}};
  }

  QGRAPH_INLINE Ints operator()(const MapJob& job, std::int64_t at) const {
    const Floats steps = load<Floats>(job.in<float>(0) + at) / scale;
    return round_away(bounded(size_of(steps) >= 0 ? steps : Floats{}, -0x1p20F, 0x1p20F));  // NaN is 0.
  }
};

// TwoSlopes or, `WithAlpha`, PRelu.
template <class In, class Out, bool WithAlpha>
struct SlopesMap {
  SlopeConstants own;
  MultiplierLanes positive;
  MultiplierLanes negative;
  Narrower<Out> narrower;
  bool straight;

  QGRAPH_INLINE static SlopesMap of(const void* constants) {
    const SlopeConstants& given = *static_cast<const SlopeConstants*>(constants);
    return {given,
            MultiplierLanes::all(given.positive),
            MultiplierLanes::all(given.negative),
            {given.zero, given.low, given.high},
            !WithAlpha && given.positive == given.negative && given.negative_sign == 1};
  }

  QGRAPH_INLINE Ints operator()(const MapJob& job, std::int64_t at) const {
    if constexpr (sizeof(In) == lane_bytes) {
      return positive(as<Ints>(load<Uints>(job.in<In>(0) + at) - static_cast<std::uint32_t>(own.inputs[0].zero_point)));
    } else {
      const Ints values = load_widened(job.in<In>(0) + at) - own.inputs[0].zero_point;
      const Ints above = positive(values);
      if (straight) return above;
      const Ints factors =
          WithAlpha ? load_widened(job.in<In>(1) + at) - own.inputs[1].zero_point : splat(own.negative_sign);
      return values >= 0 ? above : negative(values * factors);
    }
  }

  [[nodiscard]] QGRAPH_INLINE Ints estimate(const MapJob& job, std::int64_t at) const requires WithAlpha {
    const Ints values = load_widened(job.in<In>(0) + at) - own.inputs[0].zero_point;
    const Ints products = values * (load_widened(job.in<In>(1) + at) - own.inputs[1].zero_point);
    return values >= 0 ? estimate_scaled(values, own.estimates[0]) : estimate_scaled(products, own.estimates[1]);
  }
};

template <class T>
struct SquaredDifferenceMap {
  SlopeConstants own;
  MultiplierLanes multipliers[3];
  Narrower<T> narrower;

  QGRAPH_INLINE static SquaredDifferenceMap of(const void* constants) {
    const SlopeConstants& given = *static_cast<const SlopeConstants*>(constants);
    return {given,
            {MultiplierLanes::all(given.inputs[0].multiplier), MultiplierLanes::all(given.inputs[1].multiplier),
             MultiplierLanes::all(given.positive)},
            {given.zero, given.low, given.high}};
  }

  [[nodiscard]] QGRAPH_INLINE Ints aligned(const MapJob& job, std::size_t input, std::int64_t at) const {
    const Ints values = load_widened(job.in<T>(input) + at) - own.inputs[input].zero_point;
    return multipliers[input](as<Ints>(as<Uints>(values) << own.inputs[input].fraction_bits));
  }

  [[nodiscard]] QGRAPH_INLINE Ints squares(const MapJob& job, std::int64_t at) const {
    const Ints difference = aligned(job, 0, at) - aligned(job, 1, at);
    return difference * difference;
  }

  QGRAPH_INLINE Ints operator()(const MapJob& job, std::int64_t at) const { return multipliers[2](squares(job, at)); }

  [[nodiscard]] QGRAPH_INLINE Ints estimate(const MapJob& job, std::int64_t at) const {
    return estimate_scaled(squares(job, at), own.estimates[0]);
  }
};

template <int... Lane>
QGRAPH_INLINE Ints load_pairs(const std::int16_t* table, const std::uint32_t* at,
                              std::integer_sequence<int, Lane...> /*lanes*/) {
  return Ints{load<std::int32_t>(table + at[Lane])...};
}

// Entries `at` and `at + 1` of a table of 16-bit values, in the two halves of each lane.
QGRAPH_INLINE Ints look_up_pairs(const void* table, Ints at) {
  std::uint32_t indices[lanes];
  store(indices, at);
  asm("" : "+m"(indices));  // Loading them is quicker than taking them out of the vector.
  return load_pairs(static_cast<const std::int16_t*>(table), indices, std::make_integer_sequence<int, lanes>{});
}

QGRAPH_INLINE Ints low_word(Ints values) { return as<Ints>(as<Uints>(values) << 16) >> 16; }

struct InterpolationMap {
  const InterpolatedTable* table;
  Narrower<std::int16_t> narrower;

  QGRAPH_INLINE static InterpolationMap of(const void* constants) {
    return {static_cast<const InterpolatedTable*>(constants), {0, -32768, 32767}};
  }

  QGRAPH_INLINE Ints operator()(const MapJob& job, std::int64_t at) const {
    const Ints values = load_widened(job.in<std::int16_t>(0) + at);
    const Ints pairs = look_up_pairs(table->knots.data(), (values >> 7) + 256);
    const Ints rise = low_word((pairs >> 16) - low_word(pairs));
    return low_word(low_word(pairs) + ((rise * (values & 127) + 64) >> 7));
  }
};

struct SigmoidMap {
  const std::uint16_t* knots;
  SigmoidArgument argument;
  bool is_tanh;
  Narrower<std::int16_t> narrower;

  QGRAPH_INLINE static SigmoidMap of(const void* constants) {
    const WordSigmoid& given = *static_cast<const WordSigmoid*>(constants);
    return {given.table.knots().data(), given.argument, given.is_tanh, {0, -32768, 32767}};
  }

  QGRAPH_INLINE Ints operator()(const MapJob& job, std::int64_t at) const {
    const auto half = static_cast<std::int32_t>((1U << static_cast<unsigned>(argument.shift)) / 2);
    const Ints values = (load_widened(job.in<std::int16_t>(0) + at) * argument.multiplier + half) >> argument.shift;
    const Ints size = values < 0 ? -values : values;
    const int bits = is_tanh ? 8 : 9;
    const Ints pairs = look_up_pairs(knots, at_most(size >> bits, splat(254)));
    const Ints knot = pairs & 0xffff;
    const Ints inside = (knot << bits) + (size & ((1 << bits) - 1)) * (((pairs >> 16) & 0xffff) - knot);
    const Ints upper = size >> bits < 255 ? inside : splat(is_tanh ? 65535 << 8 : 32767 << 10);
    if (is_tanh) return low_word((values >= 0 ? upper - (1 << 23) + 128 : 127 + (1 << 23) - upper) >> 8);
    return low_word((values >= 0 ? upper + 512 : (1 << 25) - upper + 511) >> 10);
  }
};

template <class Map, class Out>
[[gnu::noinline]] void map_to_integers(const MapJob& shared) {
  const MapJob job = shared;  // Copies, which no store can alias.
  const Map map = Map::of(job.constants);
  const std::int64_t last = job.count - 1;  // Reading from there on stays within a vector of the end.
  for (std::int64_t at = 0; at < job.count; at += 2 * lanes) {
    const Ints values[2] = {map(job, at), map(job, std::min(at + lanes, last))};
    map.narrower(values, job.output + at * std::int64_t{sizeof(Out)},
                 static_cast<int>(std::min<std::int64_t>(job.count - at, 2 * lanes)));
  }
}

// The same for a Map of two inputs that can estimate its 8-bit results, as RescaleJob explains.
template <class Map, class T>
void map_by_estimates(const MapJob& shared) {
  const MapJob job = shared;  // Copies, which no store can alias.
  const Map map = Map::of(job.constants);
  const EstimateNarrower narrower{map.own.low, map.own.high, layer_estimate_error};
  for (std::int64_t at = 0; at < job.count; at += vector_bytes) {
    Ints estimates[lane_bytes];
    QGRAPH_UNROLL for (int v = 0; v < lane_bytes; ++v) estimates[v] = map.estimate(job, at + v * lanes);
    const auto count = static_cast<int>(std::min<std::int64_t>(job.count - at, vector_bytes));
    if (narrower.is_doubtful(estimates)) [[unlikely]] {
      map_to_integers<Map, T>({job.constants, {job.inputs[0] + at, job.inputs[1] + at}, count, job.output + at});
    } else {
      store_first(job.output + at, narrower.bytes(estimates), count);
    }
  }
}

template <class Map, class T>
constexpr MapRoutine quickest_map() {
  if constexpr (sizeof(T) == 1 && is_tuned) {
    return &map_by_estimates<Map, T>;
  } else {
    return &map_to_integers<Map, T>;
  }
}

template <class Out>
inline constexpr MapRoutine from_sums = &map_to_integers<SlopesMap<std::int32_t, Out, false>, Out>;

inline void map_by_table(const MapJob& shared) {
  const MapJob job = shared;  // Copies, which no store can alias.
  std::uint8_t table[256];
  __builtin_memcpy(table, job.constants, sizeof(table));
  for (std::int64_t at = 0; at < job.count; at += vector_bytes) {
    store_before(job.output + job.count, job.output + at,
                 look_up(table, load<Vector<std::uint8_t>>(job.inputs[0] + at)));
  }
}

template <class T, class Other = std::conditional_t<sizeof(T) == 1, std::int16_t, std::uint8_t>>
constexpr QuantizedMaps quantized_maps() {
  return {&map_to_integers<QuantizeMap<T>, T>, &map_to_floats<DequantizeMap<T>>,
          &map_to_integers<SlopesMap<T, Other, false>, Other>, quickest_map<SlopesMap<T, T, true>, T>(),
          quickest_map<SquaredDifferenceMap<T>, T>()};
}

template <int... Which>
constexpr MapRoutines make_maps(std::integer_sequence<int, Which...> /*formulas*/) {
  using Word = std::int16_t;
  return {{&map_to_floats<FormulaMap<static_cast<Formula>(Which)>>...},
          {quantized_maps<std::uint8_t>(), quantized_maps<std::int8_t>(), quantized_maps<Word>()},
          &map_to_integers<SlopesMap<Word, Word, false>, Word>,
          &map_to_integers<InterpolationMap, Word>,
          &map_to_integers<SigmoidMap, Word>};
}

// A template, so that a source that only includes this does not instantiate the routines.
template <int Formulas = static_cast<int>(Formula::count)>
const MapRoutines& all_maps() {
  static constexpr MapRoutines routines = make_maps(std::make_integer_sequence<int, Formulas>{});
  return routines;
}
