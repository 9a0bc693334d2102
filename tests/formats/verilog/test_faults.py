import pytest

from affinelogic.errors import AffineLogicError
from affinelogic.formats.verilog.execution import control
from tests.circuits import reference
from tests.damage import damaged
from tests.formats.verilog.designs import ALU, REGISTER_FILE, STATE_MACHINE
from tests.netlists import read

DOUBLING = "module m0(input a, output y); assign y = a; endmodule" + "".join(
    f"\nmodule m{i + 1}(input a, output y); m{i} u(a, t), v(t, y); endmodule" for i in range(40)
)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("assign y = a +;", ":2: syntax error"),
        ("assign y = a; /*", ":4: syntax error: block comment unclosed"),
        ("assign y = a; assign y = b;", ":2: 'y' has two drivers, here and at line 2"),
        ("assign y = a & b; assign y = 0;", ":2: 'y' has two drivers, here and at line 2"),
        ("assign y = a & y;", ":2: a combinational loop: 'y' depends on itself"),
        ("wire p; assign y = p & a;", ":2: 'p' is used here, but nothing drives it"),
        ("wire p = ~p; assign y = p & a;", ":2: a combinational loop: 'p' depends on itself"),
        ("missing u(a, y);", ":2: unknown module 'missing'"),
        ("always @* if (a) r = b;", ":2: 'r' is a level-sensitive latch"),
        ("reg s; always @(posedge a) s <= r; always @(posedge b) r <= s;", ":2: several clocks: .* 'b'"),
        ("reg s; always @(posedge a) s <= b; always @(negedge a) r <= s;", ":2: several clocks: .*falling edge of 'a'"),
        (
            "always @(posedge a or posedge b) r <= !r;",
            ":2: several clocks: a rising edge of 'a' and a rising edge of 'b'",
        ),
        ("wire gated = a & b; always @(posedge gated) r <= !r;", ":2: the clock 'gated' is gated, derived or undriven"),
        ("wire w = a & b; always @(posedge a) r <= w;", ":2: the clock 'a' is also used as data"),
        ("always @(posedge a or negedge a) r <= b;", ":2: several clocks: .*falling edge of 'a'"),
        ("always @(posedge a or b) r <= b;", ":2: this clocked block also waits for 'b'"),
        ("wire c; assign #2 c = a; always @(posedge c) r <= b;", ":2: this assignment delays the clock"),
        ("always @(posedge a) #1 r <= b;", ":2: .* waits inside a block"),
        ("always @* r = #1 b;", ":2: .* waits inside a block"),
        ("always @(posedge a) begin r <= #1 0; if (b) r <= 1; end", ":2: 'r <= 1' is overruled by an earlier"),
        ("reg c; always @* c <= a; always @(posedge c) r <= b;", ":2: this assignment delays the clock"),
        ("assign (strong0, highz1) y = a;", ":2: this driver can be z"),
        ("bit m[2]; always @* begin m = '{a, b}; m.reverse(); r = m[0]; end", ":2: the method 'reverse'"),
        ('always @* begin r = a; $sformat(r, "%b", b); end', ":2: the result of .sformat is not supported"),
        ("wire c = a ^ b; always @* case (c) 0: r = b; endcase", ":2: 'r' is a level-sensitive latch"),
        (
            "reg s; wire w = !s; always @(posedge a, posedge b) if (b) {r, s} <= {w, 1'b0}; else r <= s;",
            ":2: a race: a rising edge of 'b' loads 'r'",
        ),
        ("always @(a) r = a & b;", ":2: 'b' is missing from the sensitivity list"),
        ("function g(input x); g = x & b; endfunction assign y = g(a);", ":2: 'b' is read only inside a function"),
        ("function g(input x); if (x) g = 1; endfunction assign y = g(a) & g(b);", ":2: 'g.g' can keep its value"),
        ("reg t; always @* begin r = t; t = a; end", ":2: 't' is read before its block assigns it"),
        ("reg t; always @* t = 0; always @* if (!t) r = a; else r = b;", ":2: 't' stays x"),
        ("reg s; always @(posedge a) s = b; always @(posedge a) r <= s;", ":2: a race: .* assigns 's' with ="),
        ("reg s; wire w = !s; always @(posedge a) begin s = b; r <= w; end", ":2: a race: .* assigns 's' with ="),
        ("always @(posedge a) r <= b; always @(posedge a) r <= !b;", ":2: 'r' has two drivers"),
        ("always @(posedge a) r <= b; always @* r = b;", ":2: 'r' has two drivers"),
        (
            """reg s; wire c = s & b; always @(posedge a) s <= !s;
        always @(posedge a, posedge c) if (c) r <= 0; else r <= 1;""",
            ":3: the asynchronous control 'c' mixes registers and inputs",
        ),
        (
            "reg s; always @(posedge a) s <= !s; always @* case (b) 0: r = s; endcase",
            ":2: 'r' is a level-sensitive latch",
        ),
        ("always_latch case (a) 1: r = b; endcase", ":2: 'r' is a level-sensitive latch"),
        ("initial begin r = 0; #5 r = 1; end", ":2: .* waits inside a block"),
        ("initial r = a;", ":2: the initial value of 'r' is not a constant"),
        ("wire [1:0] w = {a, b}; assign y = w[0:1];", ":2: range of selection .* is reversed"),
        ("initial r = 1; always @* begin r = a; $mine(b); end", ":2: unknown system name '.mine'"),
        ("wire p; assign y = p === 1'bz;", ":2: 'p' is used here, but nothing drives it"),
        ("assign y = $random;", ":2: '.random' is not supported"),
        ("real v; always @* begin v = a; r = v > 0.5; end", ":2: 'v > 0.5' is not supported"),
        ("always @* force r = a;", ":2: 'force r = a;' is not supported"),
        ("bufif1 (y, a, b);", ":2: the primitive 'bufif1' is not supported"),
        ("assign a = b; assign y = a;", ":2: the input 'a' has two drivers"),
        (
            "always @* begin r = 0; for (int i = 0; i < {32{a}}; i++) r = !r; end",
            ":2: the inputs can keep this loop going",
        ),
        ("always @* begin r = a; for (bit [1:0] i = 0; i < 4; i++) r = a; end", ":2: .* its counter wraps around"),
        ("always @* begin r = a; while (1) r = a; end", ":2: .* does a loop never end"),
        (
            "function automatic g(input x); g = g(x); endfunction assign y = g(a);",
            ":2: calls are nested beyond the limit",
        ),
        ("assign y = `ONE;", ":2: .* can be defined with -D"),
        ('`include "none.vh"', ":2: can't include 'none.vh'.* -I"),
        ("assign y = a ? b : 1'bz;", ":2: 'y' can be z"),
        ("wire [1<<21:0] w = a; assign y = w;", ":2: .* bits in 'w' are more than the limit"),
        (
            "reg m [0:1<<29]; always @(posedge a) m[b] <= b; assign y = m[b];",
            ":2: .* bits in 'm' are more than the limit",
        ),
        ("assign y = ^({2000{a, b}} * {2000{b, a}});", ":2: .* gates, by estimate, are more than the limit"),
    ],
)
def test_faults(tmp_path, monkeypatch, body, message):
    monkeypatch.setattr(control, "MAX_ITERATIONS", 5000)
    monkeypatch.setattr(control, "MAX_OPEN_ITERATIONS", 20)
    register = "reg r; assign y = r;" * (" r " in body)
    with pytest.raises(AffineLogicError, match=f"f.v{message}"):
        read(tmp_path, "f.v", f"module f(input a, b, output y); {register}\n{body}\nendmodule")


@pytest.mark.parametrize(
    ("text", "top", "message"),
    [
        ("", None, "f.v:1: the file is empty"),
        ("module f(input a, output y); f u(a, y); endmodule", None, "f.v:1: infinitely recursive instantiation"),
        (f"// é\n/* é */ § {ALU}", None, "f.v:2: Verilog outside comments is ASCII, but this line has '§'"),
        (".model m\n.inputs a\n", None, "f.v:1: syntax error"),
        ("module f(inout p, output y); assign y = p; endmodule", None, "f.v:1: 'p' is an inout"),
        ("module bench; reg a; initial a = 0; endmodule", None, "f.v:1: the module 'bench' has no outputs"),
        (ALU, "cpu", "f.v: there is no module 'cpu'; there are alu"),
        (ALU + ALU, None, "f.v:.* duplicate definition of 'alu'"),
        ("module f #(parameter W) (output [W:0] y); endmodule", None, "a value with -G"),
        (DOUBLING, None, "instances are more than the limit"),
    ],
)
def test_files_with_no_design(tmp_path, text, top, message):
    with pytest.raises(AffineLogicError, match=message):
        read(tmp_path, "f.v", text, top=top)


def test_damaged_files_raise_only_our_error(tmp_path):
    for text in damaged([STATE_MACHINE, REGISTER_FILE], [*" 01~!&-", "clk", "'bx", "'bz", "\n"], count=60):
        try:
            circuit = read(tmp_path, "f.v", text)
        except AffineLogicError as error:
            assert "f.v:" in str(error)
        else:
            assert reference(circuit, [[0] * len(circuit.inputs)]).shape == (1, len(circuit.outputs))
