"""From a circuit to the best network that is found for it: by search, from its gates, or from its truth table."""

from collections.abc import Callable
from dataclasses import replace

from affinelogic.compiler.effort import BALANCED, BRIEF
from affinelogic.compiler.goal import Goal
from affinelogic.errors import AffineLogicError
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.truth_table import TruthTable
from affinelogic.network.network import Network
from affinelogic.network.precision import PRECISIONS, fits
from affinelogic.search.minimal import at_once
from affinelogic.search.result import Found

MOST_SEARCHED_INPUTS = 4
"""The census goes this far."""
MOST_DECODED_INPUTS = 8
"""A table of so few inputs is quicker to try than the gates."""
MOST_CHEAP_INPUTS = 12
"""Synthesis from a truth table takes a fraction of a second up to this size."""


def compile_circuit(circuit: Circuit, goal: Goal, progress: Callable[[str], None]) -> tuple[Network, Found | None]:
    """Return the network and, if the search made it, what the search proved about it."""
    found = None if goal.keep else _searched(circuit, goal)
    if found and found.network:
        networks = [found.network]
    elif goal.keep:
        from affinelogic.compiler.kept import with_kept_signals

        networks = with_kept_signals(circuit, goal, lambda piece, aim: compile_circuit(piece, aim, progress)[0])
    elif not (networks := _as_small_as_outputs(circuit, goal)):
        from affinelogic.compiler.pipeline import from_structure

        strategy = BRIEF if _has_table(circuit, MOST_CHEAP_INPUTS) else BALANCED
        networks = from_structure(circuit, goal, strategy, progress)
        networks += _from_table(circuit, goal, networks, progress)
    best = min(networks, key=goal.rank_of)
    if not goal.allows(best.depth):
        raise AffineLogicError(
            f"no network of at most {goal.max_depth} matrices was found; the least depth reached is {best.depth}"
        )
    best = replace(best, initial_state=circuit.initial_state, precision=goal.precision)
    return best, replace(found, network=best) if found else None


def _searched(circuit: Circuit, goal: Goal) -> Found | None:
    """A gate-sized function gets a minimal network."""
    if not 0 < len(circuit.inputs) <= MOST_SEARCHED_INPUTS or not circuit.outputs:
        return None
    found = at_once(TruthTable.of(circuit))
    if not found or not found.network or not fits(found.network, goal.precision):
        return None
    return None if goal.is_piece and found.network.activations == ("relu", "relu") else found


def _has_table(circuit: Circuit, most_inputs: int) -> bool:
    from affinelogic.compiler.tables.synthesis import is_tabulated

    return len(circuit.inputs) <= most_inputs and is_tabulated(len(circuit.inputs), len(circuit.outputs))


def _as_small_as_outputs(circuit: Circuit, goal: Goal) -> list[Network]:
    """A decoder's table may need no more units than it has outputs. Mapping its gates would then be in vain."""
    from affinelogic.compiler.tables.synthesis import flat_networks

    outputs = len(set(circuit.output_literals.tolist()))
    is_decoder = _has_table(circuit, MOST_DECODED_INPUTS) and outputs > 2 * len(circuit.inputs)
    if not is_decoder or goal.optimize or goal.is_piece:
        return []
    networks = flat_networks(TruthTable.of(circuit), PRECISIONS[goal.precision].largest, outputs)
    networks = [network for network in networks if fits(network, goal.precision) and goal.allows(network.depth)]
    return networks if any(network.depth <= 2 for network in networks) else []


def _from_table(circuit: Circuit, goal: Goal, rivals: list[Network], progress: Callable[[str], None]) -> list[Network]:
    """Make networks from the truth table alone if that is small, and otherwise from those of some outputs."""
    from affinelogic.compiler.tables.outputs import with_tabulated_outputs
    from affinelogic.compiler.tables.synthesis import flat_networks, is_tabulated

    inputs = len(circuit.inputs)
    if not is_tabulated(inputs, len(circuit.outputs)):
        return list(with_tabulated_outputs(min(rivals, key=goal.rank_of), goal.precision))
    rival = min(rivals, key=Goal().rank_of)
    if inputs > MOST_CHEAP_INPUTS and rival.depth <= 2 and rival.units <= inputs + len(circuit.outputs):
        return []  # there is too little left to gain for a table of this size
    progress("working from the truth table")
    table, largest = TruthTable.of(circuit), PRECISIONS[goal.precision].largest
    networks = flat_networks(table, largest, rival.depth * rival.units // 2)
    wants_two = goal.optimize == "depth" or not any(goal.allows(network.depth) for network in rivals + networks)
    if wants_two and min(network.depth for network in rivals + networks) > 2:
        networks += flat_networks(table, largest, 1 << inputs)
    return [network for network in networks if fits(network, goal.precision)]
