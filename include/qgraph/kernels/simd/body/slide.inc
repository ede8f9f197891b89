// A 3x3 depthwise filter that slides along a row. Its weights stay in registers.

template <class In, class Kind, int Vectors, int Passes>
struct Slider {
  using V = Vector<typename Kind::Sum>;
  static constexpr int groups = divide_up(3, Kind::group);
  using Column = V[groups][4];

  V weights[Passes * groups * 3][Vectors];
  const In* rows[3];
  std::ptrdiff_t strides[3];  // 0 for a row of padding, which is one pixel.
  int width;
  V padding;
  const std::byte* initial;
  int last_bytes;
  Clamp<float> clamp;

  QGRAPH_INLINE void read(int x, Column& column) const {
    QGRAPH_UNROLL for (int group = 0; group < groups; ++group) {
      constexpr int size = Kind::group;
      if (static_cast<unsigned>(x) >= static_cast<unsigned>(width)) [[unlikely]] {
        QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) column[group][v] = padding;
      } else if (group * size + size <= 3) {
        read_rows<std::min(size, 3)>(group * size, x, column[group]);
      } else {
        read_rows<std::max(3 % size, 1)>(group * size, x, column[group]);
      }
    }
  }

  template <int Rows>
  QGRAPH_INLINE void read_rows(int first, int x, V (&lanes_of_rows)[4]) const {
    const In* from[Rows];
    QGRAPH_UNROLL for (int row = 0; row < Rows; ++row) from[row] =
        rows[std::min(first + row, 2)] + x * strides[std::min(first + row, 2)];
    load_interleaved<Kind, Vectors>(from, lanes_of_rows);
  }

  QGRAPH_INLINE V add(V sum, const Column& column, int tap, int v) const {
    QGRAPH_UNROLL for (int at = 0; at < Passes * groups; ++at) sum =
        dot(Kind{}, sum, column[at % groups][v], weights[at * 3 + tap][v]);
    return sum;
  }

  QGRAPH_INLINE void put(V sum, std::byte* to, int v) const {
    if constexpr (std::same_as<Kind, FloatDot>) {
      sum = at_most(at_least(sum, splat(clamp.low)), splat(clamp.high));
      if (v + 1 == Vectors) return store_first(to + v * vector_bytes, sum, last_bytes);
    }
    store(to + v * vector_bytes, sum);
  }

  // Each column is added to all sums that it is part of at once, so that no product waits for another.
  template <int Stride>
  QGRAPH_INLINE void run(int x, int x_step, int count, std::byte* sums, std::ptrdiff_t sum_stride) const {
    Column column;
    V after_one[Vectors];
    V after_two[Vectors] = {};
    read(x, column);
    QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) after_one[v] = add(constant_at<V>(initial, v), column, 0, v);
    for (bool first = true; count > 0; --count, sums += sum_stride, first = false) {
      if (Stride == 2 || first) {
        read(x += x_step, column);
        QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) {
          after_two[v] = add(after_one[v], column, 1, v);
          if (Stride == 1) after_one[v] = add(constant_at<V>(initial, v), column, 0, v);
        }
      }
      read(x += x_step, column);
      QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) {
        put(add(after_two[v], column, 2, v), sums, v);
        if (Stride == 1) after_two[v] = add(after_one[v], column, 1, v);
        after_one[v] = add(constant_at<V>(initial, v), column, 0, v);
      }
    }
  }
};

// Does `Vectors` vectors of the block's channels, from vector `first` on.
template <class In, class Kind, int Vectors, int Passes>
[[gnu::noinline]] void slide_vectors(const SlideJob& shared, std::ptrdiff_t first) {
  using Filter = Slider<In, Kind, Vectors, Passes>;
  const SlideJob job = shared;  // A copy, which no store can alias.
  const Window window = job.shape->window;
  const std::ptrdiff_t channels = job.shape->input_channels;
  const In* input = reinterpret_cast<const In*>(job.input) + first * lanes;
  const PaddingPixel<In, Kind> padding{job.zero};
  Filter slider;
  slider.width = window.x.input;
  slider.padding = as<typename Filter::V>(splat(static_cast<typename Kind::Input>(job.zero)));
  slider.initial = job.initial + first * vector_bytes;
  slider.last_bytes =
      static_cast<int>(std::min<std::ptrdiff_t>(job.channels - (first + Vectors - 1) * lanes, lanes)) * lane_bytes;
  slider.clamp = job.clamp;
  QGRAPH_UNROLL for (int step = 0; step < Passes * Filter::groups * 3; ++step) {
    QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) {
      slider.weights[step][v] =
          constant_at<typename Filter::V>(job.weights + step * job.step_stride + first * vector_bytes, v);
    }
  }

  std::byte* sums = job.sums + first * vector_bytes;
  PixelRun run = job.pixels;
  for (int left = run.count; left > 0; left -= run.count, sums += run.count * job.sum_stride, run.advance(window)) {
    QGRAPH_UNROLL for (int row = 0; row < 3; ++row) {
      const int y = window.y.source(run.y, row);
      slider.rows[row] = window.y.inside(y)
                             ? input + (run.image * window.y.input + y - job.first_row) * window.x.input * channels
                             : padding.data();
      slider.strides[row] = window.y.inside(y) ? channels : 0;
    }
    run.count = std::min(left, window.x.output - run.x);
    const int x = window.x.source(run.x, 0);
    if (window.x.stride == 2) slider.template run<2>(x, 1, run.count, sums, job.sum_stride);
    // With a dilation of d, every d-th pixel slides over the same columns.
    for (int phase = 0, step = window.x.dilation; window.x.stride == 1 && phase < std::min(step, run.count); ++phase) {
      const int count = step == 1 ? run.count : divide_up(run.count - phase, step);
      slider.template run<1>(x + phase, step, count, sums + phase * job.sum_stride, step * job.sum_stride);
    }
  }
}

// As many vectors at a time as there are registers for their weights.
template <class In, class Kind, int Vectors, int Passes>
void slide(const SlideJob& job) {
  constexpr int together = std::min(Vectors, OnBytes<Kind> ? max_vectors : max_vectors / 2);
  for (int first = 0; first + together <= Vectors; first += together)
    slide_vectors<In, Kind, together, Passes>(job, first);
  if constexpr (Vectors % together != 0) slide_vectors<In, Kind, 1, Passes>(job, Vectors - 1);
}
