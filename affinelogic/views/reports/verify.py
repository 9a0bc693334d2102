"""The checker's findings, for people to read."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from affinelogic.formats.rows.port_values import numbers_of
from affinelogic.logic.ports import group_ports
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network
from affinelogic.proof.behaviour import Behaviour, TwoLevel
from affinelogic.proof.verdict import Verdict
from affinelogic.views.renderers.document import Block, Fact, Facts, Formula, Formulas, Heading, Table, Variable, plain
from affinelogic.wording import listing

_TONES: dict[str, Any] = {"proved": "good", "thresholded": "open", "differs": "bad", "undecided": "open"}


def verdict_report(verdict: Verdict) -> list[Block]:
    label, text = verdict.status.capitalize(), verdict.method
    if verdict.status == "thresholded":
        label, text = text.split(": ", 1)
    facts = [Fact(label, text[0].upper() + text[1:], _TONES[verdict.status])]
    if verdict.counterexample is not None and verdict.network_outputs and verdict.source_outputs:
        theirs = verdict.source_outputs
        wrong = [
            name for name, ours in verdict.network_outputs.items() if ours not in (0, 1) or theirs[name] == 1 - ours
        ]
        facts += [
            Fact("Input row", _assignments(verdict.counterexample) or "(no inputs)"),
            Fact("Network", _assignments(verdict.network_outputs)),
            Fact("Source", _assignments(theirs)),
            *[Fact("Wrong", listing(wrong, 8))] * (len(theirs) > 1),
        ]
    facts.append(Fact("Ports", verdict.pairing))
    if verdict.ceilings_hold:
        facts.append(Fact("Ranges", "Every unit stays within its stored range, on which its precision rests."))
    return [Facts(facts + [Fact("Note", note) for note in verdict.advice + verdict.notes])]


def _assignments(values: Mapping[str, int | None]) -> str:
    """Write values as `run` takes them, with words as numbers. A don't-care is `-`."""
    names, row, parts = list(values), list(values.values()), []
    numbers = np.array([[bit == 1 for bit in row]], np.uint8)
    for group in group_ports(names):
        if all(row[i] in (0, 1) for i in group.positions):
            parts.append(f"{group.name}={numbers_of(numbers, group)[0]}")
        else:
            parts += [f"{names[i]}={'-' if row[i] is None else row[i]}" for i in group.positions]
    return " ".join(parts)


def behaviour_report(network: Network | Mlp, found: Behaviour) -> list[Block]:
    """Show the truth table and the formulas. Raw outputs get columns too if the threshold changes them."""
    raw = bool((found.values != found.outputs).any())
    header = [*network.inputs, *(f"{name} (raw)" for name in network.outputs if raw), *network.outputs]
    rows = [
        [*row, *(_number(value) if isinstance(value, float) else value for value in values if raw), *outputs]
        for row, values, outputs in zip(found.rows.tolist(), found.values.tolist(), found.outputs.tolist(), strict=True)
    ]
    dividers = sorted({len(network.inputs), len(header) - len(network.outputs)})
    lines: list[Formula] = [
        [Variable(name), " = ", *_formula(form, network.inputs)] if form else [Variable(name), " is not always 0 or 1"]
        for name, form in zip(network.outputs, found.formulas, strict=True)
    ]
    return [Heading("What the network computes"), Table(header, rows, dividers), Formulas(lines)]


def _number(value: float) -> str:
    """Write three decimals, or more where three would pass for a whole number or for the usual threshold."""
    short = f"{value:.3f}"
    return short if float(short) % 0.5 or float(short) == value else f"{value:.9g}"


def behaviour_record(network: Network | Mlp, found: Behaviour) -> dict[str, Any]:
    formulas = [form and plain(_formula(form, network.inputs)) for form in found.formulas]
    table = {"inputs": network.inputs, "rows": found.rows, "raw": found.values, "outputs": found.outputs}
    return {"truth_table": table, "formulas": dict(zip(network.outputs, formulas, strict=True))}


def _formula(form: TwoLevel, names: Sequence[str]) -> Formula:
    parts: list[Variable | str] = []
    for product in form.products:
        factors = [part for i, negated in product for part in (" & ", "~" * negated, Variable(names[i]))][1:] or ["1"]
        bracketed = len(product) > 1 and len(form.products) > 1
        parts += [" ^ " if form.exclusive else " | ", "(" * bracketed, *factors, ")" * bracketed]
    return parts[1:] or ["0"]
