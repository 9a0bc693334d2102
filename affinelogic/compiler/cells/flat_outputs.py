"""An output straight from the inputs, as one of its two-level forms, even if the other outputs have none."""

from collections.abc import Sequence
from dataclasses import dataclass

from affinelogic.compiler.cells.offers import Offers
from affinelogic.compiler.cells.writer import complement
from affinelogic.compiler.resynthesis.output_forms import MOST_MIXED_GATES, FlatForm, output_forms
from affinelogic.program.builder import Form, ProgramBuilder


@dataclass(frozen=True)
class Complemented:
    form: FlatForm

    def build(self, builder: ProgramBuilder, operands: Sequence[Form]) -> list[Form]:
        return list(map(complement, self.form.build(builder, operands)))


def offer(offers: Offers) -> None:
    """The forms are found once, in a circuit that has the same ports as the one that is mapped."""
    if (source := offers.source) is None or source.gate_count > MOST_MIXED_GATES:
        return
    forms = output_forms(source, offers.reach // 2)
    pairs = zip(offers.circuit.output_literals.tolist(), source.output_literals.tolist(), strict=True)
    for literal, original in dict(pairs).items():
        for form in forms.get(original, ()) if literal >> 1 >= offers.circuit.first_gate else ():
            shape = Complemented(form) if literal & 1 else form
            if form.largest <= offers.reach:
                offers.add(shape, [{leaf: 1} for leaf in form.leaves], [literal >> 1], tuple)
