"""Evaluating a network quickly."""
