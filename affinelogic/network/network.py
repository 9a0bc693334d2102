"""A network: layers between named ports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, Self, overload

from numpy.typing import ArrayLike, NDArray

from affinelogic.display import Displayed
from affinelogic.errors import AffineLogicError
from affinelogic.network.forward import forward, last_values
from affinelogic.network.labels import Label
from affinelogic.network.layer import Layer, Values
from affinelogic.network.matrices import layers_from
from affinelogic.network.ports import checked_names, default_names
from affinelogic.network.precision import fits, precision_named
from affinelogic.network.rows import as_bits, as_numbers, as_reals
from affinelogic.network.runtime.evaluator import Evaluator
from affinelogic.network.words import call_by_name
from affinelogic.wording import listing

if TYPE_CHECKING:
    from affinelogic.program.hints import Hints

Names = Sequence[str] | Mapping[str, str]


@dataclass(frozen=True, eq=False, repr=False)
class Network(Displayed):
    """An immutable feed-forward network. Call it on rows of bits.

    The last `len(initial_state)` inputs are the state, and as many last outputs are the next state.
    """

    layers: tuple[Layer, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    initial_state: tuple[int, ...] = ()
    precision: str = "float32"
    """The number type that it was built to be exact in."""
    hints: "Hints | None" = None
    """How the compiler says that it derived the matrices."""
    labels: Mapping[str, Label] = field(default_factory=dict)
    """Where its named signals are."""
    pieces: "tuple[Piece, ...]" = ()
    """In place of hints, the networks that it was joined or disguised from. The checker trusts none of them."""

    @classmethod
    def from_matrices(
        cls,
        matrices: Sequence[Any],
        activations: Sequence[str] | None = None,
        *,
        inputs: Sequence[str] | None = None,
        outputs: Sequence[str] | None = None,
        initial_state: Sequence[int] = (),
        precision: str | None = None,
    ) -> Self:
        """A network from augmented integer matrices, dense or sparse, which are checked and copied.

        By default there is ReLU between the matrices and none after the last, and the precision is float32 if the
        network fits it, else float64.
        """
        layers = layers_from(matrices, activations)
        return cls.from_layers(layers, inputs=inputs, outputs=outputs, initial_state=initial_state, precision=precision)

    @classmethod
    def from_layers(
        cls,
        layers: tuple[Layer, ...],
        *,
        inputs: Sequence[str] | None = None,
        outputs: Sequence[str] | None = None,
        initial_state: Sequence[int] = (),
        precision: str | None = None,
    ) -> Self:
        """Like `from_matrices`, for layers that are known to be well formed."""
        counts = layers[0].matrix.shape[0] - 1, layers[-1].width
        state = checked_state(initial_state, min(counts))
        network = cls(layers, *default_names(*counts), state).renamed(inputs, outputs)
        if precision is None:
            precision = "float32" if fits(network, "float32") else "float64"
        precision_named(precision)
        return replace(network, precision=precision)

    @property
    def depth(self) -> int:
        """The number of matrices."""
        return len(self.layers)

    @property
    def units(self) -> int:
        """Hidden units in all, pass-throughs included."""
        return sum(layer.width for layer in self.layers[:-1])

    @property
    def nonzeros(self) -> int:
        """Non-zero weights and biases, without the constant column."""
        return sum(layer.matrix.nnz - 1 for layer in self.layers)

    @property
    def activations(self) -> tuple[str, ...]:
        return tuple(layer.activation for layer in self.layers)

    @property
    def free_inputs(self) -> tuple[str, ...]:
        """The inputs other than the state."""
        return self.inputs[: len(self.inputs) - len(self.initial_state)]

    @property
    def free_outputs(self) -> tuple[str, ...]:
        """The outputs other than the next state."""
        return self.outputs[: len(self.outputs) - len(self.initial_state)]

    @overload
    def __call__(self, rows: Mapping[str, ArrayLike] | None = None, **words: ArrayLike) -> dict[str, Any]: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, rows: ArrayLike, *, real: bool = False) -> NDArray[Any]: ...
    def __call__(self, rows: Any = None, *, real: Any = False, **words: Any) -> Any:
        """The outputs for one row of bits, or for each of several: uint8 if all are 0 or 1, else int64.

        With `real`, the inputs may be any numbers, and the outputs are float64. Words given by name, as in
        `net(a=75, b=214)` or in a dict, give a dict of the output words.
        """
        if rows is None or isinstance(rows, Mapping):
            return call_by_name(self, {**(rows or {}), **words, **({} if real is False else {"real": real})})
        if words:
            raise AffineLogicError("give either rows of bits or words by name, and not both")
        given = as_reals(rows, self.inputs) if real else as_numbers(rows, self.inputs)
        table = _as_table(given)
        outputs = last_values(self.layers, table) if real else self._evaluator.outputs(table)
        return outputs.reshape(*given.shape[:-1], len(self.outputs))

    def run(self, steps: ArrayLike, state: ArrayLike | None = None) -> NDArray[Any]:
        """Step through a sequence. Each row of `steps` has the inputs other than the state.

        Each row of the result has all of that step's outputs, so it ends in the next state.
        """
        rows = as_bits(steps, self.free_inputs)
        start = as_bits(self.initial_state if state is None else state, self.inputs[len(self.free_inputs) :])
        if rows.ndim != 2 or start.ndim != 1:
            raise AffineLogicError("expected a row of inputs for each step, and one row of state bits")
        return self._evaluator.steps(rows, start) if self.initial_state else self(rows)

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self.layers, self.inputs)

    def __getstate__(self) -> dict[str, Any]:
        """A copy prepares its own evaluation, since its matrices may be edited first."""
        return {name: value for name, value in vars(self).items() if name != "_evaluator"}

    def trace(self, rows: ArrayLike, *, real: bool = False) -> list[Values]:
        """Every layer's values before and after its activation, in int64, or in float64 with `real`."""
        given = as_reals(rows, self.inputs) if real else as_bits(rows, self.inputs)
        return [
            Values(*(part.reshape(*given.shape[:-1], part.shape[1]) for part in values))
            for values in forward(self.layers, _as_table(given))
        ]

    def renamed(self, inputs: Names | None = None, outputs: Names | None = None) -> Self:
        """The same network with other port names: a list of all of them, or a mapping from old names to new."""
        return replace(
            self, inputs=_renamed(self.inputs, inputs, "input"), outputs=_renamed(self.outputs, outputs, "output")
        )

    def __rshift__(self, other: "Network") -> "Network":
        """The two networks in series: this one's outputs feed the other's inputs, by position."""
        from affinelogic.program.compose import series

        return series(self, other) if isinstance(other, Network) else NotImplemented

    def __repr__(self) -> str:
        ports = f"({listing(self.inputs, 4)}) -> ({listing(self.outputs, 4)})"
        return f"<Network {ports}: depth {self.depth}, units {self.units}, non-zeros {self.nonzeros}>"


class Piece(NamedTuple):
    """A network that computes some results of a larger one."""

    network: Network
    reads: tuple[int, ...]
    """Its inputs, counted through the inputs of the whole and then its causal signals."""
    drives: tuple[int, ...]
    """Its outputs, counted through the outputs of the whole and then its causal signals."""


def _as_table(rows: NDArray[Any]) -> NDArray[Any]:
    return rows.reshape(prod(rows.shape[:-1]), rows.shape[-1])


def checked_state(bits: Sequence[int], most: int) -> tuple[int, ...]:
    """A user's initial state, for a network with room for `most` state bits."""
    if not isinstance(bits, list | tuple) or not all(bit in (0, 1) for bit in bits):
        raise AffineLogicError("the initial state must be a list of bits")
    if len(bits) > most:
        raise AffineLogicError(f"the initial state has {len(bits)} bits, but the ports have room for {most}")
    return tuple(map(int, bits))


def _renamed(old: tuple[str, ...], new: Names | None, side: str) -> tuple[str, ...]:
    if isinstance(new, Mapping):
        if unknown := sorted(map(str, set(new).difference(old))):
            raise AffineLogicError(f"there is no {side} {listing(unknown)}; the {side}s are {listing(old)}")
        new = [new.get(name, name) for name in old]
    return old if new is None else checked_names(new, len(old), side)
