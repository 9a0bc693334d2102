"""Exact numbers and affine forms as text, the same in the reports and in the unit map."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import TypeVar

Token = TypeVar("Token")


def decimal(value: int | Fraction) -> str:
    """Write an exact number as a decimal if it has one, and otherwise as a fraction."""
    places = next((p for p in range(value.denominator.bit_length()) if 10**p % value.denominator == 0), None)
    if not places:
        return str(value)
    whole, part = divmod(int(abs(value) * 10**places), 10**places)
    return f"{'-' * (value < 0)}{whole}.{part:0{places}}"


def weighted_sum(terms: Iterable[tuple[int | Fraction, Sequence[Token]]]) -> list[Token | str]:
    """Write pairs of weight and operand as the tokens of `a - 2*b + 1`. The constant's operand is empty."""
    tokens: list[Token | str] = []
    for weight, operand in terms:
        sign = (" - " if weight < 0 else " + ") if tokens else "-" * (weight < 0)
        factor = "" if operand and abs(weight) == 1 else decimal(weight).lstrip("-") + "*" * bool(operand)
        tokens += [sign + factor, *operand]
    return tokens or ["0"]
