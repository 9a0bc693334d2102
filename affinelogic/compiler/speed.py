"""Choose between plain Python and machine code for the compiler's kernels."""

from affinelogic.compiler.rehearsal import start_rehearsal
from affinelogic.jit import Function, quickest, will_fill_cache
from affinelogic.logic.circuit import Circuit

MOST_PLAIN_FANINS = 40
"""A circuit with no more is compiled without loading Numba."""
SECONDS_A_FANIN = 0.004
"""As plain Python, the kernels take about this long over all the mappings of a circuit."""


def is_large(circuit: Circuit) -> bool:
    return len(circuit.fanins) > MOST_PLAIN_FANINS


def run(function: Function, circuit: Circuit) -> Function:
    """Return the kernel to call for work on this circuit."""
    kernel = quickest(function, SECONDS_A_FANIN * len(circuit.fanins))
    if will_fill_cache(function):
        start_rehearsal()
    return kernel
