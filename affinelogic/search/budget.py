"""Sharing work between methods, and stopping it.

A *task* is a generator that does a short slice of work and yields the effort that it took. Effort is counted, not
timed, so that a search takes the same course on a slow machine and a fast one. The clock can only stop it.
"""

import math
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

Result = TypeVar("Result")
Task = Generator[int, None, Result]

SECOND = 30_000_000
"""About the effort of one second. The unit is that of z3's resource limit."""


class Budget:
    """How long a search may go on: in time, in effort, and until Ctrl-C."""

    def __init__(self, seconds: float = math.inf, effort: float = math.inf) -> None:
        self.deadline = time.monotonic() + seconds
        self.effort = effort
        self.spent = 0
        self.interrupted = False

    @property
    def exhausted(self) -> bool:
        return self.interrupted or self.spent >= self.effort or time.monotonic() >= self.deadline

    def run(self, task: Task[Result], effort: float = math.inf) -> Result | None:
        """Return the task's result, or None if the budget, or the effort given to this task, runs out first."""
        limit = self.spent + effort
        try:
            while not self.exhausted and self.spent < limit:
                self.spent += next(task)
        except StopIteration as end:
            return end.value
        return None

    @contextmanager
    def ended_by_ctrl_c(self) -> Iterator[None]:
        """Make the first Ctrl-C exhaust the budget. A second one raises KeyboardInterrupt as usual."""
        usual = signal.getsignal(signal.SIGINT)
        if threading.current_thread() is not threading.main_thread() or not callable(usual):
            yield
            return

        def interrupt(*_: object) -> None:
            self.interrupted = True
            signal.signal(signal.SIGINT, usual)

        signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, usual)


def race(tasks: Iterable[Task[Result | None]]) -> Task[Result | None]:
    """Give the tasks equal effort until one returns something. Those that return None drop out."""
    spent = dict.fromkeys(tasks, 0)
    while spent:
        task = min(spent, key=spent.__getitem__)
        try:
            effort = next(task)
        except StopIteration as end:
            if end.value is not None:
                return end.value
            del spent[task]
        else:
            spent[task] += abs(effort)
            yield max(effort, 0)
    return None


def after(effort: int, task: Task[Result]) -> Task[Result]:
    """Start the task late in a race. A negative effort counts there, but is not charged to the budget."""
    yield -effort
    return (yield from task)


def awaiting(job: Callable[[], Result]) -> Task[Result]:
    """Make a task of a job that doesn't work in slices. It runs in a thread, so that the wait can be given up."""
    future: Future[Result] = Future()

    def work() -> None:
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    while wait([future], timeout=0.05).not_done:
        yield 0
    return future.result()


def at_most(effort: float, task: Task[Result]) -> Task[Result | None]:
    """Run the task, and give it up after some effort."""
    try:
        while effort > 0:
            spent = next(task)
            effort -= spent
            yield spent
    except StopIteration as end:
        return end.value
    return None
