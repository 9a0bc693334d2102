"""Rewiring: local search on the units of a finished network, with the don't-cares of each."""
