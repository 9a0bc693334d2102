"""Random formulas with an oracle in plain Python, and patching in NumPy that shares nothing with the product."""

import random
from itertools import product

import numpy as np

import affinelogic as al


def random_formulas(seed, inputs=4, signals=5):
    """Statements that often repeat, copy or cancel each other, which a builder would merge. `y` and `z` come last."""
    rng, known, statements = random.Random(seed), [f"x{i}" for i in range(inputs)], {}

    def term(depth):
        if not depth or rng.random() < 0.2:
            return "~" * (rng.random() < 0.3) + rng.choice(known)
        return f"({term(depth - 1)} {rng.choice('&|^')} {term(depth - 1)})"

    for name in [*(f"s{i}" for i in range(signals)), "y", "z"]:
        statements[name] = rng.choice([*statements.values(), *(term(2) for _ in range(12))])
        known += [name] * (name[0] == "s") * 2
    return statements


def source_of(statements):
    return al.read("; ".join(f"{name} = {text}" for name, text in statements.items()), outputs=["y", "z"])


def evaluated(statements, inputs, rows, forced):
    """Each statement's own value, where those that read a forced name get the forced value."""
    scope, own = dict(zip(inputs, np.array(rows, bool).T, strict=True)), {}
    for name, text in statements.items():
        own[name] = eval(text, {}, scope)
        scope[name] = np.array(forced.get(name, own[name]), bool)
    return own


def all_rows(count):
    return np.array(list(product((0, 1), repeat=count)), np.int64)


def activations(network, rows, hook=lambda layer, values: None):
    found = [np.array(rows, np.int64)]
    for number, layer in enumerate(network.layers, 1):
        values = found[-1] @ layer.weights.toarray() + layer.bias
        found.append(np.maximum(values, 0) if layer.activation == "relu" else values)
        hook(number, found[-1])
    return found


def read(entry, found):
    return found[entry["layer"]][:, entry["units"]] @ np.array(entry["weights"], np.int64) + entry["bias"]


def copied(network, rows, donors, names):
    """The outputs with the units of some signals copied from other rows."""
    signals, other = al.unit_map(network)["signals"], activations(network, donors)

    def hook(layer, values):
        for entry in (signals[name] for name in names if signals[name]["layer"] == layer):
            values[:, entry["units"]] = other[layer][:, entry["units"]]

    return activations(network, rows, hook)[-1]


def written(network, rows, forced):
    """The outputs with some signals moved to the given values along their directions."""
    signals = al.unit_map(network)["signals"]

    def hook(layer, values):
        for name in (name for name in forced if signals[name]["layer"] == layer):
            change = forced[name] - read(signals[name], {layer: values})
            values[:, signals[name]["units"]] += np.outer(change, signals[name]["write"])

    return activations(network, rows, hook)[-1]
