"""The depth, units, non-zeros and compile time of each source, as a Markdown table.

    python benchmarks/sizes.py SOURCE... [--optimize depth|size] [--peers CSV] [--plot FILE] [--summary]

An AIGER file is set beside the baseline: a unit for each AND gate in its earliest layer, with pass-throughs, and a
read-out matrix. A gain in units counts at least one unit an input, so that a tiny network can't carry the mean.
The peers' file has the columns circuit, peer, matrices and hidden_units.
"""

import argparse
import csv
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import affinelogic as al
from affinelogic.api import compilation
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import gates_of
from affinelogic.views.drawing import palette


class Size(NamedTuple):
    depth: int
    units: int
    nonzeros: int = 0

    def __str__(self) -> str:
        return " / ".join(f"{number:,}" for number in (self if self.nonzeros else self[:2]))


class Row(NamedTuple):
    name: str
    circuit: Circuit
    size: Size
    widest: int
    baseline: Size | None
    peers: dict[str, Size]
    seconds: tuple[float, float]

    def gains(self, size: Size) -> tuple[float, float, float]:
        assert self.baseline
        units = max(size.units, len(self.circuit.inputs))
        return (
            self.baseline.depth / size.depth,
            self.baseline.units / units,
            self.baseline.nonzeros / max(size.nonzeros, 1),
        )


def unit_a_gate(circuit: Circuit) -> Size:
    born = [0] * circuit.node_count
    last_read = born.copy()
    for node, (_, fanins, _, _) in enumerate(gates_of(circuit)):
        if fanins:
            born[node] = 1 + max(born[literal >> 1] for literal in fanins)
        for literal in fanins:
            last_read[literal >> 1] = max(last_read[literal >> 1], born[node] - 1)
    outputs, ends = circuit.output_literals >> 1, np.array(last_read)
    ends[outputs] = layers = np.array(born)[outputs].max()
    waits = int((ends - born)[1:].clip(0).sum())
    return Size(int(layers) + 1, circuit.gate_count + waits, len(circuit.fanins) + waits + len(outputs))


def measure(source: str, optimize: str | None, peers: list[dict[str, str]]) -> Row:
    path, circuit, marks = Path(source), al.read(source), {}
    start = time.perf_counter()
    made = compilation(circuit, optimize=optimize, progress=lambda stage: marks.update({stage: time.perf_counter()}))
    seconds = marks["proving"] - start, time.perf_counter() - marks["proving"]
    if not made.verdict:
        raise SystemExit(f"{source}: {made.verdict.method}")
    network = made.network
    size = Size(network.depth, network.units, sum(layer.weights.nnz for layer in network.layers))
    widest = max((layer.width for layer in network.layers[:-1]), default=0)
    name = f"{path.parent.name}/{path.stem}" if path.is_file() else source
    theirs = [
        (row["peer"], Size(int(row["matrices"]), int(row["hidden_units"]))) for row in peers if row["circuit"] == name
    ]
    baseline = unit_a_gate(circuit) if path.suffix == ".aig" else None
    return Row(name, circuit, size, widest, baseline, dict(sorted(theirs, reverse=True)), seconds)


def line(row: Row) -> str:
    gains = " / ".join(f"{gain:.1f}" for gain in row.gains(row.size)) if row.baseline else ""
    peers = "; ".join(f"{peer} {size}" for peer, size in sorted(row.peers.items()))
    times = " + ".join(f"{seconds:.2f}" for seconds in row.seconds)
    cells = (
        row.name,
        f"{row.circuit.gate_count:,}",
        row.size,
        f"{row.widest:,}",
        row.baseline or "",
        gains,
        peers,
        times,
    )
    return "| " + " | ".join(map(str, cells)) + " |"


def plot(rows: list[Row], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    rows = sorted(rows, key=lambda row: row.gains(row.size)[0])
    figure = Figure(figsize=(9, 1.4 + 0.24 * len(rows)), layout="constrained")
    marks = zip(
        sorted({peer for row in rows for peer in row.peers}), "sv", (palette.ORANGE, palette.GREEN), strict=False
    )
    series = [("affinelogic", "o", palette.BLUE), *marks]
    for measure, (axes, title) in enumerate(
        zip(figure.subplots(1, 2, sharey=True), ("shallower", "smaller"), strict=True)
    ):
        for label, marker, colour in series:
            sizes = [({"affinelogic": row.size} | row.peers).get(label) for row in rows]
            gains = [row.gains(size)[measure] if size else np.nan for row, size in zip(rows, sizes, strict=True)]
            axes.plot(gains, [Path(row.name).name for row in rows], marker, color=colour, label=label)
        axes.axvline(1, color=palette.MUTED, linewidth=1)
        axes.set(xscale="log", xlabel=f"times {title} than one unit a gate")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(color=palette.GREY_TINT)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    with rc_context({"svg.hashsalt": "", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--optimize", choices=["depth", "size"])
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--summary", action="store_true", help="print only the means")
    arguments = parser.parse_args()
    peers = list(csv.DictReader(arguments.peers.read_text().splitlines())) if arguments.peers else []
    for source in ("multiplier:12", "multiplier:4"):  # loads the machine code
        al.compile(source)
    if not arguments.summary:
        print("| source | gates | depth / units / non-zeros | widest | baseline | gains | peers | compile + prove, s |")
        print("|---|--:|---|--:|---|---|---|---|")
    rows = []
    for source in arguments.sources:
        rows.append(measure(source, arguments.optimize, peers))
        if not arguments.summary:
            print(line(rows[-1]), flush=True)
    if rows := [row for row in rows if row.baseline]:
        gains = np.array([row.gains(row.size) for row in rows])
        for label, numbers in (("geometric mean", np.exp(np.log(gains).mean(axis=0))), ("least", gains.min(axis=0))):
            print(
                "\n{} of {}: {:.1f}x shallower, {:.1f}x smaller, {:.1f}x fewer non-zeros".format(
                    label, len(rows), *numbers
                )
            )
        if arguments.plot:
            plot(rows, arguments.plot)


if __name__ == "__main__":
    main()
