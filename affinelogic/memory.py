"""Refuse a job that can't fit in memory, before it takes that memory."""

import math
import os
import sys

from affinelogic.errors import AffineLogicError

BYTES_A_GATE, BYTES_A_UNIT = 2500, 400
"""Large jobs were measured at 3,500 bytes or more for each gate, and 550 for each unit that a mapping estimates."""
BYTES_A_BUILT_GATE = 1000
"""Building a circuit takes 400 bytes a gate, and any use of it takes more than as much again."""


def require_memory(size: int, job: str) -> None:
    """Raise an error if a job, which needs at least so many bytes, can't have them."""
    if size > (limit := memory_limit()):
        raise AffineLogicError(
            f"{job} would take over {size / 2**30:.1f} GB of memory, and this process can have {limit / 2**30:.1f} GB"
        )


def memory_limit() -> float:
    """Return the bytes of the computer's memory, or of this process's limit if that is lower."""
    if sys.platform == "win32":  # the standard library can't ask there
        return math.inf
    import resource

    allowed, _ = resource.getrlimit(resource.RLIMIT_AS)
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return installed if allowed == resource.RLIM_INFINITY else min(allowed, installed)
