"""The hints: a certificate that a network computes its source, made of claims that can each be checked locally.

They lead from the source through rewritten circuits and a program of sums and ReLUs to the matrices. The checker
proves every claim, and trusts none. `formats/networks/stored_hints.py` says how they are stored.

A *cut* is a set of nodes to treat as free variables. A claim holds "over a cut" if it holds for every
value of those nodes, with every other node that it reaches replaced by its gate.
A cut of node 0 alone leaves only the inputs free. It asks the checker to read the value as plain logic, and to use SAT.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from affinelogic.logic.circuit import Circuit
from affinelogic.program.program import Lists, Program


@dataclass(frozen=True, eq=False)
class Rewrite:
    """One pass, which turned an old circuit into a new one. Inputs and outputs correspond by position."""

    circuit: Circuit
    """The new circuit."""
    images: NDArray[np.int64]
    """For each old node, the new literal that equals it, or -1."""
    cuts: Lists
    """For each old node, earlier old nodes, all with images, over which it equals its image. The new side stops at
    the images of the cut. An empty list stands for the node's own fan-ins. The bits of `words` need no cut, but
    see `new_adders`.
    A node that lists itself has no cut: it equals its image on every row of the inputs, which SAT shows."""
    words: Lists
    """Words of old literals, least significant first, that were rebuilt as column sums."""
    old_adders: NDArray[np.int64]
    """Rows of (word, adder, literal, column, sign). The rows of one adder, which are adjacent, claim that
    sum(sign * 2^column * literal) = 0 modulo 2^len(word). Those with sign 1 are its operands, which are its cut;
    those with sign -1 are its results. A word plus all of its adders leaves a sum of operands.
    An adder without operands is a relation among any signals, and is claimed over the inputs."""
    new_adders: NDArray[np.int64]
    """The same in the new circuit. The word's images plus these adders leave the images of the same operands,
    and two words with one value have the same bits. If the word's first bit has a cut, the operands may differ: both
    sums are then the same polynomial in the nodes of that cut."""


@dataclass(frozen=True, eq=False)
class Hints:
    """Everything between a source and its matrices."""

    rewrites: tuple[Rewrite, ...]
    """There is at least one, and the first starts from the source. Each circuit has the `signals` that survive."""
    program: Program
    births: NDArray[np.int64]
    """For each value, the layer from whose units it is first read out: 0 for inputs, 1 after the first matrix."""
    units: sparse.csr_array
    """One row for each unit of each matrix in order, outputs included: its activation as a combination of values.

    A row that is just one rectified value born in that layer is a unit that computes it. Any other row of a ReLU
    layer is a pass-through, and is never negative by interval arithmetic, where a value with a literal is 0 or 1.
    Replacing the unrectified values born in the layer before by their forms, until none is left, makes a unit's
    claimed input the same combination as its column of the matrix applied to the rows of that layer."""
