"""Whatever `qgraph quantize` writes, its target's real runtime runs, with results close to the float model's."""

import json
import subprocess

import numpy as np
import pytest
from harness import Graph, Model, Node, constant, given, judges, options, result, run_litert, schema, single, variable
from harness.comparison import QGRAPH

SHAPE = (1, 4, 4, 6)
SAMPLES = 8
FLOOR_DB = 20  # A misread model is near 0 dB, and 8 bits give about 35.
RESOLVERS = ("BUILTIN_REF", "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "AUTO")
SETTINGS = [
    *(("litert", scheme) for scheme in ("u8", "s8", "s16x8")),
    *(("micro", scheme) for scheme in ("s8", "s16x8")),
    *(("one", scheme) for scheme in ("u8", "s16")),
]

# Inputs, as their range and shape.
X, WIDE, POSITIVE = (-1, 2, SHAPE), (-6, 3, SHAPE), (0.5, 4, SHAPE)
ROW, MATRIX, BATCHES = (-2, 2, (6,)), (-1, 1, (1, 4, 6, 3)), (-1, 2, (4, 2, 2, 6))
DEEP = (-3, 1, (2, 1, 4, 1, 6))


def learned(*shape):
    """Weights whose channels differ in size, so that a misread scale shows."""
    values = np.random.default_rng(shape).uniform(-1, 1, shape)
    sizes = np.linspace(1, 3, shape[0]).reshape(-1, *[1] * (len(shape) - 1))
    return constant((values * sizes).astype(np.float32))


def window(table, **more):
    return options(table, stride_h=1, stride_w=1, **more)


PADDING = constant([[0, 0], [1, 1], [2, 0], [0, 0]])
POOL = window("Pool2DOptions", filter_height=2, filter_width=2)
UNARY = "ABS NEG EXP SIN SQUARE ELU GELU HARD_SWISH RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 LOGISTIC TANH LOG_SOFTMAX"

# operator, inputs, options
CASES = [
    *((name, [WIDE], None) for name in UNARY.split()),
    *((name, [POSITIVE], None) for name in ("LOG", "SQRT", "RSQRT")),
    *(
        (name, [X, other], None)
        for name in ("ADD", "SUB", "MUL", "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE")
        for other in (WIDE, ROW, learned(6))
    ),
    *((name, [X, constant([1, 2])], options("ReducerOptions")) for name in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN")),
    *((name, [X], POOL) for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D")),
    *(("FULLY_CONNECTED", [X, learned(5, 96), bias], options("FullyConnectedOptions")) for bias in (learned(5), None)),
    ("CONV_2D", [X, learned(5, 3, 3, 6), learned(5)], window("Conv2DOptions")),
    ("CONV_2D", [X, learned(4, 1, 1, 3), learned(4)], window("Conv2DOptions")),
    ("DEPTHWISE_CONV_2D", [X, learned(1, 3, 3, 12), learned(12)], window("DepthwiseConv2DOptions", depth_multiplier=2)),
    ("TRANSPOSE_CONV", [constant([1, 4, 4, 5]), learned(5, 3, 3, 6), X], window("TransposeConvOptions")),
    ("BATCH_MATMUL", [X, MATRIX], options("BatchMatMulOptions")),
    ("BATCH_MATMUL", [X, learned(6, 3)], options("BatchMatMulOptions")),
    ("DIV", [X, POSITIVE], None),
    ("DIV", [X, constant(3.0)], None),
    ("POW", [POSITIVE, X], None),
    ("ADD_N", [X, X, WIDE], None),
    ("PRELU", [WIDE, learned(1, 1, 6)], None),
    ("LEAKY_RELU", [WIDE], options("LeakyReluOptions", alpha=0.2)),
    ("SOFTMAX", [WIDE], options("SoftmaxOptions", beta=1.0)),
    ("L2_NORMALIZATION", [X], options("L2NormOptions")),
    ("REDUCE_PROD", [POSITIVE, constant([1])], options("ReducerOptions")),
    ("CUMSUM", [X, constant(3)], options("CumsumOptions")),
    ("CONCATENATION", [X, WIDE, learned(*SHAPE)], options("ConcatenationOptions", axis=3)),
    ("PACK", [X, WIDE], options("PackOptions", values_count=2)),
    ("PAD", [POSITIVE, PADDING], None),
    ("PADV2", [X, PADDING, constant(-3.0)], None),
    ("MIRROR_PAD", [X, PADDING], options("MirrorPadOptions")),
    ("RESHAPE", [X, constant([4, 24])], None),
    ("TRANSPOSE", [X, constant([0, 3, 1, 2])], None),
    ("SLICE", [X, constant([0, 1, 0, 2]), constant([1, 2, 4, 3])], None),
    ("STRIDED_SLICE", [X, *map(constant, ([0] * 4, SHAPE, [1, 2, 1, 2]))], options("StridedSliceOptions")),
    ("TILE", [X, constant([1, 2, 1, 1])], None),
    ("REVERSE_V2", [X, constant([2])], None),
    ("GATHER", [X, constant([3, 0])], options("GatherOptions", axis=1)),
    ("GATHER_ND", [X, constant([[0, 3], [0, 1]])], None),
    ("SPACE_TO_DEPTH", [X], options("SpaceToDepthOptions", block_size=2)),
    ("SPACE_TO_BATCH_ND", [X, constant([2, 2]), constant([[1, 1], [0, 2]])], None),
    ("BATCH_TO_SPACE_ND", [BATCHES, constant([2, 2]), constant([[0, 0], [0, 0]])], None),
    ("RESIZE_BILINEAR", [X, constant([7, 8])], options("ResizeBilinearOptions", half_pixel_centers=True)),
    ("RESIZE_NEAREST_NEIGHBOR", [X, constant([7, 8])], options("ResizeNearestNeighborOptions")),
    *((name, [X, DEEP], None) for name in ("ADD", "SUB", "MUL", "MAXIMUM", "SQUARED_DIFFERENCE")),
    *((name, [constant(np.arange(96).reshape(SHAPE) % 3 == 0), X, WIDE], None) for name in ("SELECT", "SELECT_V2")),
    ("TRANSPOSE", [DEEP, constant([4, 0, 3, 1, 2])], None),
    ("PAD", [DEEP, constant([[1, 0]] * 5)], None),
    ("SLICE", [DEEP, constant([0] * 5), constant([1, 1, 2, 1, 3])], None),
    ("DEPTH_TO_SPACE", [(-1, 2, (1, 3, 3, 8))], options("DepthToSpaceOptions", block_size=2)),
    ("SPLIT", [constant(3), X], options("SplitOptions", num_splits=2)),
    ("SPLIT_V", [X, constant([4, 2]), constant(3)], options("SplitVOptions", num_splits=2)),
    ("UNPACK", [X], options("UnpackOptions", num=1)),
    ("SQUEEZE", [X], options("SqueezeOptions")),
    ("EXPAND_DIMS", [X, constant(1)], None),
    ("BROADCAST_TO", [ROW, constant([3, 6])], None),
    ("FILL", [constant([2, 3]), (1, 2, ())], None),
    ("TOPK_V2", [X, constant(2)], None),
    ("ARG_MAX", [X, constant(3)], options("ArgMaxOptions", output_type=schema.TensorType.INT32)),
    ("ARG_MIN", [X, constant(3)], options("ArgMinOptions", output_type=schema.TensorType.INT32)),
    ("GREATER", [X, WIDE], None),
    ("EMBEDDING_LOOKUP", [constant([2, 0]), BATCHES], None),
    ("REVERSE_SEQUENCE", [X, constant([3])], options("ReverseSequenceOptions", seq_dim=1)),
    ("MATRIX_SET_DIAG", [X, (-6, 3, (1, 4, 4))], None),
    ("DYNAMIC_UPDATE_SLICE", [X, (-6, 3, (1, 2, 2, 6)), constant([0, 1, 1, 0])], None),
    ("ONE_HOT", [constant([1, 0]), constant(3), (1, 2, ()), constant(-1.0)], options("OneHotOptions", axis=-1)),
    (
        "SPARSE_TO_DENSE",
        [constant([0, 1, 2, 4, 6, 7]), constant([9]), ROW, constant(3.0)],
        options("SparseToDenseOptions"),
    ),
]
OUTPUTS = {
    **dict.fromkeys(("SPLIT", "SPLIT_V"), (np.float32, np.float32)),
    **dict.fromkeys(("ARG_MAX", "ARG_MIN"), (np.int32,)),
    "TOPK_V2": (np.float32, np.int32),
    "GREATER": (np.bool_,),
}


def decibels(expected, actual):
    return 10 * np.log10(np.sum(expected**2) / (np.sum((expected - actual.reshape(expected.shape)) ** 2) + 1e-30))


def qgraph(*arguments):
    return subprocess.run([QGRAPH, *map(str, arguments)], capture_output=True, text=True, timeout=300, check=False)


def results_on(target, path, sample, folder, resolvers=RESOLVERS):
    if target == "litert":
        return [judges.litert(path.read_bytes(), sample, resolver)[0] for resolver in resolvers]
    if target == "micro":
        return judges.micro(path.read_bytes(), sample, 1)
    inputs = []
    for position, values in enumerate(sample):
        np.save(folder / f"input{position}.npy", values)
        inputs += ["--input", folder / f"input{position}.npy"]
    done = qgraph("run", path, *inputs, "--output-dir", folder / "out")
    assert done.returncode == 0, done.stderr
    return [np.load(folder / "out" / "0.npy")]


@pytest.mark.rounds(1)
@pytest.mark.parametrize(("target", "scheme"), SETTINGS)
@pytest.mark.parametrize(("operator", "operands", "chosen"), CASES, ids=[case[0] for case in CASES])
def test_the_target_runs_the_quantized_operator(rng, tmp_path, operator, operands, chosen, target, scheme):
    inputs, data = [], []
    for position, operand in enumerate(operands):
        if isinstance(operand, tuple):
            samples = rng.uniform(*operand[:2], (SAMPLES, *operand[2])).astype(np.float32)
            np.save(tmp_path / f"data{position}.npy", samples)
            data += ["--data", tmp_path / f"data{position}.npy"]
        inputs.append(given(samples[0]) if isinstance(operand, tuple) else operand)
    model = single(operator, inputs, [result(dtype) for dtype in OUTPUTS.get(operator, [np.float32])], chosen)
    model.main.nodes[0].version = 2 if operator == "BROADCAST_TO" else 1
    outputs = run_litert(model, resolver="AUTO")
    for tensor, values in zip(model.main.outputs, outputs, strict=True):
        tensor.shape = values.shape
    (tmp_path / "float.tflite").write_bytes(model.to_bytes())

    out = tmp_path / ("out.circle" if target == "one" else "out.tflite")
    done = qgraph(
        "quantize", tmp_path / "float.tflite", out, *data, "--scheme", scheme, "--target", target, "--io", "float"
    )
    if done.returncode != 0:
        assert "kept in float, because" in done.stderr, done.stderr
        assert not out.exists()
        return
    for actual in results_on(target, out, [tensor.values for tensor in model.main.inputs], tmp_path):
        if actual.dtype == np.float32:
            assert decibels(outputs[0], actual) > FLOOR_DB
        else:
            assert np.mean(actual == outputs[0]) > 0.8  # Near ties may fall the other way.


def check_on_target(folder, model, target, step, *arguments, resolvers=RESOLVERS):
    """Runs a step on a model of one input, and the result on its target. Returns what the step printed."""
    sample = model.main.inputs[0].values
    expected = run_litert(model, resolver="AUTO")[0]
    (folder / "float.tflite").write_bytes(model.to_bytes())
    if step == "quantize":
        np.save(folder / "data.npy", np.stack([sample, -sample]))
        arguments = (*arguments, "--data", folder / "data.npy", "--io", "float", "--strict")
    done = qgraph(step, folder / "float.tflite", folder / "out.tflite", "--target", target, *arguments)
    assert done.returncode == 0, done.stderr
    for actual in results_on(target, folder / "out.tflite", [sample], folder, resolvers):
        assert decibels(expected, actual) > FLOOR_DB
    return done.stdout


def three_layers(rng):
    x = given(rng.uniform(-1, 2, SHAPE).astype(np.float32))
    first, second, y = (result(np.float32, shape=shape) for shape in (SHAPE, SHAPE, (1, 5)))
    depthwise = window("DepthwiseConv2DOptions", depth_multiplier=1)
    nodes = [
        Node("CONV_2D", [x, learned(6, 3, 3, 6), learned(6)], [first], window("Conv2DOptions")),
        Node("DEPTHWISE_CONV_2D", [first, learned(1, 3, 3, 6), learned(6)], [second], depthwise),
        Node("FULLY_CONNECTED", [second, learned(5, 96), None], [y], options("FullyConnectedOptions")),
    ]
    return Model(Graph(nodes, [x], [y]))


@pytest.mark.rounds(1)
@pytest.mark.parametrize(
    ("target", "scheme", "inner"),
    [
        (*outer, inner)
        for outer in SETTINGS[:5]
        for target, inner in SETTINGS
        if target == outer[0] and inner != outer[1]
    ],
)
def test_the_target_runs_mixed_schemes(rng, tmp_path, target, scheme, inner):
    config = tmp_path / "config.json"
    config.write_text(json.dumps({"layers": [{"operators": ["DepthwiseConv2D"], "scheme": inner}]}))
    summary = check_on_target(tmp_path, three_layers(rng), target, "quantize", "--scheme", scheme, "--config", config)
    assert f"1 {inner}" in summary


@pytest.mark.rounds(1)
@pytest.mark.parametrize(
    ("target", "form"),
    [
        *(("litert", form) for form in ("int8", "float16", "int8 --dynamic", "int8 --dynamic --granularity layer")),
        ("micro", "int8"),
    ],
)
def test_the_target_runs_weights_only(rng, tmp_path, target, form):
    # The reference resolver does not list the version of Dequantize that has a scale for each channel.
    resolvers = RESOLVERS[1:] if form in ("int8", "int8 --dynamic") else RESOLVERS
    arguments = ("--to", *form.split())
    check_on_target(tmp_path, three_layers(rng), target, "quantize-weights", *arguments, resolvers=resolvers)


@pytest.mark.rounds(2)
@pytest.mark.parametrize(
    ("target", "scheme", "steps"), [("litert", "s8", 0), ("litert", "s8", 9), ("micro", "s8", 9), ("micro", "s16x8", 9)]
)
def test_the_target_runs_a_quantized_lstm(rng, tmp_path, target, scheme, steps):
    def reals(*shape):
        return constant(rng.uniform(-0.5, 0.5, shape).astype(np.float32))

    rows = (2, steps) if steps else (2,)
    matrices = [reals(8, columns) for columns in (6, 8) for _ in range(4)]
    states = [variable(np.float32, (2, 8)) for _ in range(2)]
    operands = [*matrices, *[None] * 3, *(reals(8) for _ in range(4)), None, None, *states, *[None] * 4]
    model = single(
        "UNIDIRECTIONAL_SEQUENCE_LSTM" if steps else "LSTM",
        [given(rng.uniform(-2, 2, (*rows, 6)).astype(np.float32)), *operands],
        [result(np.float32, shape=(*rows, 8))],
        options(
            "UnidirectionalSequenceLSTMOptions" if steps else "LSTMOptions",
            fused_activation_function=schema.ActivationFunctionType.TANH,
        ),
    )
    check_on_target(tmp_path, model, target, "quantize", "--scheme", scheme)
