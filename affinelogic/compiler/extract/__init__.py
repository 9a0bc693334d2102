"""Gates and adders, extracted from a netlist by their structure."""
