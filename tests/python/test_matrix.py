"""Transposed and 3-D convolutions, BatchMatMul, and layers with float inputs and int8 weights."""

import struct

import numpy as np
import pytest
from flatbuffers import flexbuffers
from harness import (
    Quantization,
    affine,
    between,
    compare,
    constant,
    given,
    options,
    pick,
    result,
    run_qgraph,
    schema,
    shape,
    single,
    values,
)
from test_weighted import ACTIVATIONS, TYPES, bias_type, layer, types_but, window

SAME, VALID = schema.Padding.SAME, schema.Padding.VALID


def transposed(rng):
    """Options, an input shape, a filter shape and the output's shape."""
    taps, strides, image = shape(rng, 2, (1, 5)), shape(rng, 2, (1, 3)), shape(rng, 2, (1, 6))
    padding, batches, depth, channels = pick(rng, [SAME, VALID]), *shape(rng, 1, (1, 2)), *shape(rng, 2, (1, 20))
    reach = [
        (1 if padding == SAME else size) + between(rng, 0, step - 1) for size, step in zip(taps, strides, strict=True)
    ]
    output = (batches, *((np.array(image) - 1) * strides + reach).tolist(), channels)
    fields = {"padding": padding, "stride_h": strides[0], "stride_w": strides[1]}
    return fields, (batches, *image, depth), (channels, *taps, depth), output


@types_but("s8-int4")
def test_transpose_conv(rng, types):
    fields, input_shape, filter_shape, output_shape = transposed(rng)
    (x, weights, bias), outputs = layer(rng, types, input_shape, filter_shape, 0)
    sizes = pick(rng, [constant, given])(np.array(output_shape, np.int32))
    fields |= {"fused_activation_function": pick(rng, ACTIVATIONS), **bias_type(types)}
    inputs = [sizes, weights, x, bias] if bias else [sizes, weights, x]
    model = single("TRANSPOSE_CONV", inputs, outputs, options("TransposeConvOptions", **fields))
    compare(model, kernels="all", micro=False if bias_type(types) else None)  # Micro reads an int32 bias as int64.


def test_convolution_2d_transpose_bias(rng):
    """LiteRT runs it only through XNNPACK."""
    stride, taps, depth, channels = 2, between(rng, 2, 5), *shape(rng, 2, (1, 20))
    image, padding = stride * np.array(shape(rng, 2, (1, 4))), pick(rng, [SAME, VALID])
    (x, weights, bias), outputs = layer(rng, TYPES["f32"], (1, *image, depth), (channels, taps, taps, depth), 0)
    outputs[0].shape = (1, *(image * stride + (taps - stride if padding == VALID else 0)), channels)
    model = single(
        "Convolution2DTransposeBias", [x, weights, bias], outputs, struct.pack("<3i", padding + 1, stride, stride)
    )
    compare(model, kernels="all", micro=False, resolver="AUTO")


@pytest.mark.parametrize("types", [TYPES["f32"], TYPES["f32-no-bias"]], ids=["bias", "no-bias"])
def test_conv_3d(rng, types):
    fields, filter_size, image = window(rng)
    fields |= {"stride_d": between(rng, 1, 2), "dilation_d_factor": between(rng, 1, 2)}
    depth, channels = shape(rng, 2, (1, 9))
    input_shape = (between(rng, 1, 2), between(rng, 5, 7), *image, depth)
    inputs, outputs = layer(rng, types, input_shape, (between(rng, 1, 3), *filter_size, depth, channels), 4)
    compare(single("CONV_3D", inputs if types.bias else inputs[:2], outputs, options("Conv3DOptions", **fields)))


@pytest.mark.rounds(8)
@pytest.mark.parametrize("types", [TYPES["f32"], TYPES["f32-no-bias"]], ids=["bias", "no-bias"])
def test_conv_3d_transpose(rng, types):
    taps, strides, dilations, volume = (np.array(shape(rng, 3, (1, most))) for most in (3, 3, 2, 4))
    padding, batches, (depth, channels) = pick(rng, [SAME, VALID]), between(rng, 1, 2), shape(rng, 2, (1, 9))
    reach = 1 if padding == SAME else (taps - 1) * dilations + 1
    sizes = [batches, *((volume - 1) * strides + reach + rng.integers(0, strides)), channels]
    fields = {"padding": padding, "fused_activation_function": pick(rng, ACTIVATIONS)}
    for axis, stride, dilation in zip("dhw", strides, dilations, strict=True):
        fields |= {f"stride_{axis}": stride, f"dilation_{axis}_factor": dilation}
    (x, weights, bias), outputs = layer(rng, types, (batches, *volume, depth), (*taps, channels, depth), 3)
    inputs = [pick(rng, [constant, given])(np.array(sizes, np.int32)), weights, x, *([bias] if bias else [])]
    compare(single("CONV_3D_TRANSPOSE", inputs, outputs, options("Conv3DOptions", **fields)))


def matrices(rng, batch_axes=3):
    """Options, and two shapes whose batches broadcast."""
    rows, depth, columns = shape(rng, 3, (1, 40))
    adj_x, adj_y = (bool(flag) for flag in values(rng, bool, [2]))
    batches = shape(rng, (0, batch_axes), (1, 3))
    left, right = ([pick(rng, [size, size, 1]) for size in batches[between(rng, 0, 1) :]] for _ in range(2))
    if adj_x and left and right[-1:] == [1]:
        right[-1] = left[-1]  # LiteRT would misread the left side; a test against NumPy has that case.
    left += [depth, rows] if adj_x else [rows, depth]
    right += [columns, depth] if adj_y else [depth, columns]
    return {"adj_x": adj_x, "adj_y": adj_y}, left, right


@pytest.mark.rounds(8)
@pytest.mark.parametrize(("dtype", "output"), [(np.float32,) * 2, (np.int8,) * 2, (np.int16,) * 2, (np.int8, np.int32)])
def test_batch_matmul(rng, dtype, output):
    fields, left, right = matrices(rng)
    x = given(values(rng, dtype, left), affine(rng, dtype, (1, 2)))
    y = pick(rng, [constant, given])(values(rng, dtype, right), affine(rng, dtype, (1, 2)))
    table = options("BatchMatMulOptions", **fields)
    model = single("BATCH_MATMUL", [x, y], [result(output, affine(rng, output, (8, 30)))], table)
    compare(model, kernels="all", micro=None if dtype == output else False)


def test_batch_matmul_shares_the_right_side_with_a_transposed_left(rng):
    x, y = values(rng, np.float32, [3, 2, 30, 8]), values(rng, np.float32, [1, 30, 24])
    inputs = [given(x), pick(rng, [constant, given])(y)]
    model = single("BATCH_MATMUL", inputs, [result(np.float32)], options("BatchMatMulOptions", adj_x=True))
    for kernels in ("reference", "best"):
        np.testing.assert_allclose(run_qgraph(model, None, "--kernels", kernels)[0], x.mT @ y, rtol=0, atol=1e-3)


def test_custom_batch_matmul(rng):
    fields, left, right = matrices(rng)
    inputs, outputs = [given(values(rng, np.float32, sizes)) for sizes in (left, right)], [result(np.float32)]
    expected = np.matmul(*(x.values.mT if flag else x.values for x, flag in zip(inputs, fields.values(), strict=True)))
    (actual,) = run_qgraph(single("BatchMatMulV2", inputs, outputs, flexbuffers.Dumps({**fields, "T": 1})))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-3)


def hybrid(rng, input_shape, weight_shape, axis, per_channel):
    """Float inputs whose batches have ranges of their own, int8 weights, and a float bias."""
    x = values(rng, np.float32, input_shape, rng.uniform(-4, 0.5), 4)
    x *= rng.choice([0, 0.1, 1, 3], (len(x),) + (1,) * (x.ndim - 1), p=[0.1, 0.3, 0.3, 0.3]).astype(np.float32)
    scales = rng.uniform(0.001, 0.003, weight_shape[axis] if per_channel else 1)
    weights = constant(values(rng, np.int8, weight_shape, -127, 127), Quantization(scales, 0, axis))
    return [given(x), weights, constant(values(rng, np.float32, [weight_shape[axis]], -1, 1))]


def compare_hybrid(operator, inputs, table):
    compare(single(operator, inputs, [result(np.float32)], table), kernels="all", micro=False, tolerance=1e-4)


@pytest.mark.parametrize(("per_channel", "groups"), [(False, 1), (True, 1), (True, 2)])
def test_hybrid_conv_2d(rng, per_channel, groups):
    fields, filter_size, image = window(rng)
    depth, channels = between(rng, 1, 20), groups * between(rng, 2, 20)
    inputs = hybrid(rng, (between(rng, 1, 3), *image, groups * depth), (channels, *filter_size, depth), 0, per_channel)
    if not per_channel:  # LiteRT's kernel for one scale ignores dilation.
        fields |= {"dilation_h_factor": 1, "dilation_w_factor": 1}
    compare_hybrid("CONV_2D", inputs, options("Conv2DOptions", **fields))


def test_hybrid_depthwise_conv_2d(rng):
    fields, filter_size, image = window(rng)
    depth, multiplier = between(rng, 1, 40), between(rng, 1, 2)
    inputs = hybrid(rng, (between(rng, 1, 3), *image, depth), (1, *filter_size, depth * multiplier), 3, True)
    compare_hybrid(
        "DEPTHWISE_CONV_2D", inputs, options("DepthwiseConv2DOptions", **fields, depth_multiplier=multiplier)
    )


@pytest.mark.parametrize("asymmetric", [False, True])
@pytest.mark.parametrize("per_channel", [False, True])
def test_hybrid_fully_connected(rng, per_channel, asymmetric):
    rows, depth, channels = shape(rng, 3, (2, 50))
    fields = {"fused_activation_function": pick(rng, ACTIVATIONS), "asymmetric_quantize_inputs": asymmetric}
    inputs = hybrid(rng, (rows, depth), (channels, depth), 0, per_channel)
    compare_hybrid("FULLY_CONNECTED", inputs, options("FullyConnectedOptions", **fields))


@pytest.mark.parametrize("per_channel", [False, True])
def test_hybrid_transpose_conv(rng, per_channel):
    fields, input_shape, filter_shape, output_shape = transposed(rng)
    x, weights, bias = hybrid(rng, input_shape, filter_shape, 0, per_channel)
    compare_hybrid(
        "TRANSPOSE_CONV", [constant(output_shape), weights, x, bias], options("TransposeConvOptions", **fields)
    )


@pytest.mark.parametrize("asymmetric", [False, True])
def test_hybrid_batch_matmul(rng, asymmetric):
    fields, left, right = matrices(rng, 1)  # With more batch axes, LiteRT mixes up the scales of the rows.
    table = options("BatchMatMulOptions", **fields, asymmetric_quantize_inputs=asymmetric)
    compare_hybrid("BATCH_MATMUL", hybrid(rng, left, right, 0, False)[:2], table)
