// Concatenation along an inner axis, in whole vectors.

inline void join_rows(const JoinJob& shared) {
  const JoinJob job = shared;  // A copy, which no store can alias.
  std::byte* to = job.output;
  for (std::int64_t row = 0; to != job.end; ++row) {
    for (std::size_t input = 0; input < job.count; ++input) {
      const std::int64_t bytes = job.row_bytes[input];
      const std::byte* from = job.inputs[input] + row * bytes;
      for (std::int64_t at = 0; at < bytes; at += vector_bytes) store_before(job.end, to + at, load<Ints>(from + at));
      to += bytes;
    }
  }
}
