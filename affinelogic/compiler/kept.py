"""Compiling with kept signals, each of which has to be causal.

The source is cut at those signals and compiled in stages, so no optimisation can look across one, and every bound
holds whatever values they are forced to. The composer then joins the stages.
"""

from collections.abc import Callable
from dataclasses import replace

from affinelogic.compiler.goal import Goal
from affinelogic.errors import AffineLogicError
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.cutting import Cut, signals_to_keep
from affinelogic.network.network import Network, Piece
from affinelogic.network.precision import PRECISIONS, fits
from affinelogic.program.assembly import MOST_REACH, Connections, Part, layouts

Compiler = Callable[[Circuit, Goal], Network]


def with_kept_signals(circuit: Circuit, goal: Goal, compiler: Compiler) -> list[Network]:
    """Make networks with a causal label for each signal to keep. `compiler` compiles a circuit that has none."""
    cut = Cut.of(circuit, signals_to_keep(circuit, goal.keep))
    if constant := next((name for name in goal.keep if name in circuit.signals and name not in cut.names), None):
        raise AffineLogicError(f"{constant} can't be kept, since it is a constant that is built into what reads it")
    if not cut.names:
        return [compiler(circuit, replace(goal, keep=()))]
    networks = [_joined(circuit, cut, Goal(goal.optimize, None, goal.precision), compiler)]
    if not goal.allows(networks[0].depth) and goal.optimize != "depth":
        networks.append(_joined(circuit, cut, Goal("depth", None, goal.precision), compiler))
    return networks


def _joined(circuit: Circuit, cut: Cut, goal: Goal, compiler: Compiler) -> Network:
    pieces, known = [], dict[str, Network]()
    for results in cut.stages():
        (stage, variables), is_piece = cut.piece(results), results[0] >= len(circuit.outputs)
        arrays = stage.output_literals, stage.ops, stage.starts, stage.fanins, stage.weights, stage.parameters
        if (key := repr([is_piece, *(array.tolist() for array in arrays)])) not in known:  # stages often repeat
            known[key] = compiler(stage, replace(goal, is_piece=is_piece))
        pieces.append(Piece(known[key], tuple(variables), tuple(results)))

    # The wire of a variable has that variable's number, and those of the outputs are negative.
    inputs, outputs = len(circuit.inputs), len(circuit.outputs)
    wires = [*range(-outputs, 0), *range(inputs, len(cut.nodes))]
    parts = [Part(piece.network.layers, piece.reads, [wires[r] for r in piece.drives], {}) for piece in pieces]
    named = {str(wire): wire for wire in wires[outputs:]}
    wiring = Connections(parts, range(inputs), wires[:outputs], named, named)
    for layers, found in layouts(wiring, min(PRECISIONS[goal.precision].largest, MOST_REACH), keep_copies=False):
        labels = {
            name: found[str(v)].negated() if negated else found[str(v)] for name, (v, negated) in cut.names.items()
        }
        network = Network(layers, circuit.inputs, circuit.outputs, labels=labels, pieces=tuple(pieces))
        if fits(network, goal.precision):
            return network
    raise AffineLogicError(f"no network with these signals kept was found that is exact in {goal.precision}")
