// The least and greatest of some floats, and whether one is NaN, in one pass.

inline Extremes extremes(const float* values, std::size_t count) {
  constexpr std::size_t chains = 4;  // Independent ones, to hide the latency of a comparison.
  Extremes found;
  Floats low[chains];
  Floats high[chains];
  Uints magnitude{};  // As integers, NaNs lie above infinity.
  QGRAPH_UNROLL for (std::size_t chain = 0; chain < chains; ++chain) {
    low[chain] = splat(found.min);
    high[chain] = splat(found.max);
  }
  std::size_t at = 0;
  for (; at + chains * lanes <= count; at += chains * lanes) {
    QGRAPH_UNROLL for (std::size_t chain = 0; chain < chains; ++chain) {
      const auto next = load<Floats>(values + at + chain * lanes);
      low[chain] = next < low[chain] ? next : low[chain];
      high[chain] = next > high[chain] ? next : high[chain];
      magnitude = at_least(magnitude, as<Uints>(next) << 1);
    }
  }
  if (at > 0) {
    QGRAPH_UNROLL for (std::size_t chain = 1; chain < chains; ++chain) {
      low[0] = at_most(low[0], low[chain]);
      high[0] = at_least(high[0], high[chain]);
    }
    for (int lane = 0; lane < lanes; ++lane) {
      found.min = low[0][lane] < found.min ? low[0][lane] : found.min;
      found.max = high[0][lane] > found.max ? high[0][lane] : found.max;
      found.has_nan |= magnitude[lane] > 0xff000000U;
    }
  }
  for (; at < count; ++at) {
    found.min = values[at] < found.min ? values[at] : found.min;
    found.max = values[at] > found.max ? values[at] : found.max;
    found.has_nan |= __builtin_isnan(values[at]) != 0;
  }
  return found;
}
