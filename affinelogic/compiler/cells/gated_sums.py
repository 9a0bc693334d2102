"""Other ways to write a signed sum of cubes, in which one unit is a cube times a whole sum of literals.

Cubes that differ in one literal each share such a unit. A multiplexer is b + s (a - b), so it takes only one unit if b
is passed on anyway.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from affinelogic.compiler.cells.writer import Writer
from affinelogic.logic.cubes import Term
from affinelogic.program.builder import Form, added

MOST_CASES = 8
"""Each case of a multiplexer may be the one that is passed on, so the work grows with the square of their number."""

Literals = tuple[int, ...]


class GatedSum(NamedTuple):
    """A sum of literals with positive weights where a cube is true, and 0 elsewhere."""

    cube: Literals
    literals: Literals
    weights: tuple[int, ...]

    def build(self, writer: Writer) -> Form:
        misses = writer.linear([x ^ 1 for x in self.cube], [sum(self.weights)] * len(self.cube))
        return {writer.builder.relu(added((1, writer.linear(self.literals, self.weights)), (-1, misses))): 1}


class Factored(NamedTuple):
    """A signed sum of cubes and of gated sums."""

    terms: list[Term]
    sums: list[tuple[int, GatedSum]]


def factorings(terms: list[Term], first_inlined: int) -> Iterator[Factored]:
    """Give the ways that may save units. A cube with a literal from `first_inlined` on stays as it is."""
    free = [(weight, tuple(cube)) for weight, cube in terms if len(cube) > 1 and cube[-1] < first_inlined]
    if len(free) < 2:
        return
    rest = [(weight, cube) for weight, cube in terms if len(cube) < 2 or cube[-1] >= first_inlined]
    counts = Counter(literal >> 1 for _, cube in free for literal in cube)
    for way in (*_merged(free), *_around_one_case(free, counts)):
        yield Factored(rest + way.terms, way.sums)


def _merged(terms: list[tuple[int, Literals]]) -> list[Factored]:
    """Merge the cubes of one sign that have all but one literal in common, the largest group first."""
    groups = defaultdict(list)
    for index, (weight, cube) in enumerate(terms):
        for place, literal in enumerate(cube):
            groups[cube[:place] + cube[place + 1 :], weight > 0].append((literal, abs(weight), index))
    sums, used = [], set[int]()
    for (cube, is_positive), group in sorted((x for x in groups.items() if len(x[1]) > 1), key=lambda x: -len(x[1])):
        if len(left := sorted(member for member in group if member[2] not in used)) > 1:
            literals, weights, indices = zip(*left, strict=True)
            sums.append((2 * is_positive - 1, GatedSum(cube, literals, weights)))
            used.update(indices)
    return [Factored([(w, list(cube)) for i, (w, cube) in enumerate(terms) if i not in used], sums)] if sums else []


def _around_one_case(terms: list[tuple[int, Literals]], counts: Counter[int]) -> Iterator[Factored]:
    """Find a multiplexer among some cubes, and write each of its cases as the difference from one of them."""
    cases, others = list[tuple[int, Literals]](), list[Term]()
    for weight, cube in terms:
        data = [x for x in cube if counts[x >> 1] == 1]
        if len(data) == 1 and weight == 1:
            cases.append((data[0], tuple(x for x in cube if x != data[0])))
        else:
            others.append((weight, list(cube)))
    if not 2 <= len(cases) <= MOST_CASES:
        return
    cubes = [set(cube) for _, cube in cases]
    common = set.intersection(*cubes)
    is_complete = sum(0.5 ** (len(cube) - len(common)) for cube in cubes) == 1
    if is_complete and all(any(x ^ 1 in one for x in other) for one, other in combinations(cubes, 2)):
        # c (a - b) = c (a + ~b) - c, and the cubes of the other cases add up to the common one less that of b
        for base, own in cases:
            sums = [(1, GatedSum(cube, (data, base ^ 1), (1, 1))) for data, cube in cases if data != base]
            yield Factored([*others, (1, sorted([*common, base])), (1, list(own)), (-1, sorted(common))], sums)
