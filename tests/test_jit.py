import _thread
import math
import os
import threading
from types import SimpleNamespace

import numpy as np
import pytest

import affinelogic as al
from affinelogic import jit
from affinelogic.jit import compiled


def test_a_small_job_gets_the_plain_function():
    assert compiled(abs, when=False) is abs


def test_a_kernel_runs_where_no_cache_can_be_kept(caplog):
    def double(number):
        return 2 * number

    double.__code__ = double.__code__.replace(co_filename="/no/such/folder/kernels.py")
    assert compiled(double)(21) == 42
    assert "set NUMBA_CACHE_DIR" in caplog.text


@pytest.fixture
def fresh(monkeypatch):
    """The state of a process that has run no kernel yet."""
    monkeypatch.setattr(jit, "_loaded", set())
    monkeypatch.setattr(jit, "_plain_seconds", 0.0)
    return monkeypatch


@pytest.mark.parametrize(
    ("seconds", "is_cached", "plain"), [(0.1, True, True), (1, True, False), (1, False, True), (10, False, False)]
)
def test_machine_code_is_compiled_for_larger_jobs_than_it_is_loaded_for(fresh, seconds, is_cached, plain):
    fresh.setattr(jit, "_is_cached", lambda _: is_cached)
    assert jit.is_plain(abs, seconds) == plain


def test_an_index_that_numba_accepts_counts_as_cached_from_then_on(fresh, tmp_path):
    (index := tmp_path / "index.nbi").touch()
    os.utime(index, (0, 0))
    fresh.setattr(jit, "_indexes", lambda _: [index])
    fresh.setattr(jit, "_is_cached", jit._is_cached.__wrapped__)
    for hits in (0, 1):
        fresh.setattr(jit, "_dispatcher", lambda _, hits=hits: SimpleNamespace(stats=SimpleNamespace(cache_hits=hits)))
        jit._renew(compiled)
        assert jit._is_cached(compiled) == bool(hits)


@pytest.mark.parametrize("source", ["adder:12", "shift_left:16"])
@pytest.mark.slow
def test_plain_python_and_machine_code_give_the_same_proved_network(fresh, source):
    fresh.setattr(jit, "LOAD_SECONDS", math.inf)
    plain = al.compile(source)
    assert not jit._loaded
    fresh.setattr(jit, "LOAD_SECONDS", 0)
    fresh.setattr(jit, "COMPILE_SECONDS", 0)
    machine = al.compile(source)
    assert jit._loaded
    for ours, theirs in zip(plain.layers, machine.layers, strict=True):
        assert np.array_equal(ours.matrix.toarray(), theirs.matrix.toarray())


def test_ctrl_c_does_not_wait_for_a_slow_kernel(fresh):
    released, finished = threading.Event(), []

    def deaf():
        _thread.interrupt_main()
        finished.append(released.wait(30))

    deaf.compile = lambda signature: None
    fresh.setattr(jit, "_dispatcher", lambda function: function)
    with pytest.raises(KeyboardInterrupt):
        jit.quickest(deaf, 10 * jit.SLOW_SECONDS)()
    assert not finished
    released.set()
