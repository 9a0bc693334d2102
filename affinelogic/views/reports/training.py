"""A training for people to read: what it learned, or that it got stuck, beside the exact network."""

from dataclasses import asdict
from typing import Any

import numpy as np

from affinelogic.learn.perceptron import single, tabulate
from affinelogic.learn.separability import Contradiction
from affinelogic.learn.training import Training
from affinelogic.views.renderers.document import Block, Fact, Facts, Heading, Paragraph, Table, Title
from affinelogic.views.reports.compile import title
from affinelogic.views.reports.network import SCREEN_SIDE, figures, fits, matrices, size
from affinelogic.wording import counted

MAX_ROWS, CURVE_ROWS, BAR = 32, 11, 22  # each table fits on a screen


def report(training: Training, dashes: str = "--") -> list[Block]:
    """Report on the first run, with the success rate if there are several. Options are spelled with `dashes`."""
    recipe, trained, exact = training.recipe, training.network(), training.exact
    method = f"cross-entropy, SGD at {recipe.rate:g} in batches of {recipe.batch}, {counted(recipe.epochs, 'epoch')}"
    blocks: list[Block] = [Title(title(training.circuit), f"{size(trained)}; {method}")]
    blocks += map(Paragraph, training.circuit.notes)
    blocks += [Heading(f"Loss from seed {recipe.seed}"), _curve(training), *_predictions(training)]
    if fits(trained, SCREEN_SIDE):
        blocks += [Heading("The trained network"), matrices(trained)]
    if exact:
        blocks.append(Heading(f"An exact network, without training: {size(exact)}"))
        blocks += [matrices(exact)] if fits(exact, SCREEN_SIDE) else []
    return [*blocks, Facts(_verdicts(training, dashes))]


def outcome(training: Training) -> str:
    """One sentence on the first run."""
    wrong, rows = int(training.wrong[0].sum()), len(training.examples.rows)
    if not wrong:
        return f"Learned: all {rows:,} rows are right."
    state = "Stuck" if _has_levelled_off(training) else "Still learning"
    return f"{state}: {wrong:,} of {rows:,} rows {'is' if wrong == 1 else 'are'} wrong."


def record(training: Training) -> dict[str, Any]:
    network, examples = training.network(), training.examples
    return {
        **asdict(training.recipe),
        "inputs": network.inputs,
        "outputs": network.outputs,
        "learned": training.learned[0],
        "rows": examples.rows.astype(int),
        "targets": np.where(examples.cares, examples.targets.astype(int), np.array(None)),
        "predictions": training.predictions[0],
        "loss": {"epochs": training.epochs, "values": training.losses[0]},
        "weights": network.weights,
        "biases": network.biases,
        "runs": len(training.learned),
        "success_rate": training.learned.mean(),
        "failed_seeds": _seeds(training, ~training.learned),
        "exact": training.exact and figures(training.exact),
    }


def _has_levelled_off(training: Training) -> bool:
    """Whether the first run's loss fell by less than 3% over the second half of at least 100 epochs."""
    losses = training.losses[0]
    return training.recipe.epochs >= 100 and bool(losses[-1] > 0.97 * losses[(len(losses) - 1) // 2])


def _seeds(training: Training, chosen: np.ndarray) -> list[int]:
    return [training.recipe.seed + run for run in np.flatnonzero(chosen).tolist()]


def _curve(training: Training) -> Table:
    """Chart the loss as text. The early epochs, where it changes most, get the most rows."""
    losses = training.losses[0]
    shown = np.unique((np.linspace(0, 1, CURVE_ROWS) ** 2 * (len(losses) - 1)).round().astype(int))
    bars = np.ceil(BAR * losses / (losses[shown].max() or 1))
    return Table(
        ["epoch", "loss", ""], [[f"{training.epochs[i]:,}", f"{losses[i]:.4f}", "=" * int(bars[i])] for i in shown]
    )


def _predictions(training: Training) -> list[Block]:
    rows, targets, cares = (array.astype(int) for array in training.examples)
    wrong, inputs, outputs = training.wrong[0], training.circuit.inputs, training.circuit.outputs
    columns = {"trained": np.char.mod("%.3f", training.predictions[0])}
    columns |= {"exact": training.exact(rows)} if training.exact else {}
    cells = np.stack([np.where(cares, targets.astype(str), "-"), *columns.values()], axis=2).reshape(len(rows), -1)
    shown = np.sort(np.argsort(~wrong, kind="stable")[:MAX_ROWS])
    table = [[*rows[row].tolist(), *cells[row].tolist(), "wrong" * bool(wrong[row])] for row in shown]
    header = [*inputs, *(column for name in outputs for column in (name, *columns)), ""]
    dividers = range(len(inputs), len(header) - 1, 1 + len(columns))
    blocks: list[Block] = [Heading("Predictions"), Table(header, table, dividers)]
    if len(rows) > MAX_ROWS:
        blocks.append(Paragraph(f"{MAX_ROWS} of {len(rows):,} rows are shown, the wrong ones first."))
    return blocks


def _advice(training: Training, dashes: str) -> str:
    if training.recipe.width == 1 and any(isinstance(one, Contradiction) for one in single(tabulate(training.circuit))):
        return "No start can succeed: one hidden unit cuts the inputs along one plane, and none separates these rows."
    remedy = "another --seed, a larger --width or more --epochs" if _has_levelled_off(training) else "more --epochs"
    more = " Many --runs, such as 400, show how often a start succeeds." * (len(training.learned) == 1)
    return f"Try {remedy}.{more}".replace("--", dashes)


def _verdicts(training: Training, dashes: str) -> list[Fact]:
    learned, seed = training.learned, training.recipe.seed
    text = f"{outcome(training)} An output above 0.5 reads as 1."
    if not learned[0]:
        text += f" {_advice(training, dashes)}"
    facts = [Fact(f"Seed {seed}", text, "good" if learned[0] else "open")]
    if len(learned) > 1:
        text = f"{learned.sum():,} of {len(learned):,} runs ({learned.mean():.0%}) got every row right, "
        text += f"from the seeds {seed} to {seed + len(learned) - 1}."
        if learned.any() and not learned[0]:
            text += f" The first that did is seed {_seeds(training, learned)[0]}."
        facts.append(Fact("Success rate", text))
    return facts
