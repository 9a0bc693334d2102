"""A property in VNN-LIB, with its network and its answer in the files beside it."""

from collections.abc import Sequence
from contextlib import ExitStack
from decimal import Decimal
from pathlib import Path

from affinelogic.files import replacing
from affinelogic.formats.networks.onnx_model import serialized
from affinelogic.network.network import Network
from affinelogic.properties.property import Answer, Property, snapped


def companions(path: Path) -> tuple[Path, Path]:
    """Return the paths of a property's network and of its answer."""
    return path.with_suffix(".snapped.onnx"), path.with_suffix(".answer")


def write(asked: Property, found: Answer, path: Path) -> None:
    """Write the property and its companions. None is put in place until all three are complete."""
    network = snapped(asked)
    contents = (
        _property_text(asked, found).encode(),
        serialized(network, batch=1),
        _answer_text(network, found).encode(),
    )
    with ExitStack() as stack:
        for target, data in zip((path, *companions(path)), contents, strict=True):
            stack.enter_context(replacing(target)).write_bytes(data)


def _property_text(asked: Property, found: Answer) -> str:
    network, margin = asked.network, Decimal(str(asked.margin))
    lines = [f"; The true answer is {found.status}.", ""]
    lines += _declarations("X", network.inputs)
    lines += _declarations(
        "Y", [*network.outputs, *["0 where every free input has snapped to a bit"] * bool(asked.free)]
    )
    bounds = {None: (Decimal(0), Decimal(1)), 0: (Decimal(0), margin), 1: (1 - margin, Decimal(1))}
    for position in range(len(network.inputs)):
        low, high = (f"{bound + Decimal('0.0'):f}" for bound in bounds[asked.fixed.get(position)])
        lines += [f"(assert (>= X_{position} {low}))", f"(assert (<= X_{position} {high}))"]
    lines.append("")
    lines += [f"(assert ({'>=' if bit else '<='} Y_{position} 0.5))" for position, bit in sorted(asked.wanted.items())]
    if asked.free:
        lines.append(f"(assert (<= Y_{len(network.outputs)} 0.0))")
    return "\n".join(lines) + "\n"


def _declarations(letter: str, names: Sequence[str]) -> list[str]:
    """Each port's name is in a comment of its own line, escaped so that it stays there."""
    lines = []
    for position, name in enumerate(names):
        lines += [f"; {ascii(name)[1:-1]}", f"(declare-const {letter}_{position} Real)"]
    return [*lines, ""]


def _answer_text(network: Network, found: Answer) -> str:
    """Write the answer as verifiers do in VNN-COMP: the status, and after "sat" the value of every variable."""
    if found.witness is None:
        return f"{found.status}\n"
    values = zip(network.inputs + network.outputs, found.witness + network(found.witness).tolist(), strict=True)
    return "sat\n(" + "\n ".join(f"({name} {value}.0)" for name, value in values) + ")\n"
