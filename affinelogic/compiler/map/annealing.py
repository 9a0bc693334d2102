"""Choose an option for each value in each layer, so that the outputs need the fewest units.

A *slot* is a value in one layer. Its option has a cost, and reads other values so many layers before. A pass-through is
an option like any other. So the cost is that of the whole network, and no choice can miss the deadline.

These kernels call each other, so Numba's cache needs them in one file.
"""

import numpy as np
from numpy.typing import NDArray

from affinelogic.jit import kernel, scalar_kernel

Array = NDArray[np.int64]

COST, DELAY, EARLIEST, FIRST_READ = range(4)
"""Columns of `options`. The values that an option reads are in `reads`, up to the FIRST_READ of the next."""
FIRST_OPTION, FIRST_LAYER, LAST_LAYER = range(3)
"""Columns of `values`, each of which comes after those that it reads. The last row only ends the options."""
OPTION, USES, PRICE = range(3)
"""Columns of `slots`. PRICE estimates what a first reader would add to the cost."""
NEVER = 1 << 40


@scalar_kernel
def sweep(values: Array, options: Array, reads: Array, slots: Array, trail: Array, noise: Array, share: int) -> None:
    """Give each slot in turn the option that costs least with some noise added.

    In the network, that cost is exact. Outside it, a slot passes `share` sixteenths of its estimate on to its readers.
    The last value reads the outputs. Its slot is always in the network once it has had its turn.
    """
    width, draws = len(slots) // len(values), 0
    for value in range(len(values) - 1):
        for layer in range(values[value, FIRST_LAYER], values[value, LAST_LAYER] + 1):
            slot = value * width + layer
            is_used, old = slots[slot, USES] > 0, slots[slot, OPTION]
            best, least, price = old, NEVER, 0
            if is_used:
                draws += 1
                price = _walk(options, reads, slots, trail, width, old, layer, -1, NEVER)
                least = price + noise[draws % len(noise)]
            for option in range(values[value, FIRST_OPTION], values[value + 1, FIRST_OPTION]):
                if options[option, EARLIEST] > layer or (is_used and option == old):
                    continue
                draws += 1
                cost, extra = options[option, COST], noise[draws % len(noise)]
                if is_used:
                    cost = _walk(options, reads, slots, trail, width, option, layer, 1, least - extra)
                for place in range(options[option, FIRST_READ], 0 if is_used else options[option + 1, FIRST_READ]):
                    read = reads[place] * width + layer - options[option, DELAY]
                    cost += 0 if slots[read, USES] else slots[read, PRICE]
                if cost + extra < least:
                    best, least, price = option, cost + extra, cost
            if is_used or value == len(values) - 2:
                slots[slot, USES] += not is_used
                _walk(options, reads, slots, trail, width, best, layer, 1, NEVER)
            slots[slot, OPTION], slots[slot, PRICE] = best, min(price * share >> 4, NEVER >> 16)


@kernel
def _walk(
    options: Array, reads: Array, slots: Array, trail: Array, width: int, option: int, layer: int, step: int, most: int
) -> int:
    """Add an option's cone to the network or take it away, and give its cost. With a limit, that is only a trial."""
    cost, done, size = options[option, COST], 0, 0
    while cost < most:
        for place in range(options[option, FIRST_READ], options[option + 1, FIRST_READ]):
            slot = reads[place] * width + layer - options[option, DELAY]
            slots[slot, USES] += step
            is_turned = slots[slot, USES] == (step > 0)
            trail[size], size = slot if is_turned else ~slot, size + 1
            cost += is_turned * options[slots[slot, OPTION], COST]
        while done < size and trail[done] < 0:
            done += 1
        if done == size:
            break
        option, layer, done = slots[trail[done], OPTION], trail[done] % width, done + 1
    for place in range(size if most < NEVER else 0):
        slots[max(trail[place], ~trail[place]), USES] -= step
    return cost
