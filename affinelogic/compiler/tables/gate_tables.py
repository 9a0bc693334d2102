"""Truth tables of small gates, and their shortest signed sums of cubes."""

from functools import cache

from affinelogic.logic.circuit import MAX_TABLE_INPUTS, Op

Polynomial = tuple[tuple[int, int, int], ...]
"""Terms of (coefficient, mask of plain variables, mask of negated variables)."""

NO_TABLE = -1


@cache
def gate_table(op: int, weights: tuple[int, ...], parameter: int) -> int:
    """A gate's function of its fan-in literals, or NO_TABLE if it is too wide or is not a logic gate."""
    if len(weights) > MAX_TABLE_INPUTS or op in (Op.FALSE, Op.INPUT, Op.SUM_BIT):
        return NO_TABLE
    if op == Op.TABLE:
        return parameter
    totals = [sum(weight * (row >> j & 1) for j, weight in enumerate(weights)) for row in range(1 << len(weights))]
    bound = len(weights) if op == Op.AND else parameter
    return sum((total & 1 if op == Op.XOR else total >= bound) << row for row, total in enumerate(totals))


def table_polynomial(table: int, inputs: int) -> Polynomial:
    values = tuple(table >> row & 1 for row in range(1 << inputs))
    return min(_expansions(values, (1 << inputs) - 1), key=_units)


def _units(polynomial: Polynomial) -> tuple[int, int, int]:
    """A unit for each cube, and one for all the lone literals together."""
    sizes = [(plain | negated).bit_count() for _, plain, negated in polynomial]
    cubes = sum(size > 1 for size in sizes)
    return cubes + (1 in sizes), cubes, sum(sizes)


@cache
def _shortest(values: tuple[int, ...], variables: int) -> Polynomial:
    return min(_expansions(values, variables), key=lambda polynomial: (len(polynomial), _units(polynomial)))


def _expansions(values: tuple[int, ...], variables: int) -> list[Polynomial]:
    """f = x f1 + ~x f0 = f0 + x (f1 - f0) = f1 + ~x (f0 - f1), for each variable x that is left."""
    if len(set(values)) == 1:
        return [((values[0], 0, 0),) if values[0] else ()]
    found = []
    for x in (1 << j for j in range(MAX_TABLE_INPUTS) if variables >> j & 1):
        low = tuple(values[row & ~x] for row in range(len(values)))
        high = tuple(values[row | x] for row in range(len(values)))
        step = tuple(one - zero for zero, one in zip(low, high, strict=True))
        f0, f1, change = (_shortest(part, variables ^ x) for part in (low, high, step))
        found += [
            _times(f1, 1, x, 0) + _times(f0, 1, 0, x),
            f0 + _times(change, 1, x, 0),
            f1 + _times(change, -1, 0, x),
        ]
    return found


def _times(polynomial: Polynomial, factor: int, plain: int, negated: int) -> Polynomial:
    return tuple((factor * coefficient, ones | plain, zeros | negated) for coefficient, ones, zeros in polynomial)
