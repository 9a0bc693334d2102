"""A schematic must compute its circuit, and its wires must join just what they should."""

import re
from itertools import combinations, product

import numpy as np
import pytest
from matplotlib.patches import Circle

from affinelogic.errors import AffineLogicError
from affinelogic.sources import read
from affinelogic.views.plots.figure import figure
from affinelogic.views.plots.gates import parts_of
from affinelogic.views.plots.schematic import schematic, shape_of
from affinelogic.views.plots.wiring import route
from tests.circuits import random_circuit, reference


def read_off(parts, row):
    """The outputs, as a person would work them out from the symbols."""
    values, inputs = [], iter(row)
    for part in parts:
        bits = [values[pin.source] ^ pin.inverted for pin in part.pins]
        if part.kind == "box":
            labelled = {pin.label: bit for pin, bit in zip(part.pins, bits, strict=True)}
            value = labelled[str(labelled["s"])] if part.text == "MUX" else sum_box(part, bits)
        elif not bits:
            value = next(inputs) if part.kind == "input" else int(part.text)
        else:
            value = {"and": all(bits), "or": any(bits), "xor": sum(bits) % 2, "not": 1 - bits[0]}.get(
                part.kind, bits[0]
            )
        values.append(int(value) ^ part.inverted)
    return [value for part, value in zip(parts, values, strict=True) if part.kind == "output"]


def sum_box(part, bits):
    total = sum(int(pin.label[1:] or 1) * bit for pin, bit in zip(part.pins, bits, strict=True))
    number = int(re.search(r"\d+", part.text)[0])
    return total >= number if "≥" in part.text else total >> number & 1


def lies_on(point, wire):
    return all(min(ends) - 1e-5 <= value <= max(ends) + 1e-5 for value, *ends in zip(point, *wire, strict=True))


@pytest.mark.parametrize("seed", range(25))
def test_the_symbols_compute_the_circuit(seed):
    circuit, rows = random_circuit(seed, inputs=4, gates=7, outputs=3), list(product((0, 1), repeat=4))
    parts = parts_of(circuit)
    assert [read_off(parts, row) for row in rows] == reference(circuit, rows).tolist()


@pytest.mark.parametrize(
    ("source", "gates"),
    [
        ("or", ["or"]),
        ("nand", ["not and"]),
        ("nor", ["not or"]),
        ("xnor", ["not xor"]),
        ("not", ["not"]),
        ("0x96", ["xor"]),
        ("(a | b) & ~(a & b)", ["or", "not and", "and"]),
    ],
)
def test_gates_take_their_usual_shapes(source, gates):
    drawn = [part for part in parts_of(read(source)) if part.kind not in ("input", "output")]
    assert ["not " * part.inverted + part.kind for part in drawn] == gates
    assert not any(pin.inverted for part in drawn for pin in part.pins)


@pytest.mark.parametrize("seed", range(8))
def test_each_pin_is_wired_to_its_driver_alone_and_no_wire_crosses_a_symbol(seed):
    shapes = [shape_of(part) for part in parts_of(random_circuit(seed, inputs=5, gates=9, outputs=3))]
    placed, wires, _ = route(shapes)
    nets = list(range(len(wires)))  # wires are joined where one ends on another, and not where they only cross
    for (i, first), (j, second) in combinations(enumerate(wires), 2):
        if any(lies_on(end, second) for end in first) or any(lies_on(end, first) for end in second):
            nets = [nets[i] if net == nets[j] else net for net in nets]

    def nets_at(point):
        return {net for net, wire in zip(nets, wires, strict=True) if lies_on(point, wire)}

    driven = [nets_at((at.x + shape.width, at.y)) for shape, at in zip(shapes, placed, strict=True)]
    assert sum(map(len, driven)) == len(set(nets))
    for shape, at in zip(shapes, placed, strict=True):
        assert [nets_at((at.x, at.y + y)) for y in shape.pins] == [driven[shape.drivers[pin]] for pin in at.order]
        for (x0, y0), (x1, y1) in wires:
            beside = x0 < at.x + shape.width - 1e-5 and x1 > at.x + 1e-5
            assert not (beside and y0 < at.y + shape.height / 2 and y1 > at.y - shape.height / 2)


@pytest.mark.parametrize(("source", "name"), [("a & ~b", "b"), ("~a & b", "a"), ("a | ~b", "b")])
def test_a_bubble_is_on_the_wire_of_its_input(source, name):
    axes = figure(schematic(read(source))).axes[0]
    [bubble] = [patch for patch in axes.patches if isinstance(patch, Circle)]
    assert np.isclose(bubble.center[1], next(text for text in axes.texts if text.get_text() == name).get_position()[1])


def test_each_flip_flop_is_wired_back_to_its_own_state_input():
    circuit = read("counter:2")
    parts, axes = parts_of(circuit), figure(schematic(circuit)).axes[0]
    placed = route([shape_of(part) for part in parts]).placed
    heights = {text.get_text(): text.get_position()[1] for text in axes.texts}
    registers = [at.y for part, at in zip(parts, placed, strict=True) if part.kind == "register"]
    loops = {tuple(line.get_ydata()[[0, -1]]) for line in axes.lines if line.get_marker() == ">"}
    assert loops == {(registers[0], heights["count[0]"]), (registers[1], heights["count[1]"])}


def test_a_large_circuit_is_refused():
    with pytest.raises(AffineLogicError, match="too large for a schematic"):
        parts_of(read("multiplier:8"))
