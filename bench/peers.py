"""Times `qgraph bench` beside LiteRT (XNNPACK) and OpenVINO, and prints Markdown tables.

Without models, it takes the networks of networks.py. The engines take turns, each round in a new process, and every
figure is the least of all rounds:

- a run is one call that computes all outputs;
- loading goes from the file's name to a model that is ready to run;
- memory is what the peak resident size gains: over a peer's imports, and over `qgraph bench` of a single Relu.

Needs Linux, and: pip install ai-edge-litert openvino
"""

import argparse
import functools
import importlib
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import networks
import numpy as np
from chart import chart

Run = Callable[[], object]


class Figures(NamedTuple):
    run_ms: float
    load_ms: float
    megabytes: float


def noise(shape: list[int], dtype: Any) -> Any:
    return (np.random.default_rng(0).random(shape) * (1 if dtype == np.float32 else 127)).astype(dtype)


def litert(module: Any, model: Path, threads: int) -> Callable[[], Run]:
    interpreter = module.Interpreter(model_path=str(model), num_threads=threads)
    interpreter.allocate_tensors()

    def feed() -> Run:
        for port in interpreter.get_input_details():
            interpreter.set_tensor(port["index"], noise(port["shape"], port["dtype"]))
        run: Run = interpreter.invoke
        return run

    return feed


def vino(module: Any, model: Path, threads: int) -> Callable[[], Run]:
    # Left to itself, OpenVINO computes float models in bfloat16 where it can.
    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    compiled = module.Core().compile_model(model, "CPU", settings)
    request = compiled.create_infer_request()

    def feed() -> Run:
        for position, port in enumerate(compiled.inputs):
            shape = [max(dim.get_min_length(), 1) for dim in port.get_partial_shape()]
            request.set_input_tensor(position, module.Tensor(noise(shape, port.get_element_type().to_dtype())))
        return lambda: request.infer(share_outputs=True)

    return feed


# Each peer's module, and what loads a model with it. That returns what sets the inputs, which returns what runs.
PEERS = {"LiteRT": ("ai_edge_litert.interpreter", litert), "OpenVINO": ("openvino", vino)}
ENGINES = ["qgraph", *PEERS]


def megabytes(process: int | str, field: str) -> float:
    """A size from the status of a process, or 0 once that has ended."""
    found = re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0


def measure_peer(peer: str, model: Path, threads: int, seconds: float) -> Figures:
    name, load = PEERS[peer]
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # OpenVINO then sends no usage statistics.
    module = importlib.import_module(name)
    before = megabytes("self", "VmRSS")
    start = time.perf_counter()
    feed = load(module, model, threads)
    loading = time.perf_counter() - start
    run = feed()
    run()
    fastest = float("inf")
    end = time.perf_counter() + seconds
    while (start := time.perf_counter()) < end or fastest == float("inf"):
        run()
        fastest = min(fastest, time.perf_counter() - start)
    return Figures(1000 * fastest, 1000 * loading, megabytes("self", "VmHWM") - before)


def measure_qgraph(qgraph: str, model: Path, threads: int, seconds: float) -> Figures:
    command = [qgraph, "bench", str(model), f"--threads={threads}", f"--seconds={seconds}", "--json"]
    peak = 0.0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        # The peak that wait() reports would include this process, from before the command began.
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid, "VmHWM"))
            time.sleep(0.05)
        printed = process.communicate()[0]
    if process.returncode != 0:
        sys.exit(process.returncode)
    report = json.loads(printed)
    return Figures(report["min_ms"], report["read_ms"] + report["prepare_ms"], peak)


@functools.cache
def idle_megabytes(qgraph: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        net = networks.Network([1])
        model = Path(folder, "relu.tflite")
        model.write_bytes(net.to_bytes(net.node("RELU", [0], [1])))
        return measure_qgraph(qgraph, model, 1, 0.2).megabytes


def measure(engine: str, model: Path, given: argparse.Namespace) -> Figures | None:
    if engine == "qgraph":
        figures = measure_qgraph(given.qgraph, model, given.threads, max(given.seconds, 0.1))
        return figures._replace(megabytes=max(figures.megabytes - idle_megabytes(given.qgraph), 0))
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        try:
            return process.submit(measure_peer, engine, model, given.threads, given.seconds).result()
        except (RuntimeError, ValueError) as error:
            print(f"{engine} cannot run {model}: {error}", file=sys.stderr)
            return None


def least(rounds: tuple[Figures | None, ...]) -> Figures | None:
    done = [figures for figures in rounds if figures]
    return Figures(*map(min, zip(*done, strict=True))) if done else None


def cell(value: float | None) -> str:
    return "" if value is None else f"{value:.3g}" if value < 100 else f"{value:,.0f}"


def print_table(head: list[str], rows: dict[str, list[float | None]]) -> None:
    print(f"| Model | {' | '.join(head)} |\n|---|{'--:|' * len(head)}")
    for title, values in rows.items():
        name = re.sub(r"[\\|`*<\[]", r"\\\g<0>", title)
        print(f"| {name} | {' | '.join(map(cell, values))} |")


def lead(times: list[float | None]) -> float | None:
    """The time of the faster peer over that of qgraph."""
    ours, *theirs = times
    return min(filter(None, theirs)) / ours if ours and any(theirs) else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", type=Path, help=".tflite files")
    networks.add_arguments(parser)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.4, help="for each engine in each round")
    parser.add_argument("--chart", type=Path, help="an SVG file to write")
    given = parser.parse_args()

    results = {}
    for title, model in ({path.stem: path for path in given.models} or networks.build_all(given)).items():
        print(title, file=sys.stderr)
        rounds = [[measure(engine, model, given) for engine in ENGINES] for _ in range(max(given.rounds, 1))]
        results[title] = [least(own) for own in zip(*rounds, strict=True)]

    def column(field: str) -> dict[str, list[float | None]]:
        return {title: [getattr(figures, field, None) for figures in row] for title, row in results.items()}

    runs, loads, sizes = map(column, Figures._fields)
    head = [*(f"{engine}, ms" for engine in ENGINES), "Faster peer / qgraph"]
    print_table(head, {title: [*times, lead(times)] for title, times in runs.items()})
    print()
    head = [f"{engine}, {unit}" for unit in ("ms to load", "MB") for engine in ENGINES]
    print_table(head, {title: loads[title] + sizes[title] for title in results})
    if given.chart:
        threads = "one thread" if given.threads == 1 else f"{given.threads} threads"
        given.chart.write_text(chart(f"Time of a run on {threads}, relative to qgraph", ENGINES, runs), "utf-8")


if __name__ == "__main__":
    main()
