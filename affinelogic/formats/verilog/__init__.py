"""Verilog and SystemVerilog. slang parses and elaborates a design, and this package executes it on literals."""
