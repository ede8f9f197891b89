// Quantized sums and products of two tensors.

template <class T>
[[gnu::noinline]] void binary_exactly(const BinaryConstants& constants, const T* left, const T* right, T* output,
                                      std::ptrdiff_t count, std::ptrdiff_t left_step, std::ptrdiff_t right_step) {
  constexpr int vectors = is_tuned ? lane_bytes / sizeof(T) : 1;
  const BinaryConstants own = constants;  // A copy, which no store can alias.
  const MultiplierLanes multipliers[3] = {MultiplierLanes::all(own.inputs[0].multiplier),
                                          MultiplierLanes::all(own.inputs[1].multiplier),
                                          MultiplierLanes::all(own.multiplier)};
  for (std::ptrdiff_t at = 0; at < count; at += vectors * lanes) {
    Ints values[vectors];
    QGRAPH_UNROLL for (int v = 0; v < vectors; ++v) {
      Ints a = load_widened(left + at * left_step + v * lanes) - own.inputs[0].zero_point;
      Ints b = load_widened(right + at * right_step + v * lanes) - own.inputs[1].zero_point;
      if (!own.is_product) {
        a = multipliers[0](as<Ints>(as<Uints>(a) << own.inputs[0].fraction_bits));
        b = multipliers[1](as<Ints>(as<Uints>(b) << own.inputs[1].fraction_bits));
      }
      values[v] = multipliers[2](own.is_product ? a * b : wrapping_add(a, own.sign > 0 ? b : -b));
    }
    Narrower<T>{own.zero, own.low, own.high}(values, output + at,
                                             static_cast<int>(std::min<std::ptrdiff_t>(count - at, vectors * lanes)));
  }
}

QGRAPH_INLINE Ints estimate_sum(const BinaryConstants& sum, Ints left, Ints right) {
  const Floats first = dot(FloatDot{}, splat(sum.offset), __builtin_convertvector(left, Floats), splat(sum.factors[0]));
  return truncate(dot(FloatDot{}, first, __builtin_convertvector(right, Floats), splat(sum.factors[1])));
}

QGRAPH_INLINE Ints estimate_product(const BinaryConstants& constants, Ints left, Ints right) {
  const Ints product = (left - constants.inputs[0].zero_point) * (right - constants.inputs[1].zero_point);
  return estimate_scaled(product, constants.product);
}

template <class T>
void binary(const BinaryConstants& constants, const BinaryRow<T>& row) {
  const Vector<T> repeated[2] = {splat(*row.inputs[0]), splat(*row.inputs[1])};
  const std::ptrdiff_t left_step = row.steps[0];
  const std::ptrdiff_t right_step = row.steps[1];
  const T* left = left_step != 0 ? row.inputs[0] : reinterpret_cast<const T*>(&repeated[0]);
  const T* right = right_step != 0 ? row.inputs[1] : reinterpret_cast<const T*>(&repeated[1]);
  T* output = row.output;
  if (sizeof(T) == 2 || constants.error == 0)
    return binary_exactly(constants, left, right, output, row.count, left_step, right_step);

  const BinaryConstants own = constants;
  const EstimateNarrower narrower{own.low, own.high, own.error};
  for (std::ptrdiff_t at = 0, count = row.count; at < count; at += vector_bytes) {
    const T* a = left + at * left_step;
    const T* b = right + at * right_step;
    Ints estimates[lane_bytes];
    if (own.is_product) {
      QGRAPH_UNROLL for (int v = 0; v < lane_bytes; ++v) estimates[v] =
          estimate_product(own, load_widened(a + v * lanes), load_widened(b + v * lanes));
    } else {
      QGRAPH_UNROLL for (int v = 0; v < lane_bytes; ++v) estimates[v] =
          estimate_sum(own, load_widened(a + v * lanes), load_widened(b + v * lanes));
    }
    const auto size = static_cast<int>(std::min<std::ptrdiff_t>(count - at, vector_bytes));
    if (narrower(estimates, output + at, size)) [[unlikely]]
      binary_exactly(constants, a, b, output + at, size, 1, 1);
  }
}
