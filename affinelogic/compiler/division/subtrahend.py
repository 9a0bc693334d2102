"""The word that a division subtracts, held in few units while it moves past the limbs of the remainder.

One digit comes into it at each step. The digits that are in are held as *chunks*, and only a chunk that straddles two
limbs is split. The digits of a divisor that are still to come wait in *queues*, with the next one on top.
"""

from collections import defaultdict

from affinelogic.compiler.cells.writer import complement
from affinelogic.compiler.division.array import Division, Limb, Subtraction, nodes_of
from affinelogic.compiler.division.values import ClaimedValues
from affinelogic.logic.arithmetic import Literals
from affinelogic.logic.circuit import FALSE
from affinelogic.logic.linear import Linear, word_of
from affinelogic.program.builder import Form, added

CHUNK = 3
"""Chunks of so many digits take the fewest units, with both their waiting and their splitting counted."""


class Subtrahend:
    def __init__(self, values: ClaimedValues, division: Division) -> None:
        self.base, length = 1 << division.limb_bits, division.limb_bits - 1
        self._values, self._digits, self._is_rising = values, division.digits, bool(division.divisor)
        self.division = division
        self._places: dict[int, int] = {}
        self._chunks: dict[int, Form] = {}
        self._floors: dict[tuple[int, int], Form] = {}
        self._queues: list[tuple[list[int], Form]] = []
        for start in range(CHUNK, len(division.divisor), length):
            bits = list(division.divisor[start : start + length])[::-1]
            self._queues.append((bits, values.word(bits)))
        self.excess: Form = {}
        """This is 0 unless some digit that is still to come is 1."""
        self.excess_cut: set[int] = set()

    @property
    def digits_in(self) -> Literals:
        """The digits that have come in. A limb may read a few beyond its own, in the chunks that it shares."""
        return self._digits[: len(self._places)]

    def advance(self, step: Subtraction) -> None:
        """Move on to a step."""
        values, before = self._values, len(self._places)
        if before and before % CHUNK == 0 and before // CHUNK - 1 not in self._chunks:
            self._chunks[before // CHUNK - 1] = values.word(self._bits(before // CHUNK - 1))
        self._places, self._floors, count = dict(enumerate(step.places)), {}, len(step.places)
        if not self._is_rising:
            return
        if count > max(before, CHUNK):
            self._pop()
        later = self._digits[count:]
        if not before:  # the first step can't wait for a unit that says whether these are all 0
            self.excess, self.excess_cut = values.of(Linear.of(later, [1] * len(later))), nodes_of(later)
            return
        loose = values.of(Linear.of(self._digits[count:CHUNK], [1] * CHUNK))
        unit = values.builder.relu(complement(added((1, loose), *((1, rest) for _, rest in self._queues))))
        self.excess = complement(values.word([step.is_short], {unit: 1}, later))
        self.excess_cut = nodes_of([step.is_short])

    def limb(self, limb: Limb) -> Form:
        """Give the part of the subtrahend that lies in a limb."""
        values, start, size = self._values, limb.place, len(limb.subtrahend)
        loose, inside = list(limb.subtrahend), defaultdict[int, list[int]](list)
        for index, place in self._places.items():
            if start <= place < start + size and index // CHUNK in self._chunks:
                inside[index // CHUNK].append(place)
                loose[place - start] = FALSE
        form = values.of(word_of(loose))
        for chunk, places in inside.items():
            low = min(places) - min(self._places[chunk * CHUNK + at] for at in range(CHUNK))
            part = added((1, self._floor(chunk, low)), (-1 << len(places), self._floor(chunk, low + len(places))))
            form = added((1, form), (1 << min(places) - start, part))
        return form

    def digit(self, literal: int) -> Form:
        """Give a digit of the result. That of a root comes out of its chunk, so that it need not wait twice."""
        nodes = [digit >> 1 for digit in self._digits]
        if self._is_rising or (chunk := nodes.index(literal >> 1) // CHUNK) not in self._chunks:
            return self._values.of(Linear.of([literal], [1]))
        place = [bit >> 1 for bit in self._bits(chunk)].index(literal >> 1)
        form = added((1, self._floor(chunk, place)), (-2, self._floor(chunk, place + 1)))
        return complement(form) if self._bits(chunk)[place] != literal else form

    def _bits(self, chunk: int) -> list[int]:
        """List a chunk's digits from the least significant."""
        return list(self._digits[chunk * CHUNK : (chunk + 1) * CHUNK])[:: 1 if self._is_rising else -1]

    def _floor(self, chunk: int, dropped: int) -> Form:
        """Give a chunk without some of its low digits."""
        if not 0 < dropped < CHUNK:
            return {} if dropped else self._chunks[chunk]
        if (chunk, dropped) not in self._floors:
            values, bits = self._values, self._bits(chunk)
            # Splitting a new copy at each step takes fewer units than keeping the parts until they are next needed.
            if (chunk, 0) not in self._floors:
                self._floors[chunk, 0] = values.word(bits, self._chunks[chunk])
            bounds = range(1 << dropped, 1 << CHUNK, 1 << dropped)
            steps = [(1, values.builder.step(self._floors[chunk, 0], bound, (1 << CHUNK) - 1)) for bound in bounds]
            self._floors[chunk, dropped] = values.word(bits[dropped:], added(*steps), bits)
        return self._floors[chunk, dropped]

    def _pop(self) -> None:
        """Take the next digit off the first queue."""
        values, ((*bits, digit), rest) = self._values, self._queues.pop(0)
        cut, weight = [*bits, digit], 1 << len(bits)
        top = values.word([digit], values.builder.step(rest, weight, 2 * weight - 1), cut) if bits else rest
        values.note(digit, top)
        if bits:
            self._queues.insert(0, (bits, values.word(bits, added((1, rest), (-weight, top)), cut)))
