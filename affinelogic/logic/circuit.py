"""The circuit graph: what a network has to compute.

Node 0 is the constant FALSE, the inputs come next, and every gate follows its fan-ins. A *literal*
is `2 * node`, plus 1 if negated; so literal 0 is false and literal 1 is true. With x the fan-in
literals, w their weights and p the node's parameter:

| op          | value                                                          |
|-------------|----------------------------------------------------------------|
| `AND`       | every x is 1                                                   |
| `XOR`       | an odd number of x are 1                                       |
| `THRESHOLD` | sum(w * x) >= p; a majority gate is weights 1, 1, 1 and p = 2  |
| `SUM_BIT`   | bit p of sum(w * x)                                            |
| `TABLE`     | bit sum(x[j] << j) of p, for at most 4 fan-ins                 |

Weights are positive, and 1 where the op has no use for them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from affinelogic.logic.cutting import Rebuild

FALSE, TRUE = 0, 1
MAX_TABLE_INPUTS = 4
_LOGIC = "output_literals", "ops", "starts", "fanins", "weights", "parameters", "dont_cares", "signals", "divided"
"""The fields of a circuit that depend on how its nodes are numbered."""


class Op:
    """The kinds of node. They are plain integers, because every pass tests them and an enumeration is slow to read."""

    FALSE = 0
    INPUT = 1
    AND = 2
    XOR = 3
    THRESHOLD = 4
    SUM_BIT = 5
    TABLE = 6


@dataclass(frozen=True, eq=False, repr=False)
class Circuit:
    """An immutable combinational circuit, or one step of a sequential one.

    The last `len(initial_state)` inputs are the state, and as many last outputs are the next state.
    Input names are distinct, and so are output names. Bit i of a word `a` is named `a[i]`.
    """

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    output_literals: NDArray[np.int64]
    ops: NDArray[np.int64]
    starts: NDArray[np.int64]
    """Node n owns `fanins[starts[n]:starts[n + 1]]`, and the same stretch of `weights`."""
    fanins: NDArray[np.int64]
    weights: NDArray[np.int64]
    parameters: NDArray[np.int64]
    initial_state: tuple[int, ...] = ()
    dont_cares: NDArray[np.int64] | None = None
    """For each output, a literal that is true on the rows where that output may be either 0 or 1."""
    signals: Mapping[str, int] = field(default_factory=dict)
    """The literals of the internal signals that the source gave a name."""
    divided: tuple[tuple[tuple[int, ...], ...], ...] = ()
    """The dividend and the divisor of each long division. They only tell the compiler where to look."""
    name: str = ""
    notes: tuple[str, ...] = ()
    """What the reader assumed, for the user to see: which columns are outputs, latches started at 0."""
    rebuild: "Rebuild | None" = None
    """Builds the source again so that named signals can be forced; see `cutting.py`."""
    collected_from: "tuple[Circuit, Circuit] | None" = None
    """The circuit before its sums were collected, and just after."""

    def as_written(self) -> "Circuit":
        """Give the same function with the sums as the source wrote them, unless the gates were changed since."""
        if self.collected_from is None:
            return self
        before, after = self.collected_from
        if any(getattr(self, name) is not getattr(after, name) for name in _LOGIC):
            return self
        return replace(self, collected_from=None, **{name: getattr(before, name) for name in _LOGIC})

    @property
    def node_count(self) -> int:
        return len(self.ops)

    @property
    def first_gate(self) -> int:
        return 1 + len(self.inputs)

    @property
    def gate_count(self) -> int:
        return self.node_count - self.first_gate

    def __repr__(self) -> str:
        return (
            f"<Circuit {self.name!r}: {len(self.inputs)} inputs, {len(self.outputs)} outputs, {self.gate_count} gates>"
        )
