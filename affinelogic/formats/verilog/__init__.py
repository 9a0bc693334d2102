"""Verilog and SystemVerilog, by way of Yosys."""
