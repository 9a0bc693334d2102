"""Synthesis from a truth table."""
