// Bilinear resizing. Rows of the input are first stretched, each once, and then mixed with no regard for pixels.

template <class T>
using TapOf = ResizeTap<std::conditional_t<std::signed_integral<T>, std::int32_t, float>>;

template <class T>
QGRAPH_INLINE void stretch_row(const ResizeJob& job, const T* row, std::byte* line) {
  const auto* taps = static_cast<const TapOf<T>*>(job.columns);
  for (std::int64_t x = 0; x < job.width; ++x, line += job.channels * lane_bytes) {
    const auto share = taps[x].fraction;
    const T* left = row + taps[x].low * job.channels;
    const T* right = row + taps[x].high * job.channels;
    for (std::int64_t at = 0; at < job.channels; at += lanes) {
      if constexpr (std::same_as<T, float>) {
        store(line + at * lane_bytes, load<Floats>(left + at) * (1 - share) + load<Floats>(right + at) * share);
      } else {
        const Ints first = load_widened(left + at);
        store(line + at * lane_bytes, first * (1 << resize_fraction_bits) + (load_widened(right + at) - first) * share);
      }
    }
  }
}

// The rest of reference::FixedPointBlend. Its sum takes 36 bits for int16, so the lowest 10 are kept apart.
template <class T>
QGRAPH_INLINE Ints mix_exactly(Ints top, Ints bottom, std::int32_t share) {
  constexpr int bits = resize_fraction_bits;
  constexpr int one = 1 << bits;
  const Ints rise = bottom - top;
  if constexpr (sizeof(T) == 1) {
    const Ints sum = top * one + rise * share;
    return (sum + one * one / 2 + (sum >> 31)) >> (2 * bits);
  } else {
    const Ints low = (rise & (one - 1)) * share;
    const Ints high = top + (rise >> bits) * share + (low >> bits);
    return (high + one / 2 + ((high >> 31) & ((low & (one - 1)) == 0))) >> bits;
  }
}

template <class T>
void resize_bilinear(const ResizeJob& shared) {
  const ResizeJob job = shared;  // A copy, which no store can alias.
  const std::int64_t length = job.width * job.channels;
  T* output = reinterpret_cast<T*>(job.output) + job.first * length;
  const T* end = reinterpret_cast<T*>(job.output) + job.last * length;
  std::int64_t held[2] = {-1, -1};  // An even row and an odd one.
  for (std::int64_t line = job.first; line < job.last; ++line, output += length) {
    const TapOf<T> tap = static_cast<const TapOf<T>*>(job.rows)[line % job.height];
    const std::byte* lines[2];
    for (int side = 0; side < 2; ++side) {
      const std::int64_t row = line / job.height * job.input_height + (side == 0 ? tap.low : tap.high);
      std::byte* kept = job.scratch + row % 2 * job.line_bytes();
      if (held[row % 2] != row)
        stretch_row(job, reinterpret_cast<const T*>(job.input) + row * job.input_width * job.channels, kept);
      held[row % 2] = row;
      lines[side] = kept;
    }
    for (std::int64_t at = 0; at < length; at += lanes) {
      const std::byte* top = lines[0] + at * lane_bytes;
      const std::byte* bottom = lines[1] + at * lane_bytes;
      if constexpr (std::same_as<T, float>) {
        store_before(end, output + at, load<Floats>(top) * (1 - tap.fraction) + load<Floats>(bottom) * tap.fraction);
      } else {
        store_narrowed_before(end, output + at, mix_exactly<T>(load<Ints>(top), load<Ints>(bottom), tap.fraction));
      }
    }
  }
}

// reference::FloatBlend, whose roundings leave no choice of order.
QGRAPH_INLINE Floats blend(const Floats (&corners)[4], float y, float x, bool weights_first) {
  if (weights_first) {
    return unfused(corners[0] * ((1 - y) * (1 - x))) + unfused(corners[1] * ((1 - y) * x)) +
           unfused(corners[2] * (y * (1 - x))) + unfused(corners[3] * (y * x));
  }
  return unfused(corners[0] * (1 - y) * (1 - x)) + unfused(corners[2] * y * (1 - x)) +
         unfused(corners[1] * (1 - y) * x) + unfused(corners[3] * y * x);
}

inline void resize_unsigned(const ResizeJob& shared) {
  const ResizeJob job = shared;
  const auto* input = reinterpret_cast<const std::uint8_t*>(job.input);
  auto* output = reinterpret_cast<std::uint8_t*>(job.output) + job.first * job.width * job.channels;
  const std::byte* end = job.output + job.last * job.width * job.channels;
  for (std::int64_t line = job.first; line < job.last; ++line) {
    const ResizeTap<float> row = static_cast<const ResizeTap<float>*>(job.rows)[line % job.height];
    const std::int64_t image = line / job.height * job.input_height;
    const std::uint8_t* top = input + (image + row.low) * job.input_width * job.channels;
    const std::uint8_t* bottom = input + (image + row.high) * job.input_width * job.channels;
    for (std::int64_t x = 0; x < job.width; ++x, output += job.channels) {
      const ResizeTap<float> column = static_cast<const ResizeTap<float>*>(job.columns)[x];
      for (std::int64_t at = 0; at < job.channels; at += lanes) {
        const std::int64_t left = column.low * job.channels + at;
        const std::int64_t right = column.high * job.channels + at;
        const Floats corners[4] = {load_floats(top + left), load_floats(top + right), load_floats(bottom + left),
                                   load_floats(bottom + right)};
        store_narrowed_before(end, output + at,
                              truncate(blend(corners, row.fraction, column.fraction, job.weights_first) + 0.5F));
      }
    }
  }
}

// A template, so that a source that only includes this does not instantiate the routines.
template <class Signed = std::int8_t, class Word = std::int16_t, class Real = float>
const ResizeRoutines& all_resize_routines() {
  static constexpr ResizeRoutines routines{&resize_unsigned, &resize_bilinear<Signed>, &resize_bilinear<Word>,
                                           &resize_bilinear<Real>};
  return routines;
}
