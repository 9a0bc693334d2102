"""The checker, which tries the methods in the order that docs/proof.md lists them."""

import math
from collections.abc import Callable, Iterable, Iterator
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
from affinelogic.proof import advice
from affinelogic.proof.limits import Deadline, GaveUp
from affinelogic.proof.ports import Pairing, as_classifier, pair, same_state
from affinelogic.proof.reals import Real
from affinelogic.proof.rows import (
    Reading,
    Rows,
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
_ADVICE_SECONDS = 5.0  # for a second check that only adds a note
_REAL_SAMPLE = 1 << 14  # for most networks with real weights, sampling is the only method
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
    deadline = Deadline.after(timeout)
    if isinstance(network, Network) and network.hints and network.hints.rewrites:
        # Hints may start from the source's own gates, as all in files of version 1 do. Take the nearer form.
        nodes = network.hints.rewrites[0].images.size
        circuit = min(circuit, circuit.as_written(), key=lambda form: abs(form.node_count - nodes))
    given, network = network, as_classifier(network, circuit)
    pairing = pair(network, circuit)
    state = network.initial_state if isinstance(network, Network) else ()
    if state and circuit.initial_state and not same_state(state, circuit, pairing):
        return Verdict("differs", "The network and the source differ in their initial state.", pairing=pairing.sentence)
    notes = []
    if bool(state) != bool(circuit.initial_state):
        notes.append(f"Only the {'network' if state else 'source'} has state, so one step was compared.")
    if network is not given:
        notes.append("The two outputs are taken as the scores of the classes 0 and 1, so y is the probability of 1.")
    verdict = _decide(network, pairing.circuit, threshold, deadline, progress)
    tips = tuple(_advice(verdict, network, pairing, threshold, deadline))
    return replace(verdict, pairing=pairing.sentence, notes=(*notes, *verdict.notes), advice=tips, threshold=threshold)


def _decide(
    network: Network | Mlp,
    circuit: Circuit,
    threshold: float | None,
    deadline: Deadline,
    progress: Callable[[str], None] = lambda stage: None,
) -> Verdict:
    if isinstance(network, Mlp) or threshold is None:
        return _Check(reading_of(network, threshold), circuit, deadline, progress).verdict()
    reading = reading_of(network, threshold)
    if 0 <= threshold < 1:  # such a threshold leaves bits as they are, so an exact network is reported as exact
        verdict = _decide(network, circuit, None, deadline.within(deadline.remaining / 2), progress)
        if verdict.status == "proved":
            return verdict
    return _Check(reading, circuit, deadline, progress, threshold).verdict()


def _advice(
    verdict: Verdict, network: Network | Mlp, pairing: Pairing, threshold: float | None, deadline: Deadline
) -> Iterator[str]:
    if verdict.status in ("proved", "thresholded"):
        yield from advice.order_matters(pairing)
    if verdict.status in ("proved", "undecided") or deadline.remaining <= 0:
        return
    table = advice.comparison(network, pairing.circuit, threshold)
    values = np.array([*(verdict.network_outputs or {}).values()]) if table is None else table.values
    if network.activations[-1] == "identity" and (values < 0).any():
        rectified = _decide(_with_last_relu(network), pairing.circuit, None, deadline.within(_ADVICE_SECONDS))
        if rectified.status == "proved":
            yield "A ReLU after the last matrix would make it exact."
            return
    if verdict.status == "differs" and table is not None:
        yield from advice.other_threshold(table)
        yield from advice.other_order(table, network, pairing)


def _with_last_relu(network: Network | Mlp) -> Network | Mlp:
    if isinstance(network, Mlp):
        stored = network.unmerged or network
        return replace(stored, activations=(*stored.activations[:-1], "relu"))
    return replace(network, layers=(*network.layers[:-1], replace(network.layers[-1], activation="relu")), hints=None)


@dataclass
class _Check:
    """The state of the check of one network against a circuit whose ports are in the same order."""

    evaluate: Reading
    circuit: Circuit
    deadline: Deadline
    progress: Callable[[str], None]
    threshold: float | None = None
    """The threshold that ends an integer network."""
    notes: list[str] = field(default_factory=list)
    rows_tried: int = 0
    ceilings_confirmed: bool = False

    def __post_init__(self) -> None:
        self.inputs = len(self.circuit.inputs)
        self.zeros = np.zeros(self.inputs, np.uint8)
        if isinstance(self.evaluate, Real):
            self.threshold = self.evaluate.threshold

    def verdict(self) -> Verdict:
        try:
            reading = self.evaluate
            verdict = self._real_weights(reading) if isinstance(reading, Real) else self._integers(reading.network)
        except GaveUp as failure:
            agreement = f"the network agrees with the source on the {self.rows_tried:,} rows tried"
            verdict = Verdict("undecided", f"Not proved, as {failure}; {agreement}.")
        return self._annotated(verdict)

    def _integers(self, network: Network) -> Verdict:
        if self.inputs <= MAX_INPUTS and network.nonzeros << self.inputs <= _QUICK_PRODUCTS:
            return self._every_row()
        if (verdict := self._sample(_FIRST_SAMPLE)) is not None:
            return verdict
        return self._without_hints(network) if network.hints is None else self._by_hints(network, network.hints)

    def _real_weights(self, reading: Real) -> Verdict:
        if self.inputs <= MAX_INPUTS:
            return self._every_row()
        if (verdict := self._sample(_REAL_SAMPLE)) is not None:
            return verdict
        from affinelogic.proof.real_claims import exactness, no_rounding
        from affinelogic.proof.solvers.decide import violating_rows

        if not reading.exact or reading.is_smooth:
            raise GaveUp(f"a network that is not exact can only be sampled beyond {MAX_INPUTS} inputs")
        self.progress("solving")
        deadline = self._allow(SOLVER_SECONDS)
        rows = violating_rows(exactness(reading, self.circuit), self.zeros[None], deadline)
        if rows is None and reading.precision:
            rows = violating_rows(no_rounding(reading, reading.precision), self.zeros[None], deadline)
        if rows is None:
            return self._proved(", by a solver")
        if (verdict := self._try([rows])) is not None:
            return verdict
        raise GaveUp("there is a row on which an output is inexact or a sum may round")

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
        scope = f"all {rows} input rows" if self.inputs > 1 else "every input row"
        reading = self.evaluate
        if self.threshold is None:
            return Verdict("proved", f"The matrices give the source's outputs on {scope}{basis}.")
        if isinstance(reading, Real) and reading.exact:
            arithmetic = f"with no rounding in {reading.precision}" if reading.precision else "in exact rationals"
            return Verdict("proved", f"The matrices give the source's outputs on {scope}, {arithmetic}{basis}.")
        if isinstance(reading, Real) and reading.unsure:
            raise GaveUp(f"rounding in {reading.precision} could put an output on the other side of the threshold")
        rule = f"Right after a threshold: if an output above {self.threshold:g} is read as 1 and any other as 0"
        return Verdict("thresholded", f"{rule}, the network gives the source's outputs on {scope}{basis}.")

    def _allow(self, seconds: float) -> Deadline:
        """Without a timeout, each method gets its own time."""
        return self.deadline.within(seconds) if self.deadline.end == math.inf else self.deadline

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
        given = f"{name} = {ours[name]}"
        if isinstance(self.evaluate, Real):
            value = self.evaluate.read(row[None])[0][0, names.index(name)]
            if self.evaluate.is_unsure(row[None]):
                self.notes.append("Rounding decides an output on this row, so another runtime may give other bits.")
            given = given if value == ours[name] else f"{name} = {value:.7g}, which is read as {ours[name]},"
        method = f"On one input row, the network gives {given} where the source gives {wanted}."
        return Verdict("differs", method, dict(zip(self.circuit.inputs, row.tolist(), strict=True)), ours, theirs)

    def _annotated(self, verdict: Verdict) -> Verdict:
        """Add the notes that were gathered on the way to the verdict."""
        notes, ceilings_hold = self.notes, None
        if self.threshold is not None and verdict.status in ("differs", "undecided"):
            notes.append(f"An output is read as 1 if it is above {self.threshold:g}.")
        if isinstance(reading := self.evaluate, Real):
            if verdict.status != "proved":
                notes.append(
                    f"The network is run in {reading.precision or 'exact rationals'}, and "
                    f"the nearest output came within {reading.margin:.3g} of the threshold."
                )
        elif reading.exceeded_ceiling:
            notes, ceilings_hold = [*notes, "A unit leaves the range stored for it, so its precision is unsure."], False
        elif self.ceilings_confirmed and any(layer.ceilings is not None for layer in reading.network.layers):
            ceilings_hold = True
        return replace(verdict, ceilings_hold=ceilings_hold, notes=tuple(notes))
