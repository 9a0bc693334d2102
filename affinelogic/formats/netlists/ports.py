"""The ports of a netlist as a circuit lists them: distinct names, and the state last."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from affinelogic.network.ports import distinct
from affinelogic.wording import listing


@dataclass(frozen=True)
class PortNames:
    inputs: list[str]
    outputs: list[str]
    initial_state: tuple[int, ...]
    notes: list[str]

    @classmethod
    def of(
        cls,
        inputs: Sequence[str],
        outputs: Sequence[str],
        state: Sequence[str] = (),
        initial: Sequence[int | None] = (),
    ) -> Self:
        """The next value of the state bit `q` is the output `next_q`. A bit with no initial value starts at 0."""
        given = [*inputs, *state], [*outputs, *(f"next_{name}" for name in state)]
        names = list(distinct(given[0])), list(distinct(given[1]))
        renamed = [new for old, new in zip(given[0] + given[1], names[0] + names[1], strict=True) if old != new]
        unset = [name for name, bit in zip(names[0][len(inputs) :], initial, strict=True) if bit is None]
        notes = [f"Repeated port names were numbered: {listing(renamed)}."] if renamed else []
        if unset:
            notes.append(f"State with no initial value starts at 0: {listing(unset)}.")
        return cls(*names, tuple(bit or 0 for bit in initial), notes)
