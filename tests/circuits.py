"""Random circuits, and a row-by-row evaluator that shares nothing with the product's."""

import random
from functools import reduce

import numpy as np

from affinelogic.logic.arithmetic import add_columns
from affinelogic.logic.circuit import Op
from affinelogic.logic.graph import Graph, gates_of

KINDS = ("and", "and", "or", "xor", "majority", "mux", "threshold", "table", "sum_bit")


def random_circuit(seed, inputs=8, gates=40, outputs=5, kinds=KINDS):
    rng = random.Random(seed)
    graph = Graph([f"x{i}" for i in range(inputs)])
    pool = list(graph.input_literals)
    for _ in range(gates):
        kind = rng.choice(kinds)
        count = 3 if kind in ("majority", "mux") else rng.choice([2, 2, 2, 3, 4])
        xs = [rng.choice(rng.choice([pool, pool[-4:]])) ^ rng.getrandbits(1) for _ in range(count)]
        weights = [rng.randint(1, 4) for _ in xs]
        method, arguments = {
            "and": (graph.and_, [xs]),
            "or": (graph.or_, [xs]),
            "xor": (graph.xor, [xs]),
            "majority": (graph.majority, xs),
            "mux": (graph.mux, xs),
            "threshold": (graph.threshold, [xs, weights, rng.randint(1, sum(weights))]),
            "table": (graph.table, [xs, rng.getrandbits(1 << count)]),
            "sum_bit": (graph.sum_bit, [xs, weights, rng.randrange(3)]),
        }[kind]
        pool.append(method(*arguments))
    literals = [rng.choice(pool[len(pool) // 2 :]) ^ rng.getrandbits(1) for _ in range(outputs)]
    return graph.circuit([f"y{i}" for i in range(outputs)], literals)


def reference(circuit, rows):
    """The circuit's outputs, by the definitions of its ops."""
    rows = np.asarray(rows, np.int64)
    values = [np.zeros(len(rows), np.int64), *rows.T]
    for op, fanins, weights, parameter in gates_of(circuit)[circuit.first_gate :]:
        xs = [values[x >> 1] ^ (x & 1) for x in fanins]
        total = sum(w * x for w, x in zip(weights, xs, strict=True))
        if op == Op.TABLE:
            value = parameter >> sum(x << j for j, x in enumerate(xs)) & 1
        elif op in (Op.AND, Op.THRESHOLD):
            value = total >= (len(xs) if op == Op.AND else parameter)
        else:
            value = total >> parameter & 1
        values.append(value.astype(np.int64))
    return np.stack([values[x >> 1] ^ (x & 1) for x in circuit.output_literals], axis=1)


def with_adders(circuit):
    """The same function with full adders in place of each weighted sum."""
    graph = Graph(circuit.inputs)
    images = [0, *graph.input_literals]
    for gate in gates_of(circuit)[circuit.first_gate :]:
        op, fanins, weights, parameter = gate
        xs = [images[x >> 1] ^ (x & 1) for x in fanins]
        if op == Op.THRESHOLD and (weights, parameter) != ((1, 1, 1), 2):
            top = sum(weights).bit_length()
            op, xs, weights, parameter = Op.SUM_BIT, [*xs, 1], (*weights, (1 << top) - parameter), top
        if op == Op.SUM_BIT:
            columns = [[x for x, w in zip(xs, weights, strict=True) if w >> at & 1] for at in range(parameter + 1)]
            images.append(add_columns(graph, columns, parameter + 1)[-1])
        else:
            images.append(graph.like(gate, xs))
    return graph.circuit(circuit.outputs, [images[x >> 1] ^ (x & 1) for x in circuit.output_literals.tolist()])


def in_two_input_ands(circuit):
    """The same function as a plain netlist would give it, for the ops that the library's arithmetic uses."""
    circuit = with_adders(circuit)
    graph = Graph(circuit.inputs)

    def both(a, b):
        return graph.and_((a, b))

    def either(a, b):
        return graph.or_((a, b))

    def differ(a, b):
        return either(both(a, b ^ 1), both(a ^ 1, b))

    images = [0, *graph.input_literals]
    for op, fanins, _, _ in gates_of(circuit)[circuit.first_gate :]:
        xs = [images[x >> 1] ^ (x & 1) for x in fanins]
        if op in (Op.AND, Op.XOR):
            images.append(reduce(both if op == Op.AND else differ, xs))
        elif op == Op.THRESHOLD:
            images.append(either(both(xs[0], xs[1]), both(xs[2], differ(xs[0], xs[1]))))
        else:
            images.append(either(both(xs[0], xs[1]), both(xs[0] ^ 1, xs[2])))
    return graph.circuit(circuit.outputs, [images[x >> 1] ^ (x & 1) for x in circuit.output_literals.tolist()])


def mixed_rows(inputs, count=256, seed=0):
    """Rows from nearly all 0 to nearly all 1, which reach wide ANDs and ORs."""
    rng = np.random.default_rng(seed)
    density = rng.choice([0, 0.02, 0.2, 0.5, 0.5, 0.8, 0.98, 1], (count, 1))
    return (rng.random((count, inputs)) < density).astype(np.uint8)


def through_matrices(network, rows):
    """The rows through the augmented matrices, without the product's evaluator."""
    values = np.column_stack([rows, np.ones(len(rows), np.int64)])
    for layer in network.layers:
        values = values @ layer.matrix
        values = np.maximum(values, 0) if layer.activation == "relu" else values
    assert (values[:, -1] == 1).all()
    return values[:, :-1]
