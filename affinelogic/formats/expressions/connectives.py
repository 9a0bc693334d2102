"""The named functions of propositional logic, as gates. Expressions and SymPy share them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from affinelogic.logic.arithmetic import invert
from affinelogic.logic.graph import Graph


class Connective(NamedTuple):
    build: Callable[[Graph, Sequence[int]], int]
    arity: int | None = None
    """How many operands a call must have, if that is fixed."""


CONNECTIVES = {
    "not": Connective(lambda graph, xs: xs[0] ^ 1, 1),
    "and": Connective(Graph.and_),
    "or": Connective(Graph.or_),
    "xor": Connective(Graph.xor),
    "parity": Connective(Graph.xor),
    "nand": Connective(lambda graph, xs: graph.and_(xs) ^ 1),
    "nor": Connective(lambda graph, xs: graph.or_(xs) ^ 1),
    "xnor": Connective(lambda graph, xs: graph.xor(xs) ^ 1),
    # a -> (b -> c) is ~a | ~b | c
    "implies": Connective(lambda graph, xs: graph.or_([*invert(xs[:-1]), xs[-1]])),
    "iff": Connective(lambda graph, xs: graph.and_([graph.xor((xs[0], x)) ^ 1 for x in xs[1:]])),
    "majority": Connective(lambda graph, xs: graph.threshold(xs, [1] * len(xs), len(xs) // 2 + 1)),
    "at_most_one": Connective(lambda graph, xs: graph.threshold(xs, [1] * len(xs), 2) ^ 1),
    "mux": Connective(lambda graph, xs: graph.mux(*xs), 3),
}
ALIASES = {"maj": "majority", "ite": "mux", "equivalent": "iff", "exclusive": "at_most_one"}


def connective(name: str) -> Connective | None:
    """The function of that name, in any letter case."""
    return CONNECTIVES.get(ALIASES.get(name.lower(), name.lower()))
