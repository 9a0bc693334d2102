"""Yosys's one-bit cells, which its BLIF files use with no model: `.subckt $_DFFE_PP_ C=clk D=d E=en Q=q`."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from affinelogic.errors import AffineLogicError
from affinelogic.formats.netlists.netlist import Clock, Net, Netlist, Place
from affinelogic.logic.graph import Graph

GATES: dict[str, tuple[str, Callable[..., int]]] = {
    "$_BUF_": ("A", lambda graph, a: a),
    "$_NOT_": ("A", lambda graph, a: a ^ 1),
    "$_AND_": ("AB", lambda graph, a, b: graph.and_((a, b))),
    "$_NAND_": ("AB", lambda graph, a, b: graph.and_((a, b)) ^ 1),
    "$_ANDNOT_": ("AB", lambda graph, a, b: graph.and_((a, b ^ 1))),
    "$_OR_": ("AB", lambda graph, a, b: graph.or_((a, b))),
    "$_NOR_": ("AB", lambda graph, a, b: graph.or_((a, b)) ^ 1),
    "$_ORNOT_": ("AB", lambda graph, a, b: graph.or_((a, b ^ 1))),
    "$_XOR_": ("AB", lambda graph, a, b: graph.xor((a, b))),
    "$_XNOR_": ("AB", lambda graph, a, b: graph.xor((a, b)) ^ 1),
    "$_MUX_": ("ABS", lambda graph, a, b, s: graph.mux(s, b, a)),
    "$_NMUX_": ("ABS", lambda graph, a, b, s: graph.mux(s, b, a) ^ 1),
    "$_AOI3_": ("ABC", lambda graph, a, b, c: graph.or_((graph.and_((a, b)), c)) ^ 1),
    "$_OAI3_": ("ABC", lambda graph, a, b, c: graph.and_((graph.or_((a, b)), c)) ^ 1),
    "$_AOI4_": ("ABCD", lambda graph, a, b, c, d: graph.or_((graph.and_((a, b)), graph.and_((c, d)))) ^ 1),
    "$_OAI4_": ("ABCD", lambda graph, a, b, c, d: graph.and_((graph.or_((a, b)), graph.or_((c, d)))) ^ 1),
}
"""Each gate has its input ports, one letter each, and its function. The output port is Y."""

FLIP_FLOPS = {
    "DFF": [("C", ""), ("CRV", "r")],
    "DFFE": [("CE", "E"), ("CRVE", "Er")],
    "SDFF": [("CRV", "R")],
    "SDFFE": [("CRVE", "ER")],
    "SDFFCE": [("CRVE", "RE")],
    "DFFSR": [("CSR", "sr")],
    "DFFSRE": [("CSRE", "Esr")],
    "ALDFF": [("CL", "l")],
    "ALDFFE": [("CLE", "El")],
}
"""For each family: what the signs in a cell's name stand for, and its controls from the weakest to the strongest.

A sign is the polarity of the clock C, enable E, reset R, set S or load L; or V, the value after a reset.
A control in lower case is asynchronous.
"""


class _Control(NamedTuple):
    """While `net` equals `level`, the flip-flop takes `value`: a net, or a constant."""

    net: Net
    level: int
    value: Net | bool
    is_asynchronous: bool


def add_cell(netlist: Netlist, kind: str, nets: Mapping[str, Net], place: Place) -> bool:
    """Add a cell whose ports are on `nets`. Give False if it is not one of Yosys's."""
    try:
        if kind in GATES:
            ports, function = GATES[kind]
            netlist.drive([nets["Y"]], [nets[port] for port in ports], lambda graph, xs: [function(graph, *xs)], place)
            return True
        if kind == "$_FF_":
            netlist.latch(str(nets["Q"]), nets["Q"], nets["D"], None, place)
            return True
        if kind.startswith(("$_DLATCH", "$_SR_")):
            cause = f"{nets['Q']!r} is a level-sensitive latch, which one clocked step can't express"
            raise AffineLogicError(cause, *place)
        match = re.fullmatch(r"\$_([A-Z]+)_([NP01]+)_", kind)
        for meanings, controls in FLIP_FLOPS.get(match[1], []) if match else ():
            if match and re.fullmatch(re.sub("[^V]", "[NP]", meanings).replace("V", "[01]"), match[2]):
                signs = {meaning: sign in "P1" for meaning, sign in zip(meanings, match[2], strict=True)}
                _add_flip_flop(netlist, signs, controls, nets, place)
                return True
    except KeyError as error:
        raise AffineLogicError(f"the port {error.args[0]} of this {kind} is not connected", *place) from None
    return False


def _add_flip_flop(
    netlist: Netlist, signs: dict[str, bool], letters: str, nets: Mapping[str, Net], place: Place
) -> None:
    """An asynchronous control is sampled once a step, and acts both on that step's output and on the next state."""
    q = nets["Q"]
    held = ("held", q) if any(map(str.islower, letters)) else q
    values = {"E": held, "R": signs.get("V", False), "S": True, "L": nets["AD"] if "L" in signs else False}
    controls = [
        _Control(nets[port], signs[port] ^ (port == "E"), values[port], letter.islower())  # it holds while not enabled
        for letter, port in zip(letters, letters.upper(), strict=True)
    ]
    _drive(netlist, ("next", q), nets["D"], controls, place)
    if held != q:
        _drive(netlist, q, held, [control for control in controls if control.is_asynchronous], place)
    netlist.latch(str(q), held, ("next", q), None, place)
    netlist.clocked_by(Clock(nets["C"], signs["C"], place))


def _drive(netlist: Netlist, net: Net, usual: Net, controls: list[_Control], place: Place) -> None:
    read = [wire for control in controls for wire in (control.net, control.value) if not isinstance(wire, bool)]
    netlist.drive([net], [usual, *read], partial(_controlled, controls), place)


def _controlled(controls: list[_Control], graph: Graph, fanins: list[int]) -> list[int]:
    remaining = iter(fanins)
    result = next(remaining)
    for control in controls:
        active = next(remaining) ^ control.level ^ 1
        result = graph.mux(active, int(control.value) if isinstance(control.value, bool) else next(remaining), result)
    return [result]
