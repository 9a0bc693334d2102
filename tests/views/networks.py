"""Hand-made networks for the tests of pictures, so that those don't depend on the compiler."""

from itertools import pairwise

import numpy as np

from affinelogic.network.layer import Layer
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from tests.matrices import counter, gate

XOR, COUNTER = gate("xor"), counter().renamed(outputs={"next": "next_count"})
TEXTBOOK_XOR = Network.from_matrices([[[1, 1, 0], [1, 1, 0], [0, -1, 1]], [[1, 0], [-2, 0], [0, 1]]])
STEP_XOR = Network.from_matrices([[[5, -2, 0], [5, -2, 0], [-2, 3, 1]], [[5, 0], [5, 0], [-7, 1]]], ["step", "step"])
# Both 01 and 11 give just over 0.5, so this is OR.
STUCK_XOR = Mlp(
    (np.array([[2.83, -1.65], [-4.83, -4.44]]), np.array([[4.56], [-3.78]])),
    (np.array([-2.03, 0.68]), np.array([0.8])),
    ("tanh", "sigmoid"),
    ("a", "b"),
    ("y",),
)
MARKUP = ["</script><img src=x onerror=alert(1)>", '"$\\frac{a}$" &lt; --><b>', "${data} <i>y</i>"]
MARKED_UP = XOR.renamed(MARKUP[:2], MARKUP[2:])


def random_network(widths, density=0.6, largest=3):
    rng = np.random.default_rng(sum(widths))
    layers = []
    for rows, columns in pairwise(widths):
        entries = rng.integers(-largest, largest + 1, (rows + 1, columns)) * (rng.random((rows + 1, columns)) < density)
        layers.append(Layer.from_weights(entries[:-1], entries[-1], "relu"))
    inputs, outputs = (tuple(f"{word}[{i}]" for i in range(n)) for word, n in (("x", widths[0]), ("y", widths[-1])))
    return Network(tuple(layers), inputs, outputs)
