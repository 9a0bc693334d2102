"""Keeping a circuit's sums as integers, so that only the digits that something reads become gates."""
