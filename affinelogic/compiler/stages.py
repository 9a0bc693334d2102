"""The structural compiler's stages. `portfolio` runs them, with several efforts, in this order:

understand, add_in_columns, prepare, `Mapper.map`, lay_out, pack, multiply_out.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from affinelogic.compiler.cells.chosen import Mapping
from affinelogic.compiler.extract.dropped_halves import with_dropped_sums, with_top_carries
from affinelogic.compiler.extract.factor import factor_ands
from affinelogic.compiler.extract.gates import recognise
from affinelogic.compiler.map.lowering import lower
from affinelogic.compiler.map.sharing import with_shared_cubes
from affinelogic.compiler.rewrite.chains import shorten_chains
from affinelogic.compiler.rewrite.equalities import compare_as_integers
from affinelogic.compiler.rewrite.split import split_wide_gates
from affinelogic.compiler.rewrite.sums import rebuild_sums
from affinelogic.compiler.speed import is_large
from affinelogic.logic.circuit import Circuit
from affinelogic.network.network import Network
from affinelogic.network.precision import PRECISIONS
from affinelogic.program.emission import emit
from affinelogic.program.hints import Hints, Rewrite
from affinelogic.program.long_weights import with_long_weights_split
from affinelogic.program.packing import packed
from affinelogic.program.program import Program
from affinelogic.program.scheduling import Placement, place
from affinelogic.program.simplify import with_relu_outputs, with_twins_merged


@dataclass(frozen=True, eq=False)
class Rewritten:
    """A circuit, with the rewrites that led to it from the source."""

    circuit: Circuit
    rewrites: tuple[Rewrite, ...] = ()

    def then(self, stage: Callable[..., list[Rewrite]], *settings: int) -> Self:
        more = stage(self.circuit, *settings)
        return replace(self, circuit=more[-1].circuit, rewrites=(*self.rewrites, *more)) if more else self

    def extended_to(self, circuit: Circuit) -> Self:
        """The same with more gates, which no output reads."""
        if circuit is self.circuit:
            return self
        return replace(
            self, circuit=circuit, rewrites=(*self.rewrites[:-1], replace(self.rewrites[-1], circuit=circuit))
        )


class Layout(NamedTuple):
    """A program in layers. Outputs after the first `ports` are signals that the user wants to be able to read."""

    source: Rewritten
    program: Program
    placement: Placement
    ports: int


def understand(circuit: Circuit) -> Rewritten:
    return Rewritten(circuit).then(factor_ands).then(recognise)


def add_in_columns(source: Rewritten, reach: int, counter_span: int) -> Rewritten:
    if not counter_span:
        return source
    whole = source.extended_to(with_dropped_sums(source.circuit))
    rebuilt = whole.then(rebuild_sums, reach, counter_span)
    return source if rebuilt is whole else rebuilt


def prepare(source: Rewritten, reach: int, restructure: bool) -> Rewritten:
    source = source.then(compare_as_integers, reach) if restructure else source
    source = source.then(split_wide_gates, reach)
    source = source.extended_to(with_top_carries(source.circuit))
    return source.then(shorten_chains, reach) if restructure else source


def lay_out(source: Rewritten, mapping: Mapping, ports: int, sharing_steps: int = 0) -> Layout:
    inputs = len(source.circuit.inputs)
    cells = mapping.cells()
    if sharing_steps and is_large(source.circuit):
        cells = with_shared_cubes(source.circuit, cells, sharing_steps)
    program, circuit = lower(mapping, cells)
    program = with_relu_outputs(program, inputs, ports)
    program = with_twins_merged(program, inputs, mapping.reach)
    return Layout(source.extended_to(circuit), program, place(program, inputs, ports, mapping.reach), ports)


def pack(layout: Layout, reach: int, most_bits: int) -> Layout | None:
    inputs = len(layout.source.circuit.inputs)
    program = packed(layout.program, inputs, layout.ports, layout.placement, most_bits)
    if program is None:
        return None
    return layout._replace(program=program, placement=place(program, inputs, layout.ports, reach))


def multiply_out(layout: Layout, precision: str) -> Network:
    source, program, placement, ports = layout
    program = replace(program, outputs=program.outputs[:ports])
    emitted = emit(program, len(source.circuit.inputs), placement)
    if PRECISIONS[precision].scales:
        emitted = with_long_weights_split(emitted, PRECISIONS[precision].largest)
    rewrites = tuple(replace(rewrite, circuit=_ports_only(rewrite.circuit, ports)) for rewrite in source.rewrites)
    hints = Hints(rewrites, program, emitted.births, emitted.units)
    return Network(emitted.layers, source.circuit.inputs, source.circuit.outputs[:ports], hints=hints)


def _ports_only(circuit: Circuit, ports: int) -> Circuit:
    return replace(circuit, outputs=circuit.outputs[:ports], output_literals=circuit.output_literals[:ports])
