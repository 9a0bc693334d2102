"""Calling a network on words by name, as in `net(a=75, b=214)`."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from affinelogic.errors import AffineLogicError
from affinelogic.logic.ports import PortGroup, group_ports
from affinelogic.network.rows import are_bits
from affinelogic.wording import counted, listing

if TYPE_CHECKING:
    from affinelogic.network.network import Network

MAX_MACHINE_BITS = 62  # a wider word, or its range, would overflow int64, and is kept in Python's integers


def call_by_name(network: "Network", given: Mapping[str, ArrayLike]) -> dict[str, Any]:
    """Evaluate a network on an integer, or an array of them, for each input word. Return the output words.

    State that is not given has its initial value. A negative number stands for its two's complement.
    """
    words = {word.name: word for word in group_ports(network.inputs)}
    if unknown := [str(name) for name in given if name not in words]:
        raise AffineLogicError(f"there is no input {listing(unknown)}; the inputs are {listing(words)}")
    free = len(network.free_inputs)
    if missing := [name for name, word in words.items() if name not in given and min(word.positions) < free]:
        raise AffineLogicError(f"give a value for {listing(missing)}")
    bits = {words[name]: _bits(value, words[name]) for name, value in given.items()}
    try:
        shape = np.broadcast_shapes(*(part.shape[:-1] for part in bits.values()))
    except ValueError:
        raise AffineLogicError(f"{listing(given)} must each be one number, or lists of the same length") from None
    rows = np.zeros((*shape, len(network.inputs)), np.uint8)
    rows[..., free:] = network.initial_state
    for word, part in bits.items():
        rows[..., word.positions] = part
    return _numbers(network(rows), network.outputs)


def _bits(value: ArrayLike, word: PortGroup) -> NDArray[np.uint8]:
    width = len(word.positions)
    numbers = value if isinstance(value, np.ndarray) else np.array(value, object)
    if numbers.dtype.kind not in "biu":
        if strays := [x for x in numbers.ravel().tolist() if not isinstance(x, Integral | np.bool_)]:
            raise AffineLogicError(f"{word.name} is {strays[0]!r}, but must be a whole number")
        numbers = np.array([int(x) for x in numbers.flat], object).reshape(numbers.shape)
    lowest, highest = -(1 << width - 1) * (width > 1), (1 << width) - 1
    for extreme in (int(numbers.min()), int(numbers.max())) if numbers.size else ():
        if not lowest <= extreme <= highest:
            raise AffineLogicError(f"{word.name} is {extreme}, which doesn't fit in its {counted(width, 'bit')}")
    kind = _number_type(width)
    return (numbers.astype(kind)[..., None] >> np.arange(width).astype(kind) & 1).astype(np.uint8)


def _numbers(values: NDArray[Any], names: Sequence[str]) -> dict[str, Any]:
    numbers = {}
    for name, positions in group_ports(names):
        bits, kind = values[..., positions], _number_type(len(positions))
        if len(positions) > 1 and not are_bits(bits):
            raise AffineLogicError(f"{name} has values other than 0 and 1; to see them, call the network on rows")
        number: NDArray[Any] = bits.astype(kind) @ np.array([1 << place for place in range(len(positions))], kind)
        numbers[name] = int(number) if values.ndim == 1 else number
    return numbers


def _number_type(width: int) -> type:
    return np.int64 if width <= MAX_MACHINE_BITS else object
