"""The back end's entry point: from a program to layers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from affinelogic.network.layer import Layer
from affinelogic.network.precision import PRECISIONS, fits
from affinelogic.program.backend.emission import Emitted, emit
from affinelogic.program.backend.long_weights import with_long_weights_split
from affinelogic.program.backend.merging import with_pass_throughs_merged, with_twins_added
from affinelogic.program.backend.packing import pack
from affinelogic.program.backend.scheduling import Schedule, schedule
from affinelogic.program.backend.simplify import move_relus_to_head
from affinelogic.program.hints import Hints, Rewrite
from affinelogic.program.program import Program

PACKED_BITS = (10, 6, 3)
"""The sizes of pack to try. An unpacked bit is read out of values as large as its pack, and the next cell multiplies
them, so the largest size may not fit the number type. Ten bits is the most that float32 allows."""
MOST_UNITS_KEPT = 0.95
"""If merging leaves less than this share of the units, a second schedule is worth its time."""


def lay_out(program: Program, precision: str, reach: int) -> "Layout":
    """Simplify the program, schedule it in the fewest matrices and then the fewest units, and emit the matrices.

    No unit that only waits for its readers gets a range beyond `reach`, unless the depth forces it to.
    Ask the result whether it `fits`.
    """
    program = move_relus_to_head(program)
    return _emitted(program, precision, reach)


def as_written(program: Program, depth: int = 1) -> tuple[Layer, ...]:
    """Schedule and emit a program that is already as small as its maker wants it, in at least `depth` matrices."""
    program = program.in_order()
    return emit(program, schedule(program, 1, depth=depth, once=True)).layers


@dataclass(frozen=True, eq=False)
class Layout:
    """A program in layers."""

    program: Program
    schedule: Schedule
    emitted: Emitted
    precision: str
    reach: int
    unpacked: Program | None = None
    """The program before its bits were packed, if they were."""

    @property
    def units(self) -> int:
        return sum(layer.width for layer in self.layers[:-1])

    @property
    def layers(self) -> tuple[Layer, ...]:
        return self.emitted.layers

    @property
    def fits(self) -> bool:
        """Whether the layers are certain to be exact in the precision."""
        return fits(self, self.precision)

    def packed(self) -> "Layout | None":
        """A layout that fits, in which bits that wait long share units; None if there is none.

        It has no more layers and nearly always fewer units, but more non-zeros. It takes as long as `lay_out`.
        """
        for bits in (bits for bits in PACKED_BITS if 2 << bits <= self.reach):
            program = pack(self.program, self.schedule, bits)
            if program is None:
                break
            if (layout := _emitted(program, self.precision, self.reach)).fits:
                return replace(layout, unpacked=self.program)
        return None

    def merged(self) -> "Layout":
        """The same with pass-throughs merged wherever only their sum is read, if that still fits.

        Where many merge, the schedule was made with the wrong costs, so another is tried.
        """
        layouts = [self._merged()]
        is_misled = layouts[0].units < MOST_UNITS_KEPT * self.units
        if is_misled and (program := with_twins_added(self.unpacked or self.program, self.reach)):
            layout = _emitted(program, self.precision, self.reach)._merged()
            layouts += [layout] * layout.fits
        return min(layouts, key=lambda layout: layout.units)

    def _merged(self) -> "Layout":
        emitted = _split(with_pass_throughs_merged(self.emitted, self.program, self.reach), self.precision)
        return layout if (layout := replace(self, emitted=emitted)).fits else self

    def hints(self, rewrites: Sequence[Rewrite]) -> Hints:
        """The hints for these layers. The program's literals are those of the last rewrite's circuit."""
        return Hints(tuple(rewrites), self.program, self.emitted.births, self.emitted.units)


def _emitted(program: Program, precision: str, reach: int) -> Layout:
    times = schedule(program, reach)
    emitted = emit(program, times)
    return Layout(program, times, _split(emitted, precision), precision, reach)


def _split(emitted: Emitted, precision: str) -> Emitted:
    limits = PRECISIONS[precision]
    return with_long_weights_split(emitted, limits.largest) if limits.scales else emitted
