"""`affinelogic perceptron`."""

import re
from typing import Annotated, Literal

import typer

from affinelogic.cli import options
from affinelogic.cli.commands.plot import PICTURE_FORMATS, Against, draw
from affinelogic.cli.output import REPORT_FORMATS, note, print_json, progress, save, show
from affinelogic.errors import AffineLogicError


def command(
    source: Annotated[str | None, options.source_argument()] = None,
    weights: Annotated[
        str | None, typer.Option("--weights", "-w", metavar="W1,W2,...", help="Your own weights, in place of a source.")
    ] = None,
    bias: Annotated[str | None, typer.Option("--bias", "-b", metavar="B", help="Their bias.")] = None,
    threshold: Annotated[
        str | None, typer.Option("--threshold", "-t", metavar="T", help="Or their threshold, which is -B.")
    ] = None,
    form: Annotated[
        Literal["and", "nor"] | None,
        typer.Option(
            help="The gate of the second layer, if one is needed. By default both are shown, and AND is kept."
        ),
    ] = None,
    relu: Annotated[bool, typer.Option("--relu", help="Convert the result to an exact ReLU network.")] = False,
    against: Against = None,
    out: options.Out = None,
    reading: options.Reading = options.DEFAULT_READING,
    as_json: options.Json = False,
) -> None:
    """Find a function's step perceptron, or try your own weights.

    Given a function, finds its smallest integer weights. If there are none, prints the inequalities that contradict
    each other, and builds it in two layers. -o stores the network (.npz, .json), writes the report (.md, .tex),
    draws it (.svg, .png, .pdf) or makes its page (.html).

    \b
    Examples:
      affinelogic perceptron nand
      affinelogic perceptron xor --relu
      affinelogic perceptron --weights 0.5,0.5 --bias -0.7
      affinelogic perceptron --weights 1,1 --bias -1/2 --against xor -o mine.svg
    """
    from affinelogic import storage
    from affinelogic.learn.perceptron import Perceptron, centred_perceptrons, to_relu
    from affinelogic.views.reports.compile import title
    from affinelogic.views.reports.network import network_record
    from affinelogic.views.reports.perceptron import conversion, of_function, of_weights

    options.check_out(out, [*storage.FORMATS, *PICTURE_FORMATS], [source or "", against or ""])
    drawn = out is not None and out.suffix.lower() in PICTURE_FORMATS
    if against and not (drawn and weights):
        raise AffineLogicError("--against marks the wrong rows of --weights in a picture; name one, as in -o mine.svg")
    if not source and not against:
        reading.refuse()
    needed = relu or (out is not None and out.suffix.lower() not in REPORT_FORMATS)
    if source is None and weights is not None:
        perceptron = Perceptron.of(re.split(r"\s*[,;]\s*|\s+", weights.strip("()[] ")), bias=bias, threshold=threshold)
        network, blocks, record = of_weights(perceptron)
    elif source is not None and weights is bias is threshold is None:
        with progress("looking for weights"):
            goal = options.read_source(source, reading)
            network, blocks, record = of_function(goal, form, needed)
    else:
        raise AffineLogicError("give either a source, or --weights with --bias or --threshold")
    if relu and network:
        network = to_relu(network)
        blocks += conversion(network)
    if out and network and drawn:
        if source is None:
            draw(network if relu else perceptron, out, against=against and options.read_source(against, reading))
        else:
            draw(network if relu else centred_perceptrons(goal, form or "and"), out, against=goal, title=title(goal))
        note(f"Wrote {out}")
    elif out and network:
        save(network, blocks, out)
    elif out:
        show(blocks, out)
    if as_json:
        print_json(record | {"network": network and network_record(network)})
    else:
        show(blocks)
