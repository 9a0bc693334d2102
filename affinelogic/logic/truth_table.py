"""Functions given row by row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from affinelogic.display import Displayed
from affinelogic.errors import AffineLogicError
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import Graph
from affinelogic.logic.simulate import pack, simulate_packed

MAX_INPUTS = 20


def all_rows(inputs: int) -> NDArray[np.uint8]:
    """Every row of input bits: in row i, input j is `(i >> j) & 1`."""
    numbers = np.arange(1 << inputs, dtype="<u4").view(np.uint8).reshape(-1, 4)
    return np.unpackbits(numbers, axis=1, count=inputs, bitorder="little")


def counting_rows(inputs: int) -> NDArray[np.uint8]:
    """Every row of input bits as a textbook lists them, with the last input changing fastest."""
    return all_rows(inputs)[:, ::-1]


@dataclass(frozen=True)
class TruthTable(Displayed):
    """Bit i of `columns[k]` is output k on the row where input j is `(i >> j) & 1`.

    `dont_cares`, if given, marks in the same way the rows on which an output may be either 0 or 1.
    """

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    columns: tuple[int, ...]
    dont_cares: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        _check_size(len(self.inputs))
        if len(self.columns) != len(self.outputs) or len(self.dont_cares) not in (0, len(self.outputs)):
            raise AffineLogicError(f"a truth table of {len(self.outputs)} outputs needs a column for each")
        rows = 1 << len(self.inputs)
        if any(not isinstance(column, int) or column >> rows for column in (*self.columns, *self.dont_cares)):
            raise AffineLogicError(
                f"each column of this truth table must be an integer of {rows} bits, one for each row"
            )

    @classmethod
    def of(cls, circuit: Circuit) -> Self:
        """Tabulate a circuit."""
        inputs, outputs = len(circuit.inputs), len(circuit.outputs)
        _check_size(inputs)
        literals = circuit.output_literals.tolist() + (
            [] if circuit.dont_cares is None else circuit.dont_cares.tolist()
        )
        values = simulate_packed(circuit, pack(all_rows(inputs)), 1 << inputs, literals)
        free = tuple(values[outputs:]) if any(values[outputs:]) else ()
        return cls(circuit.inputs, circuit.outputs, tuple(values[:outputs]), free)

    def to_circuit(self) -> Circuit:
        graph = Graph(self.inputs)
        literals = [graph.table(graph.input_literals, column) for column in self.columns]
        free = [graph.table(graph.input_literals, column) for column in self.dont_cares]
        return graph.circuit(self.outputs, literals, dont_cares=np.array(free, np.int64) if free else None)


def _check_size(inputs: int) -> None:
    if inputs > MAX_INPUTS:
        raise AffineLogicError(f"a truth table has at most {MAX_INPUTS} inputs, and this function has {inputs}")
