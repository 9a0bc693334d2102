"""What `run` shows: a network's inputs and outputs, with words as numbers."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from affinelogic.errors import AffineLogicError
from affinelogic.formats.rows.port_values import Array, numbers_of, single_ports
from affinelogic.formats.rows.row_files import read_rows
from affinelogic.formats.rows.typed_rows import starting_state
from affinelogic.logic.ports import PortGroup, group_ports
from affinelogic.network.bounds import ranges
from affinelogic.network.layer import Values
from affinelogic.network.mlp import Mlp
from affinelogic.network.names import layer_names
from affinelogic.network.network import Network
from affinelogic.network.rows import are_bits
from affinelogic.views.renderers.document import Block, Facts, Heading, Table
from affinelogic.views.reports.network import ACTIVATIONS

MAX_SHOWN_VALUES = 1 << 22  # far more than anyone reads on a screen
_LONG_LAYER = 24
"""A layer with more units is listed, not tabulated."""
_LONG_ROW = 72
"""One row whose values take more characters is listed down the page."""


class Evaluated(NamedTuple):
    rows: Array
    """Every input of each row, the state included."""
    results: Array
    in_sequence: bool


class Run:
    """A network, with how its ports are to be read and shown."""

    def __init__(self, network: Network | Mlp, real: bool, bits: bool, hexadecimal: bool) -> None:
        self.network = network
        self.real = real or isinstance(network, Mlp)
        self.free = len(network.free_inputs if isinstance(network, Network) else network.inputs)
        self._hexadecimal = hexadecimal
        grouped = single_ports if bits or self.real else group_ports
        self._inputs, self._outputs = grouped(network.inputs), grouped(network.outputs)
        self.output_names = [group.name for group in self._outputs]

    @property
    def output_type(self) -> type:
        if self.real or isinstance(self.network, Mlp):
            return np.float64
        return np.uint8 if ranges(self.network.layers)[-1].is_boolean else np.int64

    def evaluate(self, rows: Array, start: dict[int, int]) -> Evaluated:
        """Evaluate rows. Those that lack the state are steps in sequence, from `start` over the initial state."""
        network = self.network
        if isinstance(network, Mlp):
            return Evaluated(rows, network(rows), False)
        if rows.shape[1] == len(network.inputs):
            return Evaluated(rows, network(rows, real=self.real), False)
        if self.real:
            raise AffineLogicError("--real takes one step at a time; give each row its state, as in 0.5,1")
        first = [start.get(position, bit) for position, bit in enumerate(network.initial_state, self.free)]
        results = network.run(rows, first)
        states = np.vstack([np.array(first, np.uint8), results[:-1, -len(first) :]])
        return Evaluated(np.hstack([rows, states]), results, True)

    def results_of_file(self, path: Path, words: Sequence[str], note: Callable[[str], None]) -> Iterator[Array]:
        """The outputs for a file of rows, a chunk at a time. `words` may give a starting state."""
        inputs, state_bits = self.network.inputs, len(self.network.inputs) - self.free
        start = starting_state(words, inputs, self.free)
        for rows in read_rows(path, inputs, self.free, self.real, len(inputs) + len(self.network.outputs), note):
            if start and rows.shape[1] > self.free:
                raise AffineLogicError("the state is given both by name and in the rows", path)
            _, results, in_sequence = self.evaluate(rows, start)
            if in_sequence:
                start = dict(enumerate(results[-1, -state_bits:].tolist(), self.free))
            yield results

    def output_rows(self, results: Array) -> Array | Iterable[Sequence[Any]]:
        """For CSV: the array itself if each output is a lone bit, and else rows with words as numbers."""
        if results.dtype == np.uint8 and 0 < len(self._outputs) == results.shape[1]:
            return results
        return self._numbers(results, self._outputs)

    def json_lines(self, chunks: Iterable[Array]) -> Iterator[str]:
        """One JSON document like that of `record`, without the inputs, in pieces."""
        opening = '{"rows": [\n'
        separator = opening
        for results in chunks:
            for row in self._named(results, self._outputs):
                yield separator + json.dumps({"outputs": row}, ensure_ascii=False)
                separator = ",\n"
        yield opening * (separator == opening) + "\n]}\n"

    def record(self, done: Evaluated, trace: bool) -> dict[str, Any]:
        layers = self._trace(done, trace)
        pairs = zip(self._named(done.rows, self._inputs), self._named(done.results, self._outputs), strict=True)
        rows: list[dict[str, Any]] = [{"inputs": inputs, "outputs": outputs} for inputs, outputs in pairs]
        for index, row in enumerate(rows if trace else ()):
            row["layers"] = [{"before": before[index], "after": after[index]} for before, after in layers]
        return {"in_sequence": done.in_sequence, "rows": rows}

    def report(self, done: Evaluated, trace: bool) -> list[Block]:
        layers = self._trace(done, trace)
        outputs = self._outputs if are_bits(done.results) else single_ports(self.network.outputs)
        keys = [group.name for group in self._inputs]
        left = [[*map(_shown, row)] for row in self._numbers(done.rows, self._inputs)]
        if done.in_sequence:
            keys, left = ["step", *keys], [[step, *row] for step, row in enumerate(left)]
        blocks = self._layer_tables(layers, keys, left)
        header = [*keys, *(group.name for group in outputs)]
        rows = [[*own, *map(_shown, row)] for own, row in zip(left, self._numbers(done.results, outputs), strict=True)]
        if len(rows) == 1 and sum(len(str(cell)) for cell in rows[0]) > _LONG_ROW:
            return [*blocks, Facts(list(zip(header, map(str, rows[0]), strict=True)))]
        return [*blocks, Table(header, rows, [len(keys)])]

    def _trace(self, done: Evaluated, wanted: bool) -> list[Values]:
        network = self.network
        units = network.units if isinstance(network, Network) else sum(map(len, network.biases))
        if len(done.rows) * (len(self._inputs) + len(self._outputs) + wanted * units) > MAX_SHOWN_VALUES:
            raise AffineLogicError("that is too much to show; give fewer rows, or write the outputs with -o")
        if not wanted:
            return []
        return network.trace(done.rows) if isinstance(network, Mlp) else network.trace(done.rows, real=self.real)

    def _layer_tables(self, layers: list[Values], keys: list[str], left: list[list[Any]]) -> list[Block]:
        """For each matrix: the rows, what the matrix gives, and what its activation makes of that."""
        if not layers:
            return []
        names = layer_names(self.network.inputs, [after.shape[1] for _, after in layers[:-1]], self.network.outputs)
        blocks: list[Block] = []
        for number, (values, activation) in enumerate(zip(layers, self.network.activations, strict=True), 1):
            if activation == "identity":
                return [*blocks, Heading(f"W{number}, which is linear, gives the outputs")]
            blocks.append(Heading(f"W{number}, before and after {ACTIVATIONS[activation]}"))
            if len(units := names[number]) <= _LONG_LAYER:
                rows = [[*own, *map(_shown, row)] for own, row in zip(left, np.hstack(values).tolist(), strict=True)]
                blocks.append(Table([*keys, *units, *units], rows, [len(keys), len(keys) + len(units)]))
            else:
                blocks += [_listed(values, row) for row in range(len(left))]
        return [*blocks, Heading("Outputs")]

    def _numbers(self, values: Array, groups: Sequence[PortGroup]) -> Iterable[Sequence[Any]]:
        if len(groups) == values.shape[1]:
            return values.tolist()
        return zip(*(numbers_of(values, group, self._hexadecimal) for group in groups), strict=True)

    def _named(self, values: Array, groups: Sequence[PortGroup]) -> Iterator[dict[str, Any]]:
        names = [group.name for group in groups]
        return (dict(zip(names, row, strict=True)) for row in self._numbers(values, groups))


def _listed(values: Values, row: int) -> Facts:
    """One row's values in a wide layer, as running text."""
    prefix = f"row {row}, " if len(values.after) > 1 else ""
    texts = (" ".join(str(_shown(value)) for value in side[row].tolist()) for side in values)
    return Facts([(prefix + label, text) for label, text in zip(values._fields, texts, strict=True)])


def _shown(value: Any) -> Any:
    return f"{value:z.6g}" if isinstance(value, float) else value
