import random

import pytest

from affinelogic.errors import AffineLogicError
from affinelogic.formats.netlists.fields import MAX_PORTS
from tests.circuits import reference
from tests.netlists import computes, read


@pytest.mark.parametrize(
    "content",
    ["aag 4 1 3 0 0\n2\n4 2\n6 5 1\n8 6 8\n", b"aig 4 1 3 0 0\n2\n5 1\n6 8\n"],
    ids=["ascii", "binary"],
)
def test_a_reset_is_0_if_omitted_and_unknown_if_the_latch_itself(tmp_path, content):
    circuit = read(tmp_path, "f.aig", content)
    assert circuit.initial_state == (0, 1, 0)
    assert circuit.notes == ("State with no initial value starts at 0: l2.",)
    assert circuit.inputs == ("i0", "l0", "l1", "l2")
    assert circuit.outputs == ("next_l0", "next_l1", "next_l2")
    assert computes(circuit, lambda x, p, q, r: [x, not p, q])


def test_gates_out_of_order_with_gaps_and_permuted_inputs(tmp_path):
    text = "aag 20 3 0 1 2\n14\n2\n8\n41\n40 30 9\n30 14 3\ni2 third\ni0 first\ni1 second\nc\nanything\n"
    circuit = read(tmp_path, "f.aag", text)
    assert circuit.inputs == ("first", "second", "third")
    assert computes(circuit, lambda a, b, c: [not (a and not b and not c)])


def test_constant_outputs_and_symbols_with_spaces_or_repeated(tmp_path):
    text = "aag 2 2 0 4 0\n2\n4\n0\n1\n2\n5\ni0 x\ni1 x\no0 never on\no1 y\no2 y\no3 y_2\n"
    circuit = read(tmp_path, "f.aag", text)
    assert (circuit.inputs, circuit.outputs) == (("x", "x_2"), ("never on", "y", "y_3", "y_2"))
    assert circuit.notes == ("Repeated port names were numbered: x_2, y_3.",)
    assert computes(circuit, lambda a, b: [0, 1, a, not b])


@pytest.mark.parametrize("magic", ["aag", "aig"])
def test_an_empty_circuit(tmp_path, magic):
    circuit = read(tmp_path, f"f.{magic}", f"{magic} 0 0 0 0 0\n")
    assert (circuit.inputs, circuit.outputs, circuit.gate_count) == ((), (), 0)


def test_every_kind_of_property_becomes_an_output(tmp_path):
    text = "aag 3 1 1 1 1 1 1 1 1\n2\n4 6\n2\n6\n3\n2\n4\n5\n7\n6 2 4\nb0 broken\nc0 assumed\nc\nc0 a comment\n"
    circuit = read(tmp_path, "f.aag", text)
    assert circuit.outputs == ("o0", "broken", "assumed", "j0[0]", "j0[1]", "f0", "next_l0")
    assert computes(circuit, lambda x, q: [x, x and q, not x, q, not q, not (x and q), x and q])
    assert circuit.notes[:2] == ("Bad states became outputs: broken.", "Invariant constraints became outputs: assumed.")
    assert len(circuit.notes) == 4


def seven_bits_a_byte(number):
    groups = [number >> shift & 127 for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([group | 128 for group in groups[:-1]] + groups[-1:])


def test_a_binary_file_with_long_differences_and_abc_comments(tmp_path):
    rng = random.Random(0)
    inputs, row = 9000, [rng.random() < 0.9 for _ in range(9000)]
    values, data = [0, 1, *(bit ^ negated for bit in row for negated in (0, 1))], b""
    for own in range(len(values), len(values) + 600, 2):
        right, left = sorted(rng.choice([rng.randrange(own), own - rng.randint(1, 4), 1]) for _ in range(2))
        data += seven_bits_a_byte(own - left) + seven_bits_a_byte(left - right)
        values += [values[left] & values[right], 1 - (values[left] & values[right])]
    outputs = range(2 * inputs + 2, len(values), 2)
    head = f"aig {inputs + 300} {inputs} 0 300 300\n" + "".join(f"{literal}\n" for literal in outputs)
    circuit = read(tmp_path, "f.aig", head.encode() + data + b"o0 first\ncn\0\0\0\4\xff\xfe\n")
    assert reference(circuit, [row])[0].tolist() == [values[literal] for literal in outputs]
    assert circuit.outputs[:2] == ("first", "o1")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("aag 3 2 0 1 1\n2\n4\n6\n", ":5: the file ends where a gate"),
        ("aag 3 2 0 1 1\n2\n4\n6\n6 2", ":5: expected a gate of three literals, but found '6 2'"),
        ("aag 3 1 0 1 2\n2\n6\n4 2 7\n6 5 2\n", r":5: a combinational loop: literal 6 .* literal 5 \(line 4\)"),
        ("aag 3 2 0 1 1\n2\n4\n4\n4 2 2\n", ":5: literal 4 has two drivers, here and at line 3"),
        ("aag 3 1 0 1 1\n2\n6\n6 2 5\n", ":4: literal 5 is used here, but nothing drives it"),
        ("aag 1 1 0 1 0\n2\n8\n", ":3: literal 8 is beyond"),
        ("aag 1 1 0 1 0\n3\n2\n", ":2: literal 3 can't be defined"),
        ("aag 2 1 1 0 0\n2\n4 2 3\n", ":3: a latch resets to 0, 1 or its own literal 4"),
        ("aag 1 1 0 1 0\n2\n2\ni1 b\n", ":4: the symbol i1 names nothing"),
        ("aag 2 1 0 1 0\n2\n2\n4 2 2\n", ":4: expected a symbol after the header's 0 gates"),
        ("aag 1 2 0 0 0\n2\n4\n", r":1: the header has M = 1, but I \+ L \+ A = 2"),
        (b"aig 4 2 0 1 2\n8\n\2\2\2", ":3: the file ends after 1 of its 2 gates"),
        (b"aig 3 2 0 1 1\n6\n\0\2", ":3: the binary data is damaged: gate 6"),
        (b"aig 3 2 0 1 1\n6\n\2\7", ":3: the binary data is damaged: gate 6"),
        (f"aig {MAX_PORTS + 1} {MAX_PORTS + 1} 0 0 0\n", ":1: 1,048,577 inputs and latches are more than the limit"),
        ("aig 99999999999 0 0 0 99999999999\n", ":1: 99,999,999,999 gates are more than the limit"),
        ("aag 0 0 0 0 0 0 0 1\n99999999999\n", ":2: .* justice literals are more than the limit"),
        (f"aag {'9' * 30} 0 0 0 0\n", ":1: expected the header's counts"),
    ],
)
def test_faults(tmp_path, content, message):
    with pytest.raises(AffineLogicError, match=f"f.aag{message}"):
        read(tmp_path, "f.aag", content)
