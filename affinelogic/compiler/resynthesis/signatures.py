"""Signatures: the values of a growing gate graph on random rows, and on the rows that refuted earlier guesses."""

from collections.abc import Container, Iterable, Sequence
from random import Random

from affinelogic.compiler.resynthesis.cones import cone_of
from affinelogic.logic.graph import Gate
from affinelogic.logic.simulate import gate_value

RANDOM_ROWS = 4096
"""After five tests of inputs, over a hundred of these are left to tell signals apart."""
SHUFFLED_ROWS = 64
"""A row is added so many times with its data inputs at random, which gives each slice every case of its own."""


class Signatures:
    """A signature is an integer with a bit for each row. Only the cones that are asked for are simulated."""

    def __init__(self, gates: Sequence[Gate], inputs: int, forced: Iterable[int] = ()) -> None:
        """Draw random rows on which the input literals of `forced` are true."""
        self.ones = (1 << RANDOM_ROWS) - 1
        self._gates, self._random = gates, Random(0)
        self._columns = {node: self._random.getrandbits(RANDOM_ROWS) for node in range(1, 1 + inputs)}
        self._columns |= {literal >> 1: self.ones * (~literal & 1) for literal in forced}
        self._known = {0: 0} | self._columns

    def __len__(self) -> int:
        return len(self._known)

    def __getitem__(self, literal: int) -> int:
        known, gates, masks = self._known, self._gates, (0, self.ones)
        if literal >> 1 not in known:
            for node in cone_of(gates, [literal >> 1], known).gates:
                operands = [known[x >> 1] ^ masks[x & 1] for x in gates[node].fanins]
                known[node] = gate_value(gates[node], operands, self.ones)
        return known[literal >> 1] ^ masks[literal & 1]

    def add_rows(self, true_nodes: Container[int], inputs: Sequence[int], shuffled: Iterable[int]) -> None:
        """Add a row, each row that differs from it in one of `inputs`, and copies with `shuffled` at random."""
        first, count = self.ones.bit_length(), 1 + len(inputs) + SHUFFLED_ROWS
        flips = {node: 2 << place for place, node in enumerate(inputs)}
        for node in shuffled:
            flips[node] = flips.get(node, 0) | self._random.getrandbits(SHUFFLED_ROWS) << 1 + len(inputs)
        for node in self._columns:
            self._columns[node] |= (flips.get(node, 0) ^ (node in true_nodes) * ((1 << count) - 1)) << first
        self._known, self.ones = {0: 0} | self._columns, (1 << first + count) - 1
