"""The passes from a source to circuits that map well, in the order in which they run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Self

import numpy as np

from affinelogic.compiler.division.array import Division
from affinelogic.compiler.division.guess import FEWEST_BITS, Divided, guess_operands
from affinelogic.compiler.division.recovery import hollowed, recover_divisions
from affinelogic.compiler.effort import Effort
from affinelogic.compiler.extract.adders import AdderTrees, ColumnSum
from affinelogic.compiler.extract.dropped_halves import with_dropped_sums, with_top_carries
from affinelogic.compiler.extract.factor import factor_ands
from affinelogic.compiler.extract.gates import extract_gates
from affinelogic.compiler.extract.inner_carries import bypass_carries, kept_gates
from affinelogic.compiler.recover.adders.branches import merge_branches
from affinelogic.compiler.recover.adders.carries import recover_ripples
from affinelogic.compiler.recover.adders.full_adders import pair_adders
from affinelogic.compiler.recover.adders.sum_bits import recover_adders
from affinelogic.compiler.recover.chains import recover_chains
from affinelogic.compiler.recover.comparisons.merged import recover_comparisons
from affinelogic.compiler.recover.counts import recover_counts
from affinelogic.compiler.recover.decompose import decompose_tables
from affinelogic.compiler.recover.multiples import recover_triples
from affinelogic.compiler.recover.products import complete_outputs, recover_products
from affinelogic.compiler.recover.quotients import recover_quotients
from affinelogic.compiler.recover.thresholds import recover_thresholds
from affinelogic.compiler.resynthesis.slices import share_slices
from affinelogic.compiler.resynthesis.sweeping import sweep
from affinelogic.compiler.rewrite.chains import shorten_chains
from affinelogic.compiler.rewrite.cofactors import select_cofactors
from affinelogic.compiler.rewrite.equalities import compare_as_integers
from affinelogic.compiler.rewrite.limbs import compare_by_limbs
from affinelogic.compiler.rewrite.ripple import spell_as_ripples
from affinelogic.compiler.rewrite.split import split_wide_gates
from affinelogic.compiler.rewrite.sums import rebuild_sums
from affinelogic.compiler.rewrite.window_outputs import regroup_xors
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import gates_of
from affinelogic.program.hints import Rewrite

MOST_RECOVERED_NODES = 60_000
"""Recovery takes about 50 microseconds a gate, and larger circuits are generated ones that hide nothing."""
MOST_WRITTEN_GATES = 20_000
"""A larger source in which a quarter of the gates are not ANDs is a cipher or the like, which no optimiser has seen."""
MOST_RIPPLED_GATES = 3000
"""A second mapping of a circuit this small is quick."""
LARGE_DIVISION = 500
"""An array of more gates, which is one of about 13 bits, does far better as one cell than in any other way."""
MOST_FULL_ADDERS = 100
"""A sum that takes more is never best as full adders, so an effort that asks for them repeats the first."""
REBUILT_GATES_AN_ADDER = 6
"""Products that replace so many gates for each XOR or majority that is left leave little else to recover."""
COVER_WIDTH = 2.5
"""ANDs of more fan-ins than this on average are the cubes of lookup tables."""
FEWEST_CARRIES, GATES_A_CARRY = 6, 80
"""A circuit has adders worth a search if so many of its gates, and one in so many, are majorities or thresholds."""
LEAST_GAIN = 0.85
"""A structure that recovers no word is mapped too only if it has less than this share of the fan-ins."""
MOST_SWEPT_AS_WRITTEN = 5000
"""Sweeping finds more among a netlist's own small gates, but is several times as quick on the extracted ones."""


@dataclass(frozen=True, eq=False)
class Rewritten:
    """A circuit, with the rewrites that led to it from the source."""

    circuit: Circuit
    rewrites: tuple[Rewrite, ...] = ()
    divisions: tuple[Division, ...] = ()
    """The arrays of gates that become one cell each. A circuit that has any is ready to map, and is left as it is."""

    def then(self, stage: Callable[..., list[Rewrite]], *settings: object) -> Self:
        more = stage(self.circuit, *settings)
        if not more:
            return self
        return replace(self, circuit=more[-1].circuit, rewrites=(*self.rewrites, *more))

    @cached_property
    def sums(self) -> tuple[Self, list[ColumnSum]]:
        """The circuit with the sum bits that it had dropped, and the words that its trees of adders compute."""
        whole = self.extended_to(with_dropped_sums(self.circuit))
        sums = AdderTrees(whole.circuit).sums()
        freed = whole.then(bypass_carries, sums := complete_outputs(whole.circuit, sums))
        return (whole, sums) if freed is whole else (freed, AdderTrees(freed.circuit).sums())

    def images_of(self, literals: Sequence[int]) -> list[int]:
        """Follow literals of the source through the rewrites. One that has no image becomes negative."""
        for rewrite in self.rewrites:
            literals = [x if x < 0 else int(rewrite.images[x >> 1]) ^ x & 1 for x in literals]
        return list(literals)

    def extended_to(self, circuit: Circuit) -> Self:
        """Replace the last circuit by one with more gates, which no output reads."""
        if circuit is self.circuit:
            return self
        return replace(
            self, circuit=circuit, rewrites=(*self.rewrites[:-1], replace(self.rewrites[-1], circuit=circuit))
        )


def with_divisions(circuit: Circuit, plain: Rewritten, reach: int) -> Rewritten | None:
    """Give the structure in which long divisions and square roots are cells, if the circuit has any."""
    noted = [(a, b) for a, b in circuit.divided if len(a) >= FEWEST_BITS and b]
    guessed = [] if noted else guess_operands(plain.circuit)
    if not noted and not guessed:
        return None
    if not noted and (written := circuit.as_written()).node_count != circuit.node_count:
        plain = extract(written)  # the solver can't see into collected sums
    source = prepare(plain, reach, False)
    divided = [Divided((source.images_of(a), source.images_of(b))) for a, b in noted] or guessed
    if any(literal < 0 for (a, b), _ in divided for literal in (*a, *b)):
        return None
    rewrites, divisions = recover_divisions(source.circuit, divided, reach)
    return Rewritten(rewrites[-1].circuit, (*source.rewrites, *rewrites), tuple(divisions)) if divisions else None


def is_mostly_division(divided: Rewritten, plain: Rewritten) -> bool:
    """Say whether so little of a large circuit is left beside its divisions that no other structure can win."""
    rest = np.count_nonzero(hollowed(divided.circuit, divided.divisions).ops > Op.INPUT)
    return bool(plain.circuit.gate_count > LARGE_DIVISION + 2 * rest)


def structures(circuit: Circuit, plain: Rewritten | None = None) -> list[Rewritten]:
    """Find equal circuits of other structures, for cost to choose from. The likeliest is first, the plain last."""
    plain = plain or extract(circuit)
    if circuit.gate_count > MOST_WRITTEN_GATES and 4 * np.count_nonzero(circuit.ops != Op.AND) > circuit.node_count:
        return [plain]
    if _is_all_products(plain):
        return [plain]
    recovered, *others = _recovered(circuit, plain)
    if recovered is plain:  # merging can hide a tree of adders, so it comes second
        recovered = plain = _swept(circuit, plain)
    if plain.circuit.gate_count <= MOST_RIPPLED_GATES:
        others.append(_extracted(plain, spell_as_ripples))
    others.append(_extracted(recovered, recover_quotients))
    found = (_extracted(recovered, recover_chains, share_slices), *others, recovered)
    distinct = {tuple(gates_of(each.circuit)): each for each in found if each is not plain}
    return [*distinct.values(), plain]


def _recovered(circuit: Circuit, plain: Rewritten) -> list[Rewritten]:
    """Recover arithmetic by its function. The likeliest result is first, and is `plain` if that would gain little."""
    if plain.circuit.node_count > MOST_RECOVERED_NODES:
        return [plain]
    start = _decomposed(circuit, plain)
    has_trees = _has_adders(start.circuit) and not _has_adders(circuit)  # a source with majority gates is no netlist
    first = _with_trees(start, plain) if has_trees else _extracted(start, recover_ripples)
    found = _with_comparisons(first)
    if start.circuit.gate_count > MOST_RIPPLED_GATES or _is_all_trees(first) or _is_mostly_gone(found[-1], first):
        return found
    # Pairing adders can hide a comparison, so ripples are also sought without it.
    adders = _extracted(start, recover_adders)
    second = _extracted(adders, recover_ripples) if has_trees or adders is not start else first
    if second is plain or second is first:
        return found
    return found + (_with_comparisons(second) if found != [first] else [second])


def _with_comparisons(source: Rewritten) -> list[Rewritten]:
    """Recover weighted comparisons. Before that, list the structure in which merged ones stand apart, if any do."""
    weighted = _extracted(source, recover_thresholds)
    if (apart := _extracted(source, recover_comparisons)) is not source:
        return [_extracted(apart, recover_thresholds), weighted]
    apart = weighted if weighted is source else _extracted(weighted, recover_comparisons)
    return [weighted] if apart is weighted else [apart, weighted]


def _decomposed(circuit: Circuit, plain: Rewritten) -> Rewritten:
    """Turn lookup tables back into gates. The result is `plain` itself if that gains little."""
    widths = np.diff(circuit.starts)[circuit.ops == Op.AND]
    tables = _extracted(Rewritten(circuit), decompose_tables) if widths.sum() > COVER_WIDTH * len(widths) else plain
    return tables if _is_smaller(tables, plain) else plain


def _with_trees(start: Rewritten, plain: Rewritten) -> Rewritten:
    """Recover trees of adders by their function. The result is `plain` itself if that would gain little."""
    adders = _extracted(_extracted(start, decompose_tables) if start is plain else start, pair_adders)
    # Branches are merged twice, as they may show a common operand only once the first round has merged equal gates.
    words = _extracted(adders, merge_branches, merge_branches, recover_counts, recover_ripples, recover_triples)
    whole, sums = words.sums
    known = sums if len(whole.rewrites) == len(words.rewrites) else []  # bypassing a carry renumbers the nodes
    words = _extracted(words, partial(recover_products, known=known))
    is_new = start is not plain or words is not adders
    return words if is_new or _is_smaller(adders, plain) or _widest_sum(adders) > _widest_sum(plain) else plain


def _extracted(source: Rewritten, *stages: Callable[[Circuit], list[Rewrite]]) -> Rewritten:
    """Run passes, and extract gates after each that changes anything. That also drops the gates that it replaced."""
    for stage in stages:
        if (changed := source.then(stage)) is not source:
            source = changed.then(extract_gates)
    return source


def _has_adders(circuit: Circuit) -> bool:
    return int((circuit.ops == Op.THRESHOLD).sum()) >= max(FEWEST_CARRIES, circuit.gate_count // GATES_A_CARRY)


def _is_all_products(source: Rewritten) -> bool:
    """Say whether the circuit has products, and few adders that rebuilding its sums would leave."""
    if not _has_adders(source.circuit) or not any(found.products for found in source.sums[1]):
        return False
    whole, sums = source.sums
    if any(found.products and 2 * found.products.others > found.products.pairs for found in sums):
        return False  # so many terms of higher degree show that part of a product was missed
    gates = gates_of(whole.circuit)
    kept = kept_gates(whole.circuit, sums)
    left = sum(gates[node].op in (Op.XOR, Op.THRESHOLD) for node in kept)
    return left * REBUILT_GATES_AN_ADDER <= whole.circuit.node_count - len(kept)


def _is_all_trees(source: Rewritten) -> bool:
    """Say whether most of the circuit's XORs are in tall trees of adders."""
    in_trees = sum(len(found.compressors) for found in source.sums[1] if found.is_tall)
    return bool(2 * in_trees > np.count_nonzero(source.circuit.ops == Op.XOR))


def _is_smaller(new: Rewritten, old: Rewritten) -> bool:
    return len(new.circuit.fanins) < LEAST_GAIN * len(old.circuit.fanins)


def _is_mostly_gone(new: Rewritten, old: Rewritten) -> bool:
    return 2 * new.circuit.gate_count < old.circuit.gate_count


def _widest_sum(source: Rewritten) -> int:
    return max((len(found.bits) for found in source.sums[1]), default=0)


def _swept(circuit: Circuit, plain: Rewritten) -> Rewritten:
    """Merge equal gates. The result is `plain` itself if there are too few."""
    if circuit.gate_count > MOST_SWEPT_AS_WRITTEN:
        return _extracted(plain, sweep)
    swept = Rewritten(circuit).then(sweep)
    return swept.then(factor_ands).then(extract_gates) if swept.rewrites else plain


def extract(circuit: Circuit) -> Rewritten:
    """Recover the wide gates, XORs, majorities and multiplexers that a netlist spells out in small gates."""
    return Rewritten(circuit).then(factor_ands).then(extract_gates)


def add_in_columns(source: Rewritten, reach: int, counter_span: int) -> Rewritten:
    """Rebuild each tree of adders as a compressor tree and one adder."""
    if source.divisions:
        return source
    if counter_span <= 1 and any(found.excess > MOST_FULL_ADDERS for found in source.sums[1]):
        counter_span = Effort().counter_span
    return _in_columns(source, reach, counter_span) if counter_span else source


@lru_cache(maxsize=1)
def _in_columns(source: Rewritten, reach: int, counter_span: int) -> Rewritten:
    whole, sums = source.sums
    rebuilt = whole.then(rebuild_sums, sums, reach, counter_span)
    return source if rebuilt is whole else rebuilt


def prepare(source: Rewritten, reach: int, restructure: bool) -> Rewritten:
    """Make every gate fit the number type. To restructure is also to compare as integers and to shorten chains."""
    if source.divisions:
        return source
    source = source.then(compare_as_integers, reach).then(compare_by_limbs, reach) if restructure else source
    source = source.then(regroup_xors).then(split_wide_gates, reach)
    source = source.extended_to(with_top_carries(source.circuit))
    return source.then(select_cofactors).then(shorten_chains, reach) if restructure else source
