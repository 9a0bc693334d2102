"""Reading a weighted sum as logic: as a decision list, or as an OR of literals that are never true together."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from affinelogic.logic.graph import Graph


class WeightedLiteral(NamedTuple):
    """A term of a sum. Its value runs from 0 to the ceiling, and is positive exactly where the literal is true."""

    weight: int
    literal: int
    ceiling: int = 1


class DecisionList(NamedTuple):
    tests: list[tuple[int, int]]
    """Pairs of literal and outcome. The first literal that is true gives the outcome."""
    otherwise: int

    def gate(self, graph: Graph) -> int:
        """Build the list as an OR or a NOR for each run of tests with one outcome."""
        result = self.otherwise
        for outcome, block in groupby(reversed(self.tests), key=lambda test: test[1]):
            result = graph.or_([result ^ 1 ^ outcome, *(literal for literal, _ in block)]) ^ 1 ^ outcome
        return result


def decision_list(constant: int, operands: Iterable[WeightedLiteral]) -> DecisionList | None:
    """Find the list that says whether a sum is positive, if each weight can overrule all the lighter ones."""
    ordered = sorted(operands, key=lambda operand: (-abs(operand.weight), -operand.ceiling))
    low = constant + sum(weight * ceiling for weight, _, ceiling in ordered if weight < 0)
    high = constant + sum(weight * ceiling for weight, _, ceiling in ordered if weight > 0)
    tests: list[tuple[int, int]] = []
    while low <= 0 < high:
        for place, (weight, literal, ceiling) in enumerate(ordered):
            least, most = low - min(weight, 0) * ceiling, high - max(weight, 0) * ceiling  # where the operand is 0
            if least + weight > 0 if weight > 0 else most + weight <= 0:
                tests.append((literal, int(weight > 0)))
                low, high = least, most
            elif ceiling == 1 and (most <= 0 or least > 0):
                tests.append((literal ^ 1, int(least > 0)))
                low, high = least + weight, most + weight
            else:
                continue
            del ordered[place]
            break
        else:
            return None
    otherwise = int(low > 0)
    while tests and tests[-1][1] == otherwise:
        tests.pop()
    return DecisionList(tests, otherwise)


def sum_of_literals(constant: int, operands: list[WeightedLiteral]) -> tuple[list[int], int] | None:
    """Write a sum as one of literals (0), or as 1 minus such a sum (1). Returns the literals and which it is."""
    if all(abs(weight) == ceiling == 1 for weight, _, ceiling in operands):
        for negated, sign in enumerate((1, -1)):
            if sign * (constant - negated) == sum(weight == -sign for weight, _, _ in operands):
                return [literal ^ (weight != sign) for weight, literal, _ in operands], negated
    return None
