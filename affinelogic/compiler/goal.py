"""What the user asked for, as a ranking of networks."""

from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np

from affinelogic.errors import AffineLogicError
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.ports import group_ports
from affinelogic.network.network import Network
from affinelogic.network.precision import precision_named

NONZERO_POWER = 0.15
"""In the default balance, twice the non-zeros count as much as 11% more units."""


@dataclass(frozen=True)
class Goal:
    optimize: str | None = None
    max_depth: int | None = None
    precision: str = "float32"
    keep: tuple[str, ...] = ()
    """Named signals that must have a read-out."""

    def __post_init__(self) -> None:
        precision_named(self.precision)
        if self.optimize not in (None, "depth", "size"):
            raise AffineLogicError(
                f"can't optimize for {self.optimize!r}; choose depth or size, or neither for a balance"
            )
        if self.max_depth is not None and (not hasattr(self.max_depth, "__index__") or self.max_depth < 1):
            raise AffineLogicError(f"the greatest depth is a number of matrices, 1 or more, not {self.max_depth!r}")

    def allows(self, depth: int) -> bool:
        return self.max_depth is None or depth <= self.max_depth

    def rank(self, depth: int, units: int, nonzeros: int) -> tuple[float, ...]:
        """Rank a network, the lowest being the best. Among networks that are too deep, the shallowest comes first."""
        excess = 0 if self.max_depth is None else max(0, depth - self.max_depth)
        if self.optimize == "depth":
            return depth, units, nonzeros
        if self.optimize == "size":
            return excess, units, depth, nonzeros
        return excess, depth * (units + 1) * (nonzeros + 1) ** NONZERO_POWER, depth

    def rank_of(self, network: Network) -> tuple[float, ...]:
        return self.rank(network.depth, network.units, network.nonzeros)

    def with_kept_outputs(self, circuit: Circuit) -> Circuit:
        """The circuit with each signal to keep, or each bit of a word of that name, as a further output."""
        if not self.keep:
            return circuit
        names, ports = list(circuit.signals), list(dict.fromkeys((*circuit.inputs, *circuit.outputs)))
        known = {group.name: [names[place] for place in group.positions] for group in group_ports(names)}
        known |= {name: [name] for name in names} | {
            name: [] for name in (*ports, *(group.name for group in group_ports(ports)))
        }
        for name in self.keep:
            if name not in known:
                nearest = "".join(f"; did you mean {match!r}?" for match in get_close_matches(name, known, 1))
                raise AffineLogicError(f"the source has no signal {name!r} to keep{nearest}")
        kept = [bit for name in self.keep for bit in known[name]]
        literals = np.append(circuit.output_literals, np.array([circuit.signals[bit] for bit in kept], np.int64))
        return replace(circuit, outputs=(*circuit.outputs, *kept), output_literals=literals)
