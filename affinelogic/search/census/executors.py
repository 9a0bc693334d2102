"""Where a census runs."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

from affinelogic.errors import AffineLogicError
from affinelogic.extras import require

CONNECT_SECONDS = 10


def local_processes(workers: int | None = None) -> Executor:
    """A pool whose processes end at Ctrl-C, and when this one is killed."""
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _end_with_parent)


@contextmanager
def dask_cluster(address: str) -> Iterator[Executor]:
    """The cluster of the scheduler at an address. Its workers need affinelogic."""
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AffineLogicError(f"can't reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)


def _end_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()
