"""The modules of a Yosys netlist as one flat list of cells. A net is its name, or the constant 0 or 1."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from affinelogic.errors import AffineLogicError
from affinelogic.formats.netlists.fields import MAX_GATES, check_limit
from affinelogic.formats.netlists.netlist import Net
from affinelogic.wording import listing

_CONSTANTS = {"0": 0, "1": 1, "x": 0}


@dataclass(frozen=True)
class YosysCell:
    kind: str
    ports: dict[str, list[Net]]
    """The nets on each port, least significant first."""
    parameters: dict[str, Any]

    def number(self, parameter: str) -> int:
        """Return a parameter's value, or 0 if the cell has none of that name."""
        setting = self.parameters.get(parameter, 0)
        return setting if isinstance(setting, int) else int(setting.replace("x", "0") or "0", 2)

    def port(self, name: str) -> list[Net]:
        return self.ports.get(name, [])


class FlatModule:
    def __init__(self, modules: dict[str, Any], path: Path) -> None:
        self.path = path
        self._modules = {name: module for name, module in modules.items() if not _flag(module, "blackbox")}
        self.name = self._top()
        self.cells: list[YosysCell] = []
        self.signals: dict[str, Net] = {}
        self.initial_values: dict[Net, int] = {}
        self.memories: dict[str, dict[str, Any]] = {}
        check_limit(self._size(self.name, {}), MAX_GATES, "cells and wires", path, None)
        self.ports = list(self._add(self.name, ""))

    def _top(self) -> str:
        used = {cell["type"] for module in self._modules.values() for cell in module.get("cells", {}).values()}
        marked = [name for name, module in self._modules.items() if _flag(module, "top")]
        names = marked or [name for name in self._modules if name not in used]
        if len(names) != 1:
            cause = f"the top module is not marked, and could be {listing(names)}; run Yosys's `hierarchy -top` first"
            raise AffineLogicError(cause, self.path)
        return names[0]

    def _size(self, name: str, sizes: dict[str, int]) -> int:
        if name in self._modules and name not in sizes:
            module, sizes[name] = self._modules[name], MAX_GATES + 1  # a module that uses itself has no end
            inner = sum(self._size(cell["type"], sizes) for cell in module.get("cells", {}).values())
            sizes[name] = 1 + inner + len(module.get("netnames", ()))
        return sizes.get(name, 1)

    def _add(self, name: str, prefix: str) -> Iterator[tuple[str, dict[str, Any], list[Net]]]:
        """Add an instance of a module, and yield each of its ports with its nets."""
        module = self._modules[name]
        if module.get("processes"):
            raise AffineLogicError(f"the module {name!r} still has processes; run Yosys's `proc` first", self.path)
        wires, ports, names = module.get("netnames", {}), module["ports"], dict[Any, Net](_CONSTANTS)

        def nets(bits: list[Any]) -> list[Net]:
            if "z" in bits:
                raise AffineLogicError(
                    f"{name!r} drives a wire with z, but a network has no tri-state signals", self.path
                )
            return [names.get(bit, f"{prefix}${bit}") for bit in bits]

        named = [wire for wire in wires if not wires[wire].get("hide_name")]
        for wire in sorted(named, key=lambda wire: (wire.count("."), wire in ports)):  # a register rather than its port
            for text, bit in zip(bit_names(prefix + wire, wires[wire]), wires[wire]["bits"], strict=True):
                self.signals[text] = names.setdefault(bit, text) if bit != "z" else text
        for wire in wires.values():
            initial = wire.get("attributes", {}).get("init", "")
            digits = f"{initial:0{len(wire['bits'])}b}" if isinstance(initial, int) else initial
            pairs = zip(nets(wire["bits"]) if digits else (), reversed(digits), strict=False)
            self.initial_values.update((net, int(digit)) for net, digit in pairs if digit in "01")
        self.memories.update((prefix + text, memory) for text, memory in module.get("memories", {}).items())
        for instance, cell in module.get("cells", {}).items():
            connections = {port: nets(bits) for port, bits in cell["connections"].items()}
            parameters = dict(cell.get("parameters", {}))
            if cell["type"] in self._modules:
                self._add_instance(cell["type"], f"{prefix}{instance}.", connections, parameters)
                continue
            if "MEMID" in parameters:
                parameters["MEMID"] = prefix + parameters["MEMID"].removeprefix("\\")
            self.cells.append(YosysCell(cell["type"], connections, parameters))
        for text, port in ports.items():
            if port["direction"] == "inout":
                raise AffineLogicError(f"{text!r} is an inout, but a network has no tri-state signals", self.path)
            yield text, port, nets(port["bits"])

    def _add_instance(self, name: str, prefix: str, outer: dict[str, list[Net]], parameters: dict[str, Any]) -> None:
        ports = {text: (port["direction"], nets) for text, port, nets in self._add(name, prefix)}
        if parameters or any(
            text not in ports or len(nets) not in (0, len(ports[text][1])) for text, nets in outer.items()
        ):
            cause = f"the instance {prefix[:-1]!r} is not yet fitted to its module; run Yosys's `hierarchy` first"
            raise AffineLogicError(cause, self.path)
        for text, nets in outer.items():
            direction, inner = ports[text]
            source, sink = (nets, inner) if direction == "input" else (inner, nets)
            self.cells += [YosysCell("$buf", {"A": source, "Y": sink}, {})] * bool(nets)


def bit_names(name: str, wire: dict[str, Any]) -> list[str]:
    """A word's lowest index is its least significant bit. In a range such as [0:7] that is bit 7, so it is named -7."""
    width, offset = len(wire["bits"]), wire.get("offset", 0)
    lowest = -(offset + width - 1) if wire.get("upto") else offset
    return [name] if width == 1 and not offset else [f"{name}[{index}]" for index in range(lowest, lowest + width)]


def _flag(module: dict[str, Any], attribute: str) -> bool:
    return "1" in str(module.get("attributes", {}).get(attribute, ""))
