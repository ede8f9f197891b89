// Products of matrices that are not packed.

// A tile that passes the last row repeats that row, and does not store it again.
template <class Kind, int Rows, int Vectors>
[[gnu::noinline]] void multiply_in_place(const MatMulJob& job, std::int64_t row, std::int64_t column) {
  using Sum = typename Kind::Sum;
  using V = Vector<Sum>;
  const Sum* left[Rows];
  V sums[Rows][Vectors];
  QGRAPH_UNROLL for (int r = 0; r < Rows; ++r) {
    const std::int64_t own = std::min(row + r, job.rows - 1);
    left[r] = static_cast<const Sum*>(job.left) + own * job.left_stride;
    QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) {
      const std::int64_t at = own * job.start_stride + column + v * lanes;
      sums[r][v] = job.start != nullptr ? load<V>(static_cast<const Sum*>(job.start) + at) : V{};
    }
  }
  const Sum* right = static_cast<const Sum*>(job.right) + column;
  const std::int64_t step = job.left_step;
  const std::int64_t stride = job.right_stride;
  for (std::int64_t at = 0, end = job.depth * step; at < end; at += step, right += stride) {
    V weights[Vectors];
    QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) weights[v] = load<V>(right + v * lanes);
    QGRAPH_UNROLL for (int r = 0; r < Rows; ++r) {
      const V inputs = splat(load<Sum>(left[r] + at));
      QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) sums[r][v] = dot(Kind{}, sums[r][v], inputs, weights[v]);
    }
  }
  const auto last = static_cast<int>(std::min<std::int64_t>(job.columns - column - (Vectors - 1) * lanes, lanes));
  const std::int64_t rows = job.rows - row;
  const std::int64_t output_stride = job.output_stride;
  Sum* to = static_cast<Sum*>(job.output) + row * output_stride + column;
  QGRAPH_UNROLL for (int r = 0; r < Rows; ++r) {
    if (r >= rows) break;
    QGRAPH_UNROLL for (int v = 0; v < Vectors - 1; ++v) store(to + r * output_stride + v * lanes, sums[r][v]);
    store_first(to + r * output_stride + (Vectors - 1) * lanes, sums[r][Vectors - 1], last * lane_bytes);
  }
}

// The tile of at most `Vectors` that covers what is left of a row.
template <class Kind, int Rows, int Vectors>
QGRAPH_INLINE void multiply_narrowest(const MatMulJob& job, std::int64_t row, std::int64_t column) {
  if constexpr (Vectors > 1) {
    if (job.columns - column <= (Vectors - 1) * lanes)
      return multiply_narrowest<Kind, Rows, Vectors - 1>(job, row, column);
  }
  multiply_in_place<Kind, Rows, Vectors>(job, row, column);
}

// Integers come one row at a time, and get no tiles of several.
template <class Kind>
void multiply_matrices(const MatMulJob& job) {
  std::int64_t row = 0;
  if constexpr (std::same_as<Kind, FloatDot>) {
    constexpr int rows = 6;
    constexpr int vectors = vector_bytes == 64 ? 4 : 2;  // With 32 registers or 16.
    for (; row + 1 < job.rows; row += rows) {
      for (std::int64_t column = 0; column < job.columns; column += vectors * lanes)
        multiply_narrowest<Kind, rows, vectors>(job, row, column);
    }
  }
  for (; row < job.rows; ++row) {
    for (std::int64_t column = 0; column < job.columns; column += 4 * lanes)
      multiply_narrowest<Kind, 1, 4>(job, row, column);
  }
}

template <class Kind>
void multiply_rows(const RowDotJob& shared) {
  const RowDotJob job = shared;  // A copy, which no store can alias.
  using In = typename Kind::Input;
  using Sum = typename Kind::Sum;
  using V = Vector<Sum>;
  constexpr int width = lanes_of<Vector<In>>;
  const std::int64_t last = (job.length - 1) / width * width;
  const auto inside = as<Uints>(lane_numbers<In>() < static_cast<In>(job.length - last));
  const auto* left = static_cast<const In*>(job.left);
  const auto* right = static_cast<const In*>(job.right);
  for (std::int64_t row = 0; row < job.rows; ++row, left += job.length, right += job.length) {
    V sums = dot(Kind{}, V{static_cast<const Sum*>(job.start)[row]}, as<V>(load<Uints>(left + last) & inside),
                 as<V>(load<Uints>(right + last) & inside));
    for (std::int64_t at = 0; at < last; at += width) sums = dot(Kind{}, sums, load<V>(left + at), load<V>(right + at));
    static_cast<Sum*>(job.totals)[row] = fold_lanes<false>(sums);
  }
}

// A template, so that a source that only includes this does not instantiate the routines.
template <class Reals = FloatDot, class Integers = WordDot>
const MatMulRoutines& all_matmul_routines() {
  static constexpr MatMulRoutines routines{&multiply_matrices<Reals>, &multiply_matrices<Integers>,
                                           &multiply_rows<Reals>, &multiply_rows<Integers>};
  return routines;
}
