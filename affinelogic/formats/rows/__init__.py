"""Rows of inputs and outputs, typed or in files."""
