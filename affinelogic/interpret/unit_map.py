"""What each unit computes in terms of the source's signals: ground truth for interpretability work."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count, pairwise
from typing import TypedDict

from scipy import sparse

from affinelogic.errors import AffineLogicError
from affinelogic.interpret.readouts import Readout, readouts
from affinelogic.logic.circuit import Circuit, Op
from affinelogic.logic.graph import MUX_TABLE, Gate, gates_of
from affinelogic.network.network import Network
from affinelogic.network.printing import weighted_sum
from affinelogic.proof.hints.audit import check_program
from affinelogic.proof.hints.claims import FalseHint
from affinelogic.proof.hints.matrices import Units
from affinelogic.proof.hints.program import CheckedProgram
from affinelogic.proof.limits import Deadline, GaveUp

LONGEST_INLINE = 40
"""A longer formula is written once, as a definition, and goes by its name."""
_PROOF_SECONDS = 600
_NAME = re.compile(r"[^\W\d][\w.]*(\[-?\d+\])*")
_ATOM = re.compile(r'"(\\.|[^"\\])*"|[\w.\[\]]+(\([^()]*\))?')

Terms = list[tuple[int, int]]
"""Pairs of operand and weight."""


class UnitMap(TypedDict):
    units: list[list[str]]
    """For each matrix, the formula of each of its units after the activation."""
    definitions: dict[str, str]
    """The formula of each name that isn't the source's, after those that it uses."""
    signals: dict[str, Readout]
    """The source's named internal signals that can be read from the units."""


def unit_map(network: Network) -> UnitMap:
    """What each unit computes, and where the source's named signals are, as plain data.

    The formulas use the source's signals if the network has hints that are proved to fit it, and else its inputs.
    """
    if not isinstance(network, Network):
        raise AffineLogicError(f"expected an exact network to map, not {type(network).__name__}")
    if network.hints is not None:
        with suppress(FalseHint, GaveUp):
            values, units, _ = check_program(network, network.hints, Deadline().within(_PROOF_SECONDS))
            return _from_hints(network, values, units)
    return _from_matrices(network)


class _Glossary:
    """Names for long formulas: t1, t2 and so on, but for those that the source uses."""

    def __init__(self, taken: Iterable[str]) -> None:
        names = set(taken)
        self._unused = (name for number in count(1) if (name := f"t{number}") not in names)
        self.definitions: dict[str, str] = {}

    def short(self, formula: str) -> str:
        if len(formula) <= LONGEST_INLINE or _NAME.fullmatch(formula):
            return formula
        name = next(self._unused)
        self.definitions[name] = formula
        return name


def _from_matrices(network: Network) -> UnitMap:
    glossary = _Glossary(network.inputs + network.outputs)
    layers = [[_quoted(name) for name in network.inputs]]
    for layer in network.layers:
        operands = [_operand(formula) for formula in layers[-1]] + ["1"]
        sums = (_sum((operands[i], weight) for i, weight in terms) for terms in _rows(layer.matrix[:, :-1].T.tocsr()))
        shape = {"relu": "relu({})", "step": "{} > 0", "identity": "{}"}[layer.activation]
        layers.append([glossary.short(shape.format(text)) for text in sums])
    return UnitMap(units=layers[1:], definitions=glossary.definitions, signals={})


def _from_hints(network: Network, values: CheckedProgram, units: Units) -> UnitMap:
    circuit = values.circuit
    glossary = _Glossary([*network.inputs, *network.outputs, *circuit.signals])
    by_literal, literals = _literal_formulas(network, circuit, glossary), values.literals.tolist()
    formulas: list[str] = []
    operands: list[str] = []
    for literal, rectified, terms in zip(literals, values.rectified.tolist(), _rows(values.forms), strict=True):
        if literal >= 0:
            formula = by_literal[literal]
        elif rectified and (cube := _cube(terms, literals)):
            formula = glossary.short(" & ".join(_factor(by_literal[x]) for x in cube))
        else:
            text = _sum((operands[value], weight) for value, weight in terms)
            formula = glossary.short(f"relu({text})" if rectified else text)
        formulas.append(formula)
        operands.append(_operand(formula))
    texts = (
        formulas[terms[0][0]]
        if len(terms) == 1 and terms[0][1] == 1
        else _sum((operands[value], weight) for value, weight in terms)
        for terms in _rows(units.rows)
    )
    layers = [[next(texts) for _ in range(layer.width)] for layer in network.layers]
    return UnitMap(units=layers, definitions=glossary.definitions, signals=readouts(values, units))


def _literal_formulas(network: Network, circuit: Circuit, glossary: _Glossary) -> list[str]:
    """The formula of each literal of the circuit, which is a name wherever the source has one."""
    outputs = dict(zip(network.outputs, circuit.output_literals.tolist(), strict=True))
    inputs = dict(zip(network.inputs, count(2, 2)))
    names = {literal: _quoted(name) for name, literal in (outputs | dict(circuit.signals) | inputs).items()}
    names |= {literal: _quoted(name) for name, literal in inputs.items()}
    formulas = ["0", "1"]
    for node, gate in enumerate(gates_of(circuit)[1:], 1):
        plain, negated = names.get(2 * node), names.get(2 * node + 1)
        if plain is None:
            plain = f"~{negated}" if negated else glossary.short(_gate_formula(gate, formulas))
        formulas += plain, negated or f"~{_operand(plain)}"
    return formulas


def _gate_formula(gate: Gate, formulas: list[str]) -> str:
    op, fanins, weights, parameter = gate
    if op in (Op.AND, Op.XOR):
        return (" & " if op == Op.AND else " ^ ").join(_factor(formulas[x]) for x in fanins) or str(int(op == Op.AND))
    listed = ", ".join(formulas[x] for x in fanins)
    if op == Op.TABLE:
        return f"mux({listed})" if (parameter, len(fanins)) == (MUX_TABLE, 3) else f"table({parameter:#x}, {listed})"
    if (op, weights, parameter) == (Op.THRESHOLD, (1, 1, 1), 2):
        return f"majority({listed})"
    total = _sum((_factor(formulas[x]), weight) for x, weight in zip(fanins, weights, strict=True))
    return f"{total} >= {parameter}" if op == Op.THRESHOLD else f"bit({total}, {parameter})"


def _cube(terms: Terms, literals: list[int]) -> list[int] | None:
    """The literals whose AND is ReLU of these terms, if there are such: the sum's maximum is then 1."""
    bits = [(literals[value], weight) for value, weight in terms if value]
    most = sum(weight for value, weight in terms if weight > 0 or not value)
    if most != 1 or any(literal < 0 for literal, _ in bits):
        return None
    return [literal ^ (weight < 0) for literal, weight in bits]


def _rows(matrix: sparse.csr_array) -> Iterator[Terms]:
    starts, columns, data = matrix.indptr.tolist(), matrix.indices.tolist(), matrix.data.tolist()
    for start, stop in pairwise(starts):
        yield list(zip(columns[start:stop], data[start:stop], strict=True))


def _sum(terms: Iterable[tuple[str, int]]) -> str:
    """Such as `a - 2*b + 1`, with the constant last."""
    ordered = sorted(terms, key=lambda term: term[0] == "1")
    return "".join(weighted_sum((weight, [operand] * (operand != "1")) for operand, weight in ordered))


def _operand(formula: str) -> str:
    return formula if _ATOM.fullmatch(formula) else f"({formula})"


def _factor(formula: str) -> str:
    """Like `_operand`, where a negation needs no brackets."""
    return formula if _ATOM.fullmatch(formula.removeprefix("~")) else f"({formula})"


def _quoted(name: str) -> str:
    return name if _NAME.fullmatch(name) else json.dumps(name, ensure_ascii=False)
