"""Cubes, which are conjunctions of literals, and signed sums of them."""

Cube = list[int]
"""The literals that must all be true, in rising order. The empty cube is the constant 1."""
Term = tuple[int, Cube]
"""A coefficient and a cube. A list of terms stands for their sum."""
