"""The program: a network with skip connections, before it has layers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from itertools import accumulate, chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.network.forward import LARGEST

Array = NDArray[np.int64]

ONE = 0
"""The value that is the constant 1."""


class Lists(NamedTuple):
    """List i is `items[starts[i]:starts[i + 1]]`."""

    starts: Array
    items: Array


def lists_of(lists: Sequence[Collection[int]]) -> Lists:
    starts = np.fromiter(accumulate(map(len, lists), initial=0), np.int64, len(lists) + 1)
    return Lists(starts, np.fromiter(chain.from_iterable(lists), np.int64, starts[-1]))


def stretches(starts: Array, lengths: Array) -> Array:
    """The ranges that begin at each start and have each length, joined end to end."""
    places = np.arange(lengths.sum())
    places += np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
    return places


@dataclass(frozen=True, eq=False)
class Program:
    """A list of integer values, each a sum of earlier ones or the ReLU of such a sum.

    Value 0 is the constant 1, and the inputs come next. Every field but `outputs` and `inputs` has an entry for each
    value, as an array, as `Lists` or as the rows of a matrix. A new field of that kind needs only a default in `of`.
    """

    forms: sparse.csr_array
    """Values x values. Row v gives value v as an integer combination of earlier values; empty for 1 and inputs."""
    rectified: NDArray[np.bool_]
    """Whether ReLU is applied to that combination."""
    literals: Array
    """The literal of the last circuit that each value equals, or -1. One literal may have several values."""
    integers: Lists
    """For each value that equals a weighted sum of literals instead, each literal and then its positive weight."""
    cuts: Lists
    """The nodes over which a value equals its literal or its integer, or else stays within `low` and `high`, when it
    is expanded as far as the earlier values that have literals or integers."""
    outputs: Array
    """The value of each output. In hints, its literal is that output's."""
    inputs: int
    """The number of inputs, which are bits."""
    low: Array
    high: Array
    """The bounds that the program's maker knows for each value, after its ReLU. Where they are -LARGEST or LARGEST,
    interval arithmetic supplies them. The back end relies on these bounds, and the checker proves those that
    have a cut."""

    @classmethod
    def of(cls, inputs: int, forms: sparse.csr_array, outputs: Array, **given: Any) -> Self:
        """A program with defaults for the fields not given. Inputs and values with literals are bounded by 0 and 1."""
        count = forms.shape[0]
        known: dict[str, Any] = {
            "rectified": np.zeros(count, bool),
            "literals": np.full(count, -1),
            "cuts": Lists(np.zeros(count + 1, np.int64), np.zeros(0, np.int64)),
            "integers": Lists(np.zeros(count + 1, np.int64), np.zeros(0, np.int64)),
            "low": np.full(count, -LARGEST),
            "high": np.full(count, LARGEST),
            **given,
        }
        is_bit = (known["literals"] >= 0) | (np.arange(count) <= inputs)
        known["low"], known["high"] = np.where(is_bit, 0, known["low"]), np.where(is_bit, 1, known["high"])
        known["low"][:1] = 1
        return cls(forms, outputs=outputs, inputs=inputs, **known)

    @property
    def count(self) -> int:
        """The number of values."""
        return len(self.rectified)

    def extended(self, parts: Sequence[tuple["Program", int]], forms: sparse.csr_array, outputs: Array) -> Self:
        """Append the values of each part from a given number on. `forms` and `outputs` are those of the whole."""
        tails = [(part, np.arange(start, part.count)) for part, start in parts]
        joined = {
            name: _joined([getattr(self, name), *(_taken(getattr(part, name), tail) for part, tail in tails)])
            for name in self._per_value()
        }
        return replace(self, forms=forms, outputs=outputs, **joined)

    def needed(self) -> NDArray[np.bool_]:
        """Mark the constant, the inputs and the values that an output depends on."""
        forms, count = self.forms, self.count
        reads = np.concatenate([forms.indices, np.arange(1 + self.inputs), self.outputs])
        if (is_read := np.bincount(reads, minlength=count) > 0).all():
            return is_read
        from scipy.sparse.csgraph import breadth_first_order  # takes longer to import than a small job takes

        graph = sparse.csr_array((np.ones(len(reads)), reads, np.append(forms.indptr, len(reads))), (count + 1,) * 2)
        return np.bincount(breadth_first_order(graph, count, return_predecessors=False))[:-1] > 0

    def in_order(self, order: Array | None = None) -> Self:
        """The values that are needed, renumbered in the given order, or by default in their own."""
        order = np.arange(self.count) if order is None else order
        forms, numbers = self.forms, np.full(self.count, -1)
        order = order[self.needed()[order]]
        if len(order) == self.count and (np.diff(order) > 0).all() and forms.has_sorted_indices:
            return self
        numbers[order] = np.arange(len(order))
        rows = forms[order]
        forms = sparse.csr_array((rows.data, numbers[rows.indices], rows.indptr), shape=(len(order),) * 2)
        forms.sort_indices()
        taken = {name: _taken(getattr(self, name), order) for name in self._per_value()}
        return replace(self, forms=forms, outputs=numbers[self.outputs], **taken)

    def _per_value(self) -> list[str]:
        """The fields that have an entry for each value, and don't hold the numbers of values."""
        return [field.name for field in fields(self) if field.name not in ("forms", "outputs", "inputs")]


def _taken(entries: Any, values: Array) -> Any:
    if not isinstance(entries, Lists):
        return entries[values]
    lengths = np.diff(entries.starts)[values]
    return Lists(np.append(0, np.cumsum(lengths)), entries.items[stretches(entries.starts[values], lengths)])


def _joined(parts: list[Any]) -> Any:
    if isinstance(parts[0], Lists):
        starts = np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in parts)]))
        return Lists(starts, np.concatenate([part.items for part in parts]))
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)
