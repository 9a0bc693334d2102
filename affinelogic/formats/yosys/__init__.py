"""Netlists in the JSON that Yosys writes, of single gates or of cells on whole words."""
