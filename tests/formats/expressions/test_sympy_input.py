from itertools import product

import pytest
import sympy
from sympy.logic.boolalg import ITE, Equivalent, Exclusive, Implies, Nand, Nor, Xnor

from affinelogic.errors import AffineLogicError
from affinelogic.logic.simulate import simulate
from affinelogic.sources import read

a, b, c = sympy.symbols("a b c")


@pytest.mark.parametrize(
    "expression",
    [
        a,
        (a & ~b) | (b ^ c),
        Implies(c, a),
        Equivalent(a, b, c),
        ITE(b, ~a, c),
        Nand(a, b, c) & Nor(a, ~c),
        Xnor(a, b, c),
        Exclusive(a, b, c),
    ],
)
def test_agrees_with_sympy(expression):
    circuit = read(expression)
    rows = list(product((False, True), repeat=len(circuit.inputs)))
    expected = [[bool(expression.subs(dict(zip(circuit.inputs, row, strict=True))))] for row in rows]
    assert simulate(circuit, rows).tolist() == expected


def test_ports():
    x10, x2 = sympy.symbols("x10 x2")
    circuit = read({"sum": x10 ^ x2, "one": sympy.true, "zero": False})
    assert (circuit.inputs, circuit.outputs) == (("x2", "x10"), ("sum", "one", "zero"))
    assert simulate(circuit, [[0, 1], [1, 1]]).tolist() == [[1, 1, 0], [0, 1, 0]]
    assert read([a & b, a | b]).outputs == ("y0", "y1")


def test_shared_subexpressions_are_read_once():
    expression = a
    for _ in range(2000):
        expression = ITE(b, expression, sympy.Not(expression, evaluate=False), evaluate=False)
    assert simulate(read(expression), [[0, 0], [1, 0], [0, 1], [1, 1]]).tolist() == [[0], [1], [0], [1]]


@pytest.mark.parametrize("source", [a + b, (a > 1) & b, [a, "b & c"], a & sympy.Dummy("a")])
def test_what_is_not_logic_is_refused(source):
    with pytest.raises(AffineLogicError, match=r"not Boolean logic|two different"):
        read(source)
