"""The two kinds of error: the user's, and ours."""

from os import PathLike


class AffineLogicError(ValueError):
    """Bad input, or a request that can't be met. The message names the cause and, if known, the place."""

    def __init__(self, cause: str, path: str | PathLike[str] | None = None, line: int | None = None) -> None:
        place = ":".join(str(part) for part in (path, line) if part is not None)
        super().__init__(f"{place}: {cause}" if place else cause)


class NotProvedError(AffineLogicError):
    """The proof of a compiled network ended undecided. The unproved network is in `network`."""

    def __init__(self, method: str, network: object = None) -> None:
        super().__init__(f"the network was built, but its check is undecided. {method}")
        self.network = network


class InternalError(RuntimeError):
    """A fault in affinelogic itself, such as a compiled network that fails its check."""
