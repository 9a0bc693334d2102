"""On the first run, a second process prepares the machine code for rewiring while this one prepares the mapper's.

Numba compiles one function at a time in a process. The two share only its cache, so if the second process fails, this
one compiles those kernels itself when it needs them.
"""

import atexit
import sys
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from affinelogic.jit import core_count

if TYPE_CHECKING:
    from subprocess import Popen

_SCRIPT = "import sys; sys.path[:] = sys.argv[1:]; from affinelogic.compiler.rewire import annealing as a; a.rehearse()"
"""The first statement makes the process import the same copy of the package, and nothing else from its folder."""

_started: "list[Popen[bytes]]" = []


@cache
def start_rehearsal() -> None:
    """Start the second process, once. It is stopped when this one ends."""
    from subprocess import DEVNULL, Popen

    if core_count() < 2 or not sys.executable or getattr(sys, "frozen", False):  # a frozen program would run itself
        return
    with suppress(OSError):
        command = [sys.executable, "-c", _SCRIPT, *map(str, sys.path)]
        _started.append(process := Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL))
        atexit.register(process.wait)
        atexit.register(process.kill)  # the last to be registered runs first


def await_rehearsal() -> None:
    for process in _started:
        process.wait()
