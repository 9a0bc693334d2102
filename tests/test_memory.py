import pytest

import affinelogic as al
from affinelogic.errors import AffineLogicError
from affinelogic.memory import require_memory

resource = pytest.importorskip("resource")


def test_a_job_is_refused_only_beyond_the_limit_of_the_process(monkeypatch):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (2**29, 2**29))
    require_memory(2**28, "this job")
    with pytest.raises(AffineLogicError, match=r"this job would take over 1\.0 GB of memory, .* can have 0\.5 GB"):
        require_memory(2**30, "this job")


def test_without_a_limit_a_job_must_fit_the_computer(monkeypatch):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (resource.RLIM_INFINITY,) * 2)
    with pytest.raises(AffineLogicError, match="would take over"):
        require_memory(2**60, "this job")


def test_a_program_that_builds_gates_without_end_is_stopped(monkeypatch):
    def endless(a, b):
        while True:
            a, b = b, (a & b) ^ a.rotate_left(1)

    monkeypatch.setattr(resource, "getrlimit", lambda _: (2**25, 2**25))
    with pytest.raises(AffineLogicError, match="a circuit of over 65,537 gates would take"):
        al.circuit(endless, a=64, b=64)
