"""Evaluating a network on bits. The size of the job picks one of three ways, and all give what `forward` gives.

| job                                       | way                                               |
|-------------------------------------------|---------------------------------------------------|
| too little work so far to pay for a plan  | matrix products                                   |
| a few rows, or steps in sequence          | the plan, row by row                              |
| many rows                                 | the plan, on blocks of rows and on every core     |

A network that has no plan, or whose values or outputs don't fit the kernels, gets the matrix products.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.jit import compiled, core_count
from affinelogic.network.forward import last_values
from affinelogic.network.layer import Layer, activate
from affinelogic.network.rows import are_bits, as_bits
from affinelogic.network.runtime.kernels import LANES, Scratch, block_size, run_blocks, run_rows
from affinelogic.network.runtime.plan import Plan, plan_of

# Work is counted in multiplications, of which SciPy does about one a nanosecond.
_SPARSE_CALL_WORK = 10_000
"""A sparse product costs this much however small it is."""
_STEP_WORK = 20_000
"""A step costs this much in Python, besides its products."""
_NUMBA_WORK = 100_000_000
"""Loading the kernels costs a few times this, once in a process. Waiting for it keeps small programs quick to start."""
_THREAD_WORK = 4_000_000
"""Less work than this does not pay for waking another thread."""
_TASK_WORK = 200_000_000
"""A kernel returns after this much, so that Python can notice Ctrl-C."""
_PLAN_AFTER_ROWS = 3
"""A network that has been given more rows than this is likely to get many more, which pay for its plan."""
_FEW_ROWS = 16
"""Fewer rows are quicker one by one than padded to a whole block."""
_DENSE_ENTRIES = 4096
"""A matrix up to this size is multiplied more quickly dense than sparse."""
_CACHED_VALUES = 1 << 14
"""This many values of a layer stay in the processor's cache."""

Array = NDArray[Any]


class Evaluator:
    """Evaluates one network, and keeps what it prepares. Rows come as a table with a column for each input."""

    _work_in_process = 0
    """All networks share the cost of loading the kernels, so their work is counted together."""

    def __init__(self, layers: Sequence[Layer], inputs: Sequence[str]) -> None:
        self._layers, self._inputs = layers, inputs
        for layer in layers:
            layer.matrix.data.flags.writeable = False  # an edit would go unnoticed by what is prepared here
        self._row_work = sum(layer.matrix.nnz + 2 * layer.width + 1 for layer in layers)
        self._call_work = _SPARSE_CALL_WORK * sum(not _is_small(layer) for layer in layers)
        self._cached_rows = max(_CACHED_VALUES // max(max(layer.matrix.shape) for layer in layers), 32)
        self._rows_seen = 0
        self._lane_types = [np.int16, np.int32]

    def outputs(self, rows: Array) -> Array:
        results = None
        if plan := self._plan_for(len(rows), overhead=self._call_work):
            results = self._by_rows(plan, rows, ()) if len(rows) < _FEW_ROWS else self._by_blocks(plan, rows)
        return self._by_products(as_bits(rows, self._inputs)) if results is None else results

    def steps(self, rows: NDArray[np.uint8], state: NDArray[np.uint8]) -> Array:
        """Run a sequence. The rows lack the state, which each step takes from the last outputs of the one before."""
        plan = self._plan_for(len(rows), overhead=len(rows) * (_STEP_WORK + self._call_work))
        results = self._by_rows(plan, rows, state) if plan else None
        return self._step_by_step(rows, state) if results is None else results

    @cached_property
    def _products(self) -> list[tuple[Any, float, str]]:
        """For each layer: its matrix transposed, the most by which it can scale a value, and its activation."""
        products: list[tuple[Any, float, str]] = []
        for layer in self._layers:
            matrix = (layer.matrix.toarray() if _is_small(layer) else layer.matrix).T.astype(np.float64)
            gain = np.bincount(layer.matrix.indices, np.abs(layer.matrix.data, dtype=np.float64)).max()
            products.append((matrix, float(gain), layer.activation))
        return products

    @cached_property
    def _plan(self) -> Plan | None:
        return plan_of(self._layers)

    def _plan_for(self, rows: int, overhead: int) -> Plan | None:
        """Count a job, and return the plan if the work so far pays for making it and for loading the kernels."""
        self._rows_seen += rows
        Evaluator._work_in_process += rows * self._row_work + overhead
        return self._plan if self._rows_seen > _PLAN_AFTER_ROWS and self._work_in_process > _NUMBA_WORK else None

    def _by_products(self, bits: Array) -> Array:
        """Multiply in float64, which is quicker than int64, for as long as every sum is exact in it."""
        if len(bits) > (size := self._cached_rows):
            return np.concatenate(
                [self._by_products(bits[start : start + size]) for start in range(0, len(bits), size)]
            )
        values, bound = np.empty((bits.shape[1] + 1, len(bits))), 1.0
        values[:-1], values[-1] = bits.T, 1
        for matrix, gain, activation in self._products:
            bound *= gain
            if bound >= 2**53 and (bound := float(np.abs(values).max(initial=0)) * gain) >= 2**53:
                return _narrowed(last_values(self._layers, bits))
            values = activate(activation, matrix.dot(values))
        return _narrowed(values[:-1].T)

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
        """Use the narrowest lanes that have not overflowed on this network."""
        results = np.empty((len(plan.outputs), len(rows)), np.uint8)
        for lane_type in self._lane_types:
            if self._fill(plan, rows, results, lane_type):
                return results.T
            as_bits(rows, self._inputs)  # it may be the rows that are at fault
            self._lane_types = self._lane_types[1:]
        return None

    def _fill(self, plan: Plan, rows: Array, results: Array, lane_type: type) -> bool:
        run, row_work = compiled(run_blocks), self._row_work + rows.shape[1]
        threads = max(min(core_count(), len(rows) * row_work // _THREAD_WORK, -(-len(rows) // LANES)), 1)
        block = block_size(plan, len(rows) // threads)
        size = min(len(rows) // (8 * threads), _TASK_WORK // row_work)
        size = max(-(-size // block), 1) * block

        def work(starts: Iterator[int]) -> bool:
            scratch = Scratch.of(plan, rows.shape[1], block, lane_type)
            chunks = ((start, rows[start : start + size]) for start in starts)
            return all(
                (chunk.dtype == np.uint8 or are_bits(chunk))  # the kernel checks bytes as it reads them
                and run(plan, _whole_blocks(chunk, block), results, start, len(chunk), scratch)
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
    """Keep threads between calls. A forked process has none of its parent's, so each has its own pool."""
    return ThreadPoolExecutor(os.cpu_count(), "affinelogic")


def _whole_blocks(rows: Array, block: int) -> NDArray[np.uint8]:
    """Flatten rows of bits, and fill the last block with rows of zeros."""
    if spare := -len(rows) % block:
        rows = np.vstack([rows, np.zeros((spare, rows.shape[1]), rows.dtype)])
    flat = np.ascontiguousarray(rows, np.uint8).reshape(-1)
    flat.flags.writeable = False  # as a user's rows may be; one signature serves both
    return flat


def _narrowed(outputs: Array) -> Array:
    return outputs.astype(np.uint8 if are_bits(outputs) else np.int64)


def _is_small(layer: Layer) -> bool:
    return layer.matrix.shape[0] * layer.matrix.shape[1] <= _DENSE_ENTRIES
