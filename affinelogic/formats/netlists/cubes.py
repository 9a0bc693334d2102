"""Cubes as BLIF and PLA files write them: for each input 1 (true), 0 (false) or - (either)."""

from collections.abc import Sequence

from affinelogic.logic.graph import Graph


def cube_literal(graph: Graph, inputs: Sequence[int], cube: str) -> int:
    """One AND gate, however wide."""
    return graph.and_([literal ^ (sign == "0") for literal, sign in zip(inputs, cube, strict=True) if sign != "-"])
