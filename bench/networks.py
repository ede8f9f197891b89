"""Builds MobileNetV1, MobileNetV2 and ResNet-50 at 224x224 with seeded weights, in float and in three schemes.

Batch normalization is already folded into the layers, as a converter leaves it. `qgraph quantize` makes the integer
models.

Needs: pip install ai-edge-litert
"""

import argparse
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

SIDE = 224
CLASSES = 1000
LINEAR = schema.ActivationFunctionType.NONE
RELU = schema.ActivationFunctionType.RELU
RELU6 = schema.ActivationFunctionType.RELU6


def table(kind: str, **fields: Any) -> Any:
    made = getattr(schema, kind + "T")()
    vars(made).update(fields)
    return made


class Network:
    """A float graph with one input, which is tensor 0. Methods take and give the numbers of tensors."""

    def __init__(self, shape: Sequence[int] = (1, SIDE, SIDE, 3)) -> None:
        self.random = np.random.default_rng(0)
        self.buffers = [table("Buffer")]
        self.codes: list[int] = []
        self.graph = table("SubGraph", tensors=[], operators=[], inputs=[0])
        self.tensor(shape)

    def shape(self, tensor: int) -> list[int]:
        return list(self.graph.tensors[tensor].shape)

    def tensor(self, shape: Sequence[int], **fields: Any) -> int:
        number = len(self.graph.tensors)
        self.graph.tensors.append(table("Tensor", name=f"t{number}", shape=list(shape), **fields))
        return number

    def constant(self, values: Any) -> int:
        self.buffers.append(table("Buffer", data=np.frombuffer(values.tobytes(), np.uint8)))
        kind = getattr(schema.TensorType, values.dtype.name.upper())
        return self.tensor(values.shape, type=kind, buffer=len(self.buffers) - 1)

    def normal(self, shape: Sequence[int], deviation: float) -> int:
        return self.constant(self.random.standard_normal(shape, np.float32) * np.float32(deviation))

    def node(self, operator: str, inputs: list[int], shape: Sequence[int], options: str = "NONE", **fields: Any) -> int:
        code = getattr(schema.BuiltinOperator, operator)
        if code not in self.codes:
            self.codes.append(code)
        output = self.tensor(shape)
        node = table("Operator", opcodeIndex=self.codes.index(code), inputs=inputs, outputs=[output])
        node.builtinOptionsType = getattr(schema.BuiltinOptions, options)
        node.builtinOptions = table(options, **fields) if node.builtinOptionsType else None
        self.graph.operators.append(node)
        return output

    def slide(self, operator: str, inputs: list[int], channels: int, stride: int, options: str, **fields: Any) -> int:
        """A node that slides a window over an image, with the padding that keeps its size at stride 1."""
        batch, height, width, _ = self.shape(inputs[0])
        shape = (batch, -(-height // stride), -(-width // stride), channels)
        return self.node(operator, inputs, shape, options, strideH=stride, strideW=stride, **fields)

    def conv(self, x: int, channels: int, taps: int, stride: int, activation: int, gain: float = 1) -> int:
        # This deviation keeps the size of the activations from layer to layer.
        depth = self.shape(x)[3]
        deviation = gain * np.sqrt((1 if activation == LINEAR else 2) / (taps * taps * depth))
        inputs = [x, self.normal((channels, taps, taps, depth), deviation), self.normal([channels], 0.1)]
        return self.slide("CONV_2D", inputs, channels, stride, "Conv2DOptions", fusedActivationFunction=activation)

    def depthwise(self, x: int, stride: int) -> int:
        channels = self.shape(x)[3]
        inputs = [x, self.normal((1, 3, 3, channels), np.sqrt(2 / 9)), self.normal([channels], 0.1)]
        fields = {"depthMultiplier": 1, "fusedActivationFunction": RELU6}
        return self.slide("DEPTHWISE_CONV_2D", inputs, channels, stride, "DepthwiseConv2DOptions", **fields)

    def add(self, x: int, y: int, activation: int) -> int:
        return self.node("ADD", [x, y], self.shape(x), "AddOptions", fusedActivationFunction=activation)

    def classify(self, x: int) -> int:
        depth = self.shape(x)[3]
        mean = self.node("MEAN", [x, self.constant(np.array([1, 2], np.int32))], (1, depth), "ReducerOptions")
        inputs = [mean, self.normal((CLASSES, depth), np.sqrt(1 / depth)), self.normal([CLASSES], 0.1)]
        return self.node("FULLY_CONNECTED", inputs, (1, CLASSES), "FullyConnectedOptions")

    def to_bytes(self, output: int) -> bytes:
        self.graph.outputs = [output]
        codes = [table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127)) for code in self.codes]
        model = table("Model", version=3, operatorCodes=codes, subgraphs=[self.graph], buffers=self.buffers)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def mobilenet_v1(net: Network) -> int:
    x = net.conv(0, 32, 3, 2, RELU6)
    for channels, stride, blocks in (64, 1, 1), (128, 2, 2), (256, 2, 2), (512, 2, 6), (1024, 2, 2):
        for block in range(blocks):
            x = net.conv(net.depthwise(x, 1 if block else stride), channels, 1, 1, RELU6)
    return net.classify(x)


def mobilenet_v2(net: Network) -> int:
    x = net.conv(net.depthwise(net.conv(0, 32, 3, 2, RELU6), 1), 16, 1, 1, LINEAR)
    for channels, stride, blocks in (24, 2, 2), (32, 2, 3), (64, 2, 4), (96, 1, 3), (160, 2, 3), (320, 1, 1):
        for block in range(blocks):
            wide = net.depthwise(net.conv(x, 6 * net.shape(x)[3], 1, 1, RELU6), 1 if block else stride)
            y = net.conv(wide, channels, 1, 1, LINEAR)
            x = net.add(x, y, LINEAR) if block else y
    return net.classify(net.conv(x, 1280, 1, 1, RELU6))


def resnet50(net: Network) -> int:
    x = net.slide("MAX_POOL_2D", [net.conv(0, 64, 7, 2, RELU)], 64, 2, "Pool2DOptions", filterHeight=3, filterWidth=3)
    for channels, stride, blocks in (64, 1, 3), (128, 2, 4), (256, 2, 6), (512, 2, 3):
        for block in range(blocks):
            shortcut = x if block else net.conv(x, 4 * channels, 1, stride, LINEAR)
            y = net.conv(net.conv(x, channels, 1, 1 if block else stride, RELU), channels, 3, 1, RELU)
            x = net.add(shortcut, net.conv(y, 4 * channels, 1, 1, LINEAR, gain=0.5), RELU)
    return net.classify(x)


NETWORKS: dict[str, Callable[[Network], int]] = {
    "MobileNetV1": mobilenet_v1,
    "MobileNetV2": mobilenet_v2,
    "ResNet-50": resnet50,
}

# What `qgraph quantize` is told for each kind. LiteRT's uint8 kernels take one weight scale.
KINDS: dict[str, list[str]] = {
    "float": [],
    "int8": ["--scheme=s8"],
    "uint8": ["--scheme=u8", "--granularity=layer"],
    "16x8": ["--scheme=s16x8"],
}


def build(name: str, kind: str, folder: Path, qgraph: str) -> Path:
    """The file of one network in one kind. It is made unless `folder` has it."""
    path = folder / f"{name}_{kind}.tflite"
    if path.exists():
        return path
    folder.mkdir(parents=True, exist_ok=True)
    if kind == "float":
        net = Network()
        unaligned = folder / "unaligned.tflite"  # The schema's bindings do not align weights as converters do.
        unaligned.write_bytes(net.to_bytes(NETWORKS[name](net)))
        subprocess.run([qgraph, "convert", unaligned, path], check=True, stdout=subprocess.DEVNULL)
        unaligned.unlink()
        return path
    samples = folder / "samples.npy"
    np.save(samples, np.random.default_rng(0).uniform(-1, 1, (4, SIDE, SIDE, 3)).astype(np.float32))
    options = [*KINDS[kind], "--recipe=plain", "--strict", f"--data={samples}"]
    source = build(name, "float", folder, qgraph)
    subprocess.run([qgraph, "quantize", source, path, *options], check=True, stdout=subprocess.DEVNULL)
    return path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--networks", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--folder", type=Path, default=Path("build/networks"), help="where the networks are kept")
    parser.add_argument("--qgraph", default="build/qgraph", help="the command")


def build_all(given: argparse.Namespace) -> dict[str, Path]:
    """The files that the options of add_arguments() ask for, by their titles."""
    return {
        f"{name}, {kind}": build(name, kind, given.folder, given.qgraph)
        for kind in given.kinds
        for name in given.networks
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_arguments(parser)
    print(*build_all(parser.parse_args()).values(), sep="\n")


if __name__ == "__main__":
    main()
