"""Constructs on which synthesis tools and simulators part, and those of SystemVerilog. Each is one module's body."""

import numpy as np
import pytest

from tests.icarus import disagreements, free_ports, needs_icarus, simulated, stepped
from tests.netlists import read

RING = "logic [1:0] s = 0, n; always @(posedge clk) s <= n; assign o = s;"

AS_ICARUS = {
    "unique": "always_comb begin o = 9; unique case (i[1:0]) 0: o = 1; 1: o = i; endcase end",
    "priority": "always_comb begin o = 9; priority casez (i[2:0]) 3'b1??: o = 1; 3'b?1?: o = 2; endcase end",
    "full_case": "always @* begin o = 7; case (i[1:0]) // synopsys full_case\n 0: o = i; 1: o = 0; endcase end",
    "parallel_case": "always @* begin o = 0; (* parallel_case *) case (1'b1) i[0]: o = 1; i[1]: o = 2; endcase end",
    "translate_off": "always @* begin o = i; // synopsys translate_off\n o = ~i; // synopsys translate_on\n end",
    "x in a condition": "always @* if (i[1:0] != 2'b1x) o = 1; else if (!(i / i[7:6])) o = 2; else o = 3;",
    "x in a case": """wire [1:0] s = i[0] ? 2'bx1 : i[2:1]; always @* case (s) 1: o = 1; 2'bx1: o = 2;
        default: o = 3; endcase""",
    "z inside": "wire t = i[0] ? 1'bz : i[1]; assign o = {t === 1'bz, t === 1'bx, t | i[2]};",
    "two-state": "bit [3:0] b; always @* begin b = i[7] ? 'x : i[3:0]; o = b + 1; end",
    "negative indices": "reg [7:0] m[-4:3]; initial for (int j = -4; j < 4; j++) m[j] = j + 20; assign o = m[i[2:0]];",
    "part writes": """reg [7:0] r; reg [0:7] u; wire signed [3:0] s = i[7:4];
        always @* begin r = 5; r[s +: 3] = i; u = 3; u[i[7:5] -: 2] = s; o = {r, u}; end""",
    "set before clear": """reg q = 0; assign o = q; wire set = i[0], clear = i[1];
        always @(posedge clk or posedge set or posedge clear) if (set) q <= 1; else if (clear) q <= 0;
        else q <= i[2];""",
    "asynchronous load": "initial o = 0; always @(posedge clk, negedge i[0]) if (!i[0]) o <= i[7:4]; else o <= o + 1;",
    "runs on reset too": """reg a = 0, b = 0; assign o = {a, b};
        always @(posedge clk, posedge i[0]) begin if (i[0]) a <= 0; else a <= i[1]; b <= a; end""",
    "synchronised reset": """reg r = 0; initial o = 0; always @(posedge clk) r <= &i[1:0];
        always @(posedge clk, posedge r) if (r) o <= 0; else o <= o + 1;""",
    "tested clock": "initial o = 0; always @(posedge clk, posedge i[0]) if (i[0]) o <= 1; else if (clk) o <= o + i;",
    "blocking registers": """reg [7:0] a = 1, b = 2; always @(posedge clk) begin a = a + i; b = a ^ b;
        end assign o = {a, b};""",
    "blocking resets": """reg a = 0, b = 0, c = 0; wire w = !a; assign o = {a, b, c}; always @(posedge clk) c <= w ^ c;
        always @(posedge clk, posedge i[0]) if (i[0]) a = 0; else a <= i[1];
        always @(posedge clk, posedge i[0]) if (i[0]) b = 1; else b <= a;""",
    "two ports": """reg [3:0] m[0:1]; initial begin m[0] = 1; m[1] = 2; end assign o = {m[0], m[1]};
        always @(posedge clk) if (i[0]) m[i[1]] <= i[7:4]; always @(posedge clk) if (!i[0]) m[0] <= m[1];""",
    "mixed pipeline": """reg [3:0] p; initial p[3:1] = 0; always @* p[0] = i[0]; assign o = p; integer k;
        always @(posedge clk) for (k = 1; k < 4; k = k + 1) p[k] <= p[k - 1];""",
    "unreachable gap": RING + "always_comb case (s) 0: n = 1; 1: n = i[0] ? 2 : 0; 2: n = 0; endcase",
    "reachable gap": """reg [1:0] s = 0; always @(posedge clk) s <= s + i[7];
        always @* case (s) 0: o = i; 1: o = ~i; 2: o = o; endcase""",
    "gap with <=": "reg s = 0; always @(posedge clk) s <= i[7]; always @* if (s) o <= i; else o <= o;",
    "delays": """wire [7:0] w; reg [7:0] v; assign #1 w = 0; initial o = 0; always @(i) #0 v = ~i;
        always @(posedge clk) begin o <= 1; if (i[0]) o <= #1 v; end""",
    "inner inout": """wire [7:0] w; inner u(i, w); assign o = w;
        endmodule module inner(inout [7:0] a, b); assign b = ~a;""",
    "gap on inputs": "always_comb case (i[1:0]) 0: o = i; 1: o = 7; endcase",
    "gap in a function": RING
    + "function [1:0] g(input [1:0] x); case (x) 0: g = 2; 2: g = 0; endcase endfunction assign n = g(s);",
    "complete by logic": """always @* if (i[3:0] < i[7:4]) o = 1; else if (i[3:0] == i[7:4]) o = 2;
        else if (i[3:0] > i[7:4]) o = 4;""",
    "guarded temporary": "reg t; always @* begin o = 0; if (i[0]) t = i[1]; if (i[0] & i[2]) o = t; end",
    "nonblocking logic": "reg [7:0] t; always @* begin o <= t + 1; t <= ~i; end",
    "blocks that feed each other": "reg a, b; always @* begin a = i[0]; o = {b, a}; end always @* b = a ^ i[1];",
    "shared counter": """integer k; reg [7:0] a, b; assign o = {a, b};
        always @(i) for (k = 0; k < 8; k = k + 1) a[k] = i[7 - k]; always @(i) for (k = 0; k < 8;
        k = k + 1) b[k] = !i[k];""",
    "open loops": """integer k; reg [7:0] v; always @(i) begin
        o = 0; v = i; while (v) begin v = v >> 1; o = o + 1; end repeat (i[1:0]) o = o * 3;
        for (k = 0; k < i[7:5]; k = k + 1) o = o + k; end""",
    "loops that end by logic": """integer k; reg [4:0] v; always @(i) begin
        o = 0; for (k = 7; k >= 0; k = k - 1) if (i[k]) begin o = k; k = -1; end
        v = i; while (v >= 5) v = v - 5; o[15:8] = v; end""",
    "reset tied off": "wire r = 0; initial o = 0; always @(posedge clk, posedge r) if (r) o <= 0; else o <= o + i;",
    "conditional sums": """reg [3:0] n, c = 0; reg signed [4:0] s; assign o = {c, s, n}; always @(i) begin n = i; s = 0;
        for (int k = 0; k < 4; k++) begin if (i[k + 4]) begin if (i[7 - k]) n++; end else n = n - 3;
        s = i[k] ? s : $signed(i[7:5]) + s; end end
        always @(posedge clk) if (i[0]) c <= c + 1; else if (i[1]) c <= c - n;""",
    "recursion": """function automatic [7:0] ones(input [7:0] x, input integer n);
        if (n == 0) ones = 0; else ones = ones(x >> 1, n - 1) + x[0]; endfunction assign o = ones(i, 8);""",
    "return": """function automatic int first(input [7:0] x); for (int k = 0; k < 8; k++) if (x[k]) return k; return -1;
        endfunction assign o = first(i);""",
    "task": """task swap(inout [3:0] a, output [3:0] b, input [3:0] c); begin b = a; a = c; end endtask
        reg [3:0] p, q; always @(i) begin p = i[3:0]; swap(p, q, i[7:4]); o = {q, p}; end""",
    "compound assignments": "always @* begin o = i; o += 3; o <<= 1; o[3:0] ^= i[7:4]; o--; end",
    "structures": """typedef struct packed { logic [2:0] high; logic [4:0] low; } pair; pair p; logic [1:0][3:0] w;
        assign p = i; assign w = i; assign o = {w[i[0]], p.low, p.high};""",
    "gates and wired nets": """wand a; wor b; supply1 v; wire c, d, e; assign a = i[0], a = i[1], b = i[2], b = i[3];
        nand #1 (c, i[4], i[5], v); not (d, e, i[6]); assign o = {a, b, 1'b0, d, e};""",
    "tables from reals": """reg [7:0] m[0:15]; initial for (int k = 0; k < 16; k++) m[k] = $rtoi(100 * $sin(k / 3.0));
        assign o = m[i[3:0]] + $clog2(9) + $bits(i);""",
    "checks and messages": """initial o = 0; always @(posedge clk) begin o <= i; if (o == 1 && o == 2) $finish;
        assert (i == i) else $error("never"); end""",
}

IN_PYTHON = {
    "enumerations": (
        """typedef enum logic [1:0] {A, B = 2, C} kind; kind k; always_comb k = kind'(i[0] ? B : i[1] ? C : A);
        assign o = k;""",
        lambda i: 2 if i & 1 else 3 if i & 2 else 0,
    ),
    "break and continue": (
        "always_comb begin o = 0; foreach (i[k]) begin if (k == 6) continue; if (i[k]) break; o++; end end",
        lambda i: 7 - (i & 63).bit_length() if i < 128 else 0,
    ),
    "do while": (
        "always_comb begin o = i[2:0]; do o = {o[2:0], 1'b0}; while (o[3]); end",
        lambda i: {4: 0, 5: 4, 6: 0, 7: 0}.get(i & 7, i * 2 & 15),
    ),
    "inside": (
        "always_comb case (i) inside [3:9], 8'b1???_0000: o = 1; default: o = 2 * (i inside {1, [250:$]}); endcase",
        lambda i: 1 if 3 <= i <= 9 or i & 0x8F == 0x80 else 2 * (i == 1 or i >= 250),
    ),
    "streaming": (
        "assign o[7:0] = {<<{i}}; assign o[15:8] = {<<4{i}};",
        lambda i: int(f"{i:08b}"[::-1], 2) | (i * 257 >> 4 & 255) << 8,
    ),
    "counting": (
        "assign o = {4'($countones(i)), $onehot(i), $onehot0(i), i ==? 8'b1x};",
        lambda i: i.bit_count() * 8 + (i.bit_count() == 1) * 4 + (i.bit_count() <= 1) * 2 + (i in (2, 3)),
    ),
    "patterns": (
        """localparam logic [3:0] T[4] = '{7, 1, 2, 9}; typedef struct { logic [3:0] a, b; } pair; pair p;
        logic [3:0] m[2:0];
        always_comb begin p = '{b: T[i[1:0]], a: 5}; m = '{0: p.b, default: p.a}; o = {m[2], m[0]}; end""",
        lambda i: 0x50 + [7, 1, 2, 9][i & 3],
    ),
    "packed patterns": (
        """logic [0:1][1:0] a; logic [1:0][1:0] b, c; assign a = '{0: i[1:0], 1: 2'd1}, b = '{0: i[1:0], 1: 2'd1};
        assign c = '{2{i[3:2]}}; union packed { logic [3:0] n; logic [1:0][1:0] p; } u;
        assign u = i[7:4], o = {u.p[1], a, b, c};""",
        lambda i: (i >> 6) << 12 | (i & 3) << 10 | 0x140 | (i & 3) << 4 | (i >> 2 & 3) * 5,
    ),
    "interfaces and packages": (
        """link l(); assign l.data = i; user u(l, o); assert property (@(posedge clk) i |=> $past(i)) else $error;
        endmodule package p; localparam K = 3; function automatic [7:0] add(input [7:0] x, y = K);
        return x + y; endfunction
        endpackage interface link; logic [7:0] data; modport in(input data); endinterface
        module user import p::*; (link.in l, output [15:0] y); assign y = add(l.data);""",
        lambda i: i + 3 & 255,
    ),
}


def module(folder, body):
    return read(folder, "f.sv", f"module top(input clk, input [7:0] i, output logic [15:0] o);\n{body}\nendmodule\n")


@needs_icarus
@pytest.mark.parametrize("name", AS_ICARUS)
def test_a_construct_agrees_with_icarus(tmp_path, name):
    circuit = module(tmp_path, AS_ICARUS[name])
    rows = np.random.default_rng(0).integers(0, 2, (80, len(free_ports(circuit)[0])))
    expected = simulated(circuit, ["f.sv"], rows, tmp_path)
    assert disagreements(circuit, stepped(circuit, rows), expected)[:4] == []
    assert len({row for row in expected if "x" not in row}) > 1


@pytest.mark.parametrize("name", IN_PYTHON)
def test_a_construct_that_icarus_lacks(tmp_path, name):
    body, function = IN_PYTHON[name]
    rows = [[0, *(i >> bit & 1 for bit in range(8))] for i in range(256)]
    assert [int(row, 2) for row in stepped(module(tmp_path, body), rows)] == [function(i) for i in range(256)]


@pytest.mark.parametrize(
    ("name", "state"),
    [
        ("unreachable gap", ["s[0]", "s[1]"]),
        ("gap in a function", ["s[0]", "s[1]"]),
        ("complete by logic", []),
        ("guarded temporary", []),
        ("set before clear", ["q", "was_clear"]),
    ],
)
def test_there_is_no_more_state_than_a_simulator_needs(tmp_path, name, state):
    circuit = module(tmp_path, AS_ICARUS[name])
    assert list(circuit.inputs[len(free_ports(circuit)[0]) :]) == state


def test_held_values_and_stored_x_are_noted(tmp_path):
    assert "hold their values, as state: o." in " ".join(module(tmp_path, AS_ICARUS["reachable gap"]).notes)
    assert "store some 0 or 1: o." in " ".join(module(tmp_path, "always @(posedge clk) o <= 9 / i;").notes)


@needs_icarus
@pytest.mark.parametrize(("bounds", "limits"), [("0:7", ""), ("7:0", ""), ("0:7", ", 6, 1"), ("1:8", ", 2")])
def test_readmem_agrees_with_icarus(tmp_path, bounds, limits):
    (tmp_path / "rom.hex").write_text("// words\n0A/* two */b_c\r\n@4 7 Ff 1x\n")
    body = f'reg [7:0] m[{bounds}]; initial $readmemh("rom.hex", m{limits}); assign o = m[i[2:0]];'
    circuit, rows = module(tmp_path, body), [[0, i & 1, i >> 1 & 1, i >> 2, 0, 0, 0, 0, 0] for i in range(8)]
    expected = simulated(circuit, ["f.sv"], rows, tmp_path)
    assert stepped(circuit, rows) == [word.replace("x", "0") for word in expected]
