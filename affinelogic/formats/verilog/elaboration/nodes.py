"""Questions about the nodes of slang's tree: expressions, statements, symbols and types."""

from typing import Any

from pyslang import LiteralBase, SVInt
from pyslang.ast import ExpressionKind, RangeSelectionKind, SymbolKind, UnaryOperator

from affinelogic.formats.netlists.fields import quoted
from affinelogic.formats.verilog.values.four_state import DIGITS, BitList
from affinelogic.logic.arithmetic import constant

NAMES = (ExpressionKind.NamedValue, ExpressionKind.HierarchicalValue)
SELECTS = (ExpressionKind.ElementSelect, ExpressionKind.RangeSelect, ExpressionKind.MemberAccess)
CONSTANTS = (SymbolKind.Parameter, SymbolKind.EnumValue, SymbolKind.Specparam)
INCREMENTS = {
    UnaryOperator.Preincrement: "$add",
    UnaryOperator.Postincrement: "$add",
    UnaryOperator.Predecrement: "$sub",
    UnaryOperator.Postdecrement: "$sub",
}


class NotBits(Exception):
    """An expression has no gates: it is a real number or a string, or a construct that only slang can work out."""


class Select:
    """Where a bit select, a part select or a member of a structure lies in the word that it is taken from."""

    def __init__(self, expression: Any) -> None:
        shape = expression.value.type.canonicalType
        self.width: int = expression.type.bitstreamWidth
        self.index: Any = None
        """The expression on which the position depends, if any."""
        if expression.kind == ExpressionKind.MemberAccess:
            offset = expression.member.bitOffset  # an unpacked structure counts from its first member
            self._origin, self._stride = offset if shape.isIntegral else shape.bitstreamWidth - offset - self.width, 0
            return
        bounds = shape.fixedRange
        size, direction = shape.bitstreamWidth // bounds.width, 1 if bounds.isDescending else -1
        self._origin, self._stride = -bounds.right * direction * size, direction * size
        if expression.kind == ExpressionKind.ElementSelect:
            self.index = expression.selector
        elif expression.selectionKind == RangeSelectionKind.Simple:
            self.index = expression.right
        else:
            self.index = expression.left
            if (expression.selectionKind == RangeSelectionKind.IndexedUp) != bounds.isDescending:
                self._origin -= self.width - size
        ends = [(start - self._origin) // self._stride for start in (size - self.width, shape.bitstreamWidth - size)]
        self.indices = range(min(ends), max(ends) + 1)
        """The indices at which the select overlaps the word."""

    def start(self, index: int) -> int:
        return self._origin + self._stride * index


def indices(bounds: Any) -> range:
    """Return the indices of a declared range from right to left."""
    return range(bounds.lower, bounds.upper + 1)[:: 1 if bounds.isDescending else -1]


def word_type(shape: Any) -> Any:
    """Return the type of the innermost elements of an array, or any other type itself."""
    while shape.isUnpackedArray:
        shape = shape.arrayElementType
    return shape


def has_bits(shape: Any) -> bool:
    """Say whether a type is a fixed number of bits, unlike a real number, a string or a queue."""
    return shape.isIntegral or (shape.isAggregate and shape.isFixedSize and shape.isBitstreamType(False))


def is_symbol(node: Any) -> bool:
    return isinstance(node.kind, SymbolKind)


def unescaped(name: str) -> str:
    """Drop the backslash and the blank around each escaped identifier of a path."""
    return "".join(part.removeprefix("\\").replace(".\\", ".") for part in name.split(" "))


def found(node: Any, *kinds: Any) -> list[Any]:
    """List the parts of a statement or an expression that are of some kinds."""
    parts: list[Any] = []
    node.visit(lookup_table=dict.fromkeys(kinds, parts.append))
    return parts


def text_of(node: Any) -> str:
    """Quote a statement or an expression as the source has it, without the comments before it."""
    while node.syntax is None and getattr(node, "operand", None) is not None:
        node = node.operand
    if node.syntax is None:
        return "this construct"
    trivia = sum(len(item.getRawText()) for item in node.syntax.getFirstToken().trivia)
    return quoted(" ".join(str(node.syntax)[trivia:].split()))


def constant_word(number: Any) -> BitList:
    """Turn slang's integer, or its list of the elements of an array or a structure, into a word."""
    if isinstance(number, list):
        return [bit for element in reversed(number) for bit in constant_word(element.value)]
    if not isinstance(number, SVInt):
        raise NotBits
    if not number.hasUnknown:
        return constant(int(number), number.bitWidth)
    return [DIGITS[digit] for digit in reversed(number.toString(LiteralBase.Binary, False).zfill(number.bitWidth))]
