"""The `hifrelay` program: finds the commands, and turns errors into one line and an exit status."""

import importlib
import io
import pkgutil
import signal
import sys
from typing import Annotated

import typer

from hifrelay.base import progress
from hifrelay.base.errors import HifError
from hifrelay.cli import commands, output

app = typer.Typer(
    help="Put a high-impedance fault detector on a microcontroller, and prove what it does.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in pkgutil.iter_modules(commands.__path__):
    command = importlib.import_module(f"{commands.__name__}.{module.name}").command
    app.command(module.name, short_help=command.__doc__)(command)  # or the list cuts each summary short


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("hifrelay", version("hifrelay"))
        raise typer.Exit


@app.callback()
def show_progress(
    _: Annotated[bool, typer.Option("--version", help="Show the release.", callback=_print_version)] = False,
) -> None:
    progress.tracker.set(output.progress_bar)


def _was_interrupted(error: BaseException | None) -> bool:
    """Ctrl-C while a numba loop returns its arrays comes out as the cause of a `SystemError`."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _was_interrupted(error.__cause__))


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a channel's name may be outside the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that `kill` tidies up as Ctrl-C does
    try:
        app(arguments, prog_name="hifrelay", obj=arguments or sys.argv[1:])  # a report quotes `obj`
    except HifError as error:
        output.note(f"error: {error}")
        sys.exit(error.exit_status)
    except SystemError as error:
        if not _was_interrupted(error):
            raise
        sys.exit(128 + signal.SIGINT)
    except OSError as error:
        output.note(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        sys.exit(2)
