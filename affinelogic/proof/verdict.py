"""The checker's answer."""

from dataclasses import dataclass
from typing import Literal

from affinelogic.display import Displayed

Status = Literal["proved", "thresholded", "differs", "undecided"]


@dataclass(frozen=True)
class Verdict(Displayed):
    """Whether a network computes a source. Ports go by the source's names, in the network's order."""

    status: Status
    """Only an exact network is "proved". One that is right after a threshold is "thresholded"."""
    method: str
    """A sentence on exactly what was established."""
    counterexample: dict[str, int] | None = None
    """An input row on which the two differ. There is none where only their initial states differ."""
    network_outputs: dict[str, int] | None = None
    """What the network gives on that row."""
    source_outputs: dict[str, int | None] | None = None
    """What the source gives on that row: None where it may be either 0 or 1."""
    pairing: str = ""
    """Whether ports were paired by name or by position, and in that case which with which."""
    ceilings_hold: bool | None = None
    """Whether the layers' `ceilings` bound their units on every row; None if there are none, or it is not known."""
    notes: tuple[str, ...] = ()
    """What else the reader should know, such as a hint that turned out false."""
    advice: tuple[str, ...] = ()
    """Small changes that would turn the verdict: a last ReLU, a threshold, or another order of the ports."""
    threshold: float | None = None
    """The threshold that the caller asked for."""

    def __bool__(self) -> bool:
        """Whether the network is exact, or right after a threshold that the caller asked for."""
        return self.status == "proved" or (self.status == "thresholded" and self.threshold is not None)
