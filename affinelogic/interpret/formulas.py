"""A formula for each unit. It names a signal only if the unit is that signal, or has weights that lead from it."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, pairwise

from scipy import sparse

from affinelogic.interpret.mechanism import Mechanism
from affinelogic.logic.circuit import Op
from affinelogic.logic.graph import MUX_TABLE, Gate, gates_of
from affinelogic.network.network import Network
from affinelogic.network.printing import weighted_sum
from affinelogic.proof.hints.matrices import Units
from affinelogic.proof.hints.program import CheckedProgram

LONGEST_INLINE = 40
"""A longer formula is written once, as a definition, and goes by its name."""
MOST_GATES = 32
"""A signal that takes more gates than this is easier to read as a sum of units."""
_NAME = re.compile(r"[^\W\d][\w.]*(\[-?\d+\])*")
_ATOM = re.compile(r'"(\\.|[^"\\])*"|[\w.\[\]]+(\([^()]*\))?')

Terms = list[tuple[int, int]]
"""Pairs of operand and weight."""


class Glossary:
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


def from_matrices(network: Network, glossary: Glossary) -> list[list[str]]:
    layers = [[_quoted(name) for name in network.inputs]]
    for layer in network.layers:
        operands = [_operand(formula) for formula in layers[-1]] + ["1"]
        sums = (_sum((operands[i], weight) for i, weight in terms) for terms in _rows(layer.matrix[:, :-1].T.tocsr()))
        shape = {"relu": "relu({})", "step": "{} > 0", "identity": "{}"}[layer.activation]
        layers.append([glossary.short(shape.format(text)) for text in sums])
    return layers[1:]


def from_mechanism(mechanism: Mechanism, glossary: Glossary) -> list[list[str]]:
    atoms = _Values(glossary)
    for formula in ("1", *map(_quoted, mechanism.names)):
        atoms.add(formula, is_bit=True)
    for operands, weights in mechanism.atoms.forms:
        atoms.add(atoms.relu(list(zip(operands.tolist(), weights.tolist(), strict=True))), is_bit=False)
    layers = [[atoms.sum(terms) for terms in _rows(step.units[:-1])] for step in mechanism.steps]
    for variable, label in mechanism.labels.items():
        if (label.weights, label.bias) == ((1,), 0):
            layers[label.layer - 1][label.units[0]] = atoms.formulas[1 + variable]
    return layers


def from_hints(network: Network, program: CheckedProgram, units: Units, glossary: Glossary) -> list[list[str]]:
    circuit, values = program.circuit, _Values(glossary)
    outputs = zip(network.outputs, circuit.output_literals.tolist(), strict=True)
    named = (*outputs, *circuit.signals.items(), *zip(network.inputs, count(2, 2)))
    names = {literal: _quoted(name) for name, literal in named} | {0: "0", 1: "1"}
    gates, known = gates_of(circuit), {0: "0", 1: "1"}  # by literal, for the nodes of the values so far
    sources: list[set[int]] = []  # for each value, the nodes of the signals that it is or is made of
    rows = zip(program.literals.tolist(), program.rectified.tolist(), _rows(program.forms), strict=True)
    for literal, rectified, terms in rows:
        read = {0}.union(*(sources[value] for value, _ in terms))
        formula = known.get(literal) or names.get(literal)
        if literal >= 0 and not formula:
            formula = _negation(names.get(literal ^ 1, "")) or _logic(gates, literal, read, known, glossary)
        if literal >= 0 and not formula and [weight for _, weight in terms] == [1, -1] and not terms[0][0]:
            formula = "" if rectified else _negation(values.formulas[terms[1][0]])
        formula = formula or (values.relu(terms) if rectified else glossary.short(values.sum(terms)))
        values.add(formula, is_bit=literal >= 0)
        sources.append({literal >> 1} if literal >= 0 else read)
        if literal >= 0 and literal not in known:
            known[literal], known[literal ^ 1] = formula, names.get(literal ^ 1) or _negation(formula)
    texts = map(values.sum, _rows(units.rows))
    return [[next(texts) for _ in range(layer.width)] for layer in network.layers]


class _Values:
    """The formulas of values, of which the first is the constant."""

    def __init__(self, glossary: Glossary) -> None:
        self.glossary, self.formulas, self._operands, self._is_bit = glossary, list[str](), list[str](), list[bool]()

    def add(self, formula: str, is_bit: bool) -> None:
        self.formulas.append(formula)
        self._operands.append(_operand(formula))
        self._is_bit.append(is_bit)

    def sum(self, terms: Terms) -> str:
        if len(terms) == 1 and terms[0][1] == 1:
            return self.formulas[terms[0][0]]
        return _sum((self._operands[value], weight) for value, weight in terms)

    def relu(self, terms: Terms) -> str:
        """The ReLU of a sum of bits whose greatest value is 1 is an AND."""
        bits = [(value, weight) for value, weight in terms if value]
        most = sum(weight for value, weight in terms if weight > 0 or not value)
        if most != 1 or not bits or not all(self._is_bit[value] for value, _ in bits):
            return self.glossary.short(f"relu({self.sum(terms)})")
        factors = (self.formulas[value] if weight > 0 else _negation(self.formulas[value]) for value, weight in bits)
        return self.glossary.short(" & ".join(map(_factor, factors)))


def _logic(gates: Sequence[Gate], literal: int, read: set[int], known: dict[int, str], glossary: Glossary) -> str:
    """A literal as gates over the nodes that were read; empty if it needs others, or too many gates."""
    cone, pending = set[int](), [literal >> 1]
    while pending:
        if (node := pending.pop()) not in cone and node not in read:
            if not gates[node].fanins or len(cone) == MOST_GATES:
                return ""
            cone.add(node)
            pending += (x >> 1 for x in gates[node].fanins)
    formulas = {x: known[x] for node in cone for x in gates[node].fanins if x >> 1 in read}
    for node in sorted(cone):
        formulas[2 * node] = glossary.short(_gate_formula(gates[node], formulas))
        formulas[2 * node + 1] = _negation(formulas[2 * node])
    return formulas[literal]


def _gate_formula(gate: Gate, formulas: dict[int, str]) -> str:
    op, fanins, weights, parameter = gate
    if op in (Op.AND, Op.XOR):
        return (" & " if op == Op.AND else " ^ ").join(_factor(formulas[x]) for x in fanins)
    listed = ", ".join(formulas[x] for x in fanins)
    if op == Op.TABLE:
        return f"mux({listed})" if (parameter, len(fanins)) == (MUX_TABLE, 3) else f"table({parameter:#x}, {listed})"
    if (op, weights, parameter) == (Op.THRESHOLD, (1, 1, 1), 2):
        return f"majority({listed})"
    total = _sum((_factor(formulas[x]), weight) for x, weight in zip(fanins, weights, strict=True))
    return f"{total} >= {parameter}" if op == Op.THRESHOLD else f"bit({total}, {parameter})"


def _negation(formula: str) -> str:
    if formula in ("", "0", "1"):
        return {"": "", "0": "1", "1": "0"}[formula]
    return formula[1:] if formula[0] == "~" and _ATOM.fullmatch(formula[1:]) else f"~{_operand(formula)}"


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
