"""What each of Verilog's operators means: a function on four-state bits, or the name of a cell."""

from collections.abc import Callable

from pyslang.ast import BinaryOperator, UnaryOperator

from affinelogic.formats.verilog.values import four_state
from affinelogic.formats.verilog.values.draft import Draft
from affinelogic.formats.verilog.values.four_state import BitList

REDUCTIONS = {
    UnaryOperator.BitwiseAnd: (four_state.and_, 0),
    UnaryOperator.BitwiseNand: (four_state.and_, 1),
    UnaryOperator.BitwiseOr: (four_state.or_, 0),
    UnaryOperator.BitwiseNor: (four_state.or_, 1),
    UnaryOperator.LogicalNot: (four_state.or_, 1),
    UnaryOperator.BitwiseXor: (four_state.xor, 0),
    UnaryOperator.BitwiseXnor: (four_state.xor, 1),
}
BITWISE = {
    BinaryOperator.BinaryAnd: (four_state.and_, 0),
    BinaryOperator.BinaryOr: (four_state.or_, 0),
    BinaryOperator.BinaryXor: (four_state.xor, 0),
    BinaryOperator.BinaryXnor: (four_state.xor, 1),
}
EQUALITIES: dict[BinaryOperator, tuple[Callable[[Draft, BitList, BitList], int], int]] = {
    BinaryOperator.Equality: (four_state.equal, 0),
    BinaryOperator.Inequality: (four_state.equal, 1),
    BinaryOperator.CaseEquality: (four_state.identical, 0),
    BinaryOperator.CaseInequality: (four_state.identical, 1),
    BinaryOperator.WildcardEquality: (four_state.wildcard_equal, 0),
    BinaryOperator.WildcardInequality: (four_state.wildcard_equal, 1),
}
"""In these three tables, a 1 negates the function's result."""
SHORT_CIRCUITS = {
    BinaryOperator.LogicalAnd: (0, 0),
    BinaryOperator.LogicalOr: (1, 1),
    BinaryOperator.LogicalImplication: (0, 1),
}
"""Each is an AND. The first number negates its left operand, and the second its right operand and its result."""
SHIFTS = {
    BinaryOperator.LogicalShiftLeft: "$shl",
    BinaryOperator.ArithmeticShiftLeft: "$shl",
    BinaryOperator.LogicalShiftRight: "$shr",
    BinaryOperator.ArithmeticShiftRight: "$sshr",
}
ARITHMETIC = {
    BinaryOperator.Add: "$add",
    BinaryOperator.Subtract: "$sub",
    BinaryOperator.Multiply: "$mul",
    BinaryOperator.Divide: "$div",
    BinaryOperator.Mod: "$mod",
    BinaryOperator.Power: "$pow",
    BinaryOperator.LessThan: "$lt",
    BinaryOperator.LessThanEqual: "$le",
    BinaryOperator.GreaterThan: "$gt",
    BinaryOperator.GreaterThanEqual: "$ge",
}
