"""The passes from a source to circuits that map well, in the order in which they run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from affinelogic.compiler.extract.dropped_halves import with_dropped_sums, with_top_carries
from affinelogic.compiler.extract.factor import factor_ands
from affinelogic.compiler.extract.gates import extract_gates
from affinelogic.compiler.rewrite.chains import shorten_chains
from affinelogic.compiler.rewrite.equalities import compare_as_integers
from affinelogic.compiler.rewrite.limbs import compare_by_limbs
from affinelogic.compiler.rewrite.split import split_wide_gates
from affinelogic.compiler.rewrite.sums import rebuild_sums
from affinelogic.compiler.rewrite.window_outputs import regroup_xors
from affinelogic.logic.circuit import Circuit
from affinelogic.program.hints import Rewrite


@dataclass(frozen=True, eq=False)
class Rewritten:
    """A circuit, with the rewrites that led to it from the source."""

    circuit: Circuit
    rewrites: tuple[Rewrite, ...] = ()

    def then(self, stage: Callable[..., list[Rewrite]], *settings: int) -> Self:
        more = stage(self.circuit, *settings)
        return replace(self, circuit=more[-1].circuit, rewrites=(*self.rewrites, *more)) if more else self

    def extended_to(self, circuit: Circuit) -> Self:
        """Replace the last circuit by one with more gates, which no output reads."""
        if circuit is self.circuit:
            return self
        return replace(
            self, circuit=circuit, rewrites=(*self.rewrites[:-1], replace(self.rewrites[-1], circuit=circuit))
        )


def structures(circuit: Circuit) -> list[Rewritten]:
    """Find equal circuits of different structure, for cost to choose from. The likeliest comes first."""
    return [extract(circuit)]


def extract(circuit: Circuit) -> Rewritten:
    """Recover the wide gates, XORs, majorities and multiplexers that a netlist spells out in small gates."""
    return Rewritten(circuit).then(factor_ands).then(extract_gates)


def add_in_columns(source: Rewritten, reach: int, counter_span: int) -> Rewritten:
    """Rebuild each tree of adders as a compressor tree and one adder."""
    if not counter_span:
        return source
    whole = source.extended_to(with_dropped_sums(source.circuit))
    rebuilt = whole.then(rebuild_sums, reach, counter_span)
    return source if rebuilt is whole else rebuilt


def prepare(source: Rewritten, reach: int, restructure: bool) -> Rewritten:
    """Make every gate fit the number type. To restructure is also to compare as integers and to shorten chains."""
    source = source.then(compare_as_integers, reach).then(compare_by_limbs, reach) if restructure else source
    source = source.then(regroup_xors).then(split_wide_gates, reach)
    source = source.extended_to(with_top_carries(source.circuit))
    return source.then(shorten_chains, reach) if restructure else source
