"""Text for pictures, and the room that it takes in any common sans-serif font."""

from rich.cells import cell_len

from affinelogic.views.renderers.document import printable

LONGEST_NAME = 20  # a longer name would crowd out the picture
MAX_PLACES = 4  # a longer number would not fit in a diagram


def shortened(text: str, limit: int = LONGEST_NAME) -> str:
    """Cut text to one line of `limit` characters. Keep both ends, where names tend to differ."""
    line = printable(text)
    return line if len(line) <= limit else f"{line[: limit // 2]}…{line[limit // 2 + 1 - limit :]}"


def signed(value: float) -> str:
    """Write a number with a true minus sign, to two decimals or as many more as show that it is not 0, 0.5 or 1."""
    if value % 1 == 0:
        return str(int(value)).replace("-", "−")
    for places in range(2, MAX_PLACES + 1):
        if (rounded := round(value, places)) == value or rounded % 0.5:
            return f"{rounded:.{places}f}".rstrip("0" * (rounded == value)).replace("-", "−")
    return "≈" + signed(rounded)


def text_width(text: str, size: float) -> float:
    """Slightly overestimate the width of the longest line, in the unit of the font size."""
    return size * max(sum(map(_ems, line)) for line in text.split("\n"))


def _ems(char: str) -> float:
    if char in "mwMW@%…&" or cell_len(char) > 1:
        return 1.0
    if char in " ijlftr.,:;'!|()[]":
        return 0.42
    return 0.64 if char.isascii() and (char.islower() or char.isdigit()) else 0.84
