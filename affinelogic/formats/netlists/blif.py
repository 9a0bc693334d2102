"""BLIF netlists, flattened. The net `k` in the second use of the model `adder` is named `adder#2.k`."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from affinelogic.errors import AffineLogicError
from affinelogic.formats.netlists.blif_models import BlifModel, Cover, Subcircuit, parse
from affinelogic.formats.netlists.fields import MAX_GATES, cube_literal
from affinelogic.formats.netlists.netlist import Clock, Netlist
from affinelogic.formats.netlists.yosys_gates import add_cell
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import Graph
from affinelogic.wording import listing


class Scope(NamedTuple):
    """One use of a model. No name in a file has the `#` of a prefix, since that starts a comment."""

    model: BlifModel
    prefix: str
    outer_nets: Mapping[str, str]

    def net(self, name: str) -> str:
        return self.outer_nets.get(name) or self.prefix + name


def read(path: Path) -> Circuit:
    models = parse(path)
    if not models or not (models[0].outputs or models[0].latches or models[0].ended):
        raise AffineLogicError("the model has no .outputs and no .end", path, models[0].line if models else 1)
    top, library = models[0], _library(models, path)
    netlist = Netlist()
    inputs = {name for _, name in top.inputs}
    for line, name in [*top.inputs, *(clock for clock in top.clocks if clock[1] not in inputs)]:
        netlist.input(name, name, (path, line))
    for line, name in top.outputs:
        netlist.output(name, name, (path, line))
    _flatten(netlist, Scope(top, "", {}), library, path)
    signals = {net: net for net in netlist.drivers if isinstance(net, str)}
    if top.dont_cares:
        _add_dont_cares(netlist, top.dont_cares, path)
    notes = [] if models[-1].ended else ["The file has no final .end, so it may be cut short."]
    if any("FF" in use.model and not _has_logic(use, library) for model in models for use in model.instances):
        notes.append("Yosys's flip-flop cells have no initial values. To keep them, run async2sync and dffunmap first.")
    return netlist.circuit(top.name or path.stem, signals, notes)


def _library(models: list[BlifModel], path: Path) -> dict[str, BlifModel]:
    """The models by name, once it is certain that the first can be flattened."""
    library: dict[str, BlifModel] = {}
    for model in models:
        if library.setdefault(model.name, model) is not model:
            cause = f"the model {model.name!r} is defined twice, here and at line {library[model.name].line}"
            raise AffineLogicError(cause, path, model.line)
    uses = {model.name: [use.model for use in model.instances if use.model in library] for model in models}
    try:
        order = list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        cycle = error.args[1][:0:-1]
        cause = f"the model {cycle[0]!r} contains itself, through {listing([repr(name) for name in cycle])}"
        raise AffineLogicError(cause, path, library[cycle[0]].line) from None
    sizes: dict[str, int] = {}
    for name in order:
        model = library[name]
        own = sum(max(len(cover.cubes), 1) for cover in model.covers) + len(model.latches) + len(model.instances)
        sizes[name] = min(own + sum(sizes[used] for used in uses[name]), MAX_GATES + 1)
    if sizes[models[0].name] > MAX_GATES:
        raise AffineLogicError(
            f"the model flattens to more than the limit of {MAX_GATES:,} gates", path, models[0].line
        )
    return library


def _flatten(netlist: Netlist, top: Scope, library: Mapping[str, BlifModel], path: Path) -> None:
    ports = {name: {port for _, port in model.inputs + model.outputs + model.clocks} for name, model in library.items()}
    uses = Counter[str]()
    scopes = [top]
    for scope in scopes:
        _add_logic(netlist, scope, path)
        for instance in scope.model.instances:
            outer_nets = {port: scope.net(net) for port, net in instance.connections.items()}
            if not _has_logic(instance, library) and add_cell(
                netlist, instance.model, outer_nets, (path, instance.line)
            ):
                continue
            _check_instance(instance, library, ports, path)
            uses[instance.model] += 1
            scopes.append(Scope(library[instance.model], f"{instance.model}#{uses[instance.model]}.", outer_nets))


def _has_logic(instance: Subcircuit, library: Mapping[str, BlifModel]) -> bool:
    return instance.model in library and not library[instance.model].blackbox


def _check_instance(
    instance: Subcircuit, library: Mapping[str, BlifModel], ports: Mapping[str, set[str]], path: Path
) -> None:
    if not _has_logic(instance, library):
        advice = "; in Yosys, run synth before write_blif" * instance.model.startswith("$")
        cause = f"the file doesn't give the logic of the model {instance.model!r}{advice}"
        raise AffineLogicError(cause, path, instance.line)
    for port in instance.connections:
        if port not in ports[instance.model]:
            raise AffineLogicError(f"the model {instance.model!r} has no port {port!r}", path, instance.line)


def _add_logic(netlist: Netlist, scope: Scope, path: Path) -> None:
    for cover in scope.model.covers:
        fanins = [scope.net(name) for name in cover.fanins]
        netlist.drive([scope.net(cover.net)], fanins, partial(_cover_literal, cover), (path, cover.line))
    for latch in scope.model.latches:
        net = scope.net(latch.net)
        netlist.latch(net, net, scope.net(latch.next_net), latch.initial, (path, latch.line))
        if latch.clock is not None:
            netlist.clocked_by(Clock(scope.net(latch.clock), latch.rising, (path, latch.line)))


def _add_dont_cares(netlist: Netlist, model: BlifModel, path: Path) -> None:
    """`.exdc` is a second network on the same inputs and state. It frees each output where its namesake is 1."""
    if model.latches or model.instances:
        raise AffineLogicError("after .exdc, only .names can give logic", path, model.line)
    scope = Scope(model, "#exdc.", {port.name: port.name for port in netlist.inputs + netlist.state})
    _add_logic(netlist, scope, path)
    driven = {cover.net for cover in model.covers}
    netlist.dont_cares = {port.net: scope.net(port.name) for port in netlist.outputs if port.name in driven}


def _cover_literal(cover: Cover, graph: Graph, fanins: list[int]) -> list[int]:
    return [graph.or_([cube_literal(graph, fanins, cube) for cube in cover.cubes]) ^ (cover.value == "0")]
