"""Gates, adders and integers, recovered from a netlist."""
