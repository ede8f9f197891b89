// The gates of an LSTM.

inline void update_floats(const GateJob<float>& job) {
  for (int at = 0; at < job.cells; at += lanes) {
    const Floats kept = logistic(load<Floats>(job.sums[1] + at));
    const Floats admitted = job.sums[0] != nullptr ? logistic(load<Floats>(job.sums[0] + at)) : 1 - kept;
    const Floats next = kept * load<Floats>(job.cell_state + at) + admitted * tanh(load<Floats>(job.sums[2] + at));
    store_before(job.cell_state + job.cells, job.cell_state + at, clamped(next, job.cell_clamp));
  }
}

inline void emit_floats(const GateJob<float>& job) {
  for (int at = 0; at < job.cells; at += lanes) {
    store(job.hidden + at, logistic(load<Floats>(job.sums[3] + at)) * tanh(load<Floats>(job.cell_state + at)));
  }
}

QGRAPH_INLINE Ints within(Ints values, std::int32_t low, std::int32_t high) {
  return at_most(at_least(values, splat(low)), splat(high));
}

// What follows is fixed_point_math.hpp for int16, with each value in a 32-bit lane.

QGRAPH_INLINE Ints saturated(Ints values) { return within(values, -32768, 32767); }

QGRAPH_INLINE Ints times(Ints a, Ints b) { return (a * b + (1 << 14)) >> 15; }

QGRAPH_INLINE Ints shifted_right(Ints values, int bits) {
  return (values + (1 << (bits - 1)) + (values >> 31)) >> bits;
}

QGRAPH_INLINE Ints word_constant(std::int32_t wide) { return splat<std::int32_t>(fixed::constant<std::int16_t>(wide)); }

// `2 / (1 + exp(-|values|))` in Q2, where no value is 0.
[[gnu::noinline]] inline Ints twice_logistic(Ints values, int integer_bits) {
  const Ints negative = values < 0 ? values : -values;
  const int quarter_bit = 13 - integer_bits;
  const Ints fraction = (negative & ((1 << quarter_bit) - 1)) - (1 << quarter_bit);
  const Ints quarters = (fraction - negative) >> quarter_bit;
  const Ints x = as<Ints>(as<Uints>(fraction) << integer_bits) + word_constant(1 << 28);
  const Ints x2 = times(x, x);
  const Ints x3_and_x4 = shifted_right(times(x2, x2), 2) + times(x2, x);
  const Ints series = x + shifted_right(times(x3_and_x4, word_constant(fixed::third)) + x2, 1);
  const Ints centre = word_constant(fixed::exp_of_minus_eighth);
  Ints exponential = at_most(centre + times(centre, series), splat(32767));
  QGRAPH_UNROLL for (int bit = 0; bit < 7; ++bit) {
    if (bit >= integer_bits + 2) break;
    const Ints factor = word_constant(fixed::exps_of_quarters[static_cast<std::size_t>(bit)]);
    exponential = (quarters & (1 << bit)) != 0 ? times(exponential, factor) : exponential;
  }
  const Ints half = ((quarters < 128 ? exponential : Ints{}) + 32768) >> 1;
  Ints estimate = word_constant(fixed::newton_start[0]) + times(half, word_constant(fixed::newton_start[1]));
  QGRAPH_UNROLL for (int round = 0; round < 3; ++round) {
    estimate += times(estimate, word_constant(1 << 29) - times(half, estimate)) * 4;
  }
  return estimate;
}

QGRAPH_INLINE Ints word_logistic(const std::int16_t* sums) {
  const Ints values = load_widened(sums);
  const Ints upper = saturated(twice_logistic(values, 3) * 2);
  return values == 0 ? splat(16384) : (values > 0 ? upper : 32767 - upper);
}

QGRAPH_INLINE Ints word_tanh(const std::int16_t* from, int integer_bits) {
  const Ints values = load_widened(from);
  const Ints size = saturated((twice_logistic(values, integer_bits + 1) - word_constant(1 << 29)) * 4);
  return values == 0 ? Ints{} : (values > 0 ? size : -size);
}

inline void sum_words(const GateSumJob& job) {
  const MultiplierLanes direct = MultiplierLanes::all(job.multipliers[0]);
  const MultiplierLanes recurrent = MultiplierLanes::all(job.multipliers[1]);
  const std::int32_t limit = job.composed ? 1 << 15 : 1 << 17;
  for (int at = 0; at < job.cells; at += lanes) {
    const Ints sums = saturated(direct(load<Ints>(job.products[0] + at))) +
                      within(recurrent(load<Ints>(job.products[1] + at)), -limit, limit - 1);
    store_narrowed_before(job.sums + job.cells, job.sums + at, saturated(sums));
  }
}

inline void update_words(const GateJob<std::int16_t>& job) {
  for (int at = 0; at < job.cells; at += lanes) {
    const Ints kept = word_logistic(job.sums[1] + at);
    const Ints admitted = job.sums[0] != nullptr ? word_logistic(job.sums[0] + at) : 32767 - kept;
    const Ints next = shifted_right(kept * load_widened(job.cell_state + at), 15) +
                      shifted_right(admitted * word_tanh(job.sums[2] + at, 3), 30 + job.cell_exponent);
    store_narrowed_before(job.cell_state + job.cells, job.cell_state + at,
                          within(next, job.cell_clamp.low, job.cell_clamp.high));
  }
}

inline void emit_words(const GateJob<std::int16_t>& job) {
  const MultiplierLanes to_hidden = MultiplierLanes::all(job.to_hidden);
  for (int at = 0; at < job.cells; at += lanes) {
    const Ints product = word_logistic(job.sums[3] + at) * word_tanh(job.cell_state + at, 15 + job.cell_exponent);
    const Ints hidden = within(to_hidden(product), -128 - job.hidden_zero, 127 - job.hidden_zero) + job.hidden_zero;
    store_narrowed_before(job.hidden + at + lanes, job.hidden + at, hidden);
  }
}

inline const GateRoutines& all_gate_routines() {
  static constexpr GateRoutines routines{&update_floats, &emit_floats, &sum_words, &update_words, &emit_words};
  return routines;
}
