"""Writes timm's trained ResNet-18 as a float .tflite file that takes RGB values from 0 to 1, and gives logits.

Needs: pip install tensorflow huggingface_hub safetensors
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

MEAN = np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


def network(weights: dict[str, Any], x: Any) -> Any:
    def pad(x: Any, border: int) -> Any:
        return tf.pad(x, [[0, 0], [border, border], [border, border], [0, 0]]) if border else x

    def convolve(x: Any, name: str, norm: str, stride: int) -> Any:
        factor = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + np.float32(1e-5))
        kernel = weights[f"{name}.weight"].transpose(2, 3, 1, 0) * factor
        bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * factor
        if stride == 1:
            return tf.nn.conv2d(x, kernel, 1, "SAME") + bias
        return tf.nn.conv2d(pad(x, len(kernel) // 2), kernel, stride, "VALID") + bias

    x = tf.nn.relu(convolve((x - MEAN) / DEVIATION, "conv1", "bn1", 2))
    x = tf.nn.max_pool2d(pad(x, 1), 3, 2, "VALID")
    for block in (f"layer{stage}.{index}" for stage in (1, 2, 3, 4) for index in (0, 1)):
        stride = 2 if f"{block}.downsample.0.weight" in weights else 1
        y = tf.nn.relu(convolve(x, f"{block}.conv1", f"{block}.bn1", stride))
        y = convolve(y, f"{block}.conv2", f"{block}.bn2", 1)
        x = tf.nn.relu(y + (convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if stride > 1 else x))
    return tf.reduce_mean(x, (1, 2)) @ weights["fc.weight"].T + weights["fc.bias"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--weights", help="model.safetensors; by default it is downloaded")
    arguments = parser.parse_args()
    weights = load_file(arguments.weights or hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    module = tf.Module()
    module.run = tf.function(lambda x: network(weights, x), input_signature=[tf.TensorSpec((1, 224, 224, 3))])
    converter = tf.lite.TFLiteConverter.from_concrete_functions([module.run.get_concrete_function()], module)
    arguments.out.write_bytes(converter.convert())


if __name__ == "__main__":
    main()
