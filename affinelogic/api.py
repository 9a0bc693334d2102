"""The public functions that take a source and do the whole job."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from affinelogic.errors import InternalError, NotProvedError
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.collector import collector_paused
from affinelogic.logic.truth_table import TruthTable
from affinelogic.network.network import Network
from affinelogic.sources import Source, read

if TYPE_CHECKING:
    from affinelogic.proof.verdict import Verdict
    from affinelogic.search.result import Found


@dataclass(frozen=True)
class Compilation:
    """A compiled network, with its source and the result of its check."""

    circuit: Circuit
    network: Network
    verdict: "Verdict"
    found: "Found | None"
    """What the search proved about its size, if the search made it."""


def compilation(
    source: Source,
    *,
    optimize: str | None = None,
    max_depth: int | None = None,
    precision: str = "float32",
    keep: Iterable[str] = (),
    progress: Callable[[str], None] = lambda stage: None,
    allow_unproved: bool = False,
) -> Compilation:
    """Compile a source and check the matrices against it. `progress` is told each stage as it starts.

    An undecided proof raises `NotProvedError`, unless the caller allows it and so takes on showing the verdict.
    """
    from affinelogic.compiler.driver import compile_circuit
    from affinelogic.compiler.goal import Goal
    from affinelogic.proof.verify import verify as check

    goal = Goal(optimize, max_depth, precision, (keep,) if isinstance(keep, str) else tuple(keep))
    with collector_paused():
        circuit = read(source)
        network, found = compile_circuit(circuit, goal, progress)
        progress("proving")
        verdict = check(network, circuit)
    if verdict.status == "differs":
        raise InternalError(f"the compiled network differs from its source on {verdict.counterexample}")
    if verdict.ceilings_hold is False:
        raise InternalError("a unit of the compiled network exceeds the bound that its precision rests on")
    if verdict.status == "undecided" and not allow_unproved:
        raise NotProvedError(verdict.method, network)
    return Compilation(circuit, network, verdict, found)


def compile(
    source: Source,
    *,
    optimize: str | None = None,
    max_depth: int | None = None,
    precision: str = "float32",
    keep: Iterable[str] = (),
) -> Network:
    """Compile a source into an exact network, and check the network against it.

    By default depth and size are balanced; `optimize` is "depth" or "size" for either end. `keep` names internal
    signals, or words of them, that must be readable from some layer; `unit_map` says where.
    """
    return compilation(source, optimize=optimize, max_depth=max_depth, precision=precision, keep=keep).network


def minimal(source: Source, **options: Any) -> "Found":
    """Search for the smallest network of a small function.

    The options are those of `affinelogic.search.minimal.minimal`: `head`, `timeout`, `bias`, `max_weight`, `width`,
    `depth`, `thorough`, `all` and `progress`.
    """
    from affinelogic.search.minimal import minimal as search

    circuit = read(source)

    def suggest() -> list[Network]:
        from affinelogic.compiler.tables.synthesis import flat_networks

        return flat_networks(TruthTable.of(circuit), largest=2048, most_units=512)

    return search(circuit, suggest=suggest, **options)


def verify(
    network: Any,
    source: Source,
    *,
    timeout: float | None = None,
    threshold: float | None = None,
    progress: Callable[[str], None] = lambda stage: None,
) -> "Verdict":
    """Does the network compute the source? The verdict is true only if that was proved.

    The network may also be a PyTorch or ONNX model, or the path of a stored network.
    `timeout` is in seconds. With a `threshold`, and always for real weights, an output is 1 if it is above that.
    """
    from affinelogic.proof.verify import verify as check
    from affinelogic.storage import as_network

    return check(as_network(network), read(source), timeout, threshold=threshold, progress=progress)
