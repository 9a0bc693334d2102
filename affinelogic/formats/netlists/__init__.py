"""Gate-level netlists."""
