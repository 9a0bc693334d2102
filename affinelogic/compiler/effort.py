"""The choices of one attempt, and the order in which other choices are tried."""

from typing import Any, NamedTuple


class Effort(NamedTuple):
    structure: int = 0
    """Which of the source's structures is mapped."""
    most_units: int = 14
    """The size of the largest cell that may be made by merging gates into an AND or a table."""
    most_sum_units: int = 6
    """The same for an XOR, a threshold or a gate that reads only those, whose cubes multiply much faster."""
    most_critical_units: int = 0
    """The same for the gates behind the outputs that have come last so far, if it is more."""
    most_cubes: int = 0
    """The size of the largest cell that may be made by collapsing a gate's whole cone."""
    layer_price: int = 40
    """The most units that one offered cell may spend to save itself a layer."""
    tables: bool = True
    """Whether a window may be looked up as a table even if its gates are few."""
    counter_span: int = 6
    """How many columns a counter may take. With 0, trees of adders stay as they are."""
    restructure: bool = True
    """Whether equalities become thresholds, and long chains are cut into blocks."""
    inline: bool = False
    """Whether a cube may hold a threshold or a parity of its own layer."""
    beam: int = 6
    """The sums of cubes that are kept for each node. Half as many cost about 1% in units, in a third of the time."""


class Strategy(NamedTuple):
    changes: tuple[dict[str, Any], ...]
    """Each is made in turn to the best effort so far. The first is tried on every structure."""
    slacks: tuple[int, ...]
    """For each effort, the percentages of layers that may be added to save units."""
    patience: int
    """How many times the usual work it may take."""


BALANCED = Strategy(
    (
        {},
        {"most_units": 8, "most_sum_units": 4},
        {"most_critical_units": 40},
        {"tables": False},
        {"most_cubes": 256},
        {"most_sum_units": 14},
        {"layer_price": 6},
        {"most_sum_units": 9},
        {"most_units": 5},
        {"layer_price": 16},
        {"restructure": False},
        {"counter_span": 0},
        {"counter_span": 1},
    ),
    slacks=(0, 12, 25, 40, 60, 100, 150, 210),
    patience=1,
)
BEFORE_ANNEALING: tuple[dict[str, Any], ...] = (
    {"most_units": 8, "most_sum_units": 4, "most_critical_units": 0, "inline": True},
    {"most_units": 14, "most_sum_units": 6, "most_critical_units": 0, "inline": True},
    {"most_units": 14, "most_sum_units": 14, "most_critical_units": 40, "inline": True, "beam": 16},
)
"""Annealing chooses among the cuts of all efforts, so it gains even from those that would lose on their own."""
BRIEF = BALANCED._replace(changes=BALANCED.changes[:4])
"""For a function of few inputs, whose best network nearly always comes from its truth table."""
SHALLOWEST = Strategy(
    (
        {"most_units": 14, "most_sum_units": 14, "layer_price": 40},
        {"counter_span": 3},
        {"layer_price": 4096},
        {"counter_span": 6},
        {"most_cubes": 2048, "layer_price": 4096},
        {"most_units": 48},
        {"most_sum_units": 48},
        {"restructure": False},
        {"most_units": 256, "most_sum_units": 256},
        {"most_cubes": 1 << 15, "layer_price": 1 << 15},
        {"most_units": 1024, "most_sum_units": 1024},
    ),
    slacks=(0,),
    patience=12,
)
SMALLEST = Strategy(
    (
        {"most_units": 6, "most_sum_units": 4},
        {"layer_price": 6},
        {"layer_price": 2},
        {"layer_price": 0},
        {"counter_span": 1},
        {"most_units": 14},
        {"most_units": 3, "most_sum_units": 3},
        {"counter_span": 0},
        {"restructure": False},
    ),
    slacks=(0, 10, 30, 100, 1000),
    patience=6,
)
