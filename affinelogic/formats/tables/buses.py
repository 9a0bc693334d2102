"""Columns that hold several bits, as Logisim and nand2tetris write them: `sel[1..0]` above `01`."""

import re

from affinelogic.formats.expressions.letters import is_usual_product, letters_of

_RANGE = re.compile(r"(.+?) ?\[(\d{1,4}) ?(?:\.\.|:) ?(\d{1,4})\]")


def stated_bits(title: str) -> list[str]:
    """Name the bits of a title such as `n[1..0]` or `n[1:0]`, from left to right. Other titles give none."""
    if not (match := _RANGE.fullmatch(title)):
        return []
    first, last = int(match[2]), int(match[3])
    # A word's lowest index is its least significant bit, so an ascending range is negated, as it is for Verilog.
    indices = range(first, last - 1, -1) if first >= last else range(-first, -last - 1, -1)
    return [f"{match[1]}[{index}]" for index in indices]


def listed_bits(title: str, width: int) -> list[str]:
    """Name the bits of a title that lists `width` of them, as `Q1 Q0` and `AB` do. Other titles give none."""
    names, letters = re.findall(r"[^\s,]+", title), letters_of(title)
    if len(names) == width and (width == 1 or all(len(letters_of(name)) == 1 for name in names)):
        return names
    return letters if len(letters) == width and is_usual_product(letters) else []


def word_bits(title: str, width: int) -> list[str]:
    """Name the bits of a word, the most significant first. Logisim's test vectors give the width, as in `a[4]`."""
    return [f"{title.removesuffix(f'[{width}]')}[{index}]" for index in reversed(range(width))]
