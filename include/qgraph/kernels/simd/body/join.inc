// Concatenation along an inner axis. Each piece is copied in whole moves, whose excess the next piece overwrites.

// Returns how many rows it has made: those after which there is room for a move.
template <int Bytes>
QGRAPH_INLINE std::int64_t join_in_moves(const JoinJob& job, std::int64_t row_bytes) {
  const std::int64_t rows = std::max<std::int64_t>(job.end - job.output - Bytes, 0) / row_bytes;
  const std::int64_t first = job.row_bytes[0];
  const std::int64_t second = job.row_bytes[1];
  std::byte* to = job.output;
  if (job.count == 2 && first <= Bytes && second <= Bytes) {
    for (std::int64_t row = 0; row < rows; ++row, to += row_bytes) {
      store(to, load<Lanes<char, Bytes>>(job.inputs[0] + row * first));
      store(to + first, load<Lanes<char, Bytes>>(job.inputs[1] + row * second));
    }
    return rows;
  }
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::size_t input = 0; input < job.count; ++input) {
      const std::int64_t bytes = job.row_bytes[input];
      const std::byte* from = job.inputs[input] + row * bytes;
      for (std::int64_t at = 0; at < bytes; at += Bytes) store(to + at, load<Lanes<char, Bytes>>(from + at));
      to += bytes;
    }
  }
  return rows;
}

inline void join_rows(const JoinJob& shared) {
  const JoinJob job = shared;  // A copy, which no store can alias.
  std::int64_t row_bytes = 0;
  std::int64_t longest = 0;
  for (const std::int64_t bytes : job.row_bytes) {
    row_bytes += bytes;
    longest = std::max(longest, bytes);
  }
  // A move that is wider than the pieces would cross cache lines for nothing.
  std::int64_t row = 0;
  if (longest <= 16) {
    row = join_in_moves<16>(job, row_bytes);
  } else if (longest <= 32) {
    row = join_in_moves<std::min(32, vector_bytes)>(job, row_bytes);
  } else {
    row = join_in_moves<vector_bytes>(job, row_bytes);
  }
  for (std::byte* to = job.output + row * row_bytes; to != job.end; ++row) {
    for (std::size_t input = 0; input < job.count; to += job.row_bytes[input++]) {
      const std::int64_t bytes = job.row_bytes[input];
      __builtin_memcpy(to, job.inputs[input] + row * bytes, static_cast<std::size_t>(bytes));
    }
  }
}
