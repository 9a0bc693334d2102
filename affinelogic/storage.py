"""Networks in files. The suffix picks the format."""

import sys
from collections.abc import Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from affinelogic.errors import AffineLogicError
from affinelogic.formats.readers import is_yosys_json
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network


class Format(NamedTuple):
    module: str
    """It has `write(network, path)`, and is imported only when it is used."""
    readable: bool = False
    """Whether it has `read(path)` too."""
    real: bool = False
    """Whether it holds networks with real weights."""
    typed: bool = False
    """Whether `write` takes a number type."""


FORMATS = {
    ".npz": Format("formats.networks.npz", readable=True),
    ".onnx": Format("formats.networks.onnx_model", readable=True, real=True, typed=True),
    ".safetensors": Format("formats.networks.safetensors_model", readable=True, real=True, typed=True),
    ".json": Format("formats.networks.json_model", readable=True, real=True),
    ".md": Format("views.renderers.markdown"),
    ".tex": Format("views.renderers.latex"),
}


def save(network: Network | Mlp, path: str | PathLike[str], *, dtype: str | None = None) -> None:
    """Write a network, whole or not at all.

    `dtype` is the number type of an ONNX or safetensors file. By default it is float32 if the network is exact in
    that, else float64.
    """
    if not isinstance(network, Network | Mlp):
        raise AffineLogicError(f"expected a network to save and then its path, not {type(network).__name__}")
    path = Path(path)
    form = FORMATS.get(path.suffix.lower())
    if form is None:
        raise AffineLogicError(f"the suffix picks the format, and must be one of {', '.join(FORMATS)}", path)
    if isinstance(network, Mlp) and not form.real:
        raise AffineLogicError(f"a network with real weights is saved as {_suffixes('real')}", path)
    if dtype is not None and not form.typed:
        raise AffineLogicError(f"this format holds integers; a dtype applies to {_suffixes('typed')}", path)
    options = {"dtype": dtype} if form.typed else {}
    import_module(f"affinelogic.{form.module}").write(network, path, **options)


def load(path: str | PathLike[str], *, activations: Sequence[str] | None = None) -> Network | Mlp:
    """Read a network. It is an `Mlp` unless it is certain to compute as integers do, in its file's number type.

    `activations`, one for each matrix, are for a plain state dict in safetensors, which does not hold them.
    """
    path = Path(path)
    if is_yosys_json(path):
        raise AffineLogicError("this is a netlist from Yosys, not a network; compile it first", path)
    if not is_network_file(path):
        raise AffineLogicError(f"a network is read from a file that ends in {_suffixes('readable')}", path)
    try:
        path.open("rb").close()
    except OSError as error:
        raise AffineLogicError(f"can't read the file: {error.strerror}", path) from None
    if activations is not None and path.suffix.lower() != ".safetensors":
        raise AffineLogicError("this format holds its own activations; they can be given only for .safetensors", path)
    options = {} if activations is None else {"activations": activations}
    return import_module(f"affinelogic.{FORMATS[path.suffix.lower()].module}").read(path, **options)


def as_network(given: Any) -> Network | Mlp:
    """Take a network as it is, or read a `torch.nn.Sequential`, an `onnx.ModelProto` or a file."""
    if isinstance(given, Network | Mlp):
        return given
    if not is_network(given):
        raise AffineLogicError(f"expected a network, a PyTorch or ONNX model, or its file, not {type(given).__name__}")
    if _is_instance(given, "torch.nn", "Module"):
        return import_module("affinelogic.formats.networks.pytorch_modules").from_torch(given)
    if _is_instance(given, "onnx", "ModelProto"):
        return import_module("affinelogic.formats.networks.onnx_model").from_model(given)
    return load(given)


def is_network(given: Any) -> bool:
    """Whether this is something for `as_network`, and so not a source."""
    if isinstance(given, str | PathLike):
        return is_network_file(given)
    foreign = _is_instance(given, "torch.nn", "Module") or _is_instance(given, "onnx", "ModelProto")
    return foreign or isinstance(given, Network | Mlp)


def _is_instance(given: Any, module: str, name: str) -> bool:
    """Check a type without importing its library: if that isn't imported yet, nothing is of the type."""
    return isinstance(given, getattr(sys.modules.get(module), name, ()))


def is_network_file(path: str | PathLike[str]) -> bool:
    """Whether the name is that of a stored network, and so not of a source."""
    form = FORMATS.get(Path(path).suffix.lower())
    return form is not None and form.readable and not is_yosys_json(Path(path))


def _suffixes(ability: str) -> str:
    *others, last = (suffix for suffix, form in FORMATS.items() if getattr(form, ability))
    return f"{', '.join(others)} or {last}"
