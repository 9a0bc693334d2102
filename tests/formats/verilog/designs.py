"""Small Verilog designs that several tests read."""

ALU = """
module alu(input [7:0] a, b, input [3:0] op, output reg [7:0] y, output reg carry, output zero);
  assign zero = y == 0;
  always @* begin
    carry = 0;
    casez (op)
      0: {carry, y} = a + b;
      1: {carry, y} = a - b;
      2: y = a & b;
      3: y = a | ~b;
      4: y = a ^ b;
      5: y = a << b[2:0];
      6: y = $signed(a) >>> b[3:0];
      7: y = a[3:0] * b[3:0];
      4'b100?: y = op[0] ? a < b : $signed(a) < $signed(b);
      default: y = {a[3:0], b[7:4]};
    endcase
  end
endmodule"""

STATE_MACHINE = """
module lock(input clk, rst_n, input [1:0] key, output open, output reg [2:0] errors = 5);
  localparam IDLE = 1, ONE = 2, TWO = 4, OPEN = 8;
  reg [3:0] state = IDLE;
  assign open = state == OPEN;
  always @(posedge clk or negedge rst_n)
    if (!rst_n) state <= IDLE;
    else case (state)
      IDLE: if (key == 3) state <= ONE;
      ONE: state <= key[0] ? TWO : IDLE;
      TWO: state <= key[1] ? OPEN : IDLE;
      default: if (key == 0) state <= IDLE;
    endcase
  always @(posedge clk) if (open) errors <= 0; else if (state != IDLE && key != 3) errors <= errors + 1;
endmodule"""

REGISTER_FILE = """
module registers(input clk, we, low, input [2:0] wa, ra, rb, input [3:0] wd, output [3:0] a, output reg [3:0] b = 0);
  reg [3:0] file [1:7];
  integer i;
  initial for (i = 1; i < 8; i = i + 1) file[i] = 2 * i + 1;
  assign a = ra ? file[ra] : 0;
  always @(negedge clk) begin
    if (we) file[wa] <= wd;
    if (low) file[ra][1:0] <= ~wd[3:2];
    b <= rb ? file[rb] : 0;
  end
endmodule"""
