"""Times `qgraph quantize --recipe plain` beside TensorFlow Lite's quantizer, and prints a Markdown table.

Both turn a float .tflite file with one input into per-channel int8, from the same .npy file of random samples.
Needs: pip install tensorflow-cpu
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# NumPy and TensorFlow stay out of this process, since a child's peak memory starts at its parent's.
WRITE_SAMPLES = """
import sys, numpy as np
path, count, *shape = sys.argv[1], *map(int, sys.argv[2:])
samples = np.lib.format.open_memmap(path, "w+", np.float32, (count, *shape))
for index, sample in enumerate(samples):
    sample[:] = np.random.default_rng(index).uniform(-1, 1, shape)
samples.flush()
"""

# It prints its seconds, which leave out importing TensorFlow.
TFLITE = """
import sys, time, numpy as np, tensorflow as tf
from pathlib import Path
from tensorflow.lite.python.optimize.calibrator import Calibrator
start = time.perf_counter()
model, out, data = map(Path, sys.argv[1:])
samples = lambda: ([np.array(sample[None])] for sample in np.load(data, mmap_mode="r"))
out.write_bytes(Calibrator(model.read_bytes()).calibrate_and_quantize(samples, tf.int8, tf.int8, False))
print(time.perf_counter() - start)
"""


def measure(*command: str | Path) -> tuple[float, float, str]:
    """A command's seconds, its peak resident memory in MiB, and what it printed."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        printed = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, printed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--qgraph", default="build/qgraph")
    parser.add_argument("--shape", nargs="+", default=["224", "224", "3"], help="of one sample")
    parser.add_argument("--samples", nargs="+", default=["100", "1000"], help="the peer only runs the first count")
    parser.add_argument("--no-peer", action="store_true")
    given = parser.parse_args()

    print("| Model | Quantizer | Samples | Seconds | Peak MiB |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        data, out = Path(folder, "samples.npy"), Path(folder, "out.tflite")
        for count in given.samples:
            subprocess.run([sys.executable, "-c", WRITE_SAMPLES, data, count, *given.shape], check=True)
            for model in given.models:
                options = f"--data={data}", "--scheme=s8", "--recipe=plain"
                seconds, memory, _ = measure(given.qgraph, "quantize", model, out, *options)
                print(f"| {model.stem} | qgraph | {count} | {seconds:.2f} | {memory:.0f} |", flush=True)
                if count == given.samples[0] and not given.no_peer:
                    _, memory, printed = measure(sys.executable, "-c", TFLITE, model, out, data)
                    print(f"| {model.stem} | TensorFlow Lite | {count} | {float(printed):.2f} | {memory:.0f} |")


if __name__ == "__main__":
    main()
