"""How to read the binary digits of an integer sum: all in one layer, or the high ones first."""

from functools import cache


@cache
def stages(total: int, widest: int) -> tuple[int, tuple[int, ...]]:
    """The units that it takes for a sum of 0 to `total`, and the lowest digit that each stage but the last reads.

    The last stage has a unit for each value that is left. An earlier one has two for each value of its digits, and
    one for the remainder. The plan has the fewest stages of at most `widest` units, and then the fewest units.
    """
    if total <= max(widest, 3):
        return total, ()
    plans = []
    for digit in range(total.bit_length() - 1, 0, -1):
        units = 2 * (total >> digit) + 1
        if units <= max(widest, 3):
            rest, later = stages((1 << digit) - 1, widest)
            plans.append((units + rest, (digit, *later)))
    return min(plans, key=lambda plan: (len(plan[1]), plan[0]))
