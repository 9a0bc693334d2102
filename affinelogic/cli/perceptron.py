"""`affinelogic perceptron`."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from affinelogic.cli import options
from affinelogic.cli.output import REPORT_FORMATS, print_json, progress, save, show
from affinelogic.errors import AffineLogicError
from affinelogic.network.printing import decimal

if TYPE_CHECKING:
    from affinelogic.learn.perceptron import SecondGate
    from affinelogic.logic.circuit import Circuit
    from affinelogic.network.network import Network
    from affinelogic.views.renderers.document import Block


class _Result(NamedTuple):
    network: "Network | None"
    blocks: "list[Block]"
    record: dict[str, Any]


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
    out: options.Out = None,
    outputs: options.Outputs = None,
    top: options.Top = None,
    as_json: options.Json = False,
) -> None:
    """Find a function's step perceptron, or try your own weights.

    Given a function, finds its smallest integer weights. If there are none, prints the inequalities that contradict
    each other, and builds it in two layers. -o stores the network (.npz, .json) or writes the report (.md, .tex).

    \b
    Examples:
      affinelogic perceptron nand
      affinelogic perceptron xor --relu
      affinelogic perceptron --weights 0.5,0.5 --bias -0.7
    """
    from affinelogic import storage
    from affinelogic.views.reports.network import network_record

    options.check_out(out, storage.FORMATS, [source or ""])
    needed = relu or (out is not None and out.suffix.lower() not in REPORT_FORMATS)
    if source is None and weights is not None:
        network, blocks, record = _from_weights(weights, bias, threshold)
    elif source is not None and weights is bias is threshold is None:
        with progress("looking for weights"):
            network, blocks, record = _from_function(options.read_source(source, outputs, top), form, needed)
    else:
        raise AffineLogicError("give either a source, or --weights with --bias or --threshold")
    if relu and network:
        from affinelogic.learn.perceptron import to_relu
        from affinelogic.views.reports.perceptron import conversion

        network = to_relu(network)
        blocks += conversion(network)
    if out and network:
        save(network, blocks, out)
    elif out:
        show(blocks, out)
    if as_json:
        print_json(record | {"network": network and network_record(network)})
    else:
        show(blocks)


def _from_weights(weights: str, bias: str | None, threshold: str | None) -> _Result:
    from affinelogic.learn.perceptron import Perceptron
    from affinelogic.views.renderers.document import Title
    from affinelogic.views.reports.perceptron import function_name, given

    perceptron = Perceptron.of(re.split(r"\s*[,;]\s*|\s+", weights.strip("()[] ")), bias=bias, threshold=threshold)
    network = perceptron.network()
    record = {
        "weights": [decimal(weight) for weight in perceptron.weights],
        "bias": decimal(perceptron.bias),
        "scale": perceptron.scale,
        "computes": function_name(network),
    }
    return _Result(network, [Title("Your perceptron"), *given(perceptron, network)], record)


def _from_function(circuit: "Circuit", form: "SecondGate | None", needed: bool) -> _Result:
    """A function of many inputs that needs two layers gets its contradiction and no network, unless one is `needed`."""
    from dataclasses import asdict, replace

    from affinelogic.learn.perceptron import MAX_TWO_LAYER_INPUTS, single, step_network, tabulate
    from affinelogic.learn.separability import Separator
    from affinelogic.views.renderers.document import Paragraph, Title
    from affinelogic.views.reports.compile import title
    from affinelogic.views.reports.perceptron import construction, separability

    table = tabulate(circuit)
    answers = dict(zip(table.outputs, single(table), strict=True))
    separable = {output: isinstance(answer, Separator) for output, answer in answers.items()}
    flat = all(separable.values())
    blocks: list[Block] = [Title(title(circuit), "linearly separable" if flat else "not linearly separable")]
    blocks += map(Paragraph, circuit.notes)
    for output, answer in answers.items():
        blocks += separability(answer, circuit, output)
    record = {"outputs": [{"name": name, "separable": separable[name], **asdict(answers[name])} for name in answers]}
    if not (flat or needed or len(table.inputs) <= MAX_TWO_LAYER_INPUTS):
        return _Result(None, blocks, record)
    forms: list[SecondGate] = [form or "and"] if form or flat else ["and", "nor"]
    networks = [step_network(table, each) for each in forms]
    for each, network in zip(forms, networks, strict=True):
        blocks += construction(network, each.upper())
    return _Result(replace(networks[0], initial_state=circuit.initial_state), blocks, record)
