from concurrent.futures import ThreadPoolExecutor

import pytest

from affinelogic.errors import AffineLogicError
from affinelogic.search.census import lookup as census
from affinelogic.search.census.entry import Key, parse, unparse
from affinelogic.search.survey import survey

SMALL = [entry for entry in census.entries().values() if entry.inputs <= 2]


class Recording(ThreadPoolExecutor):
    def __init__(self):
        super().__init__(2)
        self.keys = []

    def submit(self, function, key, *arguments):
        self.keys.append(key)
        return super().submit(function, key, *arguments)


def test_a_killed_census_resumes_where_it_stopped(tmp_path):
    path = tmp_path / "census.jsonl"
    path.write_text(unparse(SMALL[:-2])[:-9])  # the last line is cut short
    with Recording() as executor:
        entries = survey(2, path, executor)
    assert sorted(executor.keys) == [entry.key for entry in SMALL[-3:]]
    assert sorted(entries) == SMALL
    assert path.read_text() == unparse(SMALL)


def test_results_are_saved_as_they_come(tmp_path):
    def stop(stage):
        raise KeyboardInterrupt

    path = tmp_path / "census.jsonl"
    with Recording() as executor, pytest.raises(KeyboardInterrupt):
        survey(0, path, executor, progress=stop)
    assert len(parse(path.read_text(), path)) == 1


def test_an_open_class_is_retried_only_with_more_time(tmp_path):
    path, xor = tmp_path / "census.jsonl", Key(2, 6, "linear")
    path.write_text(unparse(e._replace(lower_bound=1, timeout=50) if e.key == xor else e for e in SMALL))
    with Recording() as executor:
        survey(2, path, executor, timeout=50)
        assert executor.keys == []
        assert all(entry.proved for entry in survey(2, path, executor, timeout=60))
        assert executor.keys == [xor]


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"my": "data"}\n', "not a census file"), (unparse(SMALL[:2]) + "[1, 2]\n", ":4: this line is not")],
    ids=["foreign", "damaged"],
)
def test_other_files_are_refused_and_left_alone(tmp_path, text, message):
    path = tmp_path / "census.jsonl"
    path.write_text(text)
    with pytest.raises(AffineLogicError, match=message):
        survey(1, path)
    assert path.read_text() == text
