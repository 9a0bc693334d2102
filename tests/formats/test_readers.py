"""What holds for every netlist format, shown on one function: y = a and not b."""

import re
from itertools import permutations

import pytest
from typer.testing import CliRunner

import affinelogic as al
from affinelogic.cli.app import app
from affinelogic.errors import AffineLogicError
from affinelogic.formats.readers import format_of
from tests.circuits import reference
from tests.damage import damaged
from tests.netlists import computes, every_row, read

TEXTS = {
    "f.aag": "aag 3 2 0 1 1\n2\n4\n6\n6 2 5\ni0 a\ni1 b\no0 y\n",
    "f.bench": "INPUT(a)\nINPUT(b)\nOUTPUT(y)\nk = NOT(b)\ny = AND(a, k)\n",
    "f.blif": ".model f\n.inputs a b\n.outputs y\n.names a b y\n10 1\n.end\n",
    "f.cnf": "c a and not b\np cnf 2 2\n1 0\n-2 0\n",
    "f.pla": ".i 2\n.o 1\n.ilb a b\n.ob y\n.p 1\n10 1\n.e\n",
    "f.txt": "2 4\n2 1 1\n1 1\n\n1 1 1 2 INV\n2 1 0 2 3 AND\n",
}
RICHER = {
    "f.aag": "aag 5 1 1 1 2 1 1 1 1\n2\n4 10 4\n2\n6\n3\n1\n5\n7\n6 2 4\n10 7 5\nl0 q\nc\nend\n",
    "f.aig": "aig 4 1 1 1 2 1\n8 1\n6\n9\n\2\2\1\4i0 a\nc\n",
    "f.bench": "INPUT(a)\nOUTPUT(q)\nq = DFF(k)\nk = LUT 0x6 (a, q)\nv = vdd\n",
    "f.blif": ".model t\n.inputs a c\n.outputs y\n.subckt s p=a r=k\n.latch k y re c 1\n.exdc\n.names a y\n1 1\n.end\n"
    ".model s\n.inputs p\n.outputs r\n.names p \\\nr\n0 1\n.end\n",
    "f.cnf": "p cnf 3 3\n1 -2\n3 0 -1 0\nx1 2 0\n%\n0\n",
    "f.pla": "title\n.i 2\n.o 2\n.type fdr\n1- 1~\n00|0\n-\n01 01\n",
    "f.txt": "3 6\n1 1 2\n\n4 2 0 1 1 0 2 3 MAND\n1 1 1 4 EQ\n2 1 2 3 5 XOR\n",
}
PIECES = [*"0123 \n\n-~#\\.=(),|ay²\0\x85", "99999999999999999999", "1000", " 0 ", ".names", ".end", ".model", ".exdc"]


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n" + text.replace("\n", "  \n\n  ").replace(" ", "\t"),
        str.rstrip,
    ],
    ids=["clean", "Windows", "carriage returns", "tabs and blank lines", "no final line end"],
)
def test_files_as_people_save_them(tmp_path, name, saved):
    assert computes(read(tmp_path, name.upper(), saved(TEXTS[name])), lambda a, b: [a and not b])


@pytest.mark.parametrize("name", RICHER)
def test_the_compiled_network_is_the_circuit(tmp_path, name):
    circuit = read(tmp_path, name, RICHER[name].replace(".exdc\n.names a y\n1 1\n", "").replace("fdr", "f"))
    network = al.compile(circuit)
    assert network(every_row(circuit)).tolist() == reference(circuit, every_row(circuit)).tolist()
    assert (network.inputs, network.initial_state) == (circuit.inputs, circuit.initial_state)


def test_an_unknown_suffix_lists_the_known(tmp_path):
    with pytest.raises(AffineLogicError, match=r"f\.vhd: can't tell the format .* \.blif"):
        format_of(tmp_path / "f.vhd")


@pytest.mark.parametrize("name", RICHER)
@pytest.mark.parametrize("content", ["", "\n \n", b"\x89PNG\r\n"])
def test_empty_and_binary_files(tmp_path, name, content):
    with pytest.raises(AffineLogicError, match=rf"{name}:\d+: the file (is empty|is not UTF-8|ends where)"):
        read(tmp_path, name, content)


@pytest.mark.parametrize(("name", "other"), list(permutations(TEXTS, 2)))
def test_another_format_under_this_suffix(tmp_path, name, other):
    with pytest.raises(AffineLogicError, match=rf"{name}:\d+: "):
        read(tmp_path, name, TEXTS[other])


@pytest.mark.parametrize("name", TEXTS)
def test_a_cut_file_gives_one_message_and_leaves_the_output_alone(tmp_path, name):
    source, output = tmp_path / name, tmp_path / "kept.npz"
    source.write_text(TEXTS[name][: len(TEXTS[name]) // 3])
    output.write_text("kept")
    result = CliRunner().invoke(app, ["compile", str(source), "-o", str(output)])
    assert (result.exit_code, result.stdout, output.read_text()) == (2, "", "kept")
    assert re.fullmatch(rf"error: .*{name}:\d+: .*\n", result.stderr)


@pytest.mark.parametrize("name", RICHER)
def test_damaged_files_raise_only_our_error(tmp_path, name):
    verdicts = set()
    for text in damaged([RICHER[name], TEXTS.get(name, RICHER[name])], PIECES, count=300):
        try:
            circuit = read(tmp_path, name, text)
        except AffineLogicError as error:
            assert re.search(rf"{name}:\d+: ", str(error))
            verdicts.add("refused")
        else:
            assert len(set(circuit.inputs)) == len(circuit.inputs)
            assert len(set(circuit.outputs)) == len(circuit.output_literals)
            verdicts.add("read")
    assert verdicts == {"read", "refused"}


def test_a_suffix_that_two_formats_share(tmp_path):
    (tmp_path / "table.txt").write_text("0 1\n1 0\n")
    (tmp_path / "circuit.txt").write_text(TEXTS["f.txt"])
    (tmp_path / "netlist.json").write_text('{\n  "creator": "Yosys 0.23",\n  "modules": {}}')
    (tmp_path / "network.json").write_text("[[[1, 0], [0, 1]]]")
    names = "table.txt", "circuit.txt", "netlist.json"
    assert [format_of(tmp_path / name) for name in names] == ["table", "bristol", "yosys"]
    with pytest.raises(AffineLogicError, match="not a netlist from Yosys"):
        format_of(tmp_path / "network.json")
