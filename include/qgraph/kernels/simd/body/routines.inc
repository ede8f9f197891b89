// Fills in this instruction set's table for an element type.

template <class T>
using DotFor = std::conditional_t<sizeof(T) == 1, EightBitDot, std::conditional_t<sizeof(T) == 2, WordDot, FloatDot>>;

template <class T, int Vectors>
constexpr BlockRoutines block_routines() {
  using Kind = DotFor<T>;
  BlockRoutines block{&multiply<Kind, false, Vectors>, &multiply<Kind, true, Vectors>, &interleave<T, Kind, Vectors>};
  if constexpr (is_tuned || std::same_as<T, float>) block.slide[0] = &slide<T, Kind, Vectors, 1>;
  if constexpr (std::same_as<T, std::uint8_t> && OnBytes<Kind>) block.slide[1] = &slide<T, Kind, Vectors, 2>;
  if constexpr (sizeof(T) == 1) {
    block.rescale = {nullptr, &rescale_bytes<Vectors, false>, &rescale_bytes<Vectors, is_tuned>, nullptr,
                     nullptr, &rescale_hybrid<Vectors>};
    if constexpr (is_tuned) {
      block.dense_and_rescale = {nullptr, &multiply<Kind, false, Vectors, Ending::bytes>,
                                 &multiply<Kind, false, Vectors, Ending::rectified_bytes>};
    }
  } else if constexpr (sizeof(T) == 2) {
    block.rescale = {nullptr, nullptr, nullptr, &rescale<T, Vectors>, &rescale_wide<T, Vectors>};
  }
  return block;
}

template <class T, int... Index>
constexpr Routines make_routines(std::integer_sequence<int, Index...> /*widths*/) {
  using Kind = DotFor<T>;
  Routines table{lanes, max_vectors, sizeof(T), Kind::group, input_offset<T, Kind>, &im2col<T, Kind>};
  table.pad_row = &pad_row<T, Kind>;
  table.converts = !std::same_as<T, typename Kind::Input>;
  if constexpr (OnBytes<Kind>) table.sum_rows = &sum_rows<Kind>;
  if constexpr (std::same_as<Kind, FloatDot> || (is_tuned && sizeof(T) < sizeof(typename Kind::Input)))
    table.winograd = {&transform_inputs<T, Kind>, &transform_weights<Kind>, &transform_outputs<Kind>};
  if constexpr (std::same_as<Kind, FloatDot>) table.zeros = {&mask_nonzero<Kind>, &multiply_nonzero<Kind>};
  table.blocks = {block_routines<T, Index + 1>()...};
  return table;
}

template <class T>
inline constexpr Routines routines = make_routines<T>(std::make_integer_sequence<int, max_vectors>{});
