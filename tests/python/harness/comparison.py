"""Runs one model on the judges and on the qgraph command ($QGRAPH, by default build/qgraph)."""

import collections
import contextlib
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from . import judges
from .model import constant, result, single

QGRAPH = os.environ.get("QGRAPH", str(Path(__file__).resolve().parents[3] / "build" / "qgraph"))

# (operator code, name, input types) of each node in a model that LiteRT ran.
covered = set()
# How many cases each judge decided.
tally = collections.Counter()


def _command(model_path, input_paths, folder, *arguments):
    inputs = [word for path in input_paths for word in ("--input", path)]
    return [str(word) for word in (QGRAPH, "run", model_path, *inputs, "--output-dir", folder, *arguments)]


@contextlib.contextmanager
def _case_folder():
    """A temporary folder, which a failure leaves in place so that the command in its message can be repeated."""
    folder = Path(tempfile.mkdtemp(prefix="qgraph-case-"))
    yield folder
    shutil.rmtree(folder)


def _save(folder, name, model, inputs):
    (folder / name).write_bytes(model.to_bytes())
    for position, values in enumerate(inputs):
        np.save(folder / f"input{position}.npy", values)
    return folder / name, [folder / f"input{position}.npy" for position in range(len(inputs))], folder / "out"


def _run(command, folder):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, f"{' '.join(command)}\nexits with {done.returncode}: {done.stderr}"
    return [np.load(folder / f"{position}.npy") for position in range(len(list(folder.iterdir())))]


def _inputs_of(model, inputs):
    return [tensor.values for tensor in model.main.inputs] if inputs is None else [np.asarray(one) for one in inputs]


def run_litert(model, inputs=None, resolver="BUILTIN_REF"):
    """The outputs of LiteRT's reference kernels; raises RefusedError if there are none."""
    return judges.litert(model.to_bytes(), _inputs_of(model, inputs), resolver)


def run_qgraph(model, inputs=None, *arguments):
    """The outputs of `qgraph run` with further `arguments`."""
    with _case_folder() as folder:
        files = _save(folder, "model.tflite", model, _inputs_of(model, inputs))
        return _run(_command(*files, *arguments), files[2])


@functools.cache
def _all_kernels():
    """Every choice of kernels that this processor runs."""
    weights = constant(np.ones((1, 1), np.float32))
    probe = single("FULLY_CONNECTED", [weights, weights], [result(np.float32, shape=(1, 1))])
    with _case_folder() as folder:
        files = _save(folder, "model.tflite", probe, [])
        optional = ("avx2", "avx512", "neon", "neon_dot")
        said = [subprocess.run(_command(*files, "--kernels", name), capture_output=True).stderr for name in optional]
    return [
        "reference",
        "portable",
        *(name for name, text in zip(optional, said, strict=True) if b"processor" not in text),
    ]


def _difference(expected, actual, tolerance, steps):
    """What is wrong with `actual`, or None."""
    if expected.shape != actual.shape or (expected.dtype != actual.dtype and expected.dtype.kind != "S"):
        return f"is {actual.dtype}{list(actual.shape)}, expected {expected.dtype}{list(expected.shape)}"
    if expected.dtype.kind in "fc":
        # Sums are taken in another order, so an error scales with the larger results rather than with each one.
        magnitudes = np.abs(expected[np.isfinite(expected)]).astype(np.float64)
        typical = np.quantile(magnitudes, 0.75) if magnitudes.size else 0
        tolerance = max(tolerance, float(np.finfo(expected.dtype).eps))
        agrees = np.isclose(actual, expected, rtol=tolerance, atol=tolerance * max(typical, 0.1), equal_nan=True)
    else:
        agrees = np.abs(actual.astype(np.int64) - expected) <= steps if steps else actual == expected
    if np.all(agrees):
        return None
    first = tuple(int(index) for index in np.argwhere(~np.asarray(agrees))[0])
    count = f"{np.sum(~agrees)} of {expected.size}"
    return f"differs in {count} values; at {first} it is {actual[first]}, not {expected[first]}"


def _require_same(judge, expected, files, arguments, tolerance, steps):
    __tracebackhide__ = True
    command = _command(*files, *arguments)
    actual = _run(command, files[2])
    assert len(actual) == len(expected), f"{' '.join(command)}\ngives {len(actual)} outputs, not {len(expected)}"
    for position, pair in enumerate(zip(expected, actual, strict=True)):
        if fault := _difference(*pair, tolerance, steps):
            raise AssertionError(f"against {judge.name}, output {position} {fault}\n{' '.join(command)}")


def compare(
    model,
    inputs=None,
    *,
    kernels=("reference", "best"),
    litert=True,
    resolver="BUILTIN_REF",
    optimized=False,
    micro=None,
    tolerance=2e-5,
    steps=0,
):
    """Demands that qgraph gives what LiteRT's reference kernels give, and with `--target micro` what TFLite Micro does.

    inputs: by default the values of the model's given() tensors.
    kernels: the choices of `--kernels` to try, or "all".
    litert: LiteRT must run the model. False is for what only Micro has; the results then need their shapes.
    resolver: the name of LiteRT's set of kernels; "AUTO" has XNNPACK's too.
    optimized: use LiteRT's ordinary kernels, for the few operators that its reference set lacks.
    micro: None compares if Micro accepts the model, True also demands that it does, False leaves Micro out.
    tolerance: for floats, relative to the size of the results.
    steps: how far integers may differ. Above 0 only where the judge itself computes them in float.

    Returns the first judge's outputs.
    """
    __tracebackhide__ = True
    inputs = _inputs_of(model, inputs)
    verdicts = []
    if litert:
        expected = run_litert(model, inputs, "BUILTIN_WITHOUT_DEFAULT_DELEGATES" if optimized else resolver)
        verdicts.append((judges.litert, "litert", expected))
        for tensor, values in zip(model.main.outputs, expected, strict=True):
            if tensor.shape is None:
                tensor.shape = values.shape
        for node in model.nodes():
            covered.add((node.code, node.operator, tuple(tensor and tensor.type_name for tensor in node.inputs)))
    if micro is not False:
        try:
            verdicts.append((judges.micro, "micro", judges.micro(model.to_bytes(), inputs, len(model.main.outputs))))
        except judges.RefusedError:
            if micro or not litert:
                raise
            tally["refused by TFLite Micro"] += 1

    with _case_folder() as folder:
        files = _save(folder, "model.tflite", model, inputs)
        for judge, target, expected in verdicts:
            for choice in _all_kernels() if kernels == "all" else kernels:
                _require_same(judge, expected, files, ["--target", target, "--kernels", choice], tolerance, steps)
            tally[f"equal to {judge.name}"] += 1
    return verdicts[0][2]
