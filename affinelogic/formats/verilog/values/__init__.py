"""Words of four-state bits, and Verilog's operators on them, as gates."""
