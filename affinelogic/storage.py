"""Networks in files. The suffix picks the format."""

from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from affinelogic.errors import AffineLogicError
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


def load(path: str | PathLike[str]) -> Network | Mlp:
    """Read a network. One whose weights are not all integers, or that has tanh or sigmoid units, is an `Mlp`."""
    path = Path(path)
    if not is_network_file(path):
        raise AffineLogicError(f"a network is read from a file that ends in {_suffixes('readable')}", path)
    try:
        path.open("rb").close()
    except OSError as error:
        raise AffineLogicError(f"can't read the file: {error.strerror}", path) from None
    return import_module(f"affinelogic.{FORMATS[path.suffix.lower()].module}").read(path)


def is_network_file(path: str | PathLike[str]) -> bool:
    """Whether the name is that of a stored network, and so not of a source."""
    form = FORMATS.get(Path(path).suffix.lower())
    return form is not None and form.readable


def _suffixes(ability: str) -> str:
    *others, last = (suffix for suffix, form in FORMATS.items() if getattr(form, ability))
    return f"{', '.join(others)} or {last}"
