from typing import NamedTuple

import pytest

from affinelogic.errors import AffineLogicError
from affinelogic.logic.builder.tracing import State, circuit
from affinelogic.logic.simulate import simulate
from tests.words import run_words


class Pair(NamedTuple):
    low: object
    high: object


@pytest.mark.parametrize(
    ("function", "outputs"),
    [
        (lambda a, b: a, ("y",)),
        (lambda a, b: b, ("y[0]", "y[1]")),
        (lambda a, b: [a, b, 1], ("y0", "y1[0]", "y1[1]", "y2")),
        (lambda a, /, *, b: {"p": ~a, "q": b[:1]}, ("p", "q[0]")),
        (lambda a, b, place=1: Pair(b[0], b[place]), ("low", "high")),
    ],
)
def test_ports(function, outputs):
    built = circuit(function, b=2)
    assert (built.inputs, built.outputs) == (("a", "b[0]", "b[1]"), outputs)


def test_state_comes_last_on_both_sides():
    def accumulate(total, busy, x):
        return {"next_busy": x.any(), "next_total": (total + x)[:3], "odd": total[0] & busy}

    built = circuit(accumulate, x=2, busy=State(), total=State(3, initial=6))
    assert built.inputs == ("x[0]", "x[1]", "total[0]", "total[1]", "total[2]", "busy")
    assert built.outputs == ("odd", "next_total[0]", "next_total[1]", "next_total[2]", "next_busy")
    assert (built.initial_state, built.name) == ((0, 1, 1, 0), "accumulate")
    assert run_words(built, [(3, 7, 1), (0, 4, 1)]) == [(1, 2, 1), (0, 4, 0)]


def test_named_signals():
    built = circuit(lambda a, b: (a + b).named("total").all() | (a & ~b).named("only"))
    assert list(built.signals) == ["total[0]", "total[1]", "only"]
    assert simulate(built, [[1, 0], [1, 1]], list(built.signals.values())).tolist() == [[1, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize(
    ("function", "widths", "message"),
    [
        (lambda a: a, {"b": 2}, "no parameter 'b'; it has a"),
        (lambda a: a, {"a": 0}, "a word has from 1"),
        (lambda a: a, {"a": 10**12}, "a word has from 1"),
        (lambda a: a[0], {}, "give it a width"),
        (lambda *bits: bits[0], {}, "take one Word"),
        (lambda a: None, {}, "no outputs"),
        (lambda a: {"y": [a, a]}, {}, "output y: .*al.concat"),
        (lambda a: {"y": a, "y[0]": a[1]}, {"a": 2}, r"two outputs are named 'y\[0\]'"),
        (lambda a: a.named("p") & (~a).named("p"), {}, "two different signals"),
        (lambda r: r, {"r": State(2)}, "'next_r'"),
        (lambda r: {"next_r": r + 1}, {"r": State(2)}, r"wrap it around with \[:2\]"),
        (lambda r: {"next_r": r}, {"r": State(2, initial=4)}, "initial value of r: 4 does not fit"),
        (lambda a: circuit(lambda b: a & b), {}, "different circuits"),
        (lambda a: circuit(lambda b: a), {}, "different circuits"),
    ],
)
def test_faults(function, widths, message):
    with pytest.raises(AffineLogicError, match=message):
        circuit(function, **widths)
