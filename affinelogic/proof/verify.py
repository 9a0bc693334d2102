"""The checker, which tries the methods in the order that docs/proof.md lists them."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from affinelogic.errors import AffineLogicError, InternalError
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.truth_table import MAX_INPUTS
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.program.hints import Hints
from affinelogic.proof.limits import Deadline, GaveUp
from affinelogic.proof.ports import pair, same_state
from affinelogic.proof.rows import (
    Exact,
    Reading,
    Rows,
    Thresholded,
    every_row,
    first_difference,
    reading_of,
    rows_around,
    specification,
)
from affinelogic.proof.verdict import Verdict

if TYPE_CHECKING:
    from affinelogic.proof.solvers.formula import Formula

SOLVER_SECONDS = 60.0
"""Without a timeout, the hints get this long and then a solver does. The hints of a large network get longer."""
_HINT_SECONDS_PER_NONZERO = 1e-4  # far above their usual cost, so that a slow machine still finishes
# Trying every row takes rows x non-zeros multiplications.
_QUICK_PRODUCTS = 10**8  # up to here, that is quicker than checking the hints
_BEARABLE_PRODUCTS = 3 * 10**10  # up to here it takes seconds, so a solver gets only a glance
_GLANCE_SECONDS = 2.0
_PRODUCTS_PER_PORT = 20  # making and simulating one input bit costs about as much as this many multiplications
_FIRST_SAMPLE, _SAMPLE = 16, 1024  # the first finds a plainly wrong network without delaying a right one


def verify(
    network: Network | Mlp,
    circuit: Circuit,
    timeout: float | None = None,
    *,
    threshold: float | None = None,
    progress: Callable[[str], None] = lambda stage: None,
) -> Verdict:
    """Prove that the network gives exactly the circuit's outputs on every 0/1 row, or find a row where it doesn't.

    `timeout` is in seconds. With a `threshold`, and always for real weights, an output is 1 if it is above that.
    """
    if not isinstance(network, Network | Mlp):
        raise AffineLogicError(f"expected a network to verify, not {type(network).__name__}")
    if timeout is not None and not timeout > 0:
        raise AffineLogicError(f"the timeout must be above 0 seconds, not {timeout}")
    pairing = pair(network, circuit)
    state = network.initial_state if isinstance(network, Network) else ()
    if state and circuit.initial_state and not same_state(state, circuit, pairing):
        return Verdict("differs", "The network and the source differ in their initial state.", pairing=pairing.sentence)
    check = _Check(reading_of(network, threshold), pairing.circuit, timeout, progress)
    if bool(state) != bool(circuit.initial_state):
        check.notes.append(f"Only the {'network' if state else 'source'} has state, so one step was compared.")
    if threshold is not None and isinstance(network, Network):
        check.notes.append(f"An output is read as 1 if it is above {threshold:g}.")
    try:
        verdict = check.run()
    except GaveUp as failure:
        agreement = f"the network agrees with the source on the {check.rows_tried:,} rows tried"
        verdict = Verdict("undecided", f"Not proved, as {failure}; {agreement}.")
    return replace(check.annotated(verdict), pairing=pairing.sentence)


@dataclass
class _Check:
    """The state of the check of one network against a circuit whose ports are in the same order."""

    evaluate: Reading
    circuit: Circuit
    timeout: float | None
    progress: Callable[[str], None]
    notes: list[str] = field(default_factory=list)
    rows_tried: int = 0
    ceilings_confirmed: bool = False

    def __post_init__(self) -> None:
        self.deadline = Deadline() if self.timeout is None else Deadline().within(self.timeout)
        self.inputs = len(self.circuit.inputs)
        self.zeros = np.zeros(self.inputs, np.uint8)

    def run(self) -> Verdict:
        if isinstance(self.evaluate, Thresholded):
            return self._real_weights()
        network = self.evaluate.network
        if self.inputs <= MAX_INPUTS and network.nonzeros << self.inputs <= _QUICK_PRODUCTS:
            return self._every_row()
        if (verdict := self._sample(_FIRST_SAMPLE)) is not None:
            return verdict
        return self._without_hints(network) if network.hints is None else self._by_hints(network, network.hints)

    def _real_weights(self) -> Verdict:
        verdict = self._every_row() if self.inputs <= MAX_INPUTS else self._sample(16 * _SAMPLE)
        if verdict is not None:
            return verdict
        raise GaveUp(f"a network with real weights can only be sampled beyond {MAX_INPUTS} inputs")

    def _by_hints(self, network: Network, hints: Hints) -> Verdict:
        from affinelogic.proof.hints.audit import audit

        self.progress("checking the hints")
        seconds = SOLVER_SECONDS + _HINT_SECONDS_PER_NONZERO * network.nonzeros
        found = audit(network, hints, self.circuit, self._allow(seconds))
        self.ceilings_confirmed = found.ceilings_confirmed
        if found.obstacle is None:
            return self._proved(f", by linear algebra on every matrix and {found.claims:,} local proofs")
        self.notes.append(found.obstacle)
        return self._without_hints(network, found.equivalent, found.suspect)

    def _without_hints(
        self, network: Network, equivalent: Circuit | None = None, suspect: "Formula | None" = None
    ) -> Verdict:
        if self.inputs <= MAX_INPUTS:
            return self._every_row()
        if (verdict := self._sample(_SAMPLE)) is not None or (verdict := self._hunt(suspect)) is not None:
            return verdict
        if (network.nonzeros + _PRODUCTS_PER_PORT * self.inputs) << self.inputs > _BEARABLE_PRODUCTS:
            return self._solve(equivalent or network, self._allow(SOLVER_SECONDS))
        with suppress(GaveUp):
            return self._solve(equivalent or network, self.deadline.within(_GLANCE_SECONDS))
        return self._every_row()

    def _proved(self, basis: str = "") -> Verdict:
        rows = f"{1 << self.inputs:,}" if self.inputs <= MAX_INPUTS else f"2^{self.inputs}"
        subject = "The matrices give" if isinstance(self.evaluate, Exact) else "The network gives"
        scope = f"all {rows} input rows" if self.inputs > 1 else "every input row"
        return Verdict("proved", f"{subject} the source's outputs on {scope}{basis}.")

    def _allow(self, seconds: float) -> Deadline:
        return self.deadline.within(seconds) if self.timeout is None else self.deadline

    def _every_row(self) -> Verdict:
        self.progress("trying every row")
        if (verdict := self._try(every_row(self.inputs))) is not None:
            return verdict
        self.ceilings_confirmed = True
        return self._proved()

    def _sample(self, count: int) -> Verdict | None:
        self.progress("sampling rows")
        return self._try([rows_around(self.zeros, count, seed=count)])

    def _hunt(self, suspect: "Formula | None") -> Verdict | None:
        """Try rows that violate a false claim, and rows like them, in case one carries the fault to an output."""
        from affinelogic.proof.solvers.decide import violating_rows

        if suspect is None:
            return None
        self.progress("following a false hint")
        rows, deadline = None, self.deadline.within(self._allow(SOLVER_SECONDS).remaining / 3)
        with suppress(GaveUp):
            rows = violating_rows(suspect, rows_around(self.zeros, _SAMPLE), deadline)
        if rows is None:
            return None
        return self._try([rows, *(rows_around(row, _SAMPLE, seed) for seed, row in enumerate(rows[:4]))])

    def _solve(self, candidate: Network | Circuit, deadline: Deadline) -> Verdict:
        from affinelogic.proof.solvers.decide import violating_rows
        from affinelogic.proof.solvers.miter import miter

        self.progress("solving")
        rows = violating_rows(miter(candidate, self.circuit), self.zeros[None], deadline)
        if rows is None:
            return self._proved(", by a solver" if isinstance(candidate, Network) else ", by local proofs and a solver")
        if (verdict := self._try([rows])) is not None:
            return verdict
        raise InternalError("the solver's counterexample is not one")

    def _try(self, batches: Iterable[Rows]) -> Verdict | None:
        for index, rows in enumerate(batches):
            if index:
                self.deadline.check()
            if (row := first_difference(self.evaluate, self.circuit, rows, self.deadline)) is not None:
                return self._differs(row)
            self.rows_tried += len(rows)
        return None

    def _differs(self, row: Rows) -> Verdict:
        names, (expected, free) = self.circuit.outputs, specification(self.circuit, row[None])
        ours = dict(zip(names, self.evaluate(row[None])[0].tolist(), strict=True))
        theirs = dict(zip(names, np.where(free, np.array(None), expected)[0].tolist(), strict=True))
        name = next(name for name in names if ours[name] not in ((0, 1) if theirs[name] is None else (theirs[name],)))
        wanted = "0 or 1" if theirs[name] is None else theirs[name]
        method = f"On one input row, the network gives {name} = {ours[name]} where the source gives {wanted}."
        return Verdict("differs", method, dict(zip(self.circuit.inputs, row.tolist(), strict=True)), ours, theirs)

    def annotated(self, verdict: Verdict) -> Verdict:
        """Add the notes that were gathered on the way to the verdict."""
        notes, ceilings_hold = self.notes, None
        if isinstance(self.evaluate, Thresholded):
            reading = f"in float64, and an output is read as 1 if it is above {self.evaluate.threshold:g}"
            notes = [*notes, f"The network is run {reading}; the nearest came within {self.evaluate.margin:.3g}."]
        elif self.evaluate.exceeded_ceiling:
            notes, ceilings_hold = [*notes, "A unit leaves the range stored for it, so its precision is unsure."], False
        elif self.ceilings_confirmed and any(layer.ceilings is not None for layer in self.evaluate.network.layers):
            ceilings_hold = True
        return replace(verdict, ceilings_hold=ceilings_hold, notes=tuple(notes))
