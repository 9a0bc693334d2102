"""The public functions that take a source and do the whole job."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from affinelogic.errors import InternalError, NotProvedError
from affinelogic.library.catalogue import GATES
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.garbage import collector_paused
from affinelogic.logic.truth_table import TruthTable
from affinelogic.network.network import Network
from affinelogic.sources import Source, read

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from affinelogic.proof.verdict import Verdict
    from affinelogic.search.result import Found
    from affinelogic.views.renderers.report import Report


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
    disguise: int | None = None,
    progress: Callable[[str], None] = lambda stage: None,
    allow_unproved: bool = False,
) -> Compilation:
    """Compile a source and check the matrices against it. `progress` is told each stage as it starts.

    An undecided proof raises `NotProvedError`, unless the caller allows it and so takes on showing the verdict.
    """
    from affinelogic.compiler.driver import compile_circuit
    from affinelogic.compiler.goal import Goal
    from affinelogic.proof.signals import verify_with_signals as check

    goal = Goal(optimize, max_depth, precision, (keep,) if isinstance(keep, str) else tuple(keep))
    with collector_paused():
        circuit = read(source)
        network, found = compile_circuit(circuit, goal, progress)
        if disguise is not None:
            from affinelogic.interpret.disguise import disguise as disguised

            network, found = disguised(network, disguise), None
        progress("proving")
        verdict = check(network, circuit, keep=goal.keep)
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
    signals, or words of them, that must be causal, or is "*" for all; `unit_map` says where they are.
    """
    return compilation(source, optimize=optimize, max_depth=max_depth, precision=precision, keep=keep).network


def intervene(source: Source, rows: "ArrayLike", forced: "Mapping[str, ArrayLike]") -> "NDArray[Any]":
    """Give the source's outputs on some rows, with named signals, words or inputs forced, as in `{"carry": 1}`.

    A value is one number, or one for each row. Patching a network that keeps those signals gives the same outputs.
    """
    from affinelogic.interpret.intervention import forced_outputs

    return forced_outputs(read(source), rows, forced)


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
    keep: Iterable[str] = (),
    timeout: float | None = None,
    threshold: float | None = None,
    progress: Callable[[str], None] = lambda stage: None,
) -> "Verdict":
    """Does the network compute the source? The verdict is true only if that was proved.

    The network may also be a PyTorch or ONNX model, or the path of a stored network.
    `timeout` is in seconds. With a `threshold`, and always for real weights, an output is 1 if it is above that.
    `keep` names signals that must also be proved causal.
    """
    from affinelogic.proof.signals import verify_with_signals as check
    from affinelogic.storage import as_network

    return check(as_network(network), read(source), timeout, keep=keep, threshold=threshold, progress=progress)


def table(
    *sources: Source, folder: Path | None = None, progress: Callable[[str], None] = lambda stage: None
) -> "Report":
    """Tabulate the matrices of some sources, or of the seven gates.

    If the table will be saved as Markdown in a `folder` that has symbols/GATE.svg, it links to those.
    """
    from affinelogic.views.renderers.report import Report
    from affinelogic.views.reports.compile import record
    from affinelogic.views.reports.gate_table import gate_table

    entries = [compilation(source, progress=progress) for source in sources or GATES]
    return Report(gate_table(entries, folder), list(map(record, entries)))
