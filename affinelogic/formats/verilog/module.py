"""The wires and cells of the module that Yosys gives.

A net is one of Yosys's bit numbers, or one of the constants "0", "1", "x" and "z".
"""

from dataclasses import dataclass
from typing import Any

from affinelogic.formats.netlists.netlist import Net, Place
from affinelogic.formats.verilog.yosys import Design


@dataclass(frozen=True)
class YosysCell:
    kind: str
    ports: dict[str, list[Net]]
    """The nets on each port, least significant first."""
    parameters: dict[str, str]
    place: Place

    def number(self, parameter: str) -> int:
        """A parameter's value, or 0 if the cell has none of that name."""
        return int(self.parameters.get(parameter, "0").replace("x", "0") or "0", 2)

    def port(self, name: str) -> list[Net]:
        return self.ports.get(name, [])


class Module:
    def __init__(self, design: Design) -> None:
        self.design = design
        self.cells = [
            YosysCell(cell["type"], cell["connections"], cell["parameters"], design.place(cell))
            for cell in design.module["cells"].values()
        ]
        wires = design.module["netnames"]
        self.signals: dict[str, Net] = {}
        """Every bit that the source names. Where a net has several names, its register's comes first."""
        for name in sorted(wires, key=lambda name: self._rank(name, wires[name])):
            if not wires[name]["hide_name"] and "$func$" not in name:
                self.signals.update(bits_of(name, wires[name]))
        self.names = {net: name for name, net in reversed(self.signals.items())}
        self.initial_values = {
            net: int(value)
            for wire in wires.values()
            for net, value in zip(wire["bits"], reversed(wire["attributes"].get("init", "")), strict=False)
            if value in "01"
        }

    def describe(self, net: Net) -> str:
        return repr(self.names[net]) if net in self.names else "an expression"

    def declaration(self, wire: str) -> Place:
        return self.design.place(self.design.module["netnames"].get(wire, self.design.module))

    def _rank(self, name: str, wire: dict[str, Any]) -> tuple[bool, int, bool]:
        return "register" not in wire["attributes"], name.count("."), name not in self.design.module["ports"]


def bits_of(name: str, wire: dict[str, Any]) -> list[tuple[str, Net]]:
    """The names and nets of a wire's bits, least significant first.

    A word's lowest index is its least significant bit. In a range such as [0:7] that is bit 7, so it is named -7.
    """
    nets, offset = wire["bits"], wire.get("offset", 0)
    if len(nets) == 1 and not offset:
        return [(name, nets[0])]
    lowest = -(offset + len(nets) - 1) if wire.get("upto") else offset
    return [(f"{name}[{index}]", net) for index, net in enumerate(nets, lowest)]
