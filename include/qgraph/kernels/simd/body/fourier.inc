// A real transform, as a complex one of half the length whose parts are the even and the odd values.

struct ComplexLanes {
  Floats real;
  Floats imaginary;

  QGRAPH_INLINE static ComplexLanes at(const float* all, std::int64_t index) {
    return {load<Floats>(all + 2 * index * lanes), load<Floats>(all + (2 * index + 1) * lanes)};
  }

  QGRAPH_INLINE void put(float* all, std::int64_t index) const {
    store(all + 2 * index * lanes, real);
    store(all + (2 * index + 1) * lanes, imaginary);
  }

  [[nodiscard]] QGRAPH_INLINE ComplexLanes turned(const float* root) const {
    return {real * root[0] - imaginary * root[1], real * root[1] + imaginary * root[0]};
  }
};

// The number whose bits, read backwards, are one more than those of `reversed`. It wraps at `count`.
QGRAPH_INLINE std::int64_t next_reversed(std::int64_t reversed, std::int64_t count) {
  std::int64_t bit = count / 2;
  for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
  return reversed | bit;
}

inline void transform_real(const FourierJob& shared) {
  const FourierJob job = shared;  // A copy, which no store can alias.
  const std::int64_t count = job.length / 2;
  // Halving the frequencies in each round leaves them in bit-reversed order.
  for (std::int64_t half = count / 2; half > 0; half /= 2) {
    for (std::int64_t at = 0; at < half; ++at) {
      const float root[2] = {job.roots[2 * at * (count / half)], job.roots[2 * at * (count / half) + 1]};
      for (std::int64_t first = at; first < count; first += 2 * half) {
        const ComplexLanes a = ComplexLanes::at(job.values, first);
        const ComplexLanes b = ComplexLanes::at(job.values, first + half);
        ComplexLanes{a.real + b.real, a.imaginary + b.imaginary}.put(job.values, first);
        ComplexLanes{a.real - b.real, a.imaginary - b.imaginary}.turned(root).put(job.values, first + half);
      }
    }
  }
  // Frequencies k and count - k part into the transforms of the even and the odd values. Inverting the bits of k - 1
  // gives count - k.
  for (std::int64_t k = 0, own = 0, before = count - 1; k <= count / 2; ++k) {
    const ComplexLanes a = ComplexLanes::at(job.values, own);
    const ComplexLanes b = ComplexLanes::at(job.values, count - 1 - before);
    const ComplexLanes even{0.5F * (a.real + b.real), 0.5F * (a.imaginary - b.imaginary)};
    const ComplexLanes odd =
        ComplexLanes{0.5F * (a.imaginary + b.imaginary), 0.5F * (b.real - a.real)}.turned(job.roots + 2 * k);
    ComplexLanes{even.real - odd.real, odd.imaginary - even.imaginary}.put(job.results, count - k);
    ComplexLanes{even.real + odd.real, even.imaginary + odd.imaginary}.put(job.results, k);
    before = own;
    own = next_reversed(own, count);
  }
}

inline const FourierRoutines& all_fourier_routines() {
  static constexpr FourierRoutines routines{lanes, &transform_real};
  return routines;
}
