from affinelogic.compiler.effort import Effort
from affinelogic.compiler.map.mapper import Mapper
from affinelogic.compiler.speculation import speculated
from affinelogic.compiler.structures import extract
from affinelogic.proof.hints.rewrites import check_rewrite
from affinelogic.proof.limits import Deadline
from tests.compiler.checks import assert_faithful, built


def arbiter(graph, xs):
    """Each of three buses says whether it asks for a channel that is still open, and if so closes all others."""
    asked, grants = xs[:8], []
    for start in (8, 16, 24):
        bus = xs[start : start + 8]
        grants.append(graph.or_(map(graph.and_, zip(asked, bus, strict=True))))
        asked = [graph.and_((x, graph.or_((grants[-1] ^ 1, y)))) for x, y in zip(asked, bus, strict=True)]
    return [*grants[1:], graph.or_(asked[::2])]


def mapped(source):
    return Mapper(source.circuit, 2048, 3).map(Effort(), (0,), None, id)[0][0]


def test_an_arbiter_loses_layers():
    source = extract(circuit := built(32, arbiter))
    *_, expanded = speculated(source, before := mapped(source))
    assert_faithful(circuit, expanded.rewrites)
    assert check_rewrite(source.circuit, expanded.rewrites[len(source.rewrites)], Deadline())
    assert (before.layers, mapped(expanded).layers) == (5, 3)
