"""The loss of a training, epoch by epoch."""

from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from affinelogic.learn.training import Training
from affinelogic.views.drawing.palette import BLUE, VERMILLION
from affinelogic.views.plots.panel import Panel, Sheet, indented, key, stacked

WIDTH, HEIGHT, LEFT, MAX_CURVES = 250, 230, 44, 60  # more curves would merge into one blot
OUTCOMES = (
    (True, "every row right", {"color": BLUE, "linestyle": "-"}),
    (False, "some row wrong", {"color": VERMILLION, "linestyle": (0, (4, 2))}),
)


def loss(training: Training) -> Panel:
    """The first runs' curves."""
    curves, learned = training.losses[:MAX_CURVES], training.learned
    several = len(learned) > 1

    def draw(sheet: Sheet) -> None:
        axes = sheet.at(LEFT, 4).axes(WIDTH, HEIGHT)
        for outcome, _, stroke in OUTCOMES:
            for curve in curves[learned[:MAX_CURVES] == outcome]:
                axes.plot(
                    training.epochs, curve, **stroke, linewidth=0.9 if several else 2, alpha=0.5 if several else 1
                )
        axes.set(
            xlabel="epoch", ylabel="cross-entropy", xlim=(0, training.epochs[-1]), ylim=(0, 1.08 * curves.max() or 1)
        )
        axes.xaxis.set(major_locator=MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]), major_formatter="{x:,.0f}")

    entries = [
        (Line2D([], [], **stroke), label + f": {count:,} of {len(learned):,} runs" * several)
        for outcome, label, stroke in OUTCOMES
        if (count := int((learned == outcome).sum()))
    ]
    if len(learned) > MAX_CURVES:
        entries.append((Line2D([], [], linestyle=""), f"the first {MAX_CURVES} are drawn"))
    return stacked([Panel(LEFT + WIDTH + 20, HEIGHT + 40, draw), indented(key(entries), LEFT)], 6)
