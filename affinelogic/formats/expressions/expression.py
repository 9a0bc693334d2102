"""Expressions as people type them: `a ^ b`, `A'B + AB'`, or several with names, as in `s = a xor b; c = a and b`."""

from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches
from functools import partial
from itertools import chain
from string import ascii_lowercase

import numpy as np
from lark import Token

from affinelogic.errors import AffineLogicError
from affinelogic.formats.expressions.connectives import CONNECTIVES, connective
from affinelogic.formats.expressions.listings import RowList, columns_of, parse_listing
from affinelogic.formats.expressions.syntax import Statement, Term, statements
from affinelogic.formats.expressions.tokens import error_at, head_of
from affinelogic.logic.circuit import FALSE, TRUE, Circuit
from affinelogic.logic.cutting import buffer, rebuildable
from affinelogic.logic.graph import Graph
from affinelogic.logic.ports import output_names
from affinelogic.wording import counted, listing

MAX_ECHOED_CHARACTERS = 240  # three lines of a terminal
MAX_TITLE_CHARACTERS = 60

_SIGNS = {"AND": "&", "OR": "|", "IMPLIES": "->", "IFF": "<->"}


def parse(text: str, outputs: Sequence[str] | None = None) -> Circuit:
    """The inputs are in order of first appearance. A name that is defined can be used in later statements.

    Every statement is an output, unless `outputs` picks some; the others are then named internal signals.
    """
    return rebuildable(partial(_circuit, text, outputs))


def _circuit(text: str, outputs: Sequence[str] | None, buffered: Collection[str]) -> Circuit:
    parsed = statements(text)
    heads = [head_of(target) if target else ("", []) for target, _ in parsed]
    targets = _targets(text, parsed, heads)
    listings = _listings(text, parsed)
    _check_statements(text, parsed, targets)
    row_inputs, notes = _inputs_of_rows(listings, heads, targets)
    steps = [list(_operands_first(statement.value)) for statement in parsed]
    used = (step.value for step in chain(*steps) if isinstance(step, Token) and step.type == "NAME")
    mentioned = chain(*(inputs for _, inputs in heads), row_inputs, used)
    graph = Graph([name for name in dict.fromkeys(mentioned) if name not in targets])
    known = dict(zip(graph.inputs, graph.input_literals, strict=True))
    spare_names = iter(output_names(len(parsed) - len(targets), taken={*known, *targets}))

    results: dict[str, int] = {}
    free, readings = {}, []
    for index, (name, inputs) in enumerate(heads):
        name, value = name or next(spare_names), parsed[index].value
        if isinstance(value, Token) and index in listings:
            inputs = inputs or row_inputs
            results[name], free[name], reading = _tabulate(text, value, listings[index], inputs, graph, known)
        else:
            _check_head(text, steps[index], inputs, targets)
            results[name] = _evaluate(text, steps[index], graph, known)
            reading = _written(steps[index]) if len(text) <= MAX_ECHOED_CHARACTERS else ""
        known[name] = results[name] = buffer(graph, results[name]) if name in buffered else results[name]
        readings.append(f"{name}({', '.join(inputs)}) = {reading}" if inputs else f"{name} = {reading}")
    echo = f"Read as {'; '.join(readings)}" if len(text) <= MAX_ECHOED_CHARACTERS else None
    for name in outputs or ():
        if name not in results:
            raise AffineLogicError(f"no statement defines the output {name!r}; there are {', '.join(results)}")
    chosen = {name: results.pop(name) for name in dict.fromkeys(outputs or results)}
    dont_cares = [free.get(name, FALSE) for name in chosen]
    return graph.circuit(
        list(chosen),
        chosen.values(),
        dont_cares=np.array(dont_cares, np.int64) if any(dont_cares) else None,
        signals=results,
        name=" ".join(text.split()) if len(text) <= MAX_TITLE_CHARACTERS else "",
        notes=(echo or f"The inputs are {listing(graph.inputs)}.", *notes),
    )


def _targets(text: str, parsed: list[Statement], heads: list[tuple[str, list[str]]]) -> set[str]:
    targets: set[str] = set()
    for (target, _), (name, inputs) in zip(parsed, heads, strict=True):
        if target is None:
            continue
        if name in targets:
            raise error_at(text, target, f"{name} is defined twice")
        if len({name, *inputs}) <= len(inputs):
            raise error_at(text, target, f"the head {target} has a name twice")
        if inputs and name.lower() == "not":
            raise error_at(text, target, "only a name, or a head such as F(a, b), can stand before =")
        targets.add(name)
    return targets


def _check_statements(text: str, parsed: list[Statement], targets: set[str]) -> None:
    """Refuse what parses as a statement but was hardly meant as one, such as the `s` of `s, c = a ^ b, a & b`."""
    lone = [value for target, value in parsed if not target and isinstance(value, Token) and value.type != "LISTING"]
    if lone and len(parsed) > 1 and (targets or len(lone) == len(parsed)):
        raise error_at(text, lone[0], f"{lone[0]} stands by itself; name each output, as in y = {lone[0]}")
    for target, value in parsed[1:]:
        is_listing = isinstance(value, Token) and value.type == "LISTING"
        if target and is_listing and head_of(target)[0] in ("d", "dc") and "c" not in targets:
            advice = "write + d(0, 2) after the terms for don't-cares, or give the output another name"
            raise error_at(text, target, f"this could be an output or the don't-cares; {advice}")


def _check_head(text: str, steps: list[Term | Token], inputs: list[str], targets: set[str]) -> None:
    allowed = set(inputs)
    for step in steps if inputs else ():
        if isinstance(step, Token) and step.type == "NAME" and step.value not in allowed and step.value not in targets:
            raise error_at(text, step, f"{step} is not one of the head's inputs, {listing(inputs)}")


def _listings(text: str, parsed: list[Statement]) -> dict[int, RowList]:
    """Read the statements that are columns or lists of rows, and give them by their positions."""
    listings = {}
    for index, (_, value) in enumerate(parsed):
        if isinstance(value, Token) and value.type == "LISTING":
            try:
                listings[index] = parse_listing(value.value)
            except AffineLogicError as error:
                raise error_at(text, value, str(error)) from None
    return listings


def _inputs_of_rows(
    listings: dict[int, RowList], heads: list[tuple[str, list[str]]], targets: set[str]
) -> tuple[list[str], list[str]]:
    """Name the inputs of listings that have no head: those of another head, or else a, b, c... Give notes too."""
    headless = [rows for index, rows in listings.items() if not heads[index][1]]
    given = next((inputs for _, inputs in heads if inputs), [])
    if given or not headless:
        return given, []
    letters = [letter for letter in ascii_lowercase if letter not in targets]
    inputs = (letters + [f"x{index}" for index in range(32)])[: max(rows.fewest_inputs for rows in headless)]
    note = f"The list was given the fewest inputs that it needs. For more, write a head: F({', '.join(inputs)}, ...) ="
    return inputs, [] if any(rows.length for rows in headless) else [f"{note} ..."]


def _tabulate(
    text: str, token: Token, rows: RowList, inputs: list[str], graph: Graph, known: dict[str, int]
) -> tuple[int, int, str]:
    """Give the literals of a listing and of its don't-cares, and say how it was read."""
    try:
        ones, free = columns_of(rows, len(inputs))
        literals = [known[name] for name in reversed(inputs)]
    except AffineLogicError as error:
        raise error_at(text, token, str(error)) from None
    except KeyError as error:
        raise error_at(text, token, f"{error.args[0]} is used before it is defined") from None
    ranges = [f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in rows.rows]
    reading = f"{int(rows.value)} in rows {listing(ranges, 16)} ({inputs[0]} is the most significant bit)"
    if free:
        reading += ", with " + counted(free.bit_count(), "don't-care")
    return graph.table(literals, ones), graph.table(literals, free) if free else FALSE, reading


def _operands_first(root: Term | Token) -> Iterator[Term | Token]:
    order, stack = [], [root]
    while stack:
        order.append(step := stack.pop())
        if isinstance(step, Term):
            stack += step.operands
    return reversed(order)


def _evaluate(text: str, steps: list[Term | Token], graph: Graph, known: dict[str, int]) -> int:
    values: list[int] = []
    for step in steps:
        if isinstance(step, Term):
            count = len(step.operands)
            values[-count:] = [_apply(text, step.operators, values[-count:], graph)]
        elif step.type != "NAME":
            values.append(TRUE if step.type == "TRUE" else FALSE)
        elif step.value in known:
            values.append(known[step.value])
        else:
            cause = f"{step} is used before it is defined; define it first, or give the output another name"
            raise error_at(text, step, cause)
    return values[0]


def _apply(text: str, operators: list[Token], operands: list[int], graph: Graph) -> int:
    kinds = [operator.type for operator in operators]
    if len(operators) > 1:
        if kinds[0] in ("XOR", "XNOR"):
            return graph.xor(operands) ^ kinds.count("XNOR") % 2
        if unclear := next((token for token in operators if token.type in ("NAND", "NOR", "IFF")), None):
            raise error_at(text, unclear, f"a chain with {unclear} can be read in two ways; add parentheses")
    first = operators[0]
    function = connective(first.value if first.type == "NAME" else first.type)
    if function is None:
        close = get_close_matches(first.lower(), CONNECTIVES, 1)
        advice = f"did you mean {close[0]}?" if close else f"for AND, write {first} & (...)"
        raise error_at(text, first, f"there is no function {first.value!r}; {advice}")
    if function.arity not in (None, len(operands)):
        raise error_at(text, first, f"{first} takes {function.arity} operands, not {len(operands)}")
    if function.arity is None and len(operands) == 1:
        raise error_at(text, first, f"{first} needs two operands or more")
    return function.build(graph, operands)


def _written(steps: list[Term | Token]) -> str:
    """Write an expression again with a sign for every operator, and parentheses around every chain inside it."""
    texts: list[tuple[str, str]] = []  # each by itself, and as an operand
    for step in steps:
        if isinstance(step, Token):
            texts.append(({"TRUE": "1", "FALSE": "0"}.get(step.type, step.value),) * 2)
            continue
        first, operands = step.operators[0], texts[-len(step.operands) :]
        if first.type == "NOT":
            whole = enclosed = f"~{operands[0][1]}"
        elif first.type == "NAME" or len(operands) != len(step.operators) + 1:
            name = first.value if first.type == "NAME" else first.type
            whole = enclosed = f"{name.lower()}({', '.join(bare for bare, _ in operands)})"
        else:
            signs = ["", *(f" {_SIGNS.get(sign.type, sign.type.lower())} " for sign in step.operators)]
            whole = "".join(sign + operand for sign, (_, operand) in zip(signs, operands, strict=True))
            enclosed = f"({whole})"
        texts[-len(operands) :] = [(whole, enclosed)]
    return texts[0][0]
