"""Evaluating a network on bits, by whichever way suits the job. All give what `forward` gives.

| job                                 | way                                              |
|-------------------------------------|--------------------------------------------------|
| a few rows through a gate           | dense NumPy                                      |
| less work so far than a plan costs  | `forward`                                        |
| a few rows, or steps in sequence    | the plan, row by row                             |
| many rows                           | the plan, in blocks of 16-bit lanes on each core |
| values too large for those          | 32-bit lanes, and then `forward`                 |
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.jit import compiled
from affinelogic.network.forward import LARGEST, last_values
from affinelogic.network.layer import Layer, activate
from affinelogic.network.rows import are_bits, as_bits
from affinelogic.network.runtime.kernels import LANES, Scratch, run_blocks, run_rows
from affinelogic.network.runtime.plan import Plan, plan_of

# Work is counted in multiplications, of which SciPy does about one a nanosecond.
_DENSE_WORK = 1 << 14
_LAYER_WORK = 40_000
"""What one layer of `forward` costs however small it is."""
_PLAN_AFTER_ROWS = 3
_NUMBA_WORK = 100_000_000
_THREAD_WORK = 4_000_000
_TASK_WORK = 200_000_000
"""The most between two chances to notice Ctrl-C."""
_FEW_ROWS = 16

Array = NDArray[Any]


class Evaluator:
    """Keeps what it has prepared for one network. Rows come as a table of numbers, with a column for each input."""

    def __init__(self, layers: Sequence[Layer], inputs: Sequence[str]) -> None:
        self._layers, self._inputs = layers, inputs
        for layer in layers:
            layer.matrix.data.flags.writeable = False  # an edit would go unnoticed by what is prepared here
        self._row_work = sum(layer.matrix.nnz + 2 * layer.width + 1 for layer in layers)
        self._entries = sum(prod(layer.matrix.shape) for layer in layers)
        self._work_done = 0
        self._lane_types = [np.int16, np.int32]

    def outputs(self, rows: Array) -> Array:
        if max(len(rows), 1) * self._entries <= _DENSE_WORK and self._dense:
            values = as_bits(rows, self._inputs)
            for weights, bias, activation in self._dense:
                values = activate(activation, values.dot(weights) + bias)
            return _narrowed(values)
        results = None
        if plan := self._plan_for(len(rows), calls=1):
            results = self._by_rows(plan, rows, ()) if len(rows) < _FEW_ROWS else self._by_blocks(plan, rows)
        return _narrowed(last_values(self._layers, as_bits(rows, self._inputs))) if results is None else results

    def steps(self, rows: NDArray[np.uint8], state: NDArray[np.uint8]) -> Array:
        """The outputs of each step, where the rows lack the state and each step's last outputs are the next state."""
        plan = self._plan_for(len(rows), calls=len(rows))
        results = self._by_rows(plan, rows, state) if plan else None
        return self._step_by_step(rows, state) if results is None else results

    @cached_property
    def _dense(self) -> list[tuple[Array, Array, str]]:
        """Dense layers, unless some input could make them overflow."""
        matrices = [layer.matrix.toarray() for layer in self._layers]
        if prod(int(np.abs(matrix).sum(axis=0, dtype=float).max()) for matrix in matrices) > LARGEST:
            return []
        pairs = zip(matrices, self._layers, strict=True)
        return [(matrix[:-1, :-1].copy(), matrix[-1:, :-1].copy(), layer.activation) for matrix, layer in pairs]

    @cached_property
    def _plan(self) -> Plan | None:
        return plan_of(self._layers)

    def _plan_for(self, rows: int, calls: int) -> Plan | None:
        """The plan, once the work on this network is enough to pay for it and for loading Numba."""
        overhead = _LAYER_WORK * len(self._layers)
        self._work_done += rows * self._row_work + calls * overhead
        price = _PLAN_AFTER_ROWS * (self._row_work + overhead) + ("numba" not in sys.modules) * _NUMBA_WORK
        return self._plan if self._work_done > price else None

    def _step_by_step(self, rows: NDArray[np.uint8], state: Array) -> Array:
        results = [np.zeros((0, self._layers[-1].width), np.uint8)]
        for step, row in enumerate(rows):
            results.append(self.outputs(np.append(row, state)[None]))
            state = results[-1][0, results[-1].shape[1] - len(state) :]
            if not are_bits(state):
                raise AffineLogicError(f"after step {step} the state is {state.tolist()}, but it must be bits")
        return np.concatenate(results)

    def _by_rows(self, plan: Plan, rows: Array, state: Sequence[int] | Array) -> Array | None:
        bits = np.array(as_bits(rows, self._inputs[: rows.shape[1]]), order="C")
        results = np.empty((len(rows), len(plan.outputs)), np.uint8)
        current, values = np.array(state, np.uint8), np.zeros(plan.slots, np.int64)
        run, size = compiled(run_rows), _TASK_WORK // self._row_work + 1
        for start in range(0, len(rows), size):
            stretch = slice(start, start + size)
            if not run(plan.operations, plan.outputs, bits[stretch], current, results[stretch], values):
                return None
        return results

    def _by_blocks(self, plan: Plan, rows: Array) -> Array | None:
        results = np.empty((len(plan.outputs), len(rows)), np.uint8)
        for lane_type in self._lane_types:
            if self._fill(plan, rows, results, lane_type):
                return results.T
            as_bits(rows, self._inputs)  # it may be the rows that are at fault
            self._lane_types = self._lane_types[1:]
        return None

    def _fill(self, plan: Plan, rows: Array, results: Array, lane_type: type) -> bool:
        run, row_work = compiled(run_blocks), self._row_work + rows.shape[1]
        threads = max(min(_cores(), len(rows) * row_work // _THREAD_WORK, -(-len(rows) // LANES)), 1)
        size = min(len(rows) // (8 * threads), _TASK_WORK // row_work) // LANES * LANES + LANES

        def work(starts: Iterator[int]) -> bool:
            scratch = Scratch.of(plan, rows.shape[1], lane_type)
            chunks = ((start, rows[start : start + size]) for start in starts)
            return all(
                are_bits(chunk) and run(plan, _whole_blocks(chunk), results, start, len(chunk), scratch)
                for start, chunk in chunks
            )

        return _share(work, range(0, len(rows), size), threads)


def _share(work: Callable[[Iterator[int]], bool], tasks: range, threads: int) -> bool:
    """Let this thread and others draw on the same tasks. All stop when one fails or is interrupted."""
    remaining = iter(tasks)

    def drain() -> bool:
        try:
            return work(remaining)
        finally:
            deque(remaining, maxlen=0)

    others = [_pool(os.getpid()).submit(drain) for _ in range(threads - 1)]
    return all([drain(), *(other.cancel() or other.result() for other in others)])


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Threads that wait between calls. A forked process has none of its parent's, so each has its own pool."""
    return ThreadPoolExecutor(os.cpu_count(), "affinelogic")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _whole_blocks(rows: Array) -> NDArray[np.uint8]:
    """Rows of bits as one flat array, with rows of zeros to fill the last block."""
    if spare := -len(rows) % LANES:
        rows = np.vstack([rows, np.zeros((spare, rows.shape[1]), rows.dtype)])
    flat = np.ascontiguousarray(rows, np.uint8).reshape(-1)
    flat.flags.writeable = False  # as a user's rows may be; one signature serves both
    return flat


def _narrowed(outputs: Array) -> Array:
    return outputs.astype(np.uint8) if are_bits(outputs) else outputs
