"""Hot loops, written once: plain Python for a small job, cached machine code for a large one.

Mark every function of a hot loop with `@kernel`, and call the outermost through `quickest` or `compiled`.
Numba is imported only then. It notices edits to the outermost function's file alone, so keep a
kernel and those that it calls in one file.
"""

import atexit
import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

LOAD_SECONDS = 0.5
"""Plain Python does this much work before cached machine code is loaded, which takes about as long."""
COMPILE_SECONDS = 2.5
"""The same until a large job has filled the cache. Compiling takes longer, but serves every later run too."""
MOST_PLAIN_SECONDS = 10.0
"""Many small jobs, or one that was underestimated, get this long in all. That is about as long as compiling takes."""
SLOW_SECONDS = 20.0
"""Machine code does this much of plain Python's work in under half a second, and Ctrl-C can wait for that."""
_POLL_SECONDS = 0.1  # on Windows, only a wait that ends lets Ctrl-C through

_unregistered: list[Callable[..., Any]] = []
_scalar: set[Callable[..., Any]] = set()
_loaded: set[Callable[..., Any]] = set()
_plain_seconds = 0.0


def kernel(function: Function) -> Function:
    """Let compiled kernels call this function. It stays an ordinary Python function."""
    _unregistered.append(function)
    return function


def scalar_kernel(function: Function) -> Function:
    """Mark an outermost kernel that gains nothing from vector instructions. Without them it compiles sooner."""
    _scalar.add(function)
    return kernel(function)


def compiled(function: Function, when: bool = True) -> Function:
    """Return the kernel as machine code that releases the GIL, or the plain function unless `when` holds."""
    return cast(Function, _dispatcher(function)) if when else function


def quickest(function: Function, seconds: float) -> Function:
    """Return the kernel in the form that suits a job which would take about so many seconds as plain Python.

    Both forms must give the same result. So the kernel may not rely on overflow, and it reads and writes its arrays
    of one or two dimensions by single elements, because plain Python gets them as memory views.
    """
    if is_plain(function, seconds):
        return cast(Function, partial(_run_plain, function))
    _loaded.add(function)
    return compiled(function) if seconds < SLOW_SECONDS else cast(Function, partial(_run_slow, compiled(function)))


def is_plain(function: Callable[..., Any], seconds: float) -> bool:
    """Say whether this job and the plain work of the process so far are both too short to pay for machine code."""
    if max(_plain_seconds, seconds) < LOAD_SECONDS:
        return function not in _loaded and not (_loaded and _is_cached(function))  # only the first is slow to load
    is_short = seconds < COMPILE_SECONDS and _plain_seconds < MOST_PLAIN_SECONDS
    return is_short and not _loaded and not _is_cached(function)


def has_long_job() -> bool:
    """Say whether the process has needed machine code, or has worked as plain Python for over a second."""
    return bool(_loaded) or _plain_seconds > COMPILE_SECONDS / 2


def will_fill_cache(function: Callable[..., Any]) -> bool:
    """Say whether the kernel has yet to be compiled, and will then be kept."""
    return _dispatcher(function).stats.cache_path is not None and not _is_cached(function)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _run_plain(function: Callable[..., Any], *arguments: Any) -> Any:
    global _plain_seconds
    start = time.thread_time()
    result = _with_views(function)(*map(_view, arguments))
    _plain_seconds += time.thread_time() - start
    return np.asarray(result) if isinstance(result, memoryview) else result


def _view(argument: Any) -> Any:
    """Python indexes a memory view three times as fast as an array, and gets its own integers from it."""
    return argument.data if isinstance(argument, np.ndarray) and argument.ndim <= 2 else argument


@cache
def _with_views(function: Callable[..., Any]) -> Callable[..., Any]:
    """Copy a function, so that the arrays that it makes itself are memory views too."""
    makers = dict.fromkeys(("zeros", "empty"), lambda *arguments: _view(np.zeros(*arguments)))
    return FunctionType(function.__code__, function.__globals__ | {"np": SimpleNamespace(**vars(np) | makers)})


def _run_slow(dispatcher: Any, *arguments: Any) -> Any:
    """Compile in this thread, as Python would crash if it ended while another thread was inside LLVM."""
    from numba import typeof

    dispatcher.compile(tuple(map(typeof, arguments)))
    return _run_in_thread(dispatcher, *arguments)


def _run_in_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    """Leave this thread free to act on Ctrl-C. An interrupted call runs on unheeded, until it or the program ends."""
    future: Future[Any] = Future()

    def work() -> None:
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(_POLL_SECONDS)
    return future.result()


@cache
def _is_cached(function: Callable[..., Any]) -> bool:
    """Look for Numba's index of the kernel, which is stale if its source is newer. A wrong answer only costs time."""
    source = Path(function.__code__.co_filename)
    return any(index.stat().st_mtime >= source.stat().st_mtime for index in _indexes(function))


def _indexes(function: Callable[..., Any]) -> list[Path]:
    folder, source = _dispatcher(function).stats.cache_path, Path(function.__code__.co_filename)
    return list(Path(folder).glob(f"{source.stem}.{function.__name__}-*.nbi")) if folder else []


def _renew(function: Callable[..., Any]) -> None:
    """An upgrade gives every source a new date, but Numba accepts the old index of one whose text is the same."""
    with suppress(OSError):
        if _dispatcher(function).stats.cache_hits and not _is_cached(function):
            for index in _indexes(function):
                index.touch()


@cache
def _dispatcher(function: Callable[..., Any]) -> Any:
    import numba
    from numba.extending import register_jitable

    while _unregistered:
        # Counting references to the arrays of each call would take most of a small function's time. Only one that
        # makes arrays needs it, and Numba refuses to compile any other that does.
        callee = _unregistered.pop()
        register_jitable(_nrt=bool({"zeros", "empty"} & {*callee.__code__.co_names}), no_cfunc_wrapper=True)(callee)
    try:
        dispatcher = numba.njit(function, cache=True, nogil=True, no_cfunc_wrapper=True)
    except RuntimeError:  # neither the package's folder nor the user's cache folder is writable
        _watch_compilation("no folder is writable to keep it in, so set NUMBA_CACHE_DIR to one")
        return numba.njit(function, nogil=True, no_cfunc_wrapper=True)
    _watch_compilation("later runs reuse it")
    atexit.register(_renew, function)
    return dispatcher


@cache
def _watch_compilation(afterwards: str) -> None:
    """Tell the user of the first compilation, and turn Numba's vectoriser off during that of a scalar kernel."""
    from numba.core import config, event

    vectorises = config.LOOP_VECTORIZE

    class Notice(event.Listener):
        given = False

        def on_start(self, started: Any) -> None:
            if started.data["dispatcher"].py_func in _scalar:
                config.LOOP_VECTORIZE = False
            if not self.given:
                self.given = True
                logging.getLogger("affinelogic").warning("Preparing machine code for this computer; %s.", afterwards)

        def on_end(self, ended: Any) -> None:
            if ended.data["dispatcher"].py_func in _scalar:
                config.LOOP_VECTORIZE = vectorises

    event.register("numba:compile", Notice())
