"""Time `net(rows)` beside blocked SciPy CSR, PyTorch sparse and ONNX Runtime, on the same matrices and cores.

    python benchmarks/evaluate.py FOLDER [SOURCE...]

FOLDER holds binary AIGER files or stored networks. Every time includes the conversion from rows of bits and back,
and none includes preparation. A rival gets its best block size. One that would take long is timed on fewer rows,
and its time is scaled up. Needs Linux, to choose the cores.
"""

import argparse
import os
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean
from timeit import Timer

import numpy as np
import onnxruntime
import torch

import affinelogic as al
from affinelogic.formats.networks.dense import affine_layers, dense_bytes
from affinelogic.formats.networks.onnx_model import serialized
from affinelogic.storage import is_network_file

BLOCKS = (64, 256, 1024, 4096)
RIVAL_SECONDS = 0.1
MAX_ONNX_BYTES = 1 << 28
"""Dense matrices of this size are a hundred times slower than sparse ones, and are not tried."""

Evaluate = Callable[[np.ndarray], np.ndarray]


def scipy_block(network: al.Network) -> Evaluate:
    matrices = [layer.matrix.T.tocsr().astype(np.float32) for layer in network.layers]

    def evaluate(rows: np.ndarray) -> np.ndarray:
        values = np.ones((rows.shape[1] + 1, len(rows)), np.float32)
        values[:-1] = rows.T
        for matrix, activation in zip(matrices, network.activations, strict=True):
            values = matrix @ values
            if activation == "relu":
                np.maximum(values, 0, out=values)
        return values[:-1].T

    return evaluate


def torch_block(network: al.Network) -> Evaluate:
    parts = (layer.matrix.T.tocsr().astype(np.float32) for layer in network.layers)
    matrices = [torch.sparse_csr_tensor(m.indptr.astype("i4"), m.indices.astype("i4"), m.data, m.shape) for m in parts]

    def evaluate(rows: np.ndarray) -> np.ndarray:
        values = torch.ones(rows.shape[1] + 1, len(rows))
        values[:-1] = torch.from_numpy(rows).T
        for matrix, activation in zip(matrices, network.activations, strict=True):
            values = matrix @ values
            if activation == "relu":
                values.relu_()
        return values[:-1].T.numpy()

    return evaluate


def onnx_block(network: al.Network) -> Evaluate:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = serialized(list(affine_layers(network)), "float32", "batch", {})
    session = onnxruntime.InferenceSession(model, options)
    return lambda rows: session.run(None, {"input": rows.astype(np.float32)})[0]


@cache
def workers() -> ThreadPoolExecutor:
    """PyTorch must be told in each thread not to start more of its own."""
    return ThreadPoolExecutor(len(os.sched_getaffinity(0)), initializer=torch.set_num_threads, initargs=(1,))


def blocked(evaluate: Evaluate, outputs: int, block: int, threads: int, rows: np.ndarray) -> np.ndarray:
    """Blocks shared between threads; each rival releases the GIL. The result has the layout that is cheapest."""
    order = "C" if evaluate(rows[:2]).flags.c_contiguous else "F"
    results = np.empty((len(rows), outputs), np.uint8, order)

    def fill(first: int) -> None:
        for start in range(first * block, len(rows), threads * block):
            results[start : start + block] = evaluate(rows[start : start + block])

    list(workers().map(fill, range(threads)))
    return results


def rival_seconds(evaluate: Evaluate, rows: np.ndarray, expected: np.ndarray, threads: int, clock: Callable) -> float:
    a_row = Timer(partial(evaluate, rows[:64]), timer=clock).timeit(1) / 64
    times = []
    for block in BLOCKS:
        count = min(int(RIVAL_SECONDS / a_row) // (block * threads) * block * threads, len(rows))
        if count == 0 and block > BLOCKS[1]:
            break
        count = count or block * threads
        run = partial(blocked, evaluate, expected.shape[1], block, threads, rows[:count])
        if not np.array_equal(run(), expected[:count]):
            raise SystemExit("a rival gives other outputs")
        times.append(min(Timer(run, timer=clock).repeat(2, 1)) * len(rows) / len(rows[:count]))
    return min(times)


def seconds(job: Callable[[], object], clock: Callable) -> float:
    """The best of several warm runs."""
    timer = Timer(job, timer=clock)
    number = int(0.02 / max(min(timer.repeat(2, 1)), 1e-6)) + 1
    return min(timer.repeat(5, number)) / number


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def one_row_in_scipy(network: al.Network, row: np.ndarray) -> Callable[[], np.ndarray]:
    matrices = [layer.matrix.T.tocsr().astype(np.float32) for layer in network.layers]

    def evaluate() -> np.ndarray:
        values = np.append(row, 1).astype(np.float32)
        for matrix in matrices:
            values = np.maximum(matrix @ values, 0)
        return values[:-1]

    return evaluate


def compare(name: str, network: al.Network, count: int, cores: int, clock: Callable) -> tuple[float, float, float]:
    """Print a line, and give the gains: over the fastest rival, from the other cores, and on one row."""
    rows = np.random.default_rng(0).integers(0, 2, (count, len(network.inputs)), np.uint8)
    rivals = [scipy_block, torch_block, *[onnx_block] * (dense_bytes(network, 4) <= MAX_ONNX_BYTES)]
    with on_cores(cores):
        expected = network(rows)
        ours = seconds(partial(network, rows), clock)
        theirs = [rival_seconds(rival(network), rows, expected, cores, clock) for rival in rivals]
    with on_cores(1):
        alone = seconds(partial(network, rows), clock) if cores > 1 else ours
    row, scipy_row = seconds(partial(network, rows[0]), clock), seconds(one_row_in_scipy(network, rows[0]), clock)
    cells = "".join(f"{1e3 * time:11.2f}" for time in (ours, *theirs)).ljust(44)
    gains = min(theirs) / ours, alone / ours, scipy_row / row
    print(f"{name:12}{cells}{gains[0]:7.1f}x{gains[1]:6.2f}x{1e6 * row:11.1f}{1e6 * scipy_row:11.1f}", flush=True)
    return gains


def small_jobs(clock: Callable) -> None:
    print(f"one row through xor: {1e6 * seconds(partial(al.compile('xor'), [1, 0]), clock):.1f} µs")
    steps = np.ones((100_000, 1), np.uint8)
    stepping = seconds(partial(al.compile("counter:8").run, steps), clock)
    print(f"one step of counter:8: {1e9 * stepping / len(steps):.0f} ns")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sources", nargs="*", help="more sources, such as sha256")
    parser.add_argument("--skip", nargs="*", default=[], metavar="NAME", help="circuits to leave out")
    parser.add_argument("--rows", type=int, default=65_536)
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; use with --cores 1")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "Sparse")

    paths = sorted([*arguments.folder.glob("*.aig"), *arguments.folder.glob("*.npz")])
    sources = {path.stem: path for path in paths if path.stem not in arguments.skip}
    columns = "".join(f"{title:>11}" for title in ("ours, ms", "SciPy", "PyTorch", "ONNX RT"))
    print(f"{'circuit':12}{columns}{'gain':>8}{'cores':>7}{'a row, µs':>11}{'SciPy':>11}")
    gains = []
    for name, source in (sources | {name: name for name in arguments.sources}).items():
        network = al.load(source) if is_network_file(source) else al.compile(source)
        gains.append(compare(name, network, arguments.rows, arguments.cores, clock))
    batch, scaling, row = map(geometric_mean, zip(*gains, strict=True))
    print(f"geometric means: {batch:.1f}x the fastest rival, {scaling:.2f}x from {arguments.cores} core(s), ", end="")
    print(f"{row:.1f}x SciPy on one row")
    small_jobs(clock)


if __name__ == "__main__":
    main()
