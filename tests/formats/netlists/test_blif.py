import numpy as np
import pytest

from affinelogic.errors import AffineLogicError
from tests.circuits import reference
from tests.netlists import computes, read, watching

HEAD = ".model m\n.inputs a b\n.outputs y\n"


def test_off_set_covers_and_constants(tmp_path):
    text = ".inputs a b\n.outputs y one zero\n.names a b y\n11 0\n00 0\n.names one\n1\n.names zero\n.end\n"
    assert computes(read(tmp_path, "f.blif", text), lambda a, b: [a != b, 1, 0])


def test_a_wide_cover_keeps_its_cubes(tmp_path):
    names = " ".join(f"x{i}" for i in range(150))
    circuit = read(
        tmp_path, "f.blif", f".inputs {names}\n.outputs y\n.names {names} y\n{'1' * 150} 1\n{'0' * 149}- 1\n"
    )
    assert np.diff(circuit.starts)[circuit.first_gate :].tolist() == [150, 149, 2]
    assert reference(circuit, [[1] * 150, [0] * 149 + [1], [1] + [0] * 149]).tolist() == [[1], [1], [0]]


def test_continued_lines_comments_timing_and_no_end(tmp_path):
    text = """.model real # a name
        .inputs a \\
          b
        .inputs c
        .outputs y
        .wire_load_slope 0.00
        .default_input_arrival 0 0
        .names a b c y  # a gate
        1\\
        0- 1  # a row
        --1 1"""
    circuit = read(tmp_path, "f.blif", text)
    assert (circuit.name, circuit.notes) == ("real", ("The file has no final .end, so it may be cut short.",))
    assert computes(circuit, lambda a, b, c: [(a and not b) or c])


def test_exdc_gives_dont_cares_and_has_nets_of_its_own(tmp_path):
    text = """.inputs a b\n.outputs x y\n.names a b k\n11 1\n.names k y\n1 1\n.names a x\n0 1
        .exdc\n.inputs a b\n.outputs y\n.names a k\n0 1\n.names k b y\n11 1\n.end"""
    circuit = read(tmp_path, "f.blif", text)
    assert computes(circuit, lambda a, b: [not a, a and b])
    assert computes(watching(circuit, circuit.dont_cares), lambda a, b: [0, b and not a])
    assert list(circuit.signals) == ["k"]


def test_subcircuits_are_flattened_with_their_state_and_names(tmp_path):
    text = """.model top\n.inputs a b c\n.outputs y
        .subckt delayed_nor p=k q=c r=y\n.subckt delayed_nor q=b r=k p=a\n.end
        .model delayed_nor\n.inputs p q\n.outputs r\n.subckt nor u=p v=q w=k\n.latch k r 1\n.end
        .model nor\n.inputs u v\n.outputs w\n.names u v w\n00 1\n.end"""
    circuit = read(tmp_path, "f.blif", text)
    assert (circuit.inputs, circuit.initial_state) == (("a", "b", "c", "y", "k"), (1, 1))
    assert computes(circuit, lambda a, b, c, y, k: [y, not (k or c), not (a or b)])
    assert computes(watching(circuit, [circuit.signals["delayed_nor#2.k"]]), lambda a, b, c, y, k: [not (a or b)])


def test_unknown_initial_values_start_at_0_and_say_so(tmp_path):
    latches = ".latch a p 0\n.latch a q 1\n.latch a r 2\n.latch a s re NIL 3\n.latch a y\n"
    circuit = read(tmp_path, "f.blif", f"{HEAD}{latches}.end\n")
    assert circuit.initial_state == (0, 1, 0, 0, 0)
    assert circuit.notes == ("State with no initial value starts at 0: r, s, y.",)


@pytest.mark.parametrize("declaration", [".inputs clk", ".clock clk"])
def test_the_clock_is_not_an_input(tmp_path, declaration):
    circuit = read(tmp_path, "f.blif", f"{HEAD}{declaration}\n.latch a y fe clk 1\n.end\n")
    assert circuit.inputs == ("a", "b", "y")
    assert circuit.notes == ("One step is a falling edge of 'clk', which is not an input.",)


def test_a_state_table_beside_its_logic_is_skipped(tmp_path):
    text = f"{HEAD}.start_kiss\n.i 2\n.o 1\n1- s s 1\n.end_kiss\n.code s 0\n.conn a y\n.end\n"
    assert computes(read(tmp_path, "f.blif", text), lambda a, b: [a])


DOUBLING = "".join(f".model m{i}\n.subckt m{i + 1}\n.subckt m{i + 1}\n.end\n" for i in range(99)) + ".model m99\n.end"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (".names a b y\n11 1\n1", ":6: expected a row for 'y': 2 of 0, 1 and -"),
        (".names a b y\n1x 1", ":5: expected a row for 'y'"),
        (".names a b y\n11 1\n00 0", ":6: the rows for 'y' must all end in 1, or all in 0"),
        (".names a b \\", ":4: the file ends in the middle of a statement"),
        (".nmes a b y", ":4: '.nmes' is not a BLIF directive"),
        (".gate nand2 a=a b=b O=y", ":4: .gate is a cell of a library"),
        (".end\n.names a y", ":5: expected a new .model after .end"),
        (".latch a y ah b", ":4: 'y' is a level-sensitive"),
        (".latch a y 4", ":4: expected .latch INPUT OUTPUT"),
        (".latch y k re a\n.latch k y re b", ":5: several clocks: a rising edge of 'b' and a rising edge of 'a'"),
        (".subckt other p=a", ":4: the file doesn't give the logic of the model 'other'"),
        (".subckt s p=a\n.model s\n.inputs p\n.blackbox", ":4: the file doesn't give the logic of the model 's'"),
        (".subckt s q=a\n.model s\n.inputs p", ":4: the model 's' has no port 'q'"),
        (".subckt s p=a p=b", ":4: the port 'p' is connected twice"),
        (".subckt m a=a", ":1: the model 'm' contains itself"),
        (".model m", ":4: the model 'm' is defined twice, here and at line 1"),
        pytest.param(f".subckt m0\n{DOUBLING}", ":1: the model flattens to more than the limit", id="2^99 instances"),
    ],
)
def test_faults(tmp_path, text, message):
    with pytest.raises(AffineLogicError, match=f"f.blif{message}"):
        read(tmp_path, "f.blif", HEAD + text)


def test_a_clock_may_pass_through_buffers_and_inverters(tmp_path):
    text = ".inputs a clk\n.outputs y\n.names clk c\n1 1\n.names c n\n0 1\n.latch a k re c 0\n.latch k y {} n 0\n.end\n"
    assert read(tmp_path, "f.blif", text.format("fe")).inputs == ("a", "k", "y")
    with pytest.raises(AffineLogicError, match="several clocks: a falling edge of 'clk' and a rising"):
        read(tmp_path, "f.blif", text.format("re"))
