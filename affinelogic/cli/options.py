"""Arguments and options that several commands share, so that each is spelled and explained once."""

import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

import typer

from affinelogic.cli.output import progress
from affinelogic.errors import AffineLogicError
from affinelogic.extras import require

if TYPE_CHECKING:
    from affinelogic.logic.circuit import Circuit
    from affinelogic.network.mlp import Mlp
    from affinelogic.network.network import Network

SOURCE_HELP = (
    "A library name (xor, adder:8), expressions ('s = a ^ b; c = a & b'), a hexadecimal truth table (0x96), "
    "or a file: a table, a netlist or Verilog."
)


def _library_names(incomplete: str) -> list[str]:
    """Complete a library name in the shell. Where none matches, the shell offers files."""
    from affinelogic.library.catalogue import ENTRIES

    matches = [name for name in ENTRIES if incomplete and name.startswith(incomplete)]
    return matches and matches + [path.name for path in Path().glob(f"{incomplete}*")]


def source_argument(remark: str = "") -> Any:
    return typer.Argument(
        metavar="SOURCE", help=f"{SOURCE_HELP} {remark}".strip(), show_default=False, autocompletion=_library_names
    )


Source = Annotated[str, source_argument()]
Sources = Annotated[list[str], source_argument("Only Verilog may be several files.")]
NetworkOrSource = Annotated[str, source_argument("Or a stored network: .npz, .json, .onnx or .safetensors.")]
Json = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]
Out = Annotated[
    Path | None, typer.Option("--out", "-o", metavar="FILE", help="Write to a file. Its suffix picks the format.")
]
Optimize = Annotated[
    Literal["depth", "size"] | None,
    typer.Option("--optimize", help="Fewest matrices, or fewest units. By default the two are balanced."),
]
MaxDepth = Annotated[int | None, typer.Option("--max-depth", metavar="N", min=1, help="Use at most N matrices.")]
NumberType = Literal["float32", "float16", "bfloat16", "int8", "float64"]
Precision = Annotated[
    NumberType,
    typer.Option("--precision", metavar="TYPE", help=f"The type to be exact in: {', '.join(get_args(NumberType))}."),
]


def names(text: str | None) -> list[str] | None:
    """Split a comma-separated option into names."""
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]


@dataclass(frozen=True)
class Reading:
    """The options that say how to read a source. A command gets them all by having a parameter `reading`."""

    outputs: Annotated[
        str | None,
        typer.Option(metavar="NAMES", help="Which columns or statements are outputs, separated by commas."),
    ] = None
    missing: Annotated[
        str | None,
        typer.Option(metavar="x|0|1", help="The outputs on rows that a table leaves out; x is a don't-care."),
    ] = None
    top: Annotated[str | None, typer.Option(metavar="MODULE", help="The top module of a Verilog design.")] = None
    parameters: Annotated[
        list[str] | None, typer.Option("-G", metavar="NAME=VALUE", help="Set a parameter of the top module.")
    ] = None
    defines: Annotated[list[str] | None, typer.Option("-D", metavar="NAME[=VALUE]", help="Define a Verilog macro.")] = (
        None
    )
    include_dirs: Annotated[
        list[str] | None, typer.Option("-I", metavar="FOLDER", help="Look there for included Verilog files.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        """Translate the options into the arguments of `read`."""
        parameters = _assignments(self.parameters)
        for name, value in parameters.items():
            if not value:
                raise AffineLogicError(f"-G {name} has no value; write -G NAME=VALUE")
        return vars(self) | {
            "outputs": names(self.outputs),
            "parameters": parameters,
            "defines": _assignments(self.defines),
        }

    def refuse(self) -> None:
        """Refuse any of the options, for a command that was given no source to read."""
        flags = {"parameters": "-G", "defines": "-D", "include_dirs": "-I"}
        for name, value in vars(self).items():
            if value:
                flag = flags.get(name, f"--{name}")
                raise AffineLogicError(f"{flag} says how to read a source, and there is none here for it to apply to")


DEFAULT_READING = Reading()


def _assignments(texts: list[str] | None) -> dict[str, str | None]:
    """Split each NAME=VALUE. A name alone has the value None."""
    parts = (text.partition("=") for text in texts or ())
    return {name.strip(): value if sign else None for name, sign, value in parts}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Reading` in the place of the command's parameter `reading`, if it has one."""
    own, shared = signature(command).parameters, signature(Reading).parameters
    if "reading" not in own:
        return command

    @wraps(command)
    def expanded(**given: Any) -> None:
        reading = Reading(**{name: given.pop(name) for name in shared})
        command(**given, reading=reading)

    parameters = [each for name in own for each in (shared.values() if name == "reading" else [own[name]])]
    vars(expanded)["__signature__"] = Signature(parameters)
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded


def read_source(source: str | list[str], reading: Reading = DEFAULT_READING) -> "Circuit":
    """Read the circuit that a `Source` or `Sources` argument stands for."""
    from affinelogic.sources import read
    from affinelogic.storage import is_network_file

    parts = [source] if isinstance(source, str) else source
    if is_network_file(parts[0]) and os.path.isfile(parts[0]):  # noqa: PTH113 (Path raises on a long expression)
        raise AffineLogicError("this is a stored network, for run, verify, explain or plot; here, give logic", parts[0])
    if len(parts) == 1:
        return read(parts[0], **reading.keywords())
    if not any(Path(part).suffix for part in parts):
        raise AffineLogicError(f"expected one source and got {len(parts)}; put an expression in quotes")
    return read([Path(part) for part in parts], **reading.keywords())


def read_network(source: str, reading: Reading = DEFAULT_READING) -> "Network | Mlp":
    """Load a stored network, or compile a source with the defaults."""
    from affinelogic import api, storage

    with progress("reading") as tell:
        if storage.is_network_file(source):
            reading.refuse()
            return storage.load(source)
        return api.compilation(read_source(source, reading), progress=tell).network


def check_out(path: Path | None, suffixes: Collection[str], sources: Iterable[str] = ()) -> None:
    """Refuse a file that can't be written, or that is one of the sources, before the work of making it."""
    if path is None:
        return
    if path.suffix.lower() not in suffixes:
        raise AffineLogicError(f"the suffix picks the format, and must be one of {', '.join(suffixes)}", path)
    try:
        if not path.parent.is_dir():
            raise AffineLogicError(f"can't write the file: there is no folder {path.parent}", path)
        if path.exists() and not path.is_file():
            raise AffineLogicError("can't write there: it is not an ordinary file", path)
    except OSError as error:
        raise AffineLogicError(f"can't write the file: {error.strerror}", path) from None
    if not os.access(path.parent, os.W_OK):
        raise AffineLogicError(f"can't write the file: no permission to write in {path.parent}", path)
    if any(_same_file(path, source) for source in sources):
        raise AffineLogicError("writing there would replace the source; choose another name", path)
    if (extra := path.suffix.lower()[1:]) in ("onnx", "safetensors"):
        require(extra, extra)


def _same_file(path: Path, source: str) -> bool:
    try:
        return path.samefile(source)
    except OSError:  # one of them is not a file
        return False
