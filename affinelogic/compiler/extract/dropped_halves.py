"""Put back the halves of adders that nothing reads. They cost nothing unless a later stage finds a use for them."""

from affinelogic.compiler.extract.adders import find_adders
from affinelogic.compiler.rewriter import count_uses, is_majority, with_gates
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import Gate, gates_of


def with_dropped_sums(circuit: Circuit) -> Circuit:
    """Add the sum bit of each lone carry, as in the high half of a product, so that its whole word can be found."""
    gates, adders = gates_of(circuit), find_adders(circuit)
    if not adders:
        return circuit
    carries = {adder.carry >> 1 for found in adders.values() for adder in found}
    uses = count_uses(gates, circuit.output_literals.tolist())
    added_on = {x >> 1 for node, gate in enumerate(gates) if node in adders or is_majority(gate) for x in gate.fanins}
    sums = {}
    for node, gate in enumerate(gates):
        if node in carries or not (is_majority(gate) or (gate.op == Op.AND and len(gate.fanins) == 2)):
            continue
        operands = [x >> 1 for x in gate.fanins]
        is_fed, is_added_on = any(x in adders or x in carries for x in operands), node in added_on
        # The majority function of a hash is added on too, but its operands have other readers.
        is_alone = sum(uses[x] == 1 for x in operands) >= 2
        if is_alone and (is_fed or is_added_on if is_majority(gate) else is_fed and is_added_on):
            sums[tuple(2 * x for x in operands)] = gate.weights
    return with_gates(circuit, [Gate(Op.XOR, fanins, weights, 0) for fanins, weights in sums.items()])


def with_top_carries(circuit: Circuit) -> Circuit:
    """Add the carry that an adder drops from its top column. The sum bit is read off that a layer sooner."""
    gates, adders = gates_of(circuit), find_adders(circuit)
    carries = {adder.carry >> 1 for found in adders.values() for adder in found}
    added: list[Gate] = [
        Gate(Op.AND, fanins, weights) if len(fanins) == 2 else Gate(Op.THRESHOLD, fanins, weights, 2)
        for node, (op, fanins, weights, _) in enumerate(gates if adders else ())
        if op == Op.XOR and len(fanins) <= 3 and node not in adders and any(x >> 1 in carries for x in fanins)
    ]
    return with_gates(circuit, added)
