"""The grammar of expressions, and what to say when text does not follow it."""

import re
from difflib import get_close_matches
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken

from affinelogic.errors import AffineLogicError

MAX_CHARACTERS = 1 << 24  # an expression this long already takes a minute to parse

_NAME = r"[^\W\d]\w*(?:\[[0-9]+\])?"
_GRAMMAR = rf"""
start: _SEPARATOR* (statement (_SEPARATOR+ statement | definition)* _SEPARATOR*)?
?statement: definition | unnamed
definition: TARGET _EQUALS equivalence
unnamed: equivalence

?equivalence: implication | implication (IFF implication)+ -> chain
?implication: disjunction | disjunction (IMPLIES disjunction)+ -> chain
?disjunction: exclusion | exclusion ((OR | NOR) exclusion)+ -> chain
?exclusion: conjunction | conjunction ((XOR | XNOR) conjunction)+ -> chain
?conjunction: operand | operand ((AND | NAND) operand)+ -> chain
?operand: NAME | TRUE | FALSE
    | "(" equivalence ")"
    | NOT operand -> call
    | (NAME | AND | NAND | XOR | XNOR | OR | NOR) "(" equivalence (_SEPARATOR equivalence)* ")" -> call

TARGET.3: /{_NAME}(?=\s*:?=(?![=>]))/
IFF.2: /<-+>|<=+>|[↔⇔⟷⟺≡]|iff\b/i
IMPLIES.2: /-+>|=+>|[→⇒⟶⟹]|implies\b/i
OR.2: /\|\|?|∨|or\b/i
NOR.2: /[⊽↓]|nor\b/i
XOR.2: /[\^⊕⊻]|xor\b/i
XNOR.2: /⊙|(xnor|nxor)\b/i
AND.2: /&&?|∧|and\b/i
NAND.2: /[⊼↑]|nand\b/i
NOT.2: /[~¬]|!(?!=)|not\b/i
TRUE.2: /⊤|(1|true)\b/i
FALSE.2: /⊥|(0|false)\b/i
NAME: /{_NAME}/
_EQUALS: /:?=(?!=)/
_SEPARATOR: /[;,]/
%ignore /\s+|#.*/
"""

_OPERATOR_WORDS = ("and", "or", "not", "xor", "nand", "nor", "xnor", "implies", "iff")
_INSTEAD = {
    "+": "write | for OR, or ^ for XOR",
    "*": "write & for AND",
    "·": "write & for AND",
    ".": "write & for AND",
    "'": "write ~a for NOT a",
    "’": "write ~a for NOT a",
    "-": "write ~a for NOT a, and a -> b for implication",
    "=": "write <-> for equality; only a name can stand before =",
    "!": "write ^ for inequality",
    "?": "write mux(condition, if_true, if_false)",
    "[": "group with ( and ); a bit of a word is written a[0]",
}


class Term(NamedTuple):
    """An operator or function, and its operands. A chain such as `a & b & c` has each of its operators."""

    operators: list[Token]
    operands: list["Term | Token"]


class Statement(NamedTuple):
    target: Token | None
    value: Term | Token


class _Terms(Transformer[Token, list[Statement]]):
    """Lark applies this while it parses, so a deeply nested expression needs no recursion."""

    def start(self, statements: list[Statement]) -> list[Statement]:
        return statements

    def definition(self, parts: list[Any]) -> Statement:
        return Statement(*parts)

    def unnamed(self, parts: list[Any]) -> Statement:
        return Statement(None, *parts)

    def chain(self, parts: list[Any]) -> Term:
        return Term(parts[1::2], parts[::2])

    def call(self, parts: list[Any]) -> Term:
        return Term(parts[:1], parts[1:])


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Terms())


def statements(text: str) -> list[Statement]:
    if len(text) > MAX_CHARACTERS:
        raise AffineLogicError(f"an expression has at most {MAX_CHARACTERS:,} characters")
    try:
        parsed: Any = _parser().parse(text)
    except UnexpectedCharacters as error:
        advice = f"; {_INSTEAD[error.char]}" if error.char in _INSTEAD else ""
        raise error_at(text, error.pos_in_stream or 0, f"{error.char!r} has no meaning here{advice}") from None
    except UnexpectedToken as error:
        raise _unexpected(text, error.token, error.expected) from None
    if not parsed:
        raise AffineLogicError("the source is empty; give a gate such as xor, an expression or a file")
    return parsed


def error_at(text: str, position: int, cause: str) -> AffineLogicError:
    """The cause, then the text around the place, with a caret under it."""
    from rich.cells import cell_len

    line_start = text.rfind("\n", 0, position) + 1
    before, after = text[line_start:position], text[position : position + 31].partition("\n")[0]
    place = f"column {len(before) + 1}"
    if "\n" in text:
        place = f"line {len(text[:line_start].splitlines()) + 1}, {place}"
    before = "..." * (len(before) > 40) + before[-40:]
    after = after[:30] + "..." * (len(after) > 30)
    shown = "".join(character if character.isprintable() else " " for character in before + after)
    return AffineLogicError(f"{place}: {cause}\n  {shown}\n  {' ' * cell_len(shown[: len(before)])}^")


def _unexpected(text: str, token: Token, expected: set[str]) -> AffineLogicError:
    position = token.start_pos or 0
    before = text[: token.end_pos if token.type == "$END" else position].rstrip()
    previous = re.search(r"(\w+|\W?)$", before[-40:])[0]  # type: ignore[index]
    if expected == {"LPAR"}:
        return error_at(text, len(before) - len(previous), f"{previous!r} needs an operand on its left")
    if token.type == "$END":
        cause = "an operand should follow" if "NAME" in expected else "a ( is never closed"
        return error_at(text, len(before), f"the expression ends too soon: {cause}")
    if token.type == "_EQUALS":
        return error_at(text, position, _INSTEAD["="])
    if token.type == "TARGET":
        return error_at(text, position, f"the expression before '{token} =' is unfinished; for equality, write <->")
    if "NAME" in expected:
        return error_at(text, position, f"expected a name, 0, 1 or ( here, not {token.value!r}")
    if token.type == "RPAR":
        return error_at(text, position, "this ) closes nothing")
    if token.type == "_SEPARATOR":
        return error_at(text, position, f"expected an operator or ) here, not {token.value!r}")
    suspects = token.value[:40], previous
    close = [match for word in suspects for match in get_close_matches(word.lower(), _OPERATOR_WORDS, 1, 0.65)]
    advice = f"; did you mean {close[0]}?" if close and token.type == "NAME" else ""
    return error_at(text, position, f"expected an operator here, not {token.value[:40]!r}{advice}")
