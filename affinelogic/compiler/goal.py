"""What the user asked for, as a ranking of networks."""

from dataclasses import dataclass

from affinelogic.errors import AffineLogicError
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
    """Named signals that must be causal."""
    is_piece: bool = False
    """Whether another network will read the outputs. A ReLU head is then one more layer of units."""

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
        head = network.layers[-1].width * (self.is_piece and network.activations[-1] == "relu")
        return self.rank(network.depth + bool(head), network.units + head, network.nonzeros)
