"""Where the signals that the user asked to keep can be read in the activations."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from affinelogic.network.names import unit_names
from affinelogic.network.network import Network
from affinelogic.views.renderers.document import Block, Formulas, Heading, Paragraph, Variable
from affinelogic.views.reports.closed_form import affine, variables

if TYPE_CHECKING:
    from affinelogic.interpret.unit_map import SignalEntry

MAX_SHOWN = 32


def kept_readouts(network: Network, names: Collection[str]) -> dict[str, "SignalEntry"]:
    """The signals of a network that was compiled to keep these names."""
    if not names or not network.labels:
        return {}
    from affinelogic.interpret.unit_map import unit_map

    return unit_map(network)["signals"]


def readout_report(network: Network, readouts: Mapping[str, "SignalEntry"]) -> list[Block]:
    if not readouts:
        return []
    names, lines, remarks = unit_names(network), [], []
    for name, readout in list(readouts.items())[:MAX_SHOWN]:
        layer, units = readout["layer"], readout["units"]
        total = affine(readout["weights"], variables([names[layer][unit] for unit in units]), readout["bias"])
        lines.append([Variable(name), " = ", *total])
        remarks.append(f"after W{layer}")
    more = f"These are the first {MAX_SHOWN} of {len(readouts):,}. " * (len(readouts) > MAX_SHOWN)
    return [
        Heading("Kept signals"),
        Formulas(lines, remarks),
        Paragraph(f"{more}Units are numbered through all layers; --json gives each one's index in its own."),
    ]
