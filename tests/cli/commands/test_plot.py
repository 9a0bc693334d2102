import sys
from functools import partial
from xml.etree import ElementTree

import pytest

from affinelogic import storage
from affinelogic.cli.commands.plot import Kind
from affinelogic.learn.perceptron import centred_perceptrons
from affinelogic.sources import read
from affinelogic.views.plots.kinds import KINDS
from tests.commands import invoke
from tests.matrices import gate
from tests.views.networks import MARKED_UP


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


plot = partial(invoke, "plot")


@pytest.mark.parametrize(
    ("name", "start"), [("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.html", b"<!doctype html>")]
)
def test_the_suffix_picks_the_format_and_the_file_is_reproducible(name, start, folder):
    contents = []
    for _ in range(2):
        result = plot("not", "-o", name)
        assert (result.exit_code, result.stdout) == (0, "")
        contents.append((folder / name).read_bytes())
    assert contents[0].startswith(start)
    assert contents[0] == contents[1]


def test_a_stored_network_with_markup_in_its_names_is_a_valid_svg(folder):
    storage.save(MARKED_UP, "stored.npz")
    assert plot("stored.npz", "-k", "network", "--title", "\x01 $\\bad{$ -->", "-o", "a.svg").exit_code == 0
    assert not [element for element in ElementTree.parse(folder / "a.svg").iter() if element.tag.endswith("img")]


def test_a_character_that_no_font_has_gets_one_warning(caplog):
    assert plot("not", "-k", "widths", "--title", "\U00013000\U00013001", "-o", "a.svg").exit_code == 0
    assert [message[:12] for message in caplog.messages] == ["No font here"]


def test_step_perceptrons_keep_their_lines_off_the_points(folder):
    hidden, output = centred_perceptrons(read("xor")).trace([[0, 0], [0, 1], [1, 0], [1, 1]])
    assert output.after.ravel().tolist() == [0, 1, 1, 0]
    assert hidden.before.all() and output.before.all()
    assert plot("xor", "--step", "-o", "a.html").exit_code == 0
    assert "then step" in (folder / "a.html").read_text(encoding="utf-8")


def test_a_stored_network_is_drawn_against_a_source(folder):
    storage.save(gate("or"), "mine.json")
    assert plot("mine.json", "--against", "xor", "-k", "table", "-o", "a.svg").exit_code == 0
    assert "1 of 4 rows is wrong" in (folder / "a.svg").read_text(encoding="utf-8")


def test_every_kind_is_an_option():
    assert list(Kind) == list(KINDS)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("xor -o old.jpg", "must be one of .svg, .png, .pdf, .html"),
        ("xor -k hidden -o old.html", "a page has all its parts"),
        ("xor --matrix 3 -o old.svg", "there is no matrix 3"),
        ("xor --matrix 1 -k regions -o old.svg", "add the kind matrices"),
        ("multiplier:16 -k schematic -o old.svg", "too large for a schematic"),
        ("missing.npz -o old.svg", "missing.npz: can't read the file"),
        ("missing.npz --step -o old.svg", "a network is drawn as it is"),
    ],
)
def test_a_refusal_leaves_the_old_file(arguments, message, folder):
    old = folder / arguments.split()[-1]
    old.write_text("old")
    result = plot(*arguments.split())
    assert (result.exit_code, old.read_text()) == (2, "old")
    assert message in result.stderr


def test_only_figures_need_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert '.[plot]"' in plot("xor", "-o", "a.svg").stderr
    assert plot("xor", "-o", "a.html").exit_code == 0
