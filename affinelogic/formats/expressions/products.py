"""Products that are written with no sign: `AB`, `A'B`, `a b` and `(A + B)(C + D)`."""

import re
from collections.abc import Container, Iterator
from itertools import pairwise

from lark import Token

from affinelogic.errors import AffineLogicError
from affinelogic.formats.expressions.connectives import connective
from affinelogic.formats.expressions.letters import Notation, letters_of, read_words, segmentations
from affinelogic.formats.expressions.tokens import CLOSERS, OPENERS, error_at, head_of, token_at
from affinelogic.wording import listing

MAX_PRODUCT_CHARACTERS = 256  # a product of 64 letters with indices; a longer word is a name

_TEXTBOOK_ANDS = {"·", "⋅", "∙", "•", "・", "･", "*", "∗", "×", ".", r"\cdot", r"\times"}
_TEXTBOOK_SIGNS = {"+", "'", r"\overline", r"\bar", *_TEXTBOOK_ANDS}
_PROGRAM_SIGN = re.compile(r"[~!^|&]+|[a-zA-Z]+")
_OPERATORS = ("NOT", "AND", "NAND", "XOR", "XNOR", "OR", "NOR", "IMPLIES", "IFF")
_OPERATOR_LETTERS = "vVxXUnoy"
"""People type these for ∨, ×, ∪ and ∩, and the last two are Spanish for OR and AND."""


def with_products(text: str, tokens: list[Token]) -> list[Token]:
    """Split the words that are products, and put a `BESIDE` token between factors that have no sign."""
    heads = [head_of(token) for token in tokens if token.type == "TARGET"]
    declared = {name for output, inputs in heads for name in (output, *inputs)}
    calls = {id(left) for left, right in pairwise(tokens) if right.type == "_LPAR" and left.type == "NAME"}
    words: dict[str, Token] = {}
    for token in tokens:
        if token.type == "NAME" and not (id(token) in calls and connective(token.value)):
            words.setdefault(token.value, token)
    neighbours = [index for index in range(1, len(tokens)) if _are_neighbours(text, tokens, index)]
    signs = {token.value for token in tokens if token.type == "AND"}
    products = _declared_products(text, words, declared) if any(inputs for _, inputs in heads) else {}
    if not all(inputs for _, inputs in heads) or not heads:
        open_words = [word for word in words if word not in products and len(word) <= MAX_PRODUCT_CHARACTERS]
        readings = read_words(open_words, declared, _notation(tokens, bool(neighbours)), bool(signs))
        for word in readings.unclear:
            raise _unclear(text, words[word], [name for name in words if name not in declared])
        products |= readings.products
    for word, token in words.items():
        if word not in declared and word not in products:
            _check_name(text, token, words if neighbours else {})

    joined: set[int] = set()
    if neighbours and signs <= _TEXTBOOK_ANDS:  # where & is written, a missing sign is a slip
        factors = declared | products.keys()
        operands = {token.value for token in tokens if token.type == "NAME" and id(token) not in calls}
        joined = {index for index in neighbours if _multiplies(tokens[index - 1], tokens[index], factors, operands)}
        _check_middles(text, tokens, joined, declared, products)
    return list(_spelt_out(text, tokens, products, joined)) if products or joined else tokens


def _notation(tokens: list[Token], side_by_side: bool) -> Notation:
    signs = {token.value for token in tokens if token.type in (*_OPERATORS, "PRIME")}
    if side_by_side:
        return Notation.SIDE_BY_SIDE
    if any(sign in _TEXTBOOK_SIGNS or "prime" in sign for sign in signs):
        return Notation.TEXTBOOK
    return Notation.PROGRAM if any(map(_PROGRAM_SIGN.fullmatch, signs)) else Notation.SYMBOLS


def _declared_products(text: str, words: dict[str, Token], declared: set[str]) -> dict[str, list[str]]:
    """A head names the variables, so a word that is a run of them is their product."""
    products, longest = {}, max(map(len, declared))
    for word, token in words.items():
        if word not in declared and len(word) <= MAX_PRODUCT_CHARACTERS:
            match segmentations(word, declared, longest):
                case [factors]:
                    products[word] = factors
                case [one, other]:
                    raise error_at(text, token, f"{word} could be {'·'.join(one)} or {'·'.join(other)}; write which")
    return products


def _unclear(text: str, word: Token, names: list[str]) -> AffineLogicError:
    letters = dict.fromkeys(letter for name in names for letter in letters_of(name) or [name])
    as_product, as_name = (listing(inputs, 12) for inputs in (letters, names))
    cause = f"{word} could be the product {' & '.join(letters_of(word.value))} or one input; say which in a head"
    return error_at(text, word, f"{cause}: F({as_product}) = ... or F({as_name}) = ...")


def _check_name(text: str, name: Token, others: Container[str]) -> None:
    """Refuse a word that holds an operator, as `pvq` does, or one of the `others`, as `selb` in `sel'a + selb`."""
    if re.fullmatch("[p-s]v[p-s]|[A-Z]v[A-Z]", name):
        raise error_at(text, name, _letter_as_operator("v"))
    for first, second in ((name[:1], name[1:]), (name[:-1], name[-1:])) if len(name) > 2 else ():
        if max(first, second, key=len) in others and min(first, second, key=len).isalpha():
            cause = f"{name} could be a product or one input; write {first}·{second}, or list the inputs in a head"
            raise error_at(text, name, f"{cause}, as in F({name}, ...) = ...")


def _are_neighbours(text: str, tokens: list[Token], index: int) -> bool:
    """Whether one operand ends and another starts, on one line, at `index`. A call of a function is neither."""
    left, right = tokens[index - 1], tokens[index]
    if left.type not in ("NAME", "PRIME", *CLOSERS) or right.type not in ("NAME", "NOT", *OPENERS):
        return False
    if {"\n", "\r"} & set(text[left.end_pos : right.start_pos]):
        return False
    following = tokens[index + 1 : index + 3]
    if right.type == "NOT":  # `a not b` and `a ~ b` mean other things to other people
        is_infix = right.value in "~∼!" and _apart(left, right) and all(_apart(right, after) for after in following[:1])
        return not (right.value.isalpha() or is_infix or right.value == r"\sim")
    if left.type == "NAME" and right.type in OPENERS:
        is_call = connective(left.value) or any(token.type in ("_SEPARATOR", *CLOSERS) for token in following[1:])
        is_index = right.type == "_LSQB" and not left.value.isupper()
        return not (is_call or is_index)
    return True


def _apart(left: Token, right: Token) -> bool:
    return (left.end_pos or 0) < (right.start_pos or 0)


def _multiplies(left: Token, right: Token, factors: set[str], operands: set[str]) -> bool:
    """A long name beside another operand may be a mistyped operator or function, as in `a xorr b` or `inv(a + b)`."""

    def is_factor(token: Token) -> bool:
        name = token.value
        return token.type != "NAME" or name in factors or len(letters_of(re.sub(r"(?<=^.)[_\[].*", "", name))) == 1

    if right.type in OPENERS:
        return is_factor(left) or left.value in operands
    return not _apart(left, right) or (is_factor(left) and is_factor(right))


def _check_middles(
    text: str, tokens: list[Token], joined: set[int], declared: set[str], products: dict[str, list[str]]
) -> None:
    """Refuse a factor that stands where an operator would, and could be one: the v of `p v q`."""
    for index in sorted(joined):
        if index + 1 not in joined or tokens[index].type != "NAME" or tokens[index].value in declared:
            continue
        left, middle, right = tokens[index - 1 : index + 2]
        spaced = _apart(left, middle) and _apart(middle, right)
        if spaced and middle.value in products:
            raise error_at(text, middle, f"expected an operator here, not {middle.value!r}; for a product, write ·")
        if len(middle) == 1 and middle in _OPERATOR_LETTERS and (spaced or middle in "vV"):
            before = tokens[index - 2] if left.type == "PRIME" else left
            if before.value[-1] != chr(ord(middle) - 1):  # `w x y` is a product
                raise error_at(text, middle, _letter_as_operator(middle))


def _letter_as_operator(letter: str) -> str:
    return f"{letter} could be an operator or an input; write | for OR and & for AND (^ is XOR)"


def _spelt_out(text: str, tokens: list[Token], products: dict[str, list[str]], joined: set[int]) -> Iterator[Token]:
    for index, token in enumerate(tokens):
        start, end = token.start_pos or 0, token.end_pos or 0
        if index in joined:
            yield token_at("BESIDE", "·", start, start)
        if token.type != "NAME" or token.value not in products:
            yield token
            continue
        first, *others = products[token.value]
        if index and tokens[index - 1].lower() == "not":
            cause = f"{tokens[index - 1]} could cover {first} or all of {token}; write ~{token} or ~({token})"
            raise error_at(text, token, cause)
        yield token_at("NAME", first, start, end)
        for name in others:
            yield token_at("BESIDE", "·", start, start)
            yield token_at("NAME", name, start, end)
