"""Choose between plain Python and machine code for the compiler's kernels."""

from affinelogic.compiler.rehearsal import start_rehearsal
from affinelogic.jit import COMPILE_SECONDS, Function, has_long_job, quickest, will_fill_cache
from affinelogic.logic.circuit import Circuit

MOST_PLAIN_FANINS = 40
"""A circuit with no more is compiled without loading Numba."""
SECONDS_A_FANIN = 0.004
"""As plain Python, the kernels take about this long over all the mappings of a circuit."""


def is_large(circuit: Circuit) -> bool:
    return len(circuit.fanins) > MOST_PLAIN_FANINS


def run(function: Function, circuit: Circuit) -> Function:
    """Return the kernel to call for work on this circuit.

    A circuit of middling size would wait too long for all the machine code at once. So its first run prepares that of
    rewiring, and its second that of the mapper.
    """
    seconds = SECONDS_A_FANIN * len(circuit.fanins)
    if has_long_job() and will_fill_cache(function) and not _needs_rehearsal():
        seconds = max(seconds, COMPILE_SECONDS)
    kernel = quickest(function, seconds)
    if has_long_job() and will_fill_cache(function) and _needs_rehearsal():
        start_rehearsal()
    return kernel


def _needs_rehearsal() -> bool:
    from affinelogic.compiler.rewire.miter import judge

    return will_fill_cache(judge)  # the second process compiles this one last
