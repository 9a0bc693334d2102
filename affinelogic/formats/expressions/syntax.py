"""The grammar of expressions, and what to say when text does not follow it."""

import re
from difflib import get_close_matches
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedToken

from affinelogic.errors import AffineLogicError
from affinelogic.formats.expressions.products import with_products
from affinelogic.formats.expressions.tokens import CLOSERS, OPENERS, SPELLINGS, error_at, token_at, tokenize

MAX_CHARACTERS = 1 << 24  # an expression this long already takes a minute to parse

_GRAMMAR = rf"""
start: _SEPARATOR* (statement (_SEPARATOR+ statement)* _SEPARATOR*)?
statement: [TARGET] (equivalence | LISTING)

?equivalence: implication | implication (IFF implication)+ -> chain
?implication: disjunction | disjunction (IMPLIES disjunction)+ -> chain
?disjunction: exclusion | exclusion ((OR | NOR) exclusion)+ -> chain
?exclusion: conjunction | conjunction ((XOR | XNOR) conjunction)+ -> chain
?conjunction: product | product ((AND | NAND) product)+ -> chain
?product: factor | factor (BESIDE factor)+ -> chain
?factor: operand | NOT factor -> call
?operand: NAME | TRUE | FALSE
    | _LPAR equivalence _RPAR | _LSQB equivalence _RSQB | _LBRACE equivalence _RBRACE
    | operand PRIME -> primed
    | (NAME | AND | NAND | XOR | XNOR | OR | NOR) _LPAR equivalence (_SEPARATOR equivalence)* _RPAR -> call

%declare NAME TARGET LISTING BESIDE {" ".join(SPELLINGS)}
"""

_OPERATOR_WORDS = ("and", "or", "not", "xor", "nand", "nor", "xnor", "implies", "iff")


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

    def statement(self, parts: list[Any]) -> Statement:
        return Statement(*parts)

    def chain(self, parts: list[Any]) -> Term:
        return Term([sign.update("AND") if sign.type == "BESIDE" else sign for sign in parts[1::2]], parts[::2])

    def call(self, parts: list[Any]) -> Term:
        return Term(parts[:1], parts[1:])

    def primed(self, parts: list[Any]) -> Term:
        return Term([parts[1].update("NOT")], parts[:1])


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Terms())


def statements(text: str) -> list[Statement]:
    if len(text) > MAX_CHARACTERS:
        raise AffineLogicError(f"an expression has at most {MAX_CHARACTERS:,} characters")
    tokens = with_products(text, tokenize(text))
    if all(token.type == "_SEPARATOR" for token in tokens):
        raise AffineLogicError("the source is empty; give a gate such as xor, an expression or a file")
    _check_mixtures(text, tokens)
    end = tokens[-1].end_pos or 0
    parser, previous = _parser().parse_interactive(""), token_at("_SEPARATOR", "", 0, 0)
    for token in (*tokens, token_at("$END", "", end, end)):
        try:
            parsed = parser.feed_token(token)
        except UnexpectedToken as error:
            raise _unexpected(text, previous, token, error.expected) from None
        previous = token
    return parsed


def _check_mixtures(text: str, tokens: list[Token]) -> None:
    """Refuse signs that mean something else in the language that the rest of the text is written in."""
    signs = {token.value: token for token in reversed(tokens)}
    if "^" in signs and any(sign.startswith("\\") for sign in signs):
        raise error_at(text, signs["^"], r"in LaTeX, ^ raises what follows; write \oplus for XOR, or ' for NOT")
    if "^" in signs and (complement := re.search(r"(?<=[A-Z])\^c\b", text)):
        raise error_at(text, complement.start(), "^c could be a complement or XOR with c; write ' or xor c")
    groups: list[set[str]] = [set()]
    for token in tokens if "&&" in signs else ():
        if token.type in OPENERS:
            groups.append(set())
        elif token.type in CLOSERS and len(groups) > 1:
            groups.pop()
        elif token.value == "||" or token.type in ("_SEPARATOR", "IMPLIES", "IFF"):
            groups[-1].clear()
        elif token.value in ("&&", "|", "^"):
            groups[-1].add(token.value)
            if "&&" in groups[-1] and len(groups[-1]) > 1:
                raise error_at(text, token, "C applies | and ^ before &&, but logic applies AND first; add parentheses")


def _unexpected(text: str, previous: Token, token: Token, expected: set[str]) -> AffineLogicError:
    if expected == {"_LPAR"}:
        return error_at(text, previous, f"{previous.value!r} needs an operand on its left")
    if token.type == "$END":
        cause = "an operand should follow" if "NAME" in expected else "a bracket is never closed"
        return error_at(text, token, f"the expression ends too soon: {cause}")
    if "LISTING" in (previous.type, token.type):
        cause = "a column or a list of rows is a whole statement, as in 0110 or F(a, b) = sum m(1) + d(0, 3)"
        return error_at(text, token, cause)
    if token.type == "TARGET":
        return error_at(text, token, f"the expression before '{token} =' is unfinished; for equality, write <->")
    if "NAME" in expected:
        return error_at(text, token, f"expected a name, 0, 1 or ( here, not {token.value!r}")
    if token.type in CLOSERS:
        return error_at(text, token, f"this {token} closes nothing")
    if token.type == "_SEPARATOR":
        return error_at(text, token, f"expected an operator or ) here, not {token.value!r}")
    suspects = [word.value[:40].lower() for word in (token, previous) if word.type == "NAME" and len(word) > 1]
    close = [match for word in suspects for match in get_close_matches(word, _OPERATOR_WORDS, 1, 0.65)]
    advice = f"did you mean {close[0]}?" if close else "write & for AND, or ; between statements"
    return error_at(text, token, f"expected an operator here, not {token.value[:40]!r}; {advice}")
