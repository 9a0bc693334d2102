"""Test on sample rows that the rules for words have kept a source's meaning.

Those rules are part of reading, so the proof of a network starts after them. These tests prove nothing past a few
inputs, but they make it unlikely that a fault in a rule passes in silence. They share no code with the rules.
"""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from random import Random
from typing import NamedTuple

from affinelogic.errors import InternalError
from affinelogic.logic.circuit import FALSE, TRUE, Op
from affinelogic.logic.graph import Graph, Result, Summand
from affinelogic.logic.simulate import gate_value

MOST_EXHAUSTED_INPUTS = 10
ROWS = 1 << MOST_EXHAUSTED_INPUTS
"""So many rows take little longer than one."""
_ALL = (1 << ROWS) - 1


class Step(NamedTuple):
    """The source asked that some literals be a result of one sum where a select is 1, and of another elsewhere."""

    result: Result
    literals: Sequence[int]
    summands: Sequence[Summand]
    select: int = TRUE
    otherwise: Sequence[Summand] = ()


def check_steps(graph: Graph, steps: Sequence[Step]) -> None:
    values = _sampled(graph) if steps else []
    for step in steps:
        (select,), found = _read(values, [step.select]), _read(values, step.literals)
        ones, zeros = (_results(step, summands, values) for summands in (step.summands, step.otherwise))
        if found != [select & one | ~select & zero for one, zero in zip(ones, zeros, strict=True)]:
            raise InternalError("a rule for words has changed the value of a sum, a comparison or a choice")


def check_same(written: Graph, literals: Sequence[int], collected: Graph, images: Sequence[int]) -> None:
    if _read(_sampled(written), literals) != _read(_sampled(collected), images):
        raise InternalError("collecting the sums of a circuit has changed its outputs")


def _sampled(graph: Graph) -> list[int]:
    """Give the values of each node, with row r in bit r."""
    values, columns = [0], iter(_columns(sum(gate.op == Op.INPUT for gate in graph.gates)))
    for gate in graph.gates[1:]:
        values.append(next(columns) if gate.op == Op.INPUT else gate_value(gate, _read(values, gate.fanins), _ALL))
    return values


def _read(values: Sequence[int], literals: Sequence[int]) -> list[int]:
    return [values[x >> 1] ^ _ALL if x & 1 else values[x >> 1] for x in literals]


def _columns(count: int) -> list[int]:
    """Give every row of a few inputs. Of more, half of the rows are sparse or dense, so that words tie and saturate."""
    if count <= MOST_EXHAUSTED_INPUTS:
        return [_ALL // ((1 << (1 << place)) + 1) for place in range(count)]
    random, columns = Random(0), []
    dense, skews = random.getrandbits(ROWS), [(1 << (ROWS >> share)) - 1 for share in range(1, 7)]
    for _ in range(count):
        column = random.getrandbits(ROWS)
        for rows in skews:
            column &= random.getrandbits(rows.bit_length()) | _ALL ^ rows
        columns.append(column ^ dense)
    return columns


def _results(step: Step, summands: Sequence[Summand], values: Sequence[int]) -> list[int]:
    if step.result == Result.DIGITS:
        return _digits(summands, len(step.literals), values)
    digits = _digits(summands, 2 + sum(abs(x.factor) << len(x.word) for x in summands).bit_length(), values)
    return [digits[-1] if step.result == Result.NEGATIVE else reduce(or_, digits) ^ _ALL]


def _digits(summands: Sequence[Summand], width: int, values: Sequence[int]) -> list[int]:
    """Add on all rows at once, in two's complement."""
    total = [FALSE] * width
    for factor, word, signed in summands:
        bits, flip = _read(values, word), _ALL * (factor < 0)
        bits += [bits[-1] if signed else FALSE] * (width - len(bits))
        for shift in (place for place in range(abs(factor).bit_length()) if abs(factor) >> place & 1):
            carry = flip
            for place in range(shift, width):
                x, y = total[place], bits[place - shift] ^ flip
                total[place], carry = x ^ y ^ carry, x & y | (x ^ y) & carry
    return total
