"""Recover comparisons that an optimiser has merged with the logic that reads them."""
