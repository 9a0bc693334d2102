"""Where the signals that the user asked to keep can be read in the activations."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from affinelogic.network.names import unit_names
from affinelogic.network.network import Network
from affinelogic.views.renderers.document import Block, Formulas, Heading, Paragraph, Variable
from affinelogic.views.reports.closed_form import affine, variables

if TYPE_CHECKING:
    from affinelogic.interpret.readouts import Readout

MAX_SHOWN = 32


def kept_readouts(network: Network, names: Collection[str]) -> dict[str, "Readout"]:
    """The read-outs of the signals with these names, and of the bits of the words with these names."""
    if not names:
        return {}
    from affinelogic.interpret.unit_map import unit_map

    signals = unit_map(network)["signals"]
    return {name: readout for name, readout in signals.items() if name in names or name.rpartition("[")[0] in names}


def readout_report(network: Network, readouts: Mapping[str, "Readout"]) -> list[Block]:
    if not readouts:
        return []
    names, lines, remarks = unit_names(network), [], []
    for name, readout in list(readouts.items())[:MAX_SHOWN]:
        layer, units = readout["layer"], readout["units"]
        total = affine(readout["weights"], variables([names[layer][unit] for unit in units]), readout["bias"])
        lines.append([Variable(name), " = ", *total])
        remarks.append(f"after W{layer}" if layer else "from the inputs")
    more = f"These are the first {MAX_SHOWN} of {len(readouts):,}. " * (len(readouts) > MAX_SHOWN)
    return [
        Heading("Kept signals"),
        Formulas(lines, remarks),
        Paragraph(f"{more}Units are numbered through all layers; --json gives each one's index in its own."),
    ]
