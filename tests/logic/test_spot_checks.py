import pytest

import affinelogic as al
from affinelogic.errors import InternalError
from affinelogic.logic import spot_checks
from affinelogic.logic.builder import extremes, words
from affinelogic.logic.sums import signs


def swapped(function):
    return lambda a, b, is_largest: function(a, b, not is_largest)


def narrowed(function):
    return lambda *arguments: (function(*arguments)[0], function(*arguments)[1] // 2)


def negated(function):
    return lambda *arguments: function(*arguments) ^ 1


def largest(a, b, c, d):
    for x in b, c, d:
        a = al.mux(x > a, x, a)
    return a


@pytest.mark.parametrize("width", [2, 8])
@pytest.mark.parametrize(
    ("module", "name", "fault", "program"),
    [
        (extremes, "better", swapped, largest),
        (extremes, "is_below", negated, lambda a, b, c, d: a < b),
        (extremes, "_range_of_choice", narrowed, lambda a, b, c, d: al.mux(a[0], b, c)),
        (words, "_range_of_sum", narrowed, lambda a, b, c, d: al.mux(a[0], b, c) + d),
        (words, "_range_of_sum", narrowed, lambda a, b, c, d: al.mux(a[0], b, c) * 5),
        (words, "has_remainder", negated, lambda a, b, c, d: (a + b) % 3 == 1),
        (signs, "is_negative", negated, lambda a, b, c, d: 3 * a + 5 * b > 7 * c),
    ],
)
def test_a_fault_in_a_rule_for_words_is_not_silent(monkeypatch, module, name, fault, program, width):
    widths = dict.fromkeys("abcd", width)
    al.circuit(program, **widths)
    monkeypatch.setattr(module, name, fault(getattr(module, name)))
    with pytest.raises(InternalError, match="has changed"):
        al.circuit(program, **widths)


def test_nor_is_it_in_verilog(monkeypatch, tmp_path):
    path = tmp_path / "larger.v"
    path.write_text("module m(input [7:0] a, b, output [7:0] y); assign y = a < b ? b : a; endmodule")
    monkeypatch.setattr(extremes, "_range_of_choice", narrowed(extremes._range_of_choice))
    with pytest.raises(InternalError, match="has changed"):
        al.read(path)


def test_the_rows_are_all_those_of_few_inputs_and_reach_the_ends_of_many():
    def rows(inputs):
        columns = spot_checks._columns(inputs)
        return {sum((x >> row & 1) << place for place, x in enumerate(columns)) for row in range(spot_checks.ROWS)}

    assert rows(10) == set(range(1 << 10))
    assert {0, (1 << 64) - 1} < rows(64)
