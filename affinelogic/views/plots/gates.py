"""A circuit as the gates of a textbook.

The circuit graph has no OR gate and no small tables' formulas, so they are recovered here: by De Morgan's law,
and as sums of products.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from affinelogic.errors import AffineLogicError
from affinelogic.logic.circuit import FALSE, Circuit, Op
from affinelogic.logic.graph import MUX_TABLE, Gate, Graph, gates_of
from affinelogic.logic.truth_table import all_rows
from affinelogic.views.drawing.lettering import shortened

MAX_GATES, MAX_PORTS, MAX_PINS = 64, 48, 256  # in a larger schematic, nobody could follow a wire

ComponentKind = Literal["input", "constant", "and", "or", "xor", "not", "box", "register", "output"]


class Pin(NamedTuple):
    source: int
    """The part that drives it."""
    inverted: bool = False
    label: str = ""


class Component(NamedTuple):
    """One symbol. A "register" is a flip-flop, which drives one of the last inputs on the next step."""

    kind: ComponentKind
    pins: tuple[Pin, ...] = ()
    inverted: bool = False
    text: str = ""


def parts_of(circuit: Circuit) -> list[Component]:
    """The inputs, the gates that reach an output, and the outputs. Each part follows those that drive it."""
    gates, outputs = _expanded(circuit)
    flips = _or_forms(gates, outputs)
    # How each fan-in and output reads the plain AND, OR or XOR of its node. If all invert it, it gets the bubble.
    uses = [x ^ flips.get(node, 0) for node, gate in gates.items() for x in gate.fanins] + outputs
    plainly = {x >> 1 for x in uses if x & 1 == flips.get(x >> 1, 0)}
    parts = [Component("input", text=shortened(name)) for name in circuit.inputs]
    drawn = {2 * node: node - 1 for node in range(1, circuit.first_gate)}  # the part that gives each literal

    def pin(literal: int, label: str = "") -> Pin:
        if literal >> 1 == FALSE:
            parts.append(Component("constant", text=str(literal)))
            return Pin(len(parts) - 1, False, label)
        return Pin(drawn[literal], False, label) if literal in drawn else Pin(drawn[literal ^ 1], True, label)

    for node, gate in gates.items():
        kind, text, labels = _appearance(gate, flips[node])
        pins = tuple(pin(x ^ flips[node], label) for x, label in zip(gate.fanins, labels, strict=True))
        drawn[(2 * node + flips[node]) ^ (node not in plainly)] = len(parts)
        parts.append(Component(kind, pins, node not in plainly, text))
    for literal in outputs:
        if literal >> 1 != FALSE and literal not in drawn:
            parts.append(Component("not", (pin(literal ^ 1),)))
            drawn[literal] = len(parts) - 1
    ends = [pin(literal) for literal in outputs]
    plain = len(outputs) - len(circuit.initial_state)
    return parts + [
        Component("output", (end,), text=shortened(name)) if index < plain else Component("register", (end,))
        for index, (end, name) in enumerate(zip(ends, circuit.outputs, strict=True))
    ]


def _expanded(circuit: Circuit) -> tuple[dict[int, Gate], list[int]]:
    """Replace tables by formulas. Return the gates that reach an output, by node, and the outputs' literals."""
    if not circuit.outputs:
        raise AffineLogicError("this circuit has no outputs to draw")
    graph, outputs = Graph(circuit.inputs), circuit.output_literals.tolist()
    images = dict(enumerate([FALSE, *graph.input_literals]))
    for node in _cone(circuit):
        gate = gates_of(circuit)[node]
        fanins = tuple(images[x >> 1] ^ (x & 1) for x in gate.fanins)
        if gate.op == Op.TABLE and (len(fanins), gate.parameter) != (3, MUX_TABLE):
            images[node] = _formula(graph, fanins, gate.parameter)
        else:
            images[node] = graph.add(gate._replace(fanins=fanins))
    literals = [images[x >> 1] ^ (x & 1) for x in outputs]
    return {node: graph.gates[node] for node in _cone(graph.circuit(circuit.outputs, literals))}, literals


def _cone(circuit: Circuit) -> list[int]:
    """The gates that reach an output, if they are few enough to draw."""
    found: set[int] = set()
    waiting, pins = (circuit.output_literals >> 1).tolist(), 0
    while waiting:
        if (node := waiting.pop()) >= circuit.first_gate and node not in found:
            found.add(node)
            fanins = circuit.fanins[circuit.starts[node] : circuit.starts[node + 1]]
            waiting += (fanins >> 1).tolist()
            pins += len(fanins)
        if len(found) > MAX_GATES or pins > MAX_PINS or len(circuit.inputs) + len(circuit.outputs) > MAX_PORTS:
            raise AffineLogicError(
                f"this circuit is too large for a schematic, which holds {MAX_PORTS} ports and {MAX_GATES} gates "
                f"with {MAX_PINS} inputs in all"
            )
    return sorted(found)


def _formula(graph: Graph, fanins: Sequence[int], table: int) -> int:
    """Build a table as a parity, a single OR, or else a smallest sum of products."""
    from sympy import And, Not, Or, SOPform, symbols

    rows = all_rows(len(fanins)).tolist()
    ones = [row for index, row in enumerate(rows) if table >> index & 1]
    if len(ones) in (0, len(rows)):
        return int(bool(ones))
    if 2 * len(ones) == len(rows) and len({sum(row) % 2 for row in ones}) == 1:
        return graph.xor(fanins) ^ (table & 1)
    names = symbols(f"x:{len(fanins)}")
    literals = dict(zip([*names, *map(Not, names)], [*fanins, *(x ^ 1 for x in fanins)], strict=True))
    cubes = sorted(sorted(literals[x] for x in And.make_args(cube)) for cube in Or.make_args(SOPform(names, ones)))
    return graph.or_([graph.and_(cube) for cube in cubes])


def _or_forms(gates: dict[int, Gate], outputs: list[int]) -> dict[int, int]:
    """Mark with 1 each AND that needs fewer inversion bubbles if it is drawn as an OR, by De Morgan's law."""
    flips: dict[int, int] = {}
    for node, (op, fanins, _, _) in gates.items():
        bubbles = [x & 1 != flips.get(x >> 1, 0) for x in fanins]
        hinted = 2 * node not in outputs and (2 * node + 1 in outputs or all(x & 1 for x in fanins))
        flips[node] = int(op == Op.AND and (all(bubbles) or (any(bubbles) and hinted)))
    return flips


def _appearance(gate: Gate, flip: int) -> tuple[ComponentKind, str, list[str]]:
    """The kind of part, its text, and its pins' labels."""
    op, fanins, weights, parameter = gate
    if op in (Op.AND, Op.XOR):
        return "xor" if op == Op.XOR else "or" if flip else "and", "", [""] * len(fanins)
    if op == Op.TABLE:
        return "box", "MUX", ["s", "1", "0"]
    labels = [f"×{weight}" * (max(weights) > 1) for weight in weights]
    return "box", f"Σ ≥ {parameter}" if op == Op.THRESHOLD else f"bit {parameter}\nof Σ", labels
