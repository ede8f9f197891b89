// The inner loop of every convolution and matrix product. A Tile of sums lives in registers from start to end.

template <class Kind, int Rows, int Vectors>
struct Tile {
  using Sum = typename Kind::Sum;
  using V = Vector<Sum>;

  V sums[Rows][Vectors];

  QGRAPH_INLINE void start(const TileJob& job, int first) {
    const std::byte* initial = job.initial + first * job.initial_stride;
    QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) {
      const V shared = load<V>(initial + v * vector_bytes);
      QGRAPH_UNROLL for (int r = 0; r < Rows; ++r) sums[r][v] = shared;
    }
    if (job.initial_stride == 0) return;
    QGRAPH_UNROLL for (int r = 1; r < Rows; ++r) {
      initial += job.initial_stride;
      QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) sums[r][v] = load<V>(initial + v * vector_bytes);
    }
  }

  template <bool Scaled>
  QGRAPH_INLINE void add_row_terms(const TileJob& job, int first) {
    QGRAPH_UNROLL for (int r = 0; r < Rows; ++r) {
      const auto term = as<Uints>(splat(job.row_terms[first + r]));
      QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) {
        const Uints scaled = Scaled ? term * load<Uints>(job.row_factors + v * vector_bytes) : term;
        sums[r][v] = wrapping_add(sums[r][v], as<Ints>(scaled));
      }
    }
  }

  template <bool Depthwise>
  QGRAPH_INLINE void step(const std::byte* const (&rows)[Rows], std::ptrdiff_t offset, const std::byte* weights) {
    V factors[Vectors];
    QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) factors[v] = load<V>(weights + v * vector_bytes);
    QGRAPH_UNROLL for (int r = 0; r < Rows; ++r) {
      QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) {
        const V values = Depthwise ? load<V>(rows[r] + offset + v * vector_bytes) : splat(load<Sum>(rows[r] + offset));
        sums[r][v] = dot(Kind{}, sums[r][v], values, factors[v]);
      }
    }
  }

  template <bool Depthwise>
  QGRAPH_INLINE void multiply(const TileJob& job, int first) {
    const std::byte* rows[Rows];
    QGRAPH_UNROLL for (int r = 0; r < Rows; ++r) rows[r] = job.inputs + job.row_offsets[first + r];
    // Each dense tile asks for a share of the upcoming weights, which may have to come from main memory.
    std::uintptr_t line = job.upcoming + static_cast<std::uintptr_t>(job.steps) * job.prefetch_bytes *
                                             static_cast<unsigned>(first / Rows);
    const std::byte* weights = job.weights;
    const std::int32_t* offset = job.step_offsets;
    const std::int32_t* end = offset + job.steps;
    do {
      step<Depthwise>(rows, *offset, weights);
      weights += Vectors * vector_bytes;
      if constexpr (!Depthwise && (Vectors > 2 ? Rows > 1 : Vectors == max_vectors && Rows > 4)) {
        prefetch(line);
        line += job.prefetch_bytes;
      }
    } while (++offset != end);
  }

  QGRAPH_INLINE void finish(const TileJob& job, int first) {
    const std::ptrdiff_t stride = job.sum_stride;
    [[maybe_unused]] const int last_bytes = job.last_bytes;
    [[maybe_unused]] const Floats low = splat(job.clamp.low);
    [[maybe_unused]] const Floats high = splat(job.clamp.high);
    std::byte* row = job.sums + first * stride;
    QGRAPH_UNROLL for (int r = 0; r < Rows; ++r, row += stride) {
      QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) {
        if constexpr (std::same_as<Kind, FloatDot>) {
          const V result = at_most(at_least(sums[r][v], low), high);
          if (v + 1 < Vectors) store(row + v * vector_bytes, result);
          if (v + 1 == Vectors) store_first(row + v * vector_bytes, result, last_bytes);
        } else {
          store(row + v * vector_bytes, sums[r][v]);
        }
      }
    }
  }
};

// Does as many whole tiles as fit from row `first` on, and hands the rest to smaller ones. Each stage reads the job
// anew: what a compiler kept of a copy would take registers from the sums.
template <class Kind, bool Depthwise, int Vectors, int Rows, Ending End>
QGRAPH_INLINE void multiply_rows(const TileJob& job, int first, [[maybe_unused]] int& doubts) {
  for (; first + Rows <= job.rows; first += Rows) {
    Tile<Kind, Rows, Vectors> tile;
    tile.start(job, first);
    if constexpr (OnBytes<Kind> && !Depthwise) {
      if (job.row_factors != nullptr) {
        tile.template add_row_terms<true>(job, first);
      } else if (job.row_terms != nullptr) {
        tile.template add_row_terms<false>(job, first);
      }
    }
    tile.template multiply<Depthwise>(job, first);
    if constexpr (End == Ending::floats) {
      tile.finish(job, first);
    } else {
      estimate_rows<End == Ending::rectified_bytes, false>(*job.rescale, first, tile.sums, doubts);
    }
  }
  if constexpr (Rows > 1) multiply_rows<Kind, Depthwise, Vectors, (Rows > 4 ? 4 : 1), End>(job, first, doubts);
}

// With Ending::floats it stores its sums, whatever their type. With few steps, rescaling to bytes in the same loop
// fills the units that the products leave idle.
template <class Kind, bool Depthwise, int Vectors, Ending End = Ending::floats>
void multiply(const TileJob& job) {
  int doubts = 0;
  multiply_rows<Kind, Depthwise, Vectors, (Depthwise && Vectors > 2 ? 4 : tile_rows(Vectors)), End>(job, 0, doubts);
  if constexpr (End != Ending::floats) {
    if (doubts > 0) rescale_doubtful<Vectors>(*job.rescale, doubts);
  }
}
