import numpy as np
import pytest

import affinelogic as al
from affinelogic.errors import AffineLogicError
from affinelogic.formats.verilog import design as verilog
from affinelogic.logic.circuit import Op
from affinelogic.logic.cutting import Cut
from tests.circuits import reference
from tests.formats.verilog.designs import ALU, REGISTER_FILE, STATE_MACHINE
from tests.icarus import free_ports, needs_icarus, simulated, stepped
from tests.netlists import computes, read, watching


@needs_icarus
@pytest.mark.parametrize("text", [ALU, STATE_MACHINE, REGISTER_FILE], ids=["ALU", "state machine", "register file"])
@pytest.mark.slow
def test_designs_agree_with_icarus_cycle_by_cycle(tmp_path, text):
    circuit = read(tmp_path, "f.v", text)
    inputs, outputs = free_ports(circuit)
    rows = (np.random.default_rng(0).random((300, len(inputs))) < [0.9 if "_n" in x else 0.5 for x in inputs]) * 1
    expected = simulated(circuit, ["f.v"], rows, tmp_path, "negedge" if "negedge clk" in text else "posedge")
    network = al.compile(circuit)
    assert ["".join(map(str, row[: len(outputs)][::-1])) for row in network.run(rows)] == expected
    assert all(len(set(column)) == 2 for column in zip(*expected, strict=True))


BINARY = ["+", "-", "*", "/", "%", "&", "|", "^", "~^", "<<", ">>", "<<<", ">>>", "&&", "||"]
BINARY += ["<", "<=", ">", ">=", "==", "!=", "===", "!=="]
EXPRESSIONS = [
    *(f"{a} {op} {b}" for op in BINARY for a, b in ("st", "ts", "uv", "sv", ("s", "-3"))),
    *(f"{op}{a}" for op in ("-", "+", "~", "!", "&", "|", "^", "~&", "~|", "~^") for a in "su"),
    *(
        "s ** t",
        "u ** v",
        "2 ** u",
        "4'd8 ** {u, v}",
        "u / 4",
        "u % 8",
        "s / 2",
        "s % -4",
        "u >> -1",
        "u === 4'bx",
        "{u, 1'bx} != 6",
        "t ? s : v",
    ),
    *("u[v]", "u[v +: 2]", "u[t -: 3]", "u[t]"),
]


@needs_icarus
def test_every_operator_agrees_with_icarus(tmp_path):
    results = [(f"y{i}_{width}", width, text) for i, text in enumerate(EXPRESSIONS) for width in (3, 9)]
    ports = "".join(f", output [{width - 1}:0] {name}" for name, width, _ in results)
    body = "".join(f"assign {name} = {text};\n" for name, _, text in results)
    inputs = "input signed [3:0] s, input signed [2:0] t, input [3:0] u, input [1:0] v"
    circuit = read(tmp_path, "f.v", f"module f({inputs}{ports});\n{body}endmodule")
    rows = np.random.default_rng(0).integers(0, 2, (200, 13))
    ours = np.array([list(row) for row in stepped(circuit, rows)])
    theirs = np.array([list(row) for row in simulated(circuit, ["f.v"], rows, tmp_path)])
    wrong = ((ours != theirs) & (theirs != "x")).any(axis=0)[::-1]
    assert [name for name, differs in zip(circuit.outputs, wrong, strict=True) if differs] == []
    assert (theirs != "x").any(axis=0).all()


def test_an_adder_stays_full_adders(tmp_path):
    circuit = read(tmp_path, "f.v", "module f(input [7:0] a, b, output [8:0] y); assign y = a + b; endmodule")
    three_inputs = circuit.ops[np.diff(circuit.starts) == 3].tolist()
    assert (three_inputs.count(Op.XOR), three_inputs.count(Op.THRESHOLD), circuit.gate_count) == (7, 7, 16)


@pytest.mark.parametrize(
    "step", ["n = n + x[i];", "if (x[i]) n = n + 1;", "if (!x[i]) ; else n++;", "n = x[i] ? 1 + n : n;"]
)
def test_a_count_is_one_sum_however_it_is_written(tmp_path, step):
    text = f"""module f(input [9:0] x, output y); function [3:0] n(input [9:0] x); n = 0;
        for (int i = 0; i < 10; i++) {step} endfunction assign y = n(x) > 4; endmodule"""
    circuit = read(tmp_path, "f.v", text)
    assert computes(circuit, lambda *x: [sum(x) > 4])
    assert circuit.gate_count == 1


def test_ports_keep_their_order_indices_and_value(tmp_path):
    circuit = read(
        tmp_path, "f.v", "module f(output [1:0] y, input [5:4] z, input [0:1] a); assign y = a & z; endmodule"
    )
    assert (circuit.inputs, circuit.outputs) == (("z[4]", "z[5]", "a[-1]", "a[0]"), ("y[0]", "y[1]"))
    assert computes(circuit, lambda z4, z5, a1, a0: [z4 & a1, z5 & a0])
    assert "bit i of these words is named [-i]: a." in circuit.notes[0]


def test_state_is_named_after_its_register_and_the_clock_is_no_input(tmp_path):
    text = """module f(input d, clk, output [1:0] y);
        reg [1:0] r; assign y = r; always @(posedge clk) r <= {r, d}; endmodule"""
    circuit = read(tmp_path, "f.v", text)
    assert (circuit.inputs, circuit.outputs) == (("d", "r[0]", "r[1]"), ("y[0]", "y[1]", "next_r[0]", "next_r[1]"))
    assert circuit.notes == (
        "One step is a rising edge of 'clk', which is not an input.",
        "State with no initial value starts at 0: r[0], r[1].",
    )


def test_several_files_in_an_awkward_folder(tmp_path):
    folder = tmp_path / "設計 [1]; x"
    folder.mkdir()
    files = {
        "top.SV": """\ufeff`include "size.vh"\r\nmodule top(input logic [`TOP:0] a, output logic y);\r
            inner u(.*); endmodule\r\nmodule spare(input a, output y); assign y = a; endmodule""",
        "inner.v": """(* keep_hierarchy *) module inner(input [1:0] a, output y);
            reg rom [0:3]; initial $readmemb("rom.txt", rom); wire hit = rom[a]; assign y = !hit; endmodule""",
        "size.vh": "`define TOP 1\n",
        "rom.txt": "0 1 0 0\n",
    }
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    paths = [folder / "top.SV", folder / "inner.v"]
    circuit = verilog.read(paths, top="top")
    assert (circuit.name, circuit.initial_state) == ("top", ())
    assert computes(
        watching(circuit, [*circuit.output_literals, circuit.signals["u.hit"]]), lambda a, b: [a <= b, a > b]
    )
    with pytest.raises(
        AffineLogicError, match="any of spare, top could be the top module, or one that they use: inner;"
    ):
        verilog.read(paths)
    paths[1].write_text("module inner(input [1:0] a, output y);\n\nassign y = a & typo; endmodule")
    with pytest.raises(AffineLogicError) as error:
        verilog.read(paths, top="top")
    assert str(error.value) == f"{paths[1]}:3: use of undeclared identifier 'typo'"


@pytest.mark.parametrize(
    ("assignment", "function"),
    [
        ("{y[1:0], 1'b1} & a", lambda a, b, c: [a, a & b, a & b & c]),
        ("(y << 1) + a", lambda a, b, c: [a, a ^ b, c ^ (a | b)]),
    ],
)
def test_a_word_may_feed_itself_if_no_bit_does(tmp_path, assignment, function):
    text = f"module f(input [2:0] a, output [2:0] y); assign y = {assignment}; endmodule"
    assert computes(read(tmp_path, "f.v", text), function)


def test_an_array_may_have_negative_indices(tmp_path):
    text = """module f(input signed [1:0] a, output y);
        reg m [-2:1]; initial begin m[-2] = 1; m[-1] = 0; m[0] = 0; m[1] = 1; end assign y = m[a]; endmodule"""
    assert computes(read(tmp_path, "f.v", text), lambda low, sign: [low - 2 * sign in (-2, 1)])


def test_parameters_defines_and_include_folders(tmp_path):
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers" / "step.vh").write_text("`define STEP 1\n")
    text = """`include "step.vh"
        module f #(parameter W = 1, MODE = "up", parameter [39:0] BIG = 0) (input [W-1:0] a, output [W-1:0] y);
        localparam L = 1;
        `ifdef TWICE assign y = (MODE == "down" ? a - `STEP : a + `STEP) + `MORE + BIG[39]; `endif endmodule"""
    options = {"defines": {"TWICE": None, "MORE": 4}, "include_dirs": [tmp_path / "headers"]}
    circuit = read(tmp_path, "f.v", text, parameters={"W": 3, "MODE": '"down"', "BIG": 1 << 39}, **options)
    assert computes(circuit, lambda a, b, c: [a, b, 1 - c])
    for name in "LQ":
        with pytest.raises(AffineLogicError, match=f"has no parameter '{name}' to set; it has W, MODE, BIG"):
            read(tmp_path, "f.v", text, parameters={name: 3}, **options)


@pytest.mark.parametrize(
    "others",
    [
        "module bench; reg a = 0; wire y; f u(a, y); watch w(y); initial forever #5 a = $random; endmodule"
        " module watch(input y); always @(y) $display(y); endmodule",
        "module unused #(parameter N = 1) (); endmodule",
    ],
)
def test_the_top_module_is_found_among_benches_arrays_and_untaken_branches(tmp_path, others):
    text = """module flip(a, y); input a; output y; assign y = !a; endmodule
        module keep(input a, output y); assign y = a; endmodule
        module f(a, y,); input a; output [1:0] y; if (1) flip u[1:0](a, y); else keep u(a, y); endmodule """
    circuit = read(tmp_path, "f.v", text + others)
    assert circuit.name == "f"
    assert computes(circuit, lambda a: [not a, not a])


def test_a_v_file_may_be_systemverilog_or_use_its_keywords_as_names(tmp_path):
    (tmp_path / "old.v").write_text(
        "module old(input bit, logic, output final); assign final = bit & !logic; endmodule"
    )
    (tmp_path / "new.v").write_text("module f(input logic a, b, output logic y); old u(a, b, y); endmodule")
    assert computes(verilog.read([tmp_path / "old.v", tmp_path / "new.v"]), lambda a, b: [a > b])


def test_named_wires_are_signals(tmp_path):
    text = """module f(input a, b, c, output reg y); reg t; wire copy = t, unused = a ^ c;
        for (genvar i = 0; i < 1; i++) begin : stage wire \\odd+name = a & b; end
        always @* begin t = stage[0].\\odd+name ^ b; y = t | c; end endmodule"""
    circuit = read(tmp_path, "f.v", text)
    assert set(circuit.signals) == {"t", "copy", "stage[0].odd+name"}
    literals = [circuit.signals[name] for name in sorted(circuit.signals)]
    assert computes(watching(circuit, literals), lambda a, b, c: [b > a, a & b, b > a])


def test_a_named_wire_can_be_forced_even_when_its_files_are_gone(tmp_path):
    (tmp_path / "both.vh").write_text("`define BOTH (a & b)\n")
    (tmp_path / "one.hex").write_text("1")
    text = """`include "both.vh"
        module f(input a, b, output y, z, output reg w); wire p = `BOTH, q = a, spare = p; reg t, m[0:0];
        initial $readmemh("one.hex", m); assign y = p ^ `BOTH, z = q ^ a;
        always @* begin t = m[0]; t = t & a; w = t ^ a; end endmodule"""
    circuit = read(tmp_path, "f.v", text)
    for path in tmp_path.iterdir():
        path.unlink()
    for name, expected in {"p": [1, 0, 0], "q": [0, 1, 0], "t": [0, 0, 1], "spare": [0, 0, 0]}.items():
        assert reference(Cut.of(circuit, [name]).whole(), [[0, 0, 1]])[0, :3].tolist() == expected


def test_long_chains_need_no_deep_stack(tmp_path):
    links = "".join(f"wire w{i + 1} = w{i} ^ b;" for i in range(3001))
    terms = " ^ ".join(["b"] * 3000)
    circuit = read(tmp_path, "f.v", f"module f(input w0, b, output y); {links} assign y = w3001 ^ {terms}; endmodule")
    assert computes(circuit, lambda a, b: [a ^ b])


def test_foreign_comments_and_blanks(tmp_path):
    text = "// 回路\n".encode("shift_jis") + "module f(input a, output y);\u00a0assign y = !a; endmodule".encode()
    assert computes(read(tmp_path, "f.v", text), lambda a: [not a])


def test_a_latch_that_is_always_open_is_a_wire(tmp_path):
    text = "module f(input s, a, b, output reg y); always @* if (s) y = a; else if (!s) y = b; endmodule"
    assert computes(read(tmp_path, "f.v", text), lambda s, a, b: [a if s else b])


def test_warnings_reach_the_user(tmp_path):
    circuit = read(tmp_path, "f.v", "module f(input [1:0] a, output y);\nassign y = a[5];\nendmodule")
    assert "f.v:2: cannot refer to element 5" in circuit.notes[0]
