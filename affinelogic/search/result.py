"""What a search found, and what it proved."""

from dataclasses import dataclass
from typing import Literal

from affinelogic.display import Displayed
from affinelogic.network.network import Network
from affinelogic.wording import counted

Status = Literal["minimal", "constrained", "best", "impossible", "undecided"]


@dataclass(frozen=True)
class Found(Displayed):
    """The best network that a search reached, with a lower bound and the reasons for it."""

    status: Status
    """Depth and units are "minimal" over all real weights, or minimal as "constrained", or only the "best" found.
    Without a network, the request is "impossible", or "undecided" because the search was stopped."""
    network: Network | None
    """Integer weights, checked on every row."""
    lower_bound: int
    """The hidden units that any network of this depth needs, under the constraints."""
    reasons: tuple[str, ...]
    """Sentences: why nothing smaller exists, and what was left unproved."""
    scope: str = ""
    """The constraints, as a phrase."""
    fewest_nonzeros: bool = False
    """Whether it was proved that no network of this size has fewer non-zeros."""
    smallest_weights: bool = False
    """Whether it was proved that no integer network of this size and sparsity has a smaller largest weight."""
    solutions: tuple[Network, ...] = ()
    """If asked for, the networks of this size that differ by more than the order and scale of their units."""

    @property
    def proved(self) -> bool:
        """Whether the search settled the question: depth and units are minimal, or no network exists."""
        return self.status in ("minimal", "constrained", "impossible")

    @property
    def claim(self) -> str:
        """The status, as a phrase."""
        needed = f"at least {counted(self.lower_bound, 'hidden unit')} needed"
        phrase = {
            "minimal": "minimal over all real weights",
            "constrained": "minimal under your constraints",
            "best": f"best found, {needed}",
            "impossible": "impossible",
            "undecided": f"none found, {needed}",
        }[self.status]
        return f"{phrase} ({self.scope})" if self.scope else phrase
