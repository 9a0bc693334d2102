"""The program: its commands, and how it ends."""

import atexit
import errno
import gc
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand, TyperGroup

from affinelogic.cli.output import Status, note, open_standard_output
from affinelogic.errors import AffineLogicError, NotProvedError

COMMANDS = (
    "compile",
    "search",
    "table",
    "run",
    "verify",
    "explain",
    "plot",
    "train",
    "perceptron",
    "property",
    "suite",
    "census",
)
"""Each is the function `command` of the module of that name, imported only when it is needed."""


class _Command(TyperCommand):
    """Help that shows an argument by its name alone, without Typer's braces and Python type."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [piece.replace("{", "").replace("}", "") for piece in super().collect_usage_pieces(ctx)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for kind in ("argument", "option"):
            records = [
                (parameter.metavar if kind == "argument" else record[0], record[1])
                for parameter in self.get_params(ctx)
                if parameter.param_type_name == kind and (record := parameter.get_help_record(ctx))
            ]
            if records:
                with formatter.section(f"{kind.capitalize()}s"):
                    formatter.write_dl(records)


class _Commands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        if name not in COMMANDS:
            raise KeyError(name)
        from affinelogic.cli.options import with_reading_options

        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        module = import_module(f"affinelogic.cli.commands.{name}")
        single.command(name, cls=_Command)(with_reading_options(module.command))
        return typer.main.get_command(single)

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)


class _Program(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _Commands()
        super().__init__(**settings)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with _clean_ending():  # --help and --version print from here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> None:
        with _clean_ending():
            super().invoke(ctx)


@contextmanager
def _clean_ending() -> Iterator[None]:
    """Turn what the user or the system got wrong into one message and an exit status."""
    try:
        try:
            yield
        finally:
            print(end="", flush=True)
    except NotProvedError as error:
        note(f"error: {error}")
        raise typer.Exit(Status.UNDECIDED) from None
    except AffineLogicError as error:
        _fail(str(error))
    except MemoryError:
        _fail("there is not enough memory for this")
    except OSError as error:
        if error.errno != errno.EPIPE:
            raise
        raise typer.Exit(Status.CLOSED_PIPE) from None


def _fail(message: str) -> NoReturn:
    note(f"error: {message}")
    raise typer.Exit(Status.BAD_INPUT)


app = typer.Typer(
    name="affinelogic",
    cls=_Program,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"affinelogic {version('affinelogic')}", flush=True)
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Compile Boolean logic into exact ReLU networks.

    Start with: affinelogic compile xor
    """


def _skip_last_collection() -> None:
    if "pyslang" not in sys.modules:  # it would report its own objects as leaks, on standard error
        gc.freeze()


def main() -> None:
    # Imports and circuits make many objects and few cycles. Looking for cycles took a fifth of a small job's time.
    gc.set_threshold(100_000)
    if sys.argv[1:2] == ["compile"]:  # the compiler pauses the search anyway, and the program ends soon after it
        gc.disable()
    atexit.register(_skip_last_collection)
    open_standard_output()
    try:
        app(prog_name="affinelogic")
    except Exception:
        traceback.print_exc()
        note("This is a fault in affinelogic, not in your input.")
        sys.exit(Status.FAULT)
