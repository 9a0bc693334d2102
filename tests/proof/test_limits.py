import signal
from threading import Event

import pytest

from affinelogic.proof.limits import Deadline, GaveUp


def test_work_that_never_ends_is_stopped_at_the_deadline():
    stopped = Event()
    with pytest.raises(GaveUp):
        Deadline().within(0).run(stopped.wait, stopped.set)
    assert Deadline().run(lambda: 7, stopped.set) == 7


def test_ctrl_c_stops_the_work():
    stopped = Event()

    def work():
        stopped.wait(0.1)
        signal.raise_signal(signal.SIGINT)
        stopped.wait()

    with pytest.raises(KeyboardInterrupt):
        Deadline().run(work, stopped.set)
    assert stopped.is_set()
