import re
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affinelogic.errors import AffineLogicError
from affinelogic.formats.expressions.expression import parse
from affinelogic.logic.simulate import simulate
from tests.damage import damaged

OPERATORS = {
    "& && and AND And ∧": lambda a, b: a and b,
    "| || or OR ∨": lambda a, b: a or b,
    "^ xor XOR ⊕ ⊻": lambda a, b: a != b,
    "nand NAND ↑ ⊼": lambda a, b: not (a and b),
    "nor Nor ↓ ⊽": lambda a, b: not (a or b),
    "xnor NXOR ⊙ <-> <=> ↔ iff": lambda a, b: a == b,
    "-> => → implies": lambda a, b: not a or b,
}
SPELLINGS = [(spelling, function) for spellings, function in OPERATORS.items() for spelling in spellings.split()]


def assert_computes(text, function):
    circuit = parse(text)
    rows = list(product((0, 1), repeat=len(circuit.inputs)))
    expected = [int(function(**dict(zip(circuit.inputs, row, strict=True)))) for row in rows]
    assert simulate(circuit, rows)[:, -1].tolist() == expected


@pytest.mark.parametrize(("spelling", "function"), SPELLINGS)
def test_operators(spelling, function):
    assert_computes(f"a {spelling} b", function)


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("a | b & c", lambda a, b, c: a | (b & c)),
        ("a | b ^ c & d", lambda a, b, c, d: a | (b ^ (c & d))),
        ("not a and b", lambda a, b: (not a) and b),
        ("!a&&~~b||¬c", lambda a, b, c: (not a and b) or not c),
        ("a -> b -> c", lambda a, b, c: not a or not b or c),
        ("a | b -> c <-> d", lambda a, b, c, d: (not (a or b) or c) == d),
        ("a xnor b xor c xnor d", lambda a, b, c, d: ((a == b) != c) == d),
        ("a & TRUE | 0 ^ b & 1", lambda a, b: a | b),
        ("android or note and order", lambda android, note, order: android or (note and order)),
        ("NAND(a, b, c)", lambda a, b, c: not (a and b and c)),
        ("a and xor(b, not(c))", lambda a, b, c: a and b == c),
        ("maj(a, b, c, d)", lambda a, b, c, d: a + b + c + d > 2),
        ("mux(s, a, b)", lambda s, a, b: a if s else b),
        ("p = a ^ b  # half\nq := p &\n  ~c", lambda a, b, c: (a ^ b) and not c),
    ],
)
def test_precedence_and_functions(text, function):
    assert_computes(text, function)


def _combine(left, operator, right, negation):
    spelling, function = operator
    text = f"{negation}({left[0]} {spelling} {right[0]})"
    return text, lambda **row: bool(function(left[1](**row), right[1](**row))) != bool(negation)


@given(
    st.recursive(
        st.sampled_from("abcde").map(lambda name: (name, lambda **row: row[name])),
        lambda terms: st.builds(_combine, terms, st.sampled_from(SPELLINGS), terms, st.sampled_from(["", "~", "not"])),
        max_leaves=12,
    )
)
def test_random_expressions_agree_with_python(case):
    assert_computes(*case)


def test_ports():
    circuit = parse("和 = 入力2 ^ x[10]; c = 入力2 & a;")
    assert (circuit.inputs, circuit.outputs) == (("入力2", "x[10]", "a"), ("和", "c"))
    assert parse("a & b, a | b").outputs == ("y0", "y1")
    assert parse("x & y").outputs == ("out",)


def test_statements_that_are_not_outputs_become_named_signals():
    circuit = parse("p = a ^ b; s = p ^ c", outputs=["s"])
    assert circuit.outputs == ("s",)
    assert simulate(circuit, [[1, 0, 1], [1, 1, 1]], [circuit.signals["p"]]).tolist() == [[1], [0]]
    with pytest.raises(AffineLogicError, match="no statement defines the output 'q'"):
        parse("p = a ^ b", outputs=["q"])


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("a &", 4, "ends too soon"),
        ("(a & b", 7, "never closed"),
        ("a & b)", 6, "closes nothing"),
        ("a & | b", 5, "needs an operand on its left"),
        ("a & xor", 5, "needs an operand on its left"),
        ("a xorr b", 3, "did you mean xor"),
        ("nott a", 6, "did you mean not"),
        ("b | nandd(a, b)", 5, "did you mean nand"),
        ("a + b", 3, "for OR"),
        ("a == b", 3, "<->"),
        ("a nand b nand c", 3, "two ways"),
        ("a & b nand c", 7, "two ways"),
        ("a <-> b <-> c", 3, "two ways"),
        ("mux(a, b)", 1, "takes 3 operands"),
        ("y = a; y = b", 8, "defined twice"),
        ("a = a & b", 5, "used before it is defined"),
    ],
)
def test_an_error_points_at_the_place(text, column, cause):
    with pytest.raises(AffineLogicError, match=f"column {column}: .*{re.escape(cause)}") as caught:
        parse(text)
    _, shown, caret = str(caught.value).split("\n")
    assert caret.index("^") - shown.index(text) == column - 1


def test_an_error_in_a_long_text_shows_its_line_and_surroundings():
    with pytest.raises(AffineLogicError, match="line 2, column 4005") as caught:
        parse("p = a\nq = " + "a & " * 1000 + "$" + " & a" * 1000)
    assert len(str(caught.value)) < 250


def test_a_long_chain_is_one_wide_gate():
    circuit = parse(" | ".join(f"x{i}" for i in range(100_000)))
    assert (len(circuit.inputs), circuit.gate_count, len(circuit.fanins)) == (100_000, 1, 100_000)


def test_deep_nesting():
    circuit = parse("~(" * 5001 + "a" + " ^ b)" * 5001)
    assert np.array_equal(simulate(circuit, [[0, 0], [0, 1], [1, 0], [1, 1]])[:, 0], [1, 0, 0, 1])


def test_damaged_expressions_raise_only_our_error():
    samples = ["s = a ^ b; c = not (a nand b)", "mux(s, a[0], ¬b) <-> (a -> 1)\nq = x # note"]
    for text in damaged(samples, [*"()=,;~&|[]#\n\0é0", " and ", "->"], count=1000):
        try:
            assert parse(text).outputs
        except AffineLogicError as error:
            assert "column" in str(error) or "empty" in str(error)
