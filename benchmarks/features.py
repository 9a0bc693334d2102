"""Time every feature through the command line and Python, on small, usual and ten times usual inputs.

    python benchmarks/features.py [FEATURE]... [--match TEXT] [--cpu] [--cold]

Each figure comes from a process of its own, with Numba's cache filled, and the memory is that process's peak.
A command is timed as a whole. A Python call follows a small one, so that imports don't count, and if it takes
under a second, the second of two is timed.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

PROGRAM = ["-m", "affinelogic"]
INPUTS = str(Path(__file__).resolve().with_name("feature_inputs.py"))
TIMER = """
import pathlib, time, numpy as np, affinelogic as al
{warm_up}
{setup}
for _ in range(2):
    start = time.{clock}()
    {call}
    if (seconds := time.{clock}() - start) > 1:
        break
print(seconds)
"""


class Job(NamedTuple):
    """Each size in turn stands for `{0}`. A file whose name starts with a number is generated."""

    feature: str
    counted: str
    sizes: tuple[int, int, int]
    command: str = ""
    call: str = ""
    setup: str = ""


READ, GATES, ROWS = (10, 20_000, 200_000), (10, 1_000, 10_000), (4, 65_536, 655_360)
LOAD = "net = al.load('{0}.npz')"
BATCH = "net, rows = al.load('1000.npz'), np.load('{0}.rows.npy')"
STEPS = "net, steps = al.compile('counter:16'), np.ones(({0}, 1), np.uint8)"
TRAIN = "from affinelogic.learn.training import train"
ONE_ROW = "0" * 32

# No command only reads a source or only exports a network: `compile` does both.
JOBS = [
    Job("read", "gates, .aig", READ, call="al.read('{0}.aig')"),
    Job("read", "gates, .aag", READ, call="al.read('{0}.aag')"),
    Job("read", "gates, .blif", READ, call="al.read('{0}.blif')"),
    Job("read", "gates, .bench", READ, call="al.read('{0}.bench')"),
    Job("read", "gates, Bristol", READ, call="al.read('{0}.txt')"),
    Job("read", "gates, Verilog", GATES, call="al.read('{0}.v')"),
    Job("read", "cubes, .pla", (10, 10_000, 100_000), call="al.read('{0}.pla')"),
    Job("read", "inputs, .csv", (2, 17, 20), call="al.read('{0}.csv')"),
    Job("read", "products", (2, 10_000, 100_000), call="al.read(pathlib.Path('{0}.sum').read_text())"),
    Job("compile", "gates", GATES, "compile {0}.aig -o out.npz", "al.compile('{0}.aig')"),
    Job("compile", "inputs, .csv", (2, 8, 11), "compile {0}.csv", "al.compile('{0}.csv')"),
    Job("compile", "bits, multiplier", (2, 16, 50), "compile multiplier:{0}", "al.compile('multiplier:{0}')"),
    Job("search", "inputs, parity", (2, 4, 5), "search parity:{0}", "al.minimal('parity:{0}')"),
    Job("prove", "gates", GATES, "verify {0}.npz {0}.aig", "al.verify(net, '{0}.aig')", LOAD),
    Job("run", "rows, .npy", ROWS, "run 1000.npz --rows {0}.rows.npy -o out.npy", "net(rows)", BATCH),
    Job("run", "rows, .csv", (4, 10_000, 100_000), "run 1000.npz --rows {0}.rows.csv -o out.csv"),
    Job("step", "steps, counter:16", ROWS, "run counter:16 signal=1 --steps {0} -o out.npy", "net.run(steps)", STEPS),
    Job("export", "gates, .npz", GATES, "", "al.save(net, 'out.npz')", LOAD),
    Job("export", "gates, .onnx", GATES, "", "al.save(net, 'out.onnx')", LOAD),
    Job("export", "gates, .safetensors", GATES, "", "al.save(net, 'out.safetensors')", LOAD),
    Job("export", "gates, .json", GATES, "", "al.save(net, 'out.json')", LOAD),
    Job("load", "gates, .npz", GATES, "run {0}.npz " + ONE_ROW, "al.load('{0}.npz')"),
    Job("load", "gates, .onnx", GATES, "run {0}.onnx " + ONE_ROW, "al.load('{0}.onnx')"),
    Job("train", "inputs, parity", (2, 6, 9), "train parity:{0}", "train(al.read('parity:{0}'))", TRAIN),
    Job("train", "runs, XOR", (1, 400, 4_000), "train xor --runs {0}", "train(al.read('xor'), runs={0})", TRAIN),
    Job("plot", "gates, .svg", GATES, "plot {0}.npz -o out.svg", "al.plot(net).save('out.svg')", LOAD),
    Job("plot", "gates, .html", GATES, "plot {0}.npz -o out.html", "al.page(net).save('out.html')", LOAD),
]
WARM_UP = [  # these reach every kernel
    "run 1000.aig --rows 65536.rows.npy -o out.npy",
    "run counter:16 signal=1 --steps 65536 -o out.npy",
    "compile 8.csv",
    "train parity:6",
]
FEATURES = [*dict.fromkeys(job.feature for job in JOBS), "start"]


class Cost(NamedTuple):
    seconds: float
    megabytes: int

    def __str__(self) -> str:
        taken = f"{self.seconds:.2f} s" if self.seconds >= 0.1 else f"{1000 * self.seconds:.2g} ms"
        return f"{taken}, {self.megabytes} MB"


class Bench(NamedTuple):
    """Runs Python in a folder. This process imports nothing heavy, as a child's peak starts from its parent's."""

    folder: Path
    cpu: bool

    def process(self, *arguments: str, **environment: str) -> Cost:
        command, start = [sys.executable, *arguments], time.perf_counter()
        with (self.folder / "stdout").open("w") as out, (self.folder / "stderr").open("w") as errors:
            child = subprocess.Popen(command, cwd=self.folder, stdout=out, stderr=errors, env=os.environ | environment)
            _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            sys.exit(f"{shlex.join(command)} failed:\n{(self.folder / 'stderr').read_text()}")
        seconds = usage.ru_utime + usage.ru_stime if self.cpu else time.perf_counter() - start
        return Cost(seconds, usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10))

    def generate(self, text: str) -> str:
        """Write the files that a text names, and return the text."""
        if missing := [name for name in re.findall(r"\b\d+\.[a-z.]+", text) if not (self.folder / name).exists()]:
            self.process(INPUTS, *missing)
        return text

    def command(self, line: str, **environment: str) -> Cost:
        return self.process(*PROGRAM, *self.generate(line).split(), **environment)

    def call(self, job: Job, size: int) -> Cost:
        warm_up = f"{job.setup}\n{job.call}".format(job.sizes[0])
        clock = "process_time" if self.cpu else "perf_counter"
        script = TIMER.format(warm_up=warm_up, setup=job.setup, call=job.call, clock=clock).format(size)
        cost = self.process("-c", self.generate(script))
        return cost._replace(seconds=float((self.folder / "stdout").read_text()))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def time_job(bench: Bench, job: Job) -> None:
    sizes = f"{' / '.join(f'{size:,}' for size in job.sizes)} {job.counted}"
    if job.command:
        row(job.feature, sizes, "command", *(bench.command(job.command.format(size)) for size in job.sizes))
    if job.call:
        row(job.feature, sizes, "Python", *(bench.call(job, size) for size in job.sizes))


def time_start(bench: Bench) -> None:
    """Medians of interleaved runs."""
    lines = {"import scipy.sparse": ["-c", "import scipy.sparse"]}
    lines |= {line: [*PROGRAM, *line.split()] for line in ("compile xor", "table", "--help")}
    rounds = [[bench.process(*arguments) for arguments in lines.values()] for _ in range(7)]
    costs = [median(column) for column in zip(*rounds, strict=True)]
    for line, cost in zip(lines, costs, strict=True):
        row("start", f"`{line}`", "command", f"{cost} ({cost.seconds / costs[0].seconds:.2f}x)", "", "")


def time_cold(bench: Bench) -> None:
    cache = str(bench.folder / "numba")
    for which in ("first", "second"):
        cost = bench.command("compile 1000.aig", NUMBA_CACHE_DIR=cache)
        row("start", f"{which} netlist of 1,000 gates, from an empty Numba cache", "command", "", cost, "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=f"{', '.join(FEATURES)}; by default all")
    parser.add_argument("--match", default="", metavar="TEXT", help="only the rows whose input has this text")
    parser.add_argument("--cpu", action="store_true", help="count CPU seconds, for a busy machine")
    parser.add_argument("--cold", action="store_true", help="also time a netlist with an empty Numba cache")
    arguments = parser.parse_args()
    features = arguments.features or FEATURES
    if unknown := set(features) - set(FEATURES):
        parser.error(f"no such feature: {', '.join(sorted(unknown))}")
    row("feature", "input", "through", "small", "usual", "ten times")
    row(*["---"] * 3, *["--:"] * 3)
    with TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.cpu)
        for line in WARM_UP:
            bench.command(line)
        for job in JOBS:
            if job.feature in features and arguments.match in job.counted:
                time_job(bench, job)
        if "start" in features:
            time_start(bench)
        if arguments.cold:
            time_cold(bench)


if __name__ == "__main__":
    main()
