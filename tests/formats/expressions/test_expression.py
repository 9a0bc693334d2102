import inspect
import re
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affinelogic.errors import AffineLogicError
from affinelogic.formats.expressions.expression import parse
from affinelogic.logic.simulate import simulate
from affinelogic.logic.truth_table import TruthTable
from tests.damage import damaged

OPERATORS = {
    r"& && and AND And ∧ · * . \land \cdot ＆": lambda a, b: a and b,
    r"| || or OR ∨ + \lor ｜": lambda a, b: a or b,
    r"^ xor XOR ⊕ ⊻ \oplus": lambda a, b: a != b,
    "nand NAND ↑ ⊼": lambda a, b: not (a and b),
    "nor Nor ↓ ⊽": lambda a, b: not (a or b),
    "xnor NXOR ⊙ <-> <=> ↔ iff": lambda a, b: a == b,
    "-> => → implies": lambda a, b: not a or b,
}
SPELLINGS = [(spelling, function) for spellings, function in OPERATORS.items() for spelling in spellings.split()]
MIXABLE = [pair for pair in SPELLINGS if not pair[0].startswith("\\")]  # in LaTeX, ^ is not XOR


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


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("A'B + AB'", lambda A, B: A ^ B),
        ("ĀB + AB̄", lambda A, B: A ^ B),
        ("A̅B̅ + AB", lambda A, B: A == B),
        ("(A + B)(A' + B')", lambda A, B: A ^ B),
        ("a·b’ + a’·b", lambda a, b: a ^ b),
        ("~a b + a ~b", lambda a, b: a ^ b),
        ("AB + CD", lambda A, B, C, D: A & B | C & D),
        ("(AB)'[C + D]", lambda A, B, C, D: not A & B and C | D),
        ("xy + x'z", lambda x, y, z: y if x else z),
        ("JQ' + K'Q", lambda J, Q, K: not K if Q else J),
        ("S'I0 + SI1", lambda S, I0, I1: I1 if S else I0),
        ("Cout = AB + Cin(A ⊕ B)", lambda A, B, Cin: A + B + Cin > 1),
        ("S = A ⊕ B; C = AB", lambda A, B: A & B),
        ("AB ↑ C", lambda A, B, C: not A & B & C),
        ("enable + reset", lambda enable, reset: enable | reset),
        ("ce | x", lambda ce, x: ce | x),
        ("in1 + in2", lambda in1, in2: in1 | in2),
        ("Q·EN' + D·EN", lambda Q, EN, D: D if EN else Q),
        ("CS & WE & ~ab", lambda CS, WE, ab: CS and WE and not ab),
        ("F(sel, a, b) = sel'a + selb", lambda sel, a, b: b if sel else a),
        ("F(AB, A) = AB + A'", lambda AB, A: AB or not A),
        ("assign y = a & 1'b1;", lambda a: a),
        (r"$\overline{AB} + \bar{A}\,\left(x_{1} \oplus B\right)$", lambda A, B, x_1: not A & B),
        (r"\neg p \wedge \text{rain} \to q", lambda p, rain, q: p or not rain or q),
        ("ａ ＆ （ｂ ｜ ｃ）", lambda a, b, c: a & (b | c)),
        ("0010", lambda a, b: a and not b),
        ("[0, 0, 1, 0]", lambda a, b: a and not b),
        ("F(q, p) = 0 0 1 0", lambda p, q: q and not p),
        ("F(A,B,C) = Σm(1,4-6)", lambda A, B, C: 4 * A + 2 * B + C in (1, 4, 5, 6)),
        ("F(A,B,C) = ΠM(0, 3)", lambda A, B, C: 4 * A + 2 * B + C not in (0, 3)),
        ("sum m(4)", lambda a, b, c: a and not b and not c),
    ],
)
def test_textbook_notation(text, function):
    assert set(parse(text).inputs) == set(inspect.signature(function).parameters)
    assert_computes(text, function)


@given(
    st.lists(st.lists(st.sampled_from([None, 0, 1]), min_size=4, max_size=4).filter(any), min_size=1, max_size=5),
    st.data(),
)
def test_random_sums_of_products_agree_with_their_cubes(cubes, data):
    letters = data.draw(st.sampled_from(["ABCD", "wxyz", ["x1", "x2", "x3", "x4"]]))
    negated = data.draw(st.sampled_from(["{}'", "~{}", "{}\u0304", "\\bar{{{}}}"]))
    terms = [[(name, bit) for name, bit in zip(letters, cube, strict=True) if bit is not None] for cube in cubes]
    text = " + ".join("".join(name if bit else negated.format(name) for name, bit in term) for term in terms)
    assert_computes(f"F = 0 + {text}", lambda **row: any(all(row[name] == bit for name, bit in term) for term in terms))


@pytest.mark.parametrize(
    "text", ["F(A,B) = Σm(2) + d(0)", "F(A,B) = ΠM(1,3)·ΠD(0)", r"F(A,B) = \sum m(2), d(0)", "F(A,B) = -010"]
)
def test_dont_cares(text):
    assert TruthTable.of(parse(text)) == TruthTable(("A", "B"), ("F",), (0b0010,), (0b0001,))
    assert "1 don't-care" in parse(text).notes[0]


def test_joined_overlines_are_refused_outside_a_sum_of_minterms():
    with pytest.raises(AffineLogicError, match="one bar or two"):
        parse("A̅B̅ + C")


def test_a_short_expression_is_shown_as_it_was_read():
    assert parse("A'B + A(B ⊕ C)'").notes == ("Read as y = (~A & B) | (A & ~(B xor C))",)


def _combine(left, operator, right, negation):
    spelling, function = operator
    text = f"{negation}({left[0]} {spelling} {right[0]})"
    return text, lambda **row: bool(function(left[1](**row), right[1](**row))) != bool(negation)


@given(
    st.recursive(
        st.sampled_from("abcde").map(lambda name: (name, lambda **row: row[name])),
        lambda terms: st.builds(_combine, terms, st.sampled_from(MIXABLE), terms, st.sampled_from(["", "~", "not"])),
        max_leaves=12,
    )
)
def test_random_expressions_agree_with_python(case):
    assert_computes(*case)


def test_ports():
    circuit = parse("和 = 入力2 ^ x[10]; c = 入力2 & a;")
    assert (circuit.inputs, circuit.outputs) == (("入力2", "x[10]", "a"), ("和", "c"))
    assert parse("a & b, a | b").outputs == ("y0", "y1")
    assert parse("F(B, C, A) = A & ~B").inputs == ("B", "C", "A")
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
        ("carry out = a & b", 7, "a name is one word"),
        ("s = a ^ b c = a & b", 11, "set apart by ;"),
        ("s, c = a ^ b, a & b", 1, "stands by itself"),
        ("assign y = a + b;", 14, "in Verilog, + adds"),
        ("F = AB | A & ~B", 5, "F(A, B) = ... or F(AB, A, B) = ..."),
        ("AB | BC | AC", 1, "could be the product A & B or one input"),
        ("CE + WE", 1, "could be the product C & E"),
        ("AS' + BS", 1, "could be the product A & S"),
        ("AB + enable", 1, "could be the product"),
        ("sel'a + selb", 9, "write sel·b"),
        ("F(a, b, ab, c, bc) = abc", 22, "could be "),
        ("p v q", 3, "could be an operator"),
        ("(pvq) -> r", 2, "could be an operator"),
        ("A x B", 3, "could be an operator"),
        ("a & b c", 7, "expected an operator"),
        ("inv(a + b)", 1, "no function 'inv'"),
        ("f(x) + y", 1, "no function 'f'"),
        ("a[i+1]", 2, "expected an operator"),
        ("NOT AB + C", 5, "could cover A or all of AB"),
        ("a && b | c", 8, "add parentheses"),
        ("A^c + B", 2, "complement"),
        (r"p \land q^r", 10, "in LaTeX"),
        ("F' = AB", 4, "can stand before ="),
        ("F(A,B) = A + C", 14, "not one of the head's inputs"),
        ("011", 1, "this one has 3"),
        ("F(A,B,C) = 0110", 12, "3 inputs need 8"),
        ("F(A,B) = Σm(1,4)", 10, "there is no row 4"),
        ("F(A,B) = Σm(1) + d(1)", 10, "row 1 is listed both"),
        ("F(A,B) = Σm(01, 10)", 10, "in decimal"),
        ("F(w,x) = Σ(1); d(w,x) = Σ(0,2)", 16, "an output or the don't-cares"),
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


@pytest.mark.slow
def test_a_long_chain_is_one_wide_gate():
    circuit = parse(" | ".join(f"x{i}" for i in range(100_000)))
    assert (len(circuit.inputs), circuit.gate_count, len(circuit.fanins)) == (100_000, 1, 100_000)


def test_deep_nesting():
    circuit = parse("~(" * 5001 + "a" + " ^ b)" * 5001)
    assert np.array_equal(simulate(circuit, [[0, 0], [0, 1], [1, 0], [1, 1]])[:, 0], [1, 0, 0, 1])


def test_damaged_expressions_raise_only_our_error():
    samples = ["s = a ^ b; c = not (a nand b)", "mux(s, a[0], ¬b) <-> (a -> 1)\nq = x # note"]
    samples += ["F(A,B) = Σm(1,2) + d(0); G = 0110", r"ĀB + \overline{x_{1}}(C + D)'"]
    for text in damaged(samples, [*"()=,;~&|[]#\n\0é0'+\\{}_\u0305-", " and ", "->"], count=1000):
        try:
            assert parse(text).outputs
        except AffineLogicError as error:
            assert "column" in str(error) or "empty" in str(error)
