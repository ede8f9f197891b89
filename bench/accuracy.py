"""Compares quantizers by how closely their int8 models follow the float model, and prints a Markdown table.

Each case is MODEL.tflite:DATA[:LOW:HIGH]. DATA is a .npy file of samples, or a folder or .zip file of photos, which
are resized to the model's input. LOW and HIGH are what the values 0 and 255 become. The first samples calibrate, and
LiteRT runs each result on the others.

Needs: pip install ai-edge-litert pillow; and for the peers, tensorflow or ai-edge-quantizer.
"""

import argparse
import io
import subprocess
import tempfile
import time
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from PIL import Image


def load(data: Path, shape: tuple[int, ...], count: int) -> Any:
    if data.suffix == ".npy":
        return np.load(data)[:count].astype(np.float32).reshape(-1, *shape)
    files: list[Any] = list(zipfile.Path(data).iterdir()) if data.suffix == ".zip" else sorted(data.iterdir())
    photos = (Image.open(io.BytesIO(file.read_bytes())).convert("RGB") for file in files[:count])
    resized = [photo.resize((shape[2], shape[1]), Image.Resampling.BILINEAR) for photo in photos]
    return np.array(resized, np.float32).reshape(-1, *shape)


def run(model: Path, samples: Any) -> list[Any]:
    """The real values of each output, for all samples."""
    interpreter = Interpreter(model_path=str(model), num_threads=1)
    interpreter.allocate_tensors()
    (port,), outputs = interpreter.get_input_details(), interpreter.get_output_details()
    results: list[list[Any]] = [[] for _ in outputs]
    for sample in samples:
        if port["dtype"] != np.float32:
            scale, zero = port["quantization"]
            limits = np.iinfo(port["dtype"])
            sample = np.clip(np.round(sample / scale) + zero, limits.min, limits.max).astype(port["dtype"])
        interpreter.set_tensor(port["index"], sample)
        interpreter.invoke()
        for values, output in zip(results, outputs, strict=True):
            scale, zero = output["quantization"]
            values.append((interpreter.get_tensor(output["index"]).astype(np.float32) - zero) * (scale or 1))
    return [np.stack(values) for values in results]


def sqnr(expected: Any, actual: Any) -> float:
    signal = sum(np.square(sample).sum(dtype=np.float64) for sample in expected)
    noise = sum(np.square(want - got).sum(dtype=np.float64) for want, got in zip(expected, actual, strict=True))
    return float(10 * np.log10(signal / noise))


def with_tensorflow(model: Path, samples: Any) -> bytes:
    import tensorflow as tf
    from tensorflow.lite.python.optimize.calibrator import Calibrator

    calibrator = Calibrator(model.read_bytes())
    return bytes(calibrator.calibrate_and_quantize(lambda: ([x] for x in samples), tf.float32, tf.float32, False))


def modernized(model: Path) -> bytes:
    """ai-edge-quantizer needs a signature and the newer field for operator codes, which old models lack."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    def port(tensor: int) -> Any:
        entry = schema.TensorMapT()
        entry.name, entry.tensorIndex = f"t{tensor}", tensor
        return entry

    content = schema.ModelT.InitFromPackedBuf(model.read_bytes(), 0)
    signature, graph = schema.SignatureDefT(), content.subgraphs[0]
    signature.signatureKey = "main"
    signature.inputs, signature.outputs = list(map(port, graph.inputs)), list(map(port, graph.outputs))
    content.signatureDefs = [signature]
    for code in content.operatorCodes:
        code.builtinCode = max(code.builtinCode, code.deprecatedBuiltinCode)
    builder = flatbuffers.Builder()
    builder.Finish(content.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def with_edge_quantizer(model: Path, samples: Any, algorithm: str) -> bytes:
    """Its static int8 recipe, with `algorithm` for each operator that has it."""
    from ai_edge_quantizer import quantizer, recipe

    content = modernized(model)
    peer = quantizer.Quantizer(bytearray(content), recipe.static_wi8_ai8())
    for operator in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED") if algorithm else ():
        try:
            peer.add_static_config(".*", operator, 8, 8, algorithm_key=algorithm)
        except ValueError:
            continue
    (name,) = Interpreter(model_content=content).get_signature_list()["main"]["inputs"]
    statistics = peer.calibrate({"main": [{name: sample} for sample in samples]}, num_threads=1)
    return bytes(peer.quantize(statistics).quantized_model)


def quantize(command: str, quantizer: str, model: Path, samples: Any, out: Path) -> None:
    name, *options = quantizer.split()
    if name == "tensorflow":
        out.write_bytes(with_tensorflow(model, samples))
    elif name == "ai-edge-quantizer":
        out.write_bytes(with_edge_quantizer(model, samples, "".join(options)))
    else:
        data = out.with_suffix(".npy")
        np.save(data, samples)
        scheme = [] if "--scheme" in options else ["--scheme", "s8"]
        arguments = [command, "quantize", str(model), str(out), "--data", str(data), "--io", "float"]
        subprocess.run([*arguments, *scheme, *options], check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="+")
    parser.add_argument(
        "--quantizer", action="append", help="'tensorflow', 'ai-edge-quantizer [ALGORITHM]' or 'qgraph [OPTION...]'"
    )
    parser.add_argument("--calibration", type=int, default=100, help="how many samples calibrate")
    parser.add_argument("--evaluation", type=int, default=300, help="how many others are run, at most")
    parser.add_argument("--qgraph", default="build/qgraph")
    arguments = parser.parse_args()
    quantizers = arguments.quantizer or ["tensorflow", "qgraph --recipe plain", "qgraph"]
    print("| SQNR, top-1 agreement, time |", " | ".join(quantizers), "|\n|---|" + "--:|" * len(quantizers))
    for case in arguments.cases:
        model, data, *span = case.split(":")
        low, high = map(float, span or (0, 255))
        shape = tuple(Interpreter(model_path=model).get_input_details()[0]["shape"])
        samples = low + (high - low) / 255 * load(Path(data), shape, arguments.calibration + arguments.evaluation)
        calibration, evaluation = np.split(samples, [arguments.calibration])
        expected = run(Path(model), evaluation)
        cells = []
        for quantizer in quantizers:
            with tempfile.TemporaryDirectory() as scratch:
                out = Path(scratch, "quantized.tflite")
                start = time.perf_counter()
                quantize(arguments.qgraph, quantizer, Path(model), calibration, out)
                seconds = time.perf_counter() - start
                actual = run(out, evaluation)
            agreement = np.mean(expected[0].argmax(-1) == actual[0].argmax(-1))
            cells.append(f"{min(map(sqnr, expected, actual)):.1f} dB, {agreement:.1%}, {seconds:.1f} s")
        print(f"| {Path(model).stem} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
