"""Working out how the sums of a graph are read: how many of their digits matter, and as words or as bits."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from affinelogic.logic.circuit import TRUE
from affinelogic.logic.graph import EXACT, Graph, Result, Sum, Summand
from affinelogic.logic.linear import significant
from affinelogic.logic.sums.matching import DigitTrie, Match


class Operand(NamedTuple):
    """A summand cut to the bits that matter, and the earlier sum whose digits those are."""

    summand: Summand
    match: Match | None


@dataclass
class Usage:
    """One sum, and what reads it."""

    note: Sum
    width: int
    """How many of its low digits matter."""
    operands: list[Operand]
    is_read: bool = False
    word_readers: int = 0
    """How many operands of other sums match it."""
    places: dict[int, bool] = field(default_factory=dict)
    """The places of the results that are read as bits, and whether a gate reads each or only an output does."""

    @property
    def is_exact(self) -> bool:
        """Whether its operands add up to its digits themselves, and not just to something congruent."""
        if not self.note.is_exact or self.width < len(self.note.results):
            return False
        return all(x.summand.word and not x.match for x in self.operands)


class Readers:
    """The usage of each sum, given the literals that are wanted."""

    def __init__(self, graph: Graph, roots: Sequence[int]) -> None:
        self.usages: list[Usage] = []
        self.owners: dict[int, tuple[int, int]] = {}
        """For each node that is a result, the number of the sum that is to make it, and its first place there."""
        earlier, live = DigitTrie(len(graph.inputs)), _live_nodes(graph, roots)
        for index, note in enumerate(graph.sums):
            width = _live_width(note, live, len(graph.inputs))
            summands = [_cut(summand, width) for summand in note.summands] if width else []
            self.usages.append(Usage(note, width, [Operand(each, earlier.find(each.word)) for each in summands]))
            if note.result == Result.DIGITS:
                earlier.add(index, note.results[:width])
            for place, literal in enumerate(note.results[:width]):
                if literal >> 1 >= note.first_node:
                    self.owners.setdefault(literal >> 1, (index, place))
        self._walk_back(graph, roots)
        for index, usage in enumerate(self.usages):
            for _, match in usage.operands if usage.is_read else ():
                if match and self.usages[match.sum].word_readers == 1 and self.usages[match.sum].places:
                    self._hand_on(self.usages[match.sum], index)

    def _walk_back(self, graph: Graph, roots: Sequence[int]) -> None:
        """Go from the roots through gates, and from each sum straight to its operands."""
        literals, sums, gates = [(literal, False) for literal in roots], list[Usage](), set[int]()
        while literals or sums:
            if not sums:
                literal, by_gate = literals.pop()
                if (node := literal >> 1) in self.owners:
                    index, place = self.owners[node]
                    sums.append(usage := self.usages[index])
                    usage.places[place] = by_gate or usage.places.get(place, False)
                elif node not in gates:
                    gates.add(node)
                    literals += [(fanin, True) for fanin in graph.gates[node].fanins]
            elif not (usage := sums.pop()).is_read:
                usage.is_read = True
                for summand, match in usage.operands:
                    if match:
                        sums.append(self.usages[match.sum])
                        sums[-1].word_readers += 1
                    else:
                        literals += [(literal, True) for literal in summand.word]

    def _hand_on(self, operand: Usage, reader: int) -> None:
        """In s + 4 * x, the two low digits are those of s. If s has no others that are read, they go with the rest."""
        usage = self.usages[reader]
        places = {literal >> 1: place for place, literal in enumerate(usage.note.results[: usage.width])}
        nodes = {operand.note.results[place] >> 1: by_gate for place, by_gate in operand.places.items()}
        if usage.note.result == Result.DIGITS and nodes.keys() <= places.keys():
            operand.places.clear()
            for node, by_gate in nodes.items():
                self.owners[node] = reader, places[node]
                usage.places[places[node]] = by_gate


def _live_nodes(graph: Graph, roots: Sequence[int]) -> set[int]:
    """Find the nodes that some roots depend on. The summands of a choice count as read by its gates."""
    choices = defaultdict[int, list[Summand]](list)
    for note in (note for note in graph.sums if note.is_choice):
        for literal in note.results:
            choices[literal >> 1] += note.summands if literal >> 1 >= note.first_node else ()
    live, pending = set[int](), list(roots)
    while pending:
        if (node := pending.pop() >> 1) not in live:
            live.add(node)
            pending += graph.gates[node].fanins
            if node in choices:
                pending += [literal for summand in choices[node] for literal in summand.word]
    return live


def _live_width(note: Sum, live: set[int], last_input: int) -> int:
    """Count the low digits of a sum that matter."""
    width = max((place + 1 for place, literal in enumerate(note.results) if literal >> 1 in live), default=0)
    for place, literal in enumerate(note.results[width:] if width else (), width):
        if literal >> 1 > last_input:
            break
        width = place + 1 if literal > TRUE else width  # an input that stands among the digits may be read as one
    return width if note.result == Result.DIGITS or not width else EXACT


def trailing_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1


def _cut(summand: Summand, width: int) -> Summand:
    """Drop the bits of a summand that can't change so many digits of the sum.

    A word that fills them all may be read either way. It is read as signed if it repeats its top bit.
    """
    factor, word, signed = summand
    width = max(width - trailing_zeros(factor), 0)
    kept = significant(word[:width])
    if len(kept) == width:
        return Summand(factor, kept, signed or kept[-2:-1] == kept[-1:])
    return Summand(factor, kept, signed and len(kept) == len(word))
