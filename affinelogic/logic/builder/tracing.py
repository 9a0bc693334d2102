"""From a Python function over Bit and Word values to a circuit."""

import inspect
from collections import Counter
from collections.abc import Callable, Collection, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from affinelogic.errors import AffineLogicError
from affinelogic.logic.builder.bits import Bit, Trace, common_trace
from affinelogic.logic.builder.words import Word, as_word, checked_width
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.cutting import rebuildable
from affinelogic.logic.ports import bit_names, output_names
from affinelogic.logic.spot_checks import check_steps


@dataclass(frozen=True)
class State:
    """Marks a parameter as a register: a Word of this width, or a Bit if there is none."""

    width: int | None = None
    initial: int = 0


def circuit(function: Callable[..., Any], /, **widths: int | State | None) -> Circuit:
    """Call a function once, on signals, and record the gates that it builds.

    A parameter is a Word if it is given a width here, a register if it is given a `State`, and otherwise a Bit,
    unless it has a default value, which it keeps. The function returns a Bit or a Word (the output `y`), a tuple of
    them (`y0`, `y1`...), or a dict or named tuple of them. The next value of a register `r` is the entry `next_r`.
    """
    shapes = _parameters(function, widths)
    registers = {name: shape for name, shape in shapes.items() if isinstance(shape, State)}
    inputs = {name: shape for name, shape in shapes.items() if not isinstance(shape, State)}
    inputs |= {name: register.width for name, register in registers.items()}
    trace = Trace([port for name, width in inputs.items() for port in _port_names(name, width)])
    initial_state = tuple(bit for name, register in registers.items() for bit in _initial_bits(name, register))

    literals = iter(trace.input_literals)
    arguments = {
        name: Bit(trace, next(literals)) if width is None else Word(trace, islice(literals, width))
        for name, width in inputs.items()
    }
    results = _named_results(_call(function, arguments), inputs)
    next_state = [port for name, state in registers.items() for port in _next_state(name, state, results, trace)]
    outputs = [port for name, value in results.items() for port in _ports(name, value, trace)] + next_state
    if not outputs:
        raise AffineLogicError("the function returned no outputs")
    names, output_literals = zip(*outputs, strict=True)
    if len(set(names)) < len(names):
        raise AffineLogicError(f"two outputs are named {Counter(names).most_common(1)[0][0]!r}")
    check_steps(trace, trace.steps)
    title = getattr(function, "__name__", "").removeprefix("<lambda>")
    if not trace.signals:
        return trace.circuit(names, output_literals, initial_state=initial_state, name=title)
    return rebuildable(partial(_named_circuit, trace, names, output_literals, initial_state=initial_state, name=title))


def _named_circuit(
    trace: Trace, outputs: Sequence[str], literals: Sequence[int], buffered: Collection[str], /, **details: Any
) -> Circuit:
    """Finish a trace that has names, with a buffer at some of them."""
    named = trace.named_literals(literals)
    graph, images = trace.with_buffers_at({literal >> 1 for name, literal in named.items() if name in buffered})
    signals = {name: images[literal] for name, literal in named.items()}
    return graph.circuit(outputs, [images[literal] for literal in literals], signals=signals, **details)


def _parameters(
    function: Callable[..., Any], widths: Mapping[str, int | State | None]
) -> dict[str, int | State | None]:
    """The parameters that become ports, in the function's order."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        raise AffineLogicError(f"{function!r} is not a Python function with named parameters") from None
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    if any(p.kind == p.VAR_POSITIONAL for p in parameters):
        raise AffineLogicError("the number of inputs in *args is unknown; take one Word instead, and iterate over it")
    known = [p.name for p in named]
    unknown = [name for name in widths if name not in known]
    if unknown and len(named) == len(parameters):
        raise AffineLogicError(f"the function has no parameter {unknown[0]!r}; it has {', '.join(known) or 'none'}")
    shapes = {p.name: widths.get(p.name) for p in named if p.name in widths or p.default is p.empty}
    return shapes | {name: widths[name] for name in unknown}


def _call(function: Callable[..., Any], arguments: Mapping[str, Bit | Word]) -> Any:
    keywords = dict(arguments)
    parameters = inspect.signature(function).parameters.values()
    positional = [keywords.pop(p.name, p.default) for p in parameters if p.kind == p.POSITIONAL_ONLY]
    return function(*positional, **keywords)


def _port_names(name: str, width: int | None) -> list[str]:
    return [name] if width is None else bit_names(name, checked_width(width))


def _initial_bits(name: str, register: State) -> tuple[int, ...]:
    try:
        return Word.constant(int(register.initial), register.width or 1).literals
    except AffineLogicError as error:
        raise AffineLogicError(f"the initial value of {name}: {error}") from None


def _named_results(result: Any, inputs: Container[str]) -> dict[str, Any]:
    if hasattr(result, "_asdict"):
        result = result._asdict()
    if isinstance(result, Mapping):
        return {str(name): value for name, value in result.items()}
    values = result if isinstance(result, tuple | list) else [result] * (result is not None)
    return dict(zip(output_names(len(values), taken=inputs), values, strict=True))


def _ports(name: str, value: Any, trace: Trace) -> list[tuple[str, int]]:
    """The name and literal of each bit of an output."""
    try:
        word = as_word(value)
    except AffineLogicError as error:
        raise AffineLogicError(f"output {name}: {error}; al.concat(*bits) makes a Word of several Bits") from None
    common_trace((trace, word.trace))
    names = bit_names(name, len(word)) if isinstance(value, Word) or len(word) > 1 else [name]
    return list(zip(names, word.literals, strict=True))


def _next_state(name: str, register: State, results: dict[str, Any], trace: Trace) -> list[tuple[str, int]]:
    """Take a register's next value out of the results, as ports of the register's own shape."""
    key, width = f"next_{name}", register.width or 1
    if key not in results:
        raise AffineLogicError(f"{name} is state, so the function must return a dict with its next value as {key!r}")
    word = as_word(results.pop(key))
    if len(word) > width:
        raise AffineLogicError(f"{key} has {len(word)} bits, but {name} has {width}; wrap it around with [:{width}]")
    word = word.resize(width)
    return _ports(key, word[0] if register.width is None else word, trace)
