"""The kinds of cell that are offered to the mapper. A new kind is a module with a function `offer`, and a line here.

Sums of cubes, thresholds and parities are not offered, because there are too many: `map/cuts.py` grows them gate by
gate, and `cubes.py` and `sums.py` build the chosen ones.
"""

from affinelogic.compiler.cells import collapsed, exclusive, flat_outputs, late_parities, lookups, multiplexers, routes
from affinelogic.compiler.cells.arithmetic import (
    carries,
    conjunctions,
    functions,
    increments,
    lookahead,
    parities,
    symmetric,
    words,
)
from affinelogic.compiler.division import cell as division

KINDS = (
    division.offer,
    exclusive.offer,
    functions.offer,
    carries.offer,
    collapsed.offer,
    conjunctions.offer,
    flat_outputs.offer,
    increments.offer,
    late_parities.offer,
    lookups.offer,
    multiplexers.offer,
    routes.offer,
    lookahead.offer,
    parities.offer,
    symmetric.offer,
    words.offer,
)
"""`words` comes last, because it computes the integers that the others read."""
