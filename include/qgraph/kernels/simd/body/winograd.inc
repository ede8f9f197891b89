// Winograd's transforms of whole tiles: that of a column, down and then across.

template <class In, class V>
QGRAPH_INLINE void spread_column(const winograd::InputJob& job, int x, int channel, V padding, V (&out)[6]) {
  V column[6] = {padding, padding, padding, padding, padding, padding};
  if (static_cast<unsigned>(x) < static_cast<unsigned>(job.width)) {
    QGRAPH_UNROLL for (std::size_t y = 0; y < 6; ++y) {
      if (job.rows[y] == nullptr) continue;
      const In* from = reinterpret_cast<const In*>(job.rows[y]) + std::ptrdiff_t{x} * job.channels + channel;
      if constexpr (std::same_as<In, float>) {
        column[y] = load<V>(from);
      } else {
        column[y] = widen_bytes(load<Lanes<In, 2 * lanes>>(from));
      }
    }
  }
  spread_inputs(column, out);
}

template <class In, class Kind>
void transform_inputs(const winograd::InputJob& shared) {
  using V = Vector<typename Kind::Input>;
  const winograd::InputJob job = shared;  // A copy, which no store can alias.
  const V padding = splat(static_cast<typename Kind::Input>(job.zero));
  for (int channel = 0; channel < job.channels; channel += lanes * Kind::group) {
    V columns[6][6];
    // Neighbouring tiles have two columns in common.
    for (int x = 0; x < 2; ++x) spread_column<In>(job, job.x + x, channel, padding, columns[4 + x]);
    for (int tile = 0; tile < job.tiles; ++tile) {
      QGRAPH_UNROLL for (int y = 0; y < 12; ++y) columns[y / 6][y % 6] = columns[4 + y / 6][y % 6];
      for (int x = 2; x < 6; ++x) spread_column<In>(job, job.x + 4 * tile + x, channel, padding, columns[x]);
      std::byte* to = job.transformed + tile * job.tile_stride + std::ptrdiff_t{channel} * (lane_bytes / Kind::group);
      for (int y = 0; y < 6; ++y) {
        V row[6];
        spread_inputs({columns[0][y], columns[1][y], columns[2][y], columns[3][y], columns[4][y], columns[5][y]}, row);
        QGRAPH_UNROLL for (int x = 0; x < 6; ++x, to += job.position_stride) store(to, row[x]);
      }
    }
  }
}

template <class Kind>
void transform_weights(const winograd::WeightJob& shared) {
  using V = Vector<typename Kind::Weight>;
  const winograd::WeightJob job = shared;
  for (std::ptrdiff_t at = 0; at < job.bytes; at += vector_bytes) {
    V columns[3][6];
    QGRAPH_UNROLL for (int x = 0; x < 3; ++x) {
      const std::byte* top = job.weights + at + x * job.tap_stride;
      spread_weights(load<V>(top), load<V>(top + 3 * job.tap_stride), load<V>(top + 6 * job.tap_stride), columns[x]);
    }
    std::byte* to = job.transformed + at;
    QGRAPH_UNROLL for (int y = 0; y < 6; ++y) {
      V row[6];
      spread_weights(columns[0][y], columns[1][y], columns[2][y], row);
      QGRAPH_UNROLL for (int x = 0; x < 6; ++x, to += job.position_stride) store(to, row[x]);
    }
  }
}

template <class Kind>
void transform_outputs(const winograd::OutputJob& shared) {
  constexpr bool floats = std::same_as<Kind, FloatDot>;
  using V = std::conditional_t<floats, Floats, Uints>;
  const winograd::OutputJob job = shared;
  for (int left = 0; left < job.columns; left += 4) {
    for (std::ptrdiff_t at = 0, bytes = std::ptrdiff_t{job.channels} * lane_bytes; at < bytes; at += vector_bytes) {
      const std::byte* from = job.sums + left / 4 * job.tile_stride + at;
      V rows[6][4];
      QGRAPH_UNROLL for (auto& row : rows) {
        V sums[6];
        QGRAPH_UNROLL for (int x = 0; x < 6; ++x, from += job.position_stride) sums[x] = load<V>(from);
        gather_sums(sums, row);
      }
      const auto bias = load<V>(job.bias + at);
      [[maybe_unused]] const auto size = static_cast<int>(std::min<std::ptrdiff_t>(bytes - at, vector_bytes));
      QGRAPH_UNROLL for (int x = 0; x < 4; ++x) {
        if (left + x >= job.columns) break;
        V column[4];
        gather_sums({rows[0][x], rows[1][x], rows[2][x], rows[3][x], rows[4][x], rows[5][x]}, column);
        QGRAPH_UNROLL for (int y = 0; y < 4; ++y) {
          if (y >= job.rows) break;
          std::byte* to = job.output + (left + x) * job.pixel_stride + y * job.row_stride + at;
          if constexpr (floats) {
            store_first(to, at_most(at_least(column[y] + bias, splat(job.clamp.low)), splat(job.clamp.high)), size);
          } else {
            store(to, as<V>(true_sums(column[y])) + (job.adds_to_output ? load<V>(to) : bias));
          }
        }
      }
    }
  }
}
