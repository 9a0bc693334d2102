"""SymPy's Boolean expressions: one, a list of them, or a dict from output names to them."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import sympy
from sympy.logic.boolalg import BooleanAtom, BooleanFunction

from affinelogic.errors import AffineLogicError
from affinelogic.formats.expressions.connectives import connective
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import Graph
from affinelogic.logic.ports import output_names


def is_sympy(source: object) -> bool:
    return any(isinstance(root, sympy.Basic) for root in _roots(source))


def convert(source: Any) -> Circuit:
    """SymPy keeps no order of operands, so the inputs are sorted by name, with x2 before x10."""
    roots = [getattr(sympy, str(root).lower()) if isinstance(root, bool) else root for root in _roots(source)]
    nodes = _operands_first(roots)
    symbols = sorted({node for node in nodes if isinstance(node, sympy.Symbol)}, key=_natural_order)
    inputs = [symbol.name for symbol in symbols]
    if len(set(inputs)) < len(inputs):
        raise AffineLogicError(f"two different SymPy symbols are named {Counter(inputs).most_common(1)[0][0]!r}")
    graph = Graph(inputs)
    input_literals = dict(zip(symbols, graph.input_literals, strict=True))
    literals: dict[int, int] = {}  # by id, since hashing a deep expression recurses
    for node in nodes:
        if isinstance(node, sympy.Symbol):
            literals[id(node)] = input_literals[node]
        elif isinstance(node, BooleanAtom):
            literals[id(node)] = int(bool(node))
        elif isinstance(node, BooleanFunction) and (function := connective(type(node).__name__)):
            literals[id(node)] = function.build(graph, [literals[id(operand)] for operand in node.args])
        else:
            raise AffineLogicError(
                f"{type(node).__name__} is not Boolean logic; combine SymPy symbols with &, |, ^, ~, Implies or ITE"
            )
    outputs = list(map(str, source)) if isinstance(source, Mapping) else output_names(len(roots), taken=inputs)
    return graph.circuit(outputs, [literals[id(root)] for root in roots])


def _roots(source: object) -> list[Any]:
    if isinstance(source, Mapping):
        return list(source.values())
    return list(source) if isinstance(source, list | tuple) else [source]


def _operands_first(roots: list[Any]) -> list[Any]:
    """Each distinct subexpression once, after its operands."""
    order, seen = [], set()
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        node, expanded = stack.pop()
        if expanded:
            order.append(node)
        elif id(node) not in seen:
            seen.add(id(node))
            stack.append((node, True))
            if isinstance(node, BooleanFunction):
                stack += [(operand, False) for operand in reversed(node.args)]
    return order


def _natural_order(symbol: Any) -> tuple[str, str]:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), symbol.name), symbol.name
