"""DIMACS CNF. The variables are the inputs `x1`, `x2`..., and the output `y` is 1 where every clause holds."""

import re
from pathlib import Path

from affinelogic.errors import AffineLogicError
from affinelogic.formats.netlists.fields import MAX_GATES, MAX_PORTS, check_limit, numbers, statements, unexpected
from affinelogic.logic.circuit import Circuit
from affinelogic.logic.graph import Graph

_CLAUSES = re.compile(r"(x\s*)?((?:[-+]?[0-9]{1,18}(?:\s+|$))+)", re.IGNORECASE)


def read(path: Path) -> Circuit:
    """A clause ends at its 0, wherever the lines end. One that starts with x is an XOR, as in CryptoMiniSat."""
    lines = [(line, text) for line, text in statements(path) if text[0] not in "cC"] or [(1, "")]
    variables, count = _header(path, *lines[0])
    graph = Graph([f"x{variable}" for variable in range(1, variables + 1)])
    clauses: list[int] = []
    literals: list[int] = []
    is_xor = False
    for line, text in lines[1:]:
        if text == "%":  # SATLIB's files end with the lines % and 0
            break
        if not (match := _CLAUSES.fullmatch(text)) or (match[1] and literals):
            raise unexpected(text, "a clause, such as '1 -2 0'", path, line)
        is_xor = is_xor or bool(match[1])
        for number in map(int, match[2].split()):
            if abs(number) > variables:
                raise AffineLogicError(f"variable {abs(number)} is beyond the header's {variables}", path, line)
            if number:
                literals.append(graph.input_literals[abs(number) - 1] ^ (number < 0))
            else:
                clauses.append(graph.xor(literals) if is_xor else graph.or_(literals))
                literals, is_xor = [], False
    if literals:
        raise AffineLogicError("the last clause has no 0 at its end, so the file may be cut short", path, lines[-1][0])
    if len(clauses) != count:
        cause = f"the header has {count:,} clauses, but the file has {len(clauses):,}"
        raise AffineLogicError(cause, path, lines[-1][0])
    return graph.circuit(["y"], [graph.and_(clauses)], name=path.stem)


def _header(path: Path, line: int, text: str) -> tuple[int, int]:
    what = "a DIMACS header, 'p cnf VARIABLES CLAUSES'"
    words = text.lower().split()
    if words[:2] != ["p", "cnf"] or len(words) != 4:
        raise unexpected(text, what, path, line)
    variables, clauses = numbers(words[2:], "the numbers of variables and clauses", path, line)
    check_limit(variables, MAX_PORTS, "variables", path, line)
    check_limit(clauses, MAX_GATES, "clauses", path, line)
    return variables, clauses
