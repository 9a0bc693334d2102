"""Values of a program that are claimed to equal sums of a circuit's literals."""

from collections.abc import Iterable

from affinelogic.compiler.cells.writer import complement
from affinelogic.compiler.division.array import nodes_of
from affinelogic.logic.arithmetic import Literals
from affinelogic.logic.linear import Linear, word_of
from affinelogic.program.builder import Form, ProgramBuilder, added
from affinelogic.program.program import ONE


class ClaimedValues:
    """Each claim bounds its value tightly, and lets the checker take the claims after it on their own."""

    def __init__(self, builder: ProgramBuilder) -> None:
        self.builder = builder
        self._bits: dict[int, Form] = {}

    def note(self, literal: int, form: Form) -> None:
        """Remember the form of a literal."""
        self._bits[literal >> 1] = complement(form) if literal & 1 else form

    def of(self, total: Linear) -> Form:
        """Write a sum of literals that were noted."""
        return added(
            (total.constant, {ONE: 1}), *((weight, self._bits[node]) for node, weight in total.weights.items())
        )

    def word(self, literals: Literals, form: Form | None = None, cut: Literals = ()) -> Form:
        """Make a new value of a word: from its bits, or from a form that equals it over a cut."""
        word = word_of(literals)
        return self.integer(self.of(word) if form is None else form, word, nodes_of(cut or literals))

    def integer(self, form: Form, total: Linear, cut: Iterable[int]) -> Form:
        """Turn a form into a new value, which equals a sum over a cut."""
        terms, least = list(total.positive_terms().items()), {ONE: total.low}
        if not terms:
            return least
        form = added((1, form), (-1, least))
        if total.span == 1:  # a signal may be packed with others while it waits
            return least | {self.builder.signal(form, terms[0][0], sorted(cut)): 1}
        return least | {self.builder.integer(form, terms, sorted(cut)): 1}
