import gc
import signal

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def with_ctrl_c():
    """A shell's background job ignores Ctrl-C, and the tests that press it would then never end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def with_rare_garbage_collection():
    """Each full collection would walk through all the tests and the libraries that they import."""
    gc.set_threshold(100_000)


@pytest.fixture(scope="session", autouse=True)
def without_rehearsal():
    """The workers keep every core busy, so a second process for each would only compile the same kernels again."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("affinelogic.compiler.speed.start_rehearsal", lambda: None)
        yield


@pytest.fixture
def without_rewiring(monkeypatch):
    """Leave out the local search, which would take most of the time of a test that is about something else."""
    monkeypatch.setattr("affinelogic.compiler.rewire.rewiring.MOST_UNITS", 0)
