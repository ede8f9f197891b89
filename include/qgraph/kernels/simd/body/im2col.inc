// Lays inputs out as the tiles read them.

// Moves elements `Width` at a time. It runs past the end of a short run; the next run then overwrites that.
template <class In, class Kind, int Width>
struct Mover {
  using Input = typename Kind::Input;
  using Chunk = Lanes<Input, Width>;

  QGRAPH_INLINE static Chunk convert(Lanes<In, Width> stored) {
    if constexpr (sizeof(In) < sizeof(Input) && sizeof(Chunk) == vector_bytes) {
      return widen_bytes(stored);
    } else {
      Chunk chunk = __builtin_convertvector(stored, Chunk);
      if constexpr (input_offset<In, Kind> != 0) chunk ^= static_cast<Input>(0x80);
      return chunk;
    }
  }

  QGRAPH_INLINE static void copy(const In* from, Input* to, std::ptrdiff_t count) {
    std::ptrdiff_t at = 0;
    do {
      store(to + at, convert(load<Lanes<In, Width>>(from + at)));
      at += Width;
    } while (at < count);
  }

  QGRAPH_INLINE static void fill(Input value, Input* to, std::ptrdiff_t count) {
    for (std::ptrdiff_t at = 0; at < count; at += Width) store(to + at, value - Chunk{});
  }
};

template <class In, class Kind, int Width>
QGRAPH_INLINE void copy_windows(const Im2colJob& job) {
  using Move = Mover<In, Kind, Width>;
  using Input = typename Kind::Input;
  const Window window = job.shape->window;
  const std::ptrdiff_t channels = job.shape->input_channels;
  const std::ptrdiff_t depth = job.shape->group_inputs();
  const std::ptrdiff_t run = window.x.taps * depth;
  const std::ptrdiff_t stride = job.panel_stride / static_cast<std::ptrdiff_t>(sizeof(Input));
  const auto zero = static_cast<Input>(job.zero);
  const PixelRun pixels = job.pixels;

  // From `inner` to `outer`, the pixels' windows lie inside a row, and each row of a window is one run of the input.
  const int left = window.x.source(pixels.x, 0);
  const int inner = std::min(divide_up(std::max(-left, 0), window.x.stride), pixels.count);
  const int room = window.x.dilation == 1 && depth == channels ? window.x.input - window.x.taps + 1 - left : 0;
  const int outer = std::clamp(divide_up(std::max(room, 0), window.x.stride), inner, pixels.count);

  for (int tap_y = 0; tap_y < window.y.taps; ++tap_y) {
    Input* to = reinterpret_cast<Input*>(job.panel) + tap_y * run;
    const int y = window.y.source(pixels.y, tap_y);
    if (!window.y.inside(y)) {
      for (int at = 0; at < pixels.count; ++at) Move::fill(zero, to + at * stride, run);
      continue;
    }
    const In* row = reinterpret_cast<const In*>(job.input) +
                    (pixels.image * window.y.input + y - job.first_row) * window.x.input * channels;
    for (std::ptrdiff_t at = inner; at < outer; ++at) {
      Move::copy(row + (left + at * window.x.stride) * channels, to + at * stride, run);
    }
    for (int at = inner == 0 ? outer : 0; at < pixels.count; at = at + 1 == inner ? outer : at + 1) {
      for (int tap = 0; tap < window.x.taps; ++tap) {
        const int x = window.x.source(pixels.x + at, tap);
        if (window.x.inside(x)) {
          Move::copy(row + x * channels, to + at * stride + tap * depth, depth);
        } else {
          Move::fill(zero, to + at * stride + tap * depth, depth);
        }
      }
    }
  }
}

template <class In, class Kind>
void im2col(const Im2colJob& shared) {
  const Im2colJob job = shared;  // A copy, which no store can alias.
  constexpr int narrow_width = 16 / sizeof(typename Kind::Input);
  if (std::int64_t{job.shape->window.x.taps} * job.shape->group_inputs() <= narrow_width) {
    copy_windows<In, Kind, narrow_width>(job);
  } else {
    copy_windows<In, Kind, vector_bytes / sizeof(typename Kind::Input)>(job);
  }
}

template <class In, class Kind>
void pad_row(const PadJob& job) {
  using Input = typename Kind::Input;
  using Move = Mover<In, Kind, vector_bytes / sizeof(Input)>;
  auto* row = reinterpret_cast<Input*>(job.row);
  Move::fill(static_cast<Input>(job.zero), row, job.before);
  if (job.count > 0) Move::copy(reinterpret_cast<const In*>(job.input), row + job.before, job.count);
  Move::fill(static_cast<Input>(job.zero), row + job.before + job.count, job.after);
}

// Stands in for every pixel of a row of padding.
template <class In, class Kind>
class PaddingPixel {
 public:
  QGRAPH_INLINE explicit PaddingPixel(std::int32_t zero) {
    QGRAPH_UNROLL for (Vector<In>& part : parts_) part = splat(static_cast<In>(zero - input_offset<In, Kind>));
  }

  QGRAPH_INLINE const In* data() const { return reinterpret_cast<const In*>(parts_); }

 private:
  Vector<In> parts_[sizeof(In)];
};

// The front halves of two vectors, with their lanes in turns.
template <class V, int... Lane>
QGRAPH_INLINE V zip_fronts(V a, V b, std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (Lane / 2 + Lane % 2 * int{sizeof...(Lane)})...);
}

// Loads one pixel of each row, so that a lane holds one channel of them all. Any other slots meet weights of 0.
template <class Kind, int Vectors, class In, int Rows>
QGRAPH_INLINE void load_interleaved(const In* (&rows)[Rows], Vector<typename Kind::Sum> (&vectors)[4]) {
  if constexpr (OnBytes<Kind>) {
    QGRAPH_UNROLL for (int row = 0; row < 4; ++row) {
      vectors[row] = as<Ints>(load<Vector<std::uint8_t>>(rows[std::min(row, Rows - 1)]) +
                              static_cast<std::uint8_t>(input_offset<In, Kind>));
    }
    interleave_bytes(vectors);
  } else {
    QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) {
      if constexpr (std::same_as<Kind, FloatDot>) {
        vectors[v] = load<Floats>(rows[0] + v * lanes);
      } else if constexpr (sizeof(In) == 1 && Rows == 2) {
        using Half = Lanes<In, 2 * lanes>;
        vectors[v] = as<Ints>(widen_bytes(zip_fronts(load<Half>(rows[0] + v * lanes), load<Half>(rows[1] + v * lanes),
                                                     std::make_integer_sequence<int, 2 * lanes>{})));
      } else {
        const auto low = as<Uints>(load_widened(rows[0] + v * lanes));
        vectors[v] =
            as<Ints>(Rows == 1 ? low : (low & 0xffffU) | as<Uints>(load_widened(rows[Rows - 1] + v * lanes)) << 16U);
      }
    }
  }
}

template <int Vectors, class V>
QGRAPH_INLINE std::byte* pad_line(std::byte* to, int pixels, std::ptrdiff_t stride, V padding) {
  for (; pixels > 0; --pixels, to += stride) {
    QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) store(to + v * vector_bytes, padding);
  }
  return to;
}

template <class In, class Kind, int Vectors>
void interleave(const InterleaveJob& shared) {
  const InterleaveJob job = shared;  // A copy, which no store can alias.
  const auto padding = splat(static_cast<typename Kind::Input>(job.zero));
  const PaddingPixel<In, Kind> padding_pixel{job.zero};
  for (int line = 0; line < job.lines; ++line) {
    const In* rows[Kind::group];
    std::ptrdiff_t strides[Kind::group];
    QGRAPH_UNROLL for (int row = 0; row < Kind::group; ++row) {
      const std::int64_t y = job.top + std::int64_t{line} * job.line_step + std::int64_t{row} * job.dilation;
      const bool inside = y >= 0 && y < job.bottom;
      rows[row] =
          inside ? reinterpret_cast<const In*>(job.input + (job.origin + y * job.row_stride)) : padding_pixel.data();
      strides[row] = inside ? job.pixel_stride / static_cast<std::ptrdiff_t>(sizeof(In)) : 0;
    }
    std::byte* to = pad_line<Vectors>(job.strip + line * job.pitch, job.pixels.before, job.strip_pixel_stride, padding);
    for (std::ptrdiff_t pixel = 0; pixel < job.pixels.count; ++pixel, to += job.strip_pixel_stride) {
      const In* from[Kind::group];
      QGRAPH_UNROLL for (int row = 0; row < Kind::group; ++row) from[row] = rows[row] + pixel * strides[row];
      Vector<typename Kind::Sum> vectors[4];
      load_interleaved<Kind, Vectors>(from, vectors);
      QGRAPH_UNROLL for (int v = 0; v < Vectors; ++v) store(to + v * vector_bytes, vectors[v]);
    }
    pad_line<Vectors>(to, job.pixels.after, job.strip_pixel_stride, padding);
  }
}

// Sums `lanes` rows at a time, so that adding across lanes costs three instructions a row.
template <class Kind>
void sum_rows(const RowSumJob& shared) {
  const RowSumJob job = shared;
  const int whole = (job.depth - 1) / vector_bytes * vector_bytes;
  Vector<std::int8_t> last_ones{};
  store_first(&last_ones, splat<std::int8_t>(1), job.depth - whole);
  for (int first = 0; first < job.rows; first += lanes) {
    Vector<typename Kind::Sum> sums[lanes] = {};
    const std::byte* rows = job.inputs + first * job.stride;
    const std::ptrdiff_t last_row = std::min(job.rows - 1 - first, lanes - 1) * job.stride;
    for (int at = 0; at <= whole; at += vector_bytes) {
      const auto ones = as<Ints>(at < whole ? splat<std::int8_t>(1) : last_ones);
      QGRAPH_UNROLL for (int r = 0; r < lanes; ++r) {
        sums[r] = dot(Kind{}, sums[r], load<Ints>(rows + std::min(r * job.stride, last_row) + at), ones);
      }
    }
    QGRAPH_UNROLL for (int count = lanes / 2; count > 0; count /= 2) {
      QGRAPH_UNROLL for (int r = 0; r < count; ++r) sums[r] = add_neighbours(sums[2 * r], sums[2 * r + 1]);
    }
    store(job.sums + first, as<Uints>(sums[0]) * static_cast<std::uint32_t>(job.factor));
  }
}
