"""Splitting an expression into tokens. Each operator has one type of token, however it is spelt."""

import re
import unicodedata
from collections.abc import Iterator

from lark import Token

from affinelogic.errors import AffineLogicError
from affinelogic.formats.expressions.listings import LISTING

SPELLINGS = {
    "NOT": r"~ ! ¬ ∼ ˜ not \lnot \neg \sim \overline \bar",
    "PRIME": r"' ^\prime ^{\prime} ^{'}",
    "AND": r"& && ∧ ⋀ and \land \wedge \& · ⋅ ∙ • ・ ･ * ∗ × . \cdot \times",
    "NAND": r"⊼ ↑ nand \uparrow \barwedge",
    "XOR": r"^ ⊕ ⨁ ⊻ xor \oplus \veebar",
    "XNOR": r"⊙ ~^ xnor nxor \odot",
    "OR": r"| || ∨ ⋁ or + \lor \vee",
    "NOR": r"⊽ ↓ nor \downarrow",
    "IMPLIES": r"-> => → ⇒ ⟶ ⟹ ⊃ implies \to \rightarrow \Rightarrow \longrightarrow \Longrightarrow \implies",
    "IFF": r"<-> <=> ↔ ⇔ ⟷ ⟺ ≡ iff \leftrightarrow \Leftrightarrow \Longleftrightarrow \iff \equiv",
    "TRUE": r"1 ⊤ true 1'b1 \top",
    "FALSE": r"0 ⊥ false 1'b0 \bot",
    "_SEPARATOR": r"; , 、 \\",
    "_LPAR": "(",
    "_RPAR": ")",
    "_LSQB": "[",
    "_RSQB": "]",
    "_LBRACE": "{",
    "_RBRACE": "}",
}
OPENERS = ("_LPAR", "_LSQB", "_LBRACE")
CLOSERS = ("_RPAR", "_RSQB", "_RBRACE")
OPERAND_ENDS = ("NAME", "PRIME", "TRUE", "FALSE", "LISTING", *CLOSERS)

_TYPES = {spelling: kind for kind, spellings in SPELLINGS.items() for spelling in spellings.split()}
_FULL_WIDTH, _MATHEMATICAL_LETTERS = [*range(0xFF01, 0xFF5F), 0xFFE2], range(0x1D400, 0x1D800)
_PLAIN = {code: unicodedata.normalize("NFKC", chr(code)) for code in (*_FULL_WIDTH, *_MATHEMATICAL_LETTERS)}
_PLAIN |= dict.fromkeys(map(ord, "’‘′ʹʼ´`"), "'") | {ord("\r"): "\n"}

_MACRON, _OVERLINE = "\u0304", "\u0305"
_BARS = _MACRON + _OVERLINE
_NAME = rf"(?:[A-Za-z]_\{{\w+\}}|[^\W\d](?:(?![A-Za-z]_\{{)[\w{_BARS}])*+(?:\[[0-9]+\])?)"
_STYLED = r"\\(?:text\w*|math\w+|operatorname)\{\s*(?P<styled>[^\W\d]\w*)\s*\}"
_MATH_MODE = re.compile(r"^[ \t]*+\$\$?|\$\$?[ \t]*+$", re.MULTILINE)
_SPACE = re.compile(r"(?:[\s\u200b\ufeff]+|(?:#|//).*|\\[,;:! ()\[\]]|\\(?:left|right|q?quad|[bB]igg?[lr]?)\b)*+")
_TOKEN = re.compile(
    rf"(?P<verilog>(?:assign|wire)[ \t]+(?={_NAME}\s*=))?"
    rf"(?P<target>{_NAME}(?:\s*\(\s*{_NAME}(?:[\s,]++{_NAME})*+\s*\))?)\s*:?=(?![=>])"
    rf"|(?P<name>{_NAME})|{_STYLED}"
    r"|(?P<arrow><?(?:-+|=+)>)|1'b[01]\b|\d\w*|\^\\prime|\^\{(?:\\prime|')\}|\\[A-Za-z]+|\\.|&&|\|\||~\^|[!=<]=|."
)
_INSTEAD = {
    "-": "write ~a for NOT a, and a -> b for implication",
    "/": "write ~a or a' for NOT a",
    "=": "only a name, or a head such as F(a, b), can stand before =; for equality, write <->",
    "==": "write <-> for equality",
    "!=": "write ^ for inequality",
    "<=": "write = to name an output, and -> for implication",
    "?": "write mux(condition, if_true, if_false)",
    **dict.fromkeys(_BARS + "¯‾", "an overbar covers one letter; for more, write ~(a + b)"),
}


def tokenize(text: str) -> list[Token]:
    """A `TARGET` is what stands before `=`. A `LISTING` is a whole function, given by its rows."""
    # Both replace one character by one, so that positions in the text still hold.
    plain = _MATH_MODE.sub(lambda dollars: " " * len(dollars[0]), text.translate(_PLAIN))
    tokens: list[Token] = []
    position, previous, in_verilog = 0, "_SEPARATOR", False
    while (start := next(_SPACE.finditer(plain, position)).end()) < len(plain):
        listing = LISTING.match(plain, start) if previous in ("_SEPARATOR", "TARGET") else None
        match = listing or next(_TOKEN.finditer(plain, start))
        if listing:
            tokens.append(token_at("LISTING", match[0], *match.span()))
        elif match["target"]:
            if previous in OPERAND_ENDS:
                if "\n" not in plain[position:start]:
                    cause = "a name is one word, as in carry_out, and statements are set apart by ; or a new line"
                    raise error_at(text, start, f"{tokens[-1].value!r} stands before '{match['target']} ='; {cause}")
                tokens.append(token_at("_SEPARATOR", ";", start, start))
            in_verilog = bool(match["verilog"])
            tokens.append(token_at("TARGET", _unbraced(match["target"]), match.start("target"), match.end()))
        elif word := match["name"] or match["styled"]:
            tokens += _word(text, _unbraced(word), *match.span())
        else:
            tokens.append(_symbol(text, match, in_verilog))
        position, previous = match.end(), tokens[-1].type
    _check_overlines(text, plain)
    return tokens


def token_at(kind: str, value: str, start: int, end: int) -> Token:
    return Token(kind, value, start, end_pos=end)


def _unbraced(name: str) -> str:
    """LaTeX's `x_{10}` is the name `x_10`."""
    return name.replace("{", "").replace("}", "")


def _symbol(text: str, match: re.Match[str], in_verilog: bool) -> Token:
    symbol = match[0]
    kind = _TYPES.get(("<->" if symbol[0] == "<" else "->") if match["arrow"] else symbol)
    if kind is None:
        advice = _INSTEAD.get(symbol)
        if symbol[0].isdigit():
            advice = "the constants are 0 and 1, a column is written 0110, and a list of rows as F(a, b) = sum m(1, 2)"
        raise error_at(text, match.start(), f"{symbol[:40]!r} has no meaning here" + f"; {advice}" * bool(advice))
    if in_verilog and symbol == "+":
        raise error_at(text, match.start(), "in Verilog, + adds; write | for OR or ^ for XOR, or give a .v file")
    return token_at(kind, symbol, *match.span())


def _word(text: str, word: str, start: int, end: int) -> Iterator[Token]:
    """Give a name, an operator's word or, if the word has overbars, its letters with a prime for each bar."""
    marked = word if word.isascii() else unicodedata.normalize("NFD", word)
    if _MACRON not in marked and _OVERLINE not in marked:
        yield token_at(_TYPES.get(word.lower(), "NAME"), word, start, end)
        return
    letters = re.findall(rf"[^\W\d][{_BARS}]*(?:_?[\d₀-₉][{_BARS}]*|\[\d+\])*|.", marked)
    names = [re.sub(f"[{_BARS}]", "", letter) for letter in letters]
    is_word = len(names) > 3 and names != sorted(names) and any(name.islower() and len(name) == 1 for name in names)
    if is_word or not all(name[:1].isalpha() for name in names):
        raise error_at(text, start, f"a bar means NOT, so {word} can't be a name; write ~name, or a product as a·~b")
    for letter, name in zip(letters, names, strict=True):
        yield token_at("NAME", name, start, end)
        bars = len(max(re.findall(f"[{_BARS}]*", letter), key=len))
        yield from [token_at("PRIME", "'", start, end)] * bars


def _check_overlines(text: str, plain: str) -> None:
    """Overlines on neighbouring letters join into one line, so they are clear only in a sum of minterms."""
    for statement in re.finditer(r"[^;,=\n]+", plain) if _OVERLINE in plain else ():
        joined = re.search(rf"(\w){_OVERLINE}([^\W\d]){_OVERLINE}", statement[0])
        terms = re.sub(f"[{_BARS} ]", "", unicodedata.normalize("NFD", statement[0])).split("+")
        if joined and (len(terms) < 2 or len(set(terms)) > 1):
            a, b = joined.groups()
            cause = f"this may be one bar or two; write ({a}{b})' for one over both letters, or {a}'{b}' for two"
            raise error_at(text, statement.start() + joined.start(), cause)


def error_at(text: str, place: int | Token, cause: str) -> AffineLogicError:
    """Make an error that gives the cause, and then the text around the place with a caret under it."""
    from rich.cells import cell_len

    position = place if isinstance(place, int) else place.start_pos or 0
    line_start = text.rfind("\n", 0, position) + 1
    before, after = text[line_start:position], text[position : position + 31].partition("\n")[0]
    where = f"column {len(before) + 1}"
    if "\n" in text:
        where = f"line {len(text[:line_start].splitlines()) + 1}, {where}"
    before = "..." * (len(before) > 40) + before[-40:]
    after = after[:30] + "..." * (len(after) > 30)
    shown = "".join(character if character.isprintable() else " " for character in before + after)
    return AffineLogicError(f"{where}: {cause}\n  {shown}\n  {' ' * cell_len(shown[: len(before)])}^")


def head_of(target: Token) -> tuple[str, list[str]]:
    """Split `F(a, b)` into the output's name and the inputs' names. A plain name has no inputs."""
    name, _, inputs = target.value.partition("(")
    return name.strip(), re.findall(r"[^\s,)]+", inputs)
