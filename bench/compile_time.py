"""Compiles some programs at -O2, one at a time, and prints the compiler's time and memory and each program's size."""

import argparse
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_ROUNDS, ENOUGH_SECONDS = 5, 20  # The fastest round counts.


@dataclass(frozen=True)
class Program:
    title: str
    source: str
    flags: tuple[str, ...] = ()
    links: bool = True


PROGRAMS = (
    Program("Includes the IR and one pass", "bench/programs/one_pass.cpp"),
    Program("Includes `qgraph.hpp` and calls nothing", "bench/programs/include_only.cpp"),
    Program("The same with `qgraph::compiled`", "bench/programs/include_only.cpp", ("-DQGRAPH_COMPILED",), False),
    Program("Calls one convolution kernel", "examples/kernel_call.cpp"),
    Program("The whole job", "bench/programs/whole_job.cpp"),
    Program("The same with `qgraph::compiled`", "bench/programs/whole_job.cpp", ("-DQGRAPH_COMPILED",), False),
    Program("An interpreter for MobileNet in int8", "bench/programs/mobilenet_int8.cpp"),
    Program("The same for AVX2 only", "bench/programs/mobilenet_int8.cpp", ("-DQGRAPH_KERNELS=avx2",)),
)


def measure(program: Program, compiler: str, folder: Path) -> str:
    """The program's row of the table."""
    unit, linked = folder / "program.o", folder / "program"
    command = [compiler, "-std=c++20", "-O2", "-Iinclude", *program.flags, "-c", program.source, "-o", str(unit)]
    times: list[float] = []
    while len(times) < MOST_ROUNDS and sum(times) < ENOUGH_SECONDS:
        start = time.monotonic()
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=ROOT).pid, 0)
        times.append(time.monotonic() - start)
        if status != 0:
            raise SystemExit(f"{program.source} did not compile")
    size = ""
    if program.links:
        subprocess.run([compiler, "-s", unit, "-o", linked], check=True)
        size = f"{linked.stat().st_size / 1024:,.0f}"
    return f"| {program.title} | {min(times):.1f} | {usage.ru_maxrss / 1024:,.0f} | {size} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="measure only the sources whose path holds one of these")
    parser.add_argument("--compiler", default="g++")
    arguments = parser.parse_args()
    print("| Program | Seconds | Compiler's memory, MB | Stripped, KB |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for program in PROGRAMS:
            if any(name in program.source for name in arguments.names or [""]):
                print(measure(program, arguments.compiler, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
