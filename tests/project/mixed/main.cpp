// usage: mixed plain|tuned QUANTIZED SAMPLES [FLOAT_MODEL]
// Prints the quantized model's results. With a float model, it first makes the quantized one from that.

#include <cstdint>
#include <cstdio>

#include "unit.hpp"

int main(int count, char** arguments) {
  if (count < 4) return 2;
  const Unit& unit = arguments[1] == std::string{"tuned"} ? tuned : plain;
  if (count > 4) unit.quantize(arguments[4], arguments[3], arguments[2]);
  for (const qgraph::Array& result : unit.run(arguments[2], arguments[3])) {
    for (const std::int8_t score : result.view<std::int8_t>()) std::printf("%d ", score);
    std::puts("");
  }
}
