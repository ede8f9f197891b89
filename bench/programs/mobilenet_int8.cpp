// An interpreter for MobileNet's operators in int8, and no others.
// usage: mobilenet_int8 MODEL.tflite

#include <qgraph/io/model_file.hpp>
#include <qgraph/runtime/basic_interpreter.hpp>
#include <qgraph/runtime/operators/binary.hpp>
#include <qgraph/runtime/operators/movement.hpp>
#include <qgraph/runtime/operators/normalization.hpp>
#include <qgraph/runtime/operators/pooling.hpp>
#include <qgraph/runtime/operators/weighted.hpp>

using namespace qgraph;

int main(int count, char** arguments) {
  if (count != 2) return 2;
  KernelSet kernels;
  kernels.add(TypeList<Conv2D, DepthwiseConv2D, FullyConnected, Add, AveragePool2D, Reshape, Softmax>{},
              SchemeElements<S8>{});
  BasicInterpreter interpreter{read_model(arguments[1]), kernels};
  interpreter.run();
}
