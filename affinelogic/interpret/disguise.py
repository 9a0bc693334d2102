"""Another exact network for the same function, whose weights don't give its mechanism away.

Each hidden layer is recoded by itself. Its old units become *coordinates*: a unit that only passes a sum on is that
sum, and a unit relu(f) either stays or is taken apart as f + relu(-f). Sums are then mixed with each other and with a
decoy, and coordinates are copied at two scales. The next matrix undoes all of that. Two copies of one thing cancel, so
any multiple of their difference can be added to any unit of the next layer, which makes that matrix dense.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.interpret.mechanism import Mechanism
from affinelogic.network.forward import forward
from affinelogic.network.labels import Label, causal, directions
from affinelogic.network.layer import Layer
from affinelogic.network.network import Network, Piece
from affinelogic.network.precision import PRECISIONS, fits
from affinelogic.proof.hints.readouts import labels_of
from affinelogic.proof.limits import GaveUp
from affinelogic.proof.rows import rows_around
from affinelogic.proof.symbolic import Step

Integers = NDArray[np.int64]

WIDENING = 3
MAX_WEIGHTS = 30_000_000
"""The matrices and the recodings are dense, and this many weights take a few gigabytes to make and to prove."""
SCALES = ((2, 3), (3, 2), (3, 4), (2, 5), (1, 2), (1, 1))
"""Pairs with no common factor, so that integer weights can undo them. The last two are for units with little room."""
SAMPLE = 512
"""The rows on which units are compared with the signals. A unit that differs on one of them is not that signal."""
ATTEMPTS = (*[(2, 1.0)] * 3, (4, 1.0), (8, 1.0), (16, 1.0), (16, 0.7), (32, 0.7), (64, 0.7), (32, 0.3), (64, 0.1))
"""Sums of many numbers must fit the type too. So each attempt divides the type's limit by more than the last did, or
uses a smaller share of the copies that cancel."""


def disguise(network: Network, seed: int = 0) -> Network:
    """Return a dense network of the same function and precision, at most three times as wide.

    Its labels say how to read each signal and, for a causal one, how to write it. A seed always gives the same network.
    """
    if not isinstance(network, Network) or "step" in network.activations:
        raise AffineLogicError("expected an exact ReLU network to disguise")
    if not isinstance(seed, Integral) or seed < 0:
        raise AffineLogicError(f"the seed must be a whole number, 0 or more, not {seed!r}")
    plain = _with_hidden_layer(replace(network, labels=labels_of(network)))
    widths = np.array([len(plain.inputs), *(WIDENING * layer.width for layer in plain.layers[:-1]), len(plain.outputs)])
    if (size := widths[:-1] @ (widths[:-1] + widths[1:])) > MAX_WEIGHTS:
        raise AffineLogicError(f"a disguise would take {size:,} dense weights, and the limit is {MAX_WEIGHTS:,}")
    pieces = network.pieces
    if not pieces and not any(label.write for label in network.labels.values()):
        ports = (tuple(range(len(side))) for side in (network.inputs, network.outputs))
        pieces = (Piece(replace(network, labels={}), *ports),)
    random, found = np.random.default_rng(int(seed)), []
    try:
        mechanism = Mechanism(plain, spare=WIDENING * plain.units)
        for divisor, share in ATTEMPTS:
            room = min(PRECISIONS[network.precision].largest, PRECISIONS["float32"].largest) // divisor
            result = _disguised(plain, mechanism, random, room, share)
            if fits(result, network.precision) and _is_same(result, mechanism):
                found.append((_merit(result), replace(result, hints=None, pieces=pieces)))
                if all(found[-1][0]):
                    break
    except GaveUp as failure:
        raise AffineLogicError(f"the network can't be disguised, as {failure}") from None
    if not found:
        raise AffineLogicError(f"no disguise that is exact in {network.precision} was found; try a wider precision")
    return max(found, key=lambda pair: pair[0])[1]


def _merit(network: Network) -> tuple[bool, bool, float]:
    """Whether no unit equals a causal signal, whether every matrix is over half dense, and the density in all."""
    activations, signals = _sampled(network, causal(network.labels))
    seen = {column.tobytes() for values in activations[1:-1] for column in values.T}
    nonzeros, sizes = np.array([(layer.weights.nnz, np.prod(layer.weights.shape)) for layer in network.layers]).T
    is_hidden = seen.isdisjoint(values.tobytes() for values in signals if np.ptp(values))
    return is_hidden, bool((2 * nonzeros > sizes).all()), nonzeros.sum() / max(sizes.sum(), 1)


def _sampled(network: Network, labels: Mapping[str, Label]) -> tuple[list[Integers], list[Integers]]:
    """Each layer's activations and each signal's values, on a fixed sample of rows."""
    rows = rows_around(np.zeros(len(network.inputs), np.uint8), SAMPLE).astype(np.int64)
    found = [rows, *(values.after for values in forward(network.layers, rows))]
    return found, [found[x.layer][:, x.units] @ np.array(x.weights, np.int64) + x.bias for x in labels.values()]


def _with_hidden_layer(network: Network) -> Network:
    """A network without hidden units has nothing to disguise, so it first gets a layer that copies its inputs."""
    if network.units:
        return network
    ones, head = np.ones(len(network.inputs), np.int64), network.layers[-1]
    weights = head.weights if network.depth == 1 else np.zeros((len(ones), head.width))
    copies = Layer.from_weights(np.diag(ones), 0 * ones, "relu", ones)
    labels = {name: x._replace(layer=x.layer and 2) for name, x in network.labels.items() if x.units}
    layers = copies, Layer.from_weights(weights, head.bias, head.activation, head.ceilings)
    return replace(network, layers=layers, labels=labels)


def _is_same(network: Network, mechanism: Mechanism) -> bool:
    """Whether a disguise comes out as the same symbols as the network that it was made from."""
    atoms, labels = mechanism.atoms.copy(), causal(network.labels)
    inputs = atoms.variables(range(len(network.inputs)))
    *_, last = atoms.run(network.layers, inputs, dict(zip(mechanism.labels, labels.values(), strict=True)), False)
    return bool((last.units != mechanism.steps[-1].units).nnz == 0)


def _disguised(network: Network, mechanism: Mechanism, random: np.random.Generator, room: int, share: float) -> Network:
    activations, signals = _sampled(network, network.labels)
    patterns = {_pattern(values) for values in signals} - {None}

    layers, labels = [], dict(network.labels)
    decode, nulls = np.eye(len(network.inputs) + 1, dtype=np.int64), np.zeros((len(network.inputs) + 1, 0), np.int64)
    sources, heights = decode[:, :-1], np.ones(len(network.inputs), np.int64)
    for number, (layer, step) in enumerate(zip(network.layers, mechanism.steps, strict=True), 1):
        sums, ceilings, code = layer.matrix[:, :-1].toarray(), layer.ceilings, None
        if number < network.depth:
            before, after = activations[number - 1] @ sums[:-1] + sums[-1], activations[number]
            code = _Code(random, room, sources, heights, is_first=number == 1)
            shows = [[_pattern(column) in patterns for column in values.T] for values in (after, after - before)]
            code.build(layer, step, network.layers[number], *shows)
            sums, ceilings = code.sums, code.ceilings
        noise = random.choice([-2, -1, 1, 2] if room > 64 else [-1, 1], (nulls.shape[1], sums.shape[1]))
        noise *= random.random(noise.shape) < share
        matrix = sparse.csr_array(decode) @ sums + sparse.csr_array(nulls) @ noise
        layers.append(Layer.from_weights(matrix[:-1], matrix[-1], layer.activation, ceilings))
        if code:
            here = {name: label for name, label in network.labels.items() if label.layer == number}
            labels |= {name: code.label(label) for name, label in here.items()}
            decode, nulls = code.decode, code.nulls
            sources, heights = _safe_sources([label for label in here.values() if label.write], code.old_ceilings)
    return replace(network, layers=tuple(layers), labels=labels)


def _pattern(values: Integers) -> bytes | None:
    """What a signal shares with every unit that has just two values, and tells its rows apart as the signal does."""
    differs = values != values[0]
    return differs.tobytes() if len(np.unique(values)) == 2 else None


def _safe_sources(labels: list[Label], ceilings: Integers) -> tuple[Integers, Integers]:
    """Columns over a layer's units that stay within their heights even while its signals are written."""
    free = np.setdiff1d(np.arange(len(ceilings)), [unit for label in labels for unit in label.units])
    signals = directions(labels, len(ceilings))[0].toarray().T
    units = np.eye(len(ceilings) + 1, dtype=np.int64)[:, free]
    return np.hstack([units, signals]), np.append(ceilings[free], np.ones(len(labels), np.int64))


@dataclass
class _Unit:
    """A new unit. Its sum is a column over the old units of the layer before and the constant."""

    sum: Integers
    ceiling: int
    gives: Integers
    """Its weight in each old unit of this layer."""
    takes: Integers
    """How much it rises when each of those is raised by 1."""


@dataclass
class _Code:
    """The new units of one layer.

    After `build`, `sums` and `ceilings` describe them, `decode` turns them back into the old units, and each column of
    `nulls` is a combination of them that is always 0.
    """

    random: np.random.Generator
    room: int
    """New weights and ceilings stay within this."""
    sources: Integers
    heights: Integers
    """What decoys may read, as columns over the layer before, and the greatest value of each."""
    is_first: bool
    units: list[_Unit] = field(default_factory=list)
    pairs: list[tuple[int, int, int, int]] = field(default_factory=list)
    """Two units that are copies, and the scale of each."""

    def build(self, layer: Layer, step: Step, following: Layer, shows: list[bool], flip_shows: list[bool]) -> None:
        """`shows` marks the units that give a signal away, and `flip_shows` those for which relu(-f) would."""
        width, random, matrix = layer.width, self.random, layer.matrix.toarray()
        least, most = step.bounds[:-1].T
        self.old_ceilings = most.clip(0) if layer.ceilings is None else np.minimum(layer.ceilings, most.clip(0))
        self.offsets, eye = np.zeros(width, np.int64), np.eye(width, dtype=np.int64)
        self.outgoing = np.abs(following.matrix.toarray()[:-1]).max(axis=1)
        linear, exposed = [], []
        for unit, column in enumerate(matrix.T[:-1]):
            has_room = max(most[unit] - min(least[unit], 0), *np.abs(column), 4 * self.outgoing[unit]) <= self.room // 2
            if has_room and step.is_linear[unit]:
                linear.append(_Unit(column, most[unit], eye[unit], eye[unit]))
            elif has_room and shows[unit] and not flip_shows[unit]:
                self.units.append(_Unit(-column, max(-least[unit], 0), eye[unit], 0 * eye[unit]))
                self.offsets[unit] = shift = min(least[unit], 0)
                shifted = np.append(column[:-1], column[-1] - shift)
                linear.append(_Unit(shifted, most[unit] - shift, eye[unit], eye[unit]))
            else:
                exposed += [len(self.units)] * shows[unit]
                self.units.append(_Unit(column, self.old_ceilings[unit], eye[unit], eye[unit]))
        self._mix(linear, WIDENING * width)
        # The inputs have no copies to cancel, so the first matrix is dense only in its mixtures and decoys.
        others = np.setdiff1d(np.arange(len(self.units)), exposed)
        spare = WIDENING * width - len(self.units)
        wanted = width // 4 if self.is_first else spare - 2 * (width // 4)
        for index in [*exposed, *random.permutation(others)[: max(wanted - len(exposed), 0)]][:spare]:
            self._copy(index)
        while (spare := WIDENING * width - len(self.units)) >= 2:
            self.units.append(self._decoy(width, signs=(-2, -1, 1, 2)))
            self._copy(len(self.units) - 1)
        if spare and (single := sorted(set(range(len(self.units))).difference(*(pair[:2] for pair in self.pairs)))):
            self._copy(int(random.choice(single)))
        self._finish(width)

    def _decoy(self, width: int, signs: tuple[int, ...]) -> _Unit:
        """A random sum of as many sources as fit, which no old unit needs."""
        order = self.random.permutation(len(self.heights))
        order = order[np.argsort(self.heights[order] > self.room // 16, kind="stable")]
        weights = self.random.choice(signs, len(order))
        weights *= np.cumsum(np.abs(weights) * self.heights[order]) <= self.room // (2 if self.is_first else 8)
        column, spans = self.sources[:, order] @ weights, weights * self.heights[order]
        bias = int(self.random.integers(0, 4)) - (int(spans.sum()) // 2 if min(signs) < 0 else 0)
        column[-1] += bias
        zeros = np.zeros(width, np.int64)
        return _Unit(column, max(int(spans.clip(0).sum()) + bias, 0), zeros, zeros)

    def _mix(self, linear: list[_Unit], most_units: int) -> None:
        """Add a decoy to every sum, and to every other one also its neighbour."""
        linear = [linear[index] for index in self.random.permutation(len(linear))]
        count = min(-(-len(linear) // 4), most_units - len(self.units) - len(linear))
        decoys = [self._decoy(len(linear[0].gives), signs=(1, 1, 2)) for _ in range(count)]
        additions = [*zip(linear[1::2], linear[::2], strict=False)]
        additions += [(unit, decoys[index % count]) for index, unit in enumerate(linear)]
        for unit, other in additions:
            unit.sum, unit.takes = unit.sum + other.sum, unit.takes + other.takes
            unit.ceiling += other.ceiling
            other.gives = other.gives - unit.gives
        self.units += linear + decoys

    def _copy(self, index: int) -> None:
        """Replace a unit u by p u and q u, for which a p + b q = 1."""
        unit = self.units[index]
        size = max(unit.ceiling, *np.abs(unit.sum), int(np.abs(unit.gives) @ self.outgoing))
        fitting = [pair for pair in SCALES if max(pair) * size <= 2 * self.room] or [SCALES[-1]]
        p, q = fitting[self.random.integers(max(len(fitting) - 2, 1))]
        a = next(a for a in (1, -1, 2, -2) if (1 - a * p) % q == 0)
        self.pairs.append((index, len(self.units), p, q))
        self.units[index], other = (
            _Unit(scale * unit.sum, scale * unit.ceiling, weight * unit.gives, scale * unit.takes)
            for scale, weight in ((p, a), (q, (1 - a * p) // q))
        )
        self.units.append(other)

    def _finish(self, width: int) -> None:
        """Shuffle the units, and gather them into matrices."""
        order = self.random.permutation(len(self.units))
        units, count = [self.units[index] for index in order], len(self.units)
        self.sums = np.array([unit.sum for unit in units], np.int64).reshape(count, len(self.sources)).T
        self.ceilings = np.array([unit.ceiling for unit in units], np.int64)
        self.takes = np.array([unit.takes for unit in units], np.int64).reshape(count, width)
        self.decode = np.zeros((count + 1, width + 1), np.int64)
        self.decode[:-1, :-1] = np.reshape([unit.gives for unit in units], (count, width))
        self.decode[-1] = np.append(self.offsets, 1)
        nulls = np.zeros((count + 1, len(self.pairs)), np.int64)
        for column, (first, second, p, q) in enumerate(self.pairs):
            nulls[[first, second], column] = q, -p
        self.nulls = nulls[np.append(order, count)]

    def label(self, old: Label) -> Label:
        units, weights = list(old.units), np.array(old.weights, np.int64)
        read = self.decode[:, units] @ weights
        write = self.takes[:, units] @ np.array(old.write or 0 * weights, np.int64)
        used = np.flatnonzero(read[:-1] | write)
        new_write = tuple(write[used].tolist()) if old.write else ()
        return Label(old.layer, tuple(used.tolist()), tuple(read[used].tolist()), int(read[-1]) + old.bias, new_write)
