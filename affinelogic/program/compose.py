"""Building networks from networks: in series, side by side, by port name, and through time.

The state of a sequential part stays its own, and joins the state of the whole. The result has no hints,
but it has the parts' labels, of which a name that repeats becomes `name_2`, `name_3`, ...
"""

from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import count, pairwise
from numbers import Integral

from affinelogic.errors import AffineLogicError
from affinelogic.logic.cutting import EVERY_SIGNAL
from affinelogic.network.network import Network, checked_state
from affinelogic.network.ports import checked_names, distinct, tagged
from affinelogic.network.precision import PRECISIONS, fits, obstacle
from affinelogic.program.assembly import MAX_UNITS, MOST_REACH, Connections, Part, layouts
from affinelogic.wording import counted, listing

MAX_STEPS = 10_000

Port = tuple[str, int]
"""A name and the number of its signal."""


def series(*networks: Network) -> Network:
    """Each network's outputs feed the next one's inputs, by position.

    Every part keeps its pass-throughs, so the result is the parts applied in turn even on inputs that are not bits.
    """
    diagram = _Diagram(networks)
    ports = diagram.new_inputs(networks[0].free_inputs)
    for number, network in enumerate(networks, 1):
        if len(ports) != len(network.free_inputs):
            given, wanted = [name for name, _ in ports], network.free_inputs
            raise AffineLogicError(
                f"network {number - 1} has {counted(len(given), 'output')} ({listing(given)}), "
                f"but network {number} has {counted(len(wanted), 'input')} ({listing(wanted)})"
            )
        ports = diagram.add(network, ports)
    return diagram.network(ports, keep_copies=True)


def parallel(*networks: Network) -> Network:
    """The networks side by side, each with its own inputs. A name that repeats becomes `name_2`, `name_3`, ..."""
    diagram = _Diagram(networks)
    return diagram.network([port for net in networks for port in diagram.add(net, diagram.new_inputs(net.free_inputs))])


def wire(
    *networks: Network,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    initial_state: Sequence[int] = (),
    keep: Sequence[str] = (),
) -> Network:
    """Join the ports that have the same name. A signal may feed any number of networks; see `Network.renamed`.

    By default the inputs are the names that no network drives, and the outputs those that none reads.
    With an `initial_state`, as many last inputs are state, and as many last outputs the next state.
    The joined ports become named signals. Those in `keep`, or all for "*", get their own units and so are causal.
    """
    diagram = _Diagram(networks)
    drivers = _drivers(networks)
    read = dict.fromkeys(name for network in networks for name in network.free_inputs)
    inputs = _wired_inputs(inputs, read, drivers)
    outputs = [name for name in drivers if name not in read] if outputs is None else outputs
    signals = dict(diagram.new_inputs(inputs))
    for index in _signal_order(networks, drivers):
        signals.update(diagram.add(networks[index], [(name, signals[name]) for name in networks[index].free_inputs]))
    if unknown := [name for name in checked_names(outputs, len(outputs), "output") if name not in signals]:
        raise AffineLogicError(f"no network drives {listing(unknown)}; the signals are {listing(signals, 16)}")
    diagram.named = {name: signals[name] for name in drivers if name in read}
    for asked in [keep] if isinstance(keep, str) else keep:
        if not (bits := [name for name in diagram.named if asked in (name, name.rpartition("[")[0], EVERY_SIGNAL)]):
            raise AffineLogicError(f"no joined port {asked!r} to keep; there are {listing(diagram.named) or 'none'}")
        diagram.kept.update(bits)
    diagram.initial_state[:0] = checked_state(initial_state, min(len(inputs), len(outputs)))
    return diagram.network([(name, signals[name]) for name in outputs])


def unroll(network: Network, steps: int) -> Network:
    """A sequential network that does `steps` steps at once. Port `a` of step t, counted from 0, is `a@t`.

    The state before the first step and after the last remain as the state ports.
    """
    diagram = _Diagram([network])
    if not isinstance(steps, Integral) or not 1 <= steps <= MAX_STEPS:
        raise AffineLogicError(f"the number of steps must be a whole number from 1 to {MAX_STEPS:,}, not {steps!r}")
    if steps * (network.units + len(network.inputs) + len(network.outputs)) > MAX_UNITS:
        raise AffineLogicError(f"{steps:,} steps of this network exceed the limit of {MAX_UNITS:,} units")
    shown = len(network.free_outputs)
    feeds = [diagram.new_inputs(tagged(name, f"@{step}") for name in network.free_inputs) for step in range(steps)]
    state = diagram.new_inputs(network.inputs[len(network.free_inputs) :])
    outputs: list[Port] = []
    for step, feed in enumerate(feeds):
        results = diagram.connect(network, feed + state, f"@{step}")
        outputs += [(tagged(name, f"@{step}"), signal) for name, signal in results[:shown]]
        state = results[shown:]
    diagram.initial_state += network.initial_state
    return diagram.network(outputs + state)


class _Diagram:
    """Networks and the signals between them, before they are laid out."""

    def __init__(self, networks: Sequence[Network]) -> None:
        if not networks or not all(isinstance(network, Network) for network in networks):
            raise AffineLogicError("expected one or more networks with integer weights, each as its own argument")
        self.networks = set(networks)
        self.parts: list[Part] = []
        self.inputs: list[Port] = []
        self.state: list[Port] = []
        self.next_state: list[Port] = []
        self.initial_state: list[int] = []
        self.named: dict[str, int] = {}
        self.kept: set[str] = set()
        self._signals = count()

    def new_inputs(self, names: Iterable[str]) -> list[Port]:
        ports = self._new_ports(names)
        self.inputs += ports
        return ports

    def add(self, network: Network, feed: list[Port]) -> list[Port]:
        """Feed a network's free inputs, keep its state, and give its free outputs."""
        state = self._new_ports(network.inputs[len(feed) :])
        results = self.connect(network, feed + state)
        self.state += state
        self.next_state += results[len(network.free_outputs) :]
        self.initial_state += network.initial_state
        return results[: len(network.free_outputs)]

    def connect(self, network: Network, feed: list[Port], tag: str = "") -> list[Port]:
        """Feed all of a network's inputs, and give all of its outputs. The tag is added to its labels."""
        labels = {tagged(name, tag): label for name, label in network.labels.items()}
        results = self._new_ports(network.outputs)
        self.parts.append(Part(network.layers, _signals(feed), _signals(results), labels))
        return results

    def network(self, outputs: list[Port], keep_copies: bool = False) -> Network:
        """Lay the parts out, in a precision that all of them fit."""
        inputs, outputs = self.inputs + self.state, outputs + self.next_state
        precision = self._shared_precision()
        names = distinct([name for name, _ in inputs]), distinct([name for name, _ in outputs])
        reach = min(PRECISIONS[precision].largest, MOST_REACH) if precision else 1
        taken = list(dict.fromkeys([*self.named, *names[0]]))
        fresh = iter(distinct([*taken, *(name for part in self.parts for name in part.labels)])[len(taken) :])
        parts = [part._replace(labels={next(fresh): label for label in part.labels.values()}) for part in self.parts]
        wiring = Connections(parts, _signals(inputs), _signals(outputs), self.named, self.kept)
        for layers, labels in layouts(wiring, reach, keep_copies):
            whole = Network(layers, *names, tuple(self.initial_state), precision or "float64", labels=labels)
            if precision is None or not (reason := obstacle(whole, precision)):
                return whole
        raise AffineLogicError(f"the composed network would not be exact in {precision}: {reason}")

    def _new_ports(self, names: Iterable[str]) -> list[Port]:
        return [(name, next(self._signals)) for name in names]

    def _shared_precision(self) -> str | None:
        """The narrowest that a part was built for and that all fit."""
        asked = {network.precision for network in self.networks}
        shared = (name for name in PRECISIONS if name in asked and all(fits(net, name) for net in self.networks))
        return next(shared, None)


def _signals(ports: Sequence[Port]) -> list[int]:
    return [signal for _, signal in ports]


def _drivers(networks: Sequence[Network]) -> dict[str, int]:
    drivers: dict[str, int] = {}
    for index, network in enumerate(networks):
        for name in network.free_outputs:
            if drivers.setdefault(name, index) != index:
                raise AffineLogicError(f"networks {drivers[name] + 1} and {index + 1} both drive {name}; rename one")
    return drivers


def _wired_inputs(given: Sequence[str] | None, read: Iterable[str], drivers: dict[str, int]) -> Sequence[str]:
    undriven = [name for name in read if name not in drivers]
    if given is None:
        return undriven
    listed = set(checked_names(given, len(given), "input"))
    if driven := [name for name in given if name in drivers]:
        raise AffineLogicError(f"{listing(driven)} can't be both an input and the output of a network")
    if missing := [name for name in undriven if name not in listed]:
        raise AffineLogicError(f"nothing drives {listing(missing)}; the inputs are {listing(given)}")
    return given


def _signal_order(networks: Sequence[Network], drivers: dict[str, int]) -> list[int]:
    """The networks, each after those that feed it."""
    feeders = [[drivers[name] for name in network.free_inputs if name in drivers] for network in networks]
    try:
        return list(TopologicalSorter(dict(enumerate(feeders))).static_order())
    except CycleError as error:
        loop = error.args[1]
        names = [
            next(name for name in networks[reader].free_inputs if drivers.get(name) == driver)
            for driver, reader in pairwise(loop)
        ]
        raise AffineLogicError(f"the wiring has a loop: {' -> '.join([*names, names[0]])}") from None
