"""The checker for networks with labelled signals: is each one causal?

Forcing a signal makes rows that no input does. So the claim is about the *cut* source, in which each signal is a free
variable to what reads it: on every input and for all values of those variables, the network gives the cut source's
outputs, and each signal's units give the value that it would have had. That covers every set of signals at once.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.cutting import Cut, signals_to_keep
from affinelogic.logic.simulate import simulate
from affinelogic.network.forward import forward, last_values
from affinelogic.network.labels import Label, causal, directions
from affinelogic.network.layer import Layer
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.network.ports import distinct
from affinelogic.proof.limits import Deadline, GaveUp
from affinelogic.proof.ports import pair, same_state
from affinelogic.proof.rows import rows_around
from affinelogic.proof.verdict import Verdict
from affinelogic.proof.verify import verify
from affinelogic.wording import counted, listing

_UNASKED_SECONDS = 5.0
"""Signals that the user did not ask about get this long, since they only add a note to a proof."""
_PAIRS = 4096
"""The pairs of rows on which a signal with no direction to write is patched."""


def verify_with_signals(
    network: Network | Mlp,
    circuit: Circuit,
    timeout: float | None = None,
    *,
    keep: Iterable[str] = (),
    threshold: float | None = None,
    progress: Callable[[str], None] = lambda stage: None,
) -> Verdict:
    """Like `verify`. The verdict also covers the signals in `keep`.

    Without `keep`, the verdict is on the outputs alone, but says so if the network's signals are causal too.
    """
    asked, deadline = signals_to_keep(circuit, [keep] if isinstance(keep, str) else keep), Deadline.after(timeout)
    if not isinstance(network, Network) or threshold is not None:
        if asked:
            raise AffineLogicError("signals can be checked only in an exact network, and without a threshold")
        return verify(network, circuit, timeout, threshold=threshold, progress=progress)
    known = {*circuit.signals, *circuit.outputs}
    claimed = [name for name, label in network.labels.items() if label.write and name in known]
    if network.pieces and (set(asked) <= set(claimed) or set(Cut.of(circuit, asked).names) <= set(claimed)):
        progress("checking the pieces")
        with suppress(GaveUp):
            return _by_pieces(network, circuit, Cut.of(circuit, claimed), deadline)
    verdict = verify(network, circuit, _seconds(deadline), progress=progress)
    if verdict.status == "differs" or not (asked or (verdict and claimed)):
        return verdict
    from affinelogic.proof.hints.readouts import labels_of

    progress("forcing the signals")
    cut = Cut.of(circuit, asked or claimed)
    labels = labels_of(network)
    if missing := [name for name in cut.names if name not in labels]:
        raise AffineLogicError(f"the network has no signal {listing(missing)}; compile it with these signals kept")
    forced = _by_forcing(network, cut, labels, deadline if asked else deadline.within(_UNASKED_SECONDS))
    if asked or forced:
        return replace(forced, pairing=verdict.pairing, notes=verdict.notes)
    return replace(verdict, notes=(*verdict.notes, f"The signals are not proved to be causal. {forced.method}"))


def _by_pieces(network: Network, circuit: Circuit, cut: Cut, deadline: Deadline) -> Verdict:
    """Prove each piece against its part of the cut source, and run the pieces and the whole on the same symbols."""
    from affinelogic.proof.symbolic import Atoms, expected_relus  # the solvers are slow to import

    pairing, labels = pair(network, circuit), _by_variable(cut, network.labels)
    if len(network.initial_state) != len(circuit.initial_state) or not same_state(
        network.initial_state, circuit, pairing
    ):
        raise GaveUp("the states differ")
    variables, results = _orders(network, cut)
    inputs, outputs = len(network.inputs), len(network.outputs)
    own_units = sum(piece.network.units + 2 * len(piece.drives) for piece in network.pieces)
    atoms = Atoms(len(variables), own_units + expected_relus(network.layers))
    expected: dict[int, list[sparse.csr_array]] = {}
    for piece, part, reads, drives in _pieces(network, circuit, cut):
        if not (verdict := verify(piece, part, _seconds(deadline))):
            raise GaveUp("a piece is not proved")
        layers = [layer if verdict.ceilings_hold else replace(layer, ceilings=None) for layer in piece.layers]
        # An output is a bit, so it also equals its own ReLU, which is how it may be passed on.
        ones = np.ones(len(drives), np.int64)
        layers.append(Layer.from_weights(sparse.diags_array(ones, dtype=np.int64), 0 * ones, "relu", ones))
        bare, passed_on = deque(atoms.run(layers, atoms.variables(reads), {}, trusting=True), maxlen=2)
        expected |= {result: [bare.units[[i]], passed_on.units[[i]]] for i, result in enumerate(drives)}

    found, within = dict[int, sparse.csr_array](), list[bool]()
    for step in atoms.run(network.layers, atoms.variables(variables[:inputs]), labels, trusting=False):
        deadline.check()
        found |= {outputs + variable - inputs: row for variable, row in step.signals.items()}
        within.append(step.within_ceilings)
    found |= {result: step.units[[index]] for index, result in enumerate(results[:outputs])}
    if not all(any((found[result] != row).nnz == 0 for row in expected.get(result, ())) for result in results):
        raise GaveUp("the network is not its pieces joined")
    if (head := network.layers[-1].ceilings) is not None:  # the outputs are now known to be bits
        within[-1] |= bool((head >= np.diff(step.units.indptr)[:-1].clip(max=1)).all())
    basis = f"by a proof of {counted(len(network.pieces), 'piece')} and linear algebra on every matrix"
    method = _claim(network, cut, labels, basis)
    return Verdict("proved", method, pairing=pairing.sentence, ceilings_hold=all(within) or None)


def _pieces(network: Network, circuit: Circuit, cut: Cut) -> Iterator[tuple[Network, Circuit, list[int], list[int]]]:
    """Each piece, the circuit that it has to compute, and the cut's variables and results that are its ports."""
    variables, results = _orders(network, cut)
    for piece, *ports in network.pieces:
        try:
            reads, drives = [variables[port] for port in ports[0]], [results[port] for port in ports[1]]
            part = cut.piece(drives, reads)[0] if cut.names else circuit
        except LookupError:
            raise GaveUp("the pieces don't fit this source") from None
        is_whole = (reads, drives) == (variables, results)
        if (len(piece.inputs), len(piece.outputs)) != (len(reads), len(drives)) or not (cut.names or is_whole):
            raise GaveUp("the pieces don't fit this source")
        # With no signals, the hints of the only piece are for the source itself, so it is paired as the whole is.
        like = part if cut.names else network
        yield replace(piece, inputs=like.inputs, outputs=like.outputs, initial_state=()), part, reads, drives


def _seconds(deadline: Deadline) -> float | None:
    """The timeout that ends at a deadline, or just after now."""
    return None if deadline.end == np.inf else max(deadline.remaining, 1e-3)


def _by_forcing(network: Network, cut: Cut, labels: Mapping[str, Label], deadline: Deadline) -> Verdict:
    """Compare the opened network with the cut source, by the checker's usual methods."""
    variables, results = _orders(network, cut)
    firsts = {variable: name for name, (variable, _) in reversed(cut.names.items())}
    names = [firsts[variable] for variable in variables[len(network.inputs) :]]
    source, outputs = cut.source, len(network.outputs)
    inputs = [source.inputs[variable] for variable in variables[: len(network.inputs)]]
    output_names = [source.outputs[result] for result in results[:outputs]]
    if unwritable := [name for name in cut.names if not labels[name].write]:
        return _by_copying(network, source, {name: labels[name] for name in unwritable}, inputs, output_names)
    if "step" in network.activations:
        return Verdict("undecided", "Not proved, as signals can't be forced in a network of step units.")
    try:
        by_variable = _by_variable(cut, labels)
    except GaveUp as failure:
        return Verdict("undecided", f"Not proved, as {failure}.")
    ports = distinct([*inputs, *names]), distinct([*output_names, *names])
    opened = Network(_opened(network.layers, list(by_variable.values())), *ports)
    whole = replace(cut.piece(results, variables)[0], inputs=ports[0], outputs=ports[1])
    verdict = verify(opened, whole, _seconds(deadline))
    if verdict:
        return Verdict("proved", _claim(network, cut, by_variable, "by a proof with each signal as a further input"))
    method = f"With {listing(names)} forced: {verdict.method[0].lower()}{verdict.method[1:]}"
    return replace(verdict, method=method, advice=())


def _by_copying(
    network: Network, source: Circuit, labels: Mapping[str, Label], inputs: list[str], outputs: list[str]
) -> Verdict:
    """Look for two rows on which copying a signal's units does not force it. Finding none proves nothing."""
    rows = rows_around(np.zeros(len(inputs), np.uint8), _PAIRS)
    ours = [rows.astype(np.int64), *(values.after for values in forward(network.layers, rows))]
    places = {name: place for place, name in enumerate(inputs)}
    theirs = rows[:, [places[name] for name in source.inputs]]
    for name, label in labels.items():
        cut, patched, units = Cut.of(source, [name]), ours[label.layer].copy(), list(label.units)
        patched[:, units] = np.roll(patched[:, units], 1, axis=0)
        got = last_values(network.layers[label.layer :], patched) if label.layer < network.depth else patched
        value = np.roll(simulate(source, theirs, cut.results[-1:]), 1, axis=0)
        wanted = simulate(cut.whole(), np.hstack([theirs, value]))[:, [source.outputs.index(x) for x in outputs]]
        for row, output in np.argwhere(got != wanted)[:1].tolist():
            method = (
                f"With the units of {name} copied from a row where it is {value[row, 0]}, the network gives "
                f"{outputs[output]} = {got[row, output]} where the source gives {wanted[row, output]}."
            )
            counterexample = dict(zip([*inputs, name], [*rows[row].tolist(), int(value[row, 0])], strict=True))
            given, expected = (dict(zip(outputs, table[row].tolist(), strict=True)) for table in (got, wanted))
            return Verdict("differs", method, counterexample, given, expected)
    sample = f"copying the units forces it on the {_PAIRS:,} pairs of rows tried"
    return Verdict("undecided", f"Not proved, as {listing(labels)} has no direction to write; {sample}.")


def _opened(layers: tuple[Layer, ...], labels: list[Label]) -> tuple[Layer, ...]:
    """The layers with a further input for each signal, which it is forced to, and an output for its own value.

    A lane beside the units passes the forced value on up to the signal's layer, and from there the value that the
    units gave. That may be negative in a wrong network, so a second lane passes on its negation.
    """
    count, opened = len(labels), []
    for number, layer in enumerate(layers):
        nowhere, matrix = Label(number, (), (), 0), layer.matrix[:, :-1]
        read, write = directions([label if label.layer == number else nowhere for label in labels], matrix.shape[0] - 1)
        passed = sparse.diags_array(np.array([label.layer != number for label in labels], np.int64), dtype=np.int64)
        through = write @ matrix
        from_units = sparse.hstack([matrix - read.T @ through, read.T, -read.T], "csr")
        from_lanes = sparse.hstack([through, passed, -passed], "csr")
        weights = sparse.vstack([from_units[:-1], from_lanes, *[-from_lanes] * bool(number)], "csr")
        opened.append(Layer.from_weights(weights, from_units[-1:].toarray()[0], layer.activation))
    width, head = layers[-1].width, opened[-1]
    if head.activation == "identity":
        return *opened[:-1], Layer(head.matrix[:, [*range(width + count), -1]], "identity")
    lanes = sparse.eye_array(count)
    joined = sparse.block_diag([sparse.eye_array(width), sparse.vstack([lanes, -lanes])])
    return *opened, Layer.from_weights(joined, np.zeros(width + count), "identity")


def _by_variable(cut: Cut, labels: Mapping[str, Label]) -> dict[int, Label]:
    """The label of each variable of the cut, in order. All of a variable's names must agree on it."""
    found: dict[int, Label] = {}
    for name, (variable, negated) in cut.names.items():
        label = labels[name].negated() if negated else labels[name]
        if found.setdefault(variable, label) != label:
            raise GaveUp(f"{name} is another name for a signal of the source, but has other units")
    if len(causal({str(variable): label for variable, label in found.items()})) < len(found):
        raise GaveUp("two signals of the source have the same units")
    return found


def _orders(network: Network, cut: Cut) -> tuple[list[int], list[int]]:
    """The cut's variables and results, in the order of the network's ports and then of the signals."""
    source, paired = cut.source, pair(network, cut.source).circuit
    inputs, outputs = ({name: place for place, name in enumerate(side)} for side in (source.inputs, source.outputs))
    variables = [*(inputs[name] for name in paired.inputs), *range(len(inputs), len(cut.nodes))]
    return variables, [*(outputs[name] for name in paired.outputs), *range(len(outputs), len(cut.results))]


def _claim(network: Network, cut: Cut, labels: Mapping[int, Label], basis: str) -> str:
    if not labels:
        return f"The matrices give the source's outputs on every input row, {basis}."
    own = all(label.has_own_units(network.layers[label.layer]) for label in labels.values())
    means = "copying its units" if own else "writing along its direction"
    forced = f"{'any of ' * (len(cut.names) > 1)}{listing(cut.names)} is forced by {means}"
    return f"The matrices give the source's outputs on every input row, {basis}. They still do when {forced}."
