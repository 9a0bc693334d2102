"""Expressions as people type them: `a ^ b`, or several with names, as in `s = a xor b; c = a and b`."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import chain

from lark import Token

from affinelogic.errors import AffineLogicError
from affinelogic.formats.expressions.connectives import CONNECTIVES, connective
from affinelogic.formats.expressions.syntax import Statement, Term, error_at, statements
from affinelogic.logic.circuit import FALSE, TRUE, Circuit
from affinelogic.logic.graph import Graph
from affinelogic.logic.ports import output_names


def parse(text: str, outputs: Sequence[str] | None = None) -> Circuit:
    """The inputs are in order of first appearance. A name that is defined can be used in later statements.

    Every statement is an output, unless `outputs` picks some; the others are then named internal signals.
    """
    parsed = statements(text)
    steps = [list(_operands_first(statement.value)) for statement in parsed]
    targets = _targets(text, parsed)
    used = (step.value for step in chain(*steps) if isinstance(step, Token) and step.type == "NAME")
    graph = Graph([name for name in dict.fromkeys(used) if name not in targets])
    known = dict(zip(graph.inputs, graph.input_literals, strict=True))
    spare_names = iter(output_names(len(parsed) - len(targets), taken={*known, *targets}))

    results = {}
    for statement, steps_of_one in zip(parsed, steps, strict=True):
        name = statement.target.value if statement.target else next(spare_names)
        results[name] = known[name] = _evaluate(text, steps_of_one, graph, known)
    for name in outputs or ():
        if name not in results:
            raise AffineLogicError(f"no statement defines the output {name!r}; there are {', '.join(results)}")
    chosen = {name: results.pop(name) for name in dict.fromkeys(outputs or results)}
    title = " ".join(text.split()) if len(text) <= 60 else ""
    return graph.circuit(list(chosen), chosen.values(), signals=results, name=title)


def _targets(text: str, parsed: list[Statement]) -> set[str]:
    targets: set[str] = set()
    for target, _ in parsed:
        if target is not None:
            if target.value in targets:
                raise _error(text, target, f"{target} is defined twice")
            targets.add(target.value)
    return targets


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
            raise _error(text, step, cause)
    return values[0]


def _apply(text: str, operators: list[Token], operands: list[int], graph: Graph) -> int:
    kinds = [operator.type for operator in operators]
    if len(operators) > 1:
        if kinds[0] in ("XOR", "XNOR"):
            return graph.xor(operands) ^ kinds.count("XNOR") % 2
        if unclear := next((token for token in operators if token.type in ("NAND", "NOR", "IFF")), None):
            raise _error(text, unclear, f"a chain with {unclear} can be read in two ways; add parentheses")
    first = operators[0]
    function = connective(first.value if first.type == "NAME" else first.type)
    if function is None:
        close = get_close_matches(first.lower(), CONNECTIVES, 1)
        advice = f"did you mean {close[0]}?" if close else f"for AND, write {first} & (...)"
        raise _error(text, first, f"there is no function {first.value!r}; {advice}")
    if function.arity not in (None, len(operands)):
        raise _error(text, first, f"{first} takes {function.arity} operands, not {len(operands)}")
    if function.arity is None and len(operands) == 1:
        raise _error(text, first, f"{first} needs two operands or more")
    return function.build(graph, operands)


def _error(text: str, token: Token, cause: str) -> AffineLogicError:
    return error_at(text, token.start_pos or 0, cause)
