"""A property in VNN-LIB, its network in ONNX, and its answer as verifiers report it in VNN-COMP."""

from collections.abc import Sequence
from contextlib import ExitStack
from decimal import Decimal
from pathlib import Path
from typing import Literal

from affinelogic.errors import InternalError
from affinelogic.files import replacing
from affinelogic.formats.networks.dense import export_type
from affinelogic.formats.networks.onnx_model import serialized
from affinelogic.properties.answer import Answer
from affinelogic.properties.property import Property
from affinelogic.properties.snapping import snapped

Version = Literal["1.0", "2.0"]


def companions(path: Path) -> tuple[Path, Path]:
    """Return the paths of a property's network and of its answer."""
    return path.with_suffix(".snapped.onnx"), path.with_suffix(".answer")


def write(asked: Property, found: Answer, paths: Sequence[Path], version: Version) -> None:
    """Write a property without bounds on words, its network and its answer. All three are written, or none."""
    dtype = export_type(asked.network, None, ("float32", "float64"))
    contents = (
        _property_text(asked, dtype, version).encode(),
        serialized(snapped(asked), dtype, 1, {}),
        _answer_text(asked, found, version).encode(),
    )
    with ExitStack() as stack:
        for path, data in zip(paths, contents, strict=True):
            stack.enter_context(replacing(path)).write_bytes(data)


def _property_text(asked: Property, dtype: str, version: Version) -> str:
    inputs, margin = asked.network.inputs, Decimal(str(asked.margin))
    outputs = [*asked.network.outputs, *["at least 1 where a free input has not snapped to a bit"] * bool(asked.free)]
    xs, ys = _variables("X", len(inputs), version), _variables("Y", len(outputs), version)
    # A name is escaped so that it stays in its comment.
    lines = [f"; {variable}: {ascii(name)[1:-1]}" for variable, name in zip(xs + ys, [*inputs, *outputs], strict=True)]
    if version == "1.0":
        lines += ["", *(f"(declare-const {variable} Real)" for variable in xs + ys), ""]
    else:
        lines += ["", "(vnnlib-version <2.0>)", "(declare-network N"]
        lines += [
            f"  (declare-input X {dtype} [1, {len(xs)}])",
            f"  (declare-output Y {dtype} [1, {len(ys)}])",
            ")",
            "",
        ]
    ranges = {None: (Decimal(0), Decimal(1)), 0: (Decimal(0), margin), 1: (1 - margin, Decimal(1))}
    for position, x in enumerate(xs):
        low, high = (f"{end + Decimal('0.0'):f}" for end in ranges[asked.fixed.get(position)])
        lines += [f"(assert (>= {x} {low}))", f"(assert (<= {x} {high}))"]
    bits = [*sorted(asked.wanted.items()), *[(len(ys) - 1, 0)] * bool(asked.free)]
    lines += ["", *(f"(assert ({'>=' if bit else '<='} {ys[position]} 0.5))" for position, bit in bits)]
    return "\n".join(lines) + "\n"


def _variables(letter: str, count: int, version: Version) -> list[str]:
    return [f"{letter}_{index}" if version == "1.0" else f"{letter}[0,{index}]" for index in range(count)]


def _answer_text(asked: Property, found: Answer, version: Version) -> str:
    """Write the status, and after "sat" the value of every variable. The witness is checked on the matrices."""
    if found.witness is None:
        return f"{found.status}\n"
    row, outputs = found.witness, asked.network(found.witness).tolist()
    if not (asked.wanted.items() <= set(enumerate(outputs)) and asked.fixed.items() <= set(enumerate(row))):
        raise InternalError("the witness does not have the property")
    outputs += [0] * bool(asked.free)
    variables = _variables("X", len(row), version) + _variables("Y", len(outputs), version)
    return "sat\n(" + "\n ".join(f"({x} {bit}.0)" for x, bit in zip(variables, row + outputs, strict=True)) + ")\n"
