import json
import shutil
from functools import partial
from pathlib import Path

import pytest

from affinelogic.search.census.lookup import DATA
from tests.commands import invoke

ONE_INPUT = {"inputs": 1, "head": "relu", "functions": {"0": 2, "1": 2}, "open": 0}


run = partial(invoke, "census")


def test_the_summary_in_tables_is_not_stale(tmp_path):
    data = shutil.copy(DATA, tmp_path)
    assert run(4, "-o", data, "--summary", tmp_path / "census.md").exit_code == 0
    assert (tmp_path / "census.md").read_bytes() == (Path(__file__).parents[3] / "tables/census.md").read_bytes()
    assert Path(data).read_bytes() == DATA.read_bytes()


def test_local_processes(tmp_path):
    result = run(1, "-o", tmp_path / "one.jsonl", "--jobs", 1, "--json")
    assert json.loads(result.stdout)["counts"][-1] == ONE_INPUT


def test_a_dask_cluster_on_loopback(tmp_path):
    from distributed import LocalCluster

    local = {
        "host": "127.0.0.1",
        "protocol": "tcp",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=1, threads_per_worker=2, processes=False, local_directory=tmp_path, **local) as cluster:
        result = run(1, "-o", tmp_path / "one.jsonl", "--dask", cluster.scheduler_address, "--json")
    assert json.loads(result.stdout)["counts"][-1] == ONE_INPUT


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((6,), "from 0 to 5 inputs"), ((2, "--timeout", 0), "above 0"), ((2, "--summary", "s.txt"), ".md")],
)
def test_bad_requests_write_nothing(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = run(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not list(tmp_path.iterdir())
