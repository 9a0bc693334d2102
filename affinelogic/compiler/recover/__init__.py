"""Arithmetic, recovered by its function from a netlist whose structure hides it."""
