"""The ``bench`` command: gathers the command modules, and turns errors into exit codes."""

import os
import pkgutil
import signal
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer

import bench
from bench.core.display import printable
from bench.core.errors import BenchError, InputError
from bench.core.jsontext import dumps
from bench.core.progress import showing

INTERRUPTED = 130
FIRST_IN_HELP = (
    "run",
    "validate",
    "list",
    "init",
    "search",
    "compare",
    "check",
    "calibrate",
    "diagnose",
    "inject",
    "detectability",
    "score",
    "fit",
)


def build_app() -> typer.Typer:
    """The application, with the commands of every module here that defines ``register(app)``."""
    app = typer.Typer(
        name="bench",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_overview)
    for found in pkgutil.iter_modules(import_module("bench.cli").__path__):
        if register := getattr(import_module(f"bench.cli.{found.name}"), "register", None):
            register(app)
    places = {name: place for place, name in enumerate(FIRST_IN_HELP)}
    app.registered_commands.sort(
        key=lambda each: places.get(each.name or getattr(each.callback, "__name__", ""), len(places))
    )
    return app


def invoke(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit code."""
    try:
        with showing():
            # Left to itself, typer would exit with 1 on an EOFError, which here means that a fault was found.
            return int(build_app()(list(arguments), prog_name="bench", standalone_mode=False) or 0)
    except typer.TyperException as misuse:
        if "--json" in arguments:
            return _fail(misuse.format_message(), InputError.exit_code, arguments)
        misuse.show()  # type: ignore[attr-defined]
        return InputError.exit_code
    except KeyboardInterrupt:
        return INTERRUPTED
    except BenchError as error:
        return _fail(str(error), error.exit_code, arguments)
    except MemoryError:
        return _fail("out of memory", BenchError.exit_code, arguments)
    except Exception as error:
        # Python's own exit code for a crash is 1, which here means that a fault was found.
        traceback.print_exc()
        return _fail(f"internal error: {error!r}", BenchError.exit_code, arguments)


def main() -> NoReturn:
    """The console entry point."""
    # A container or a CI job is stopped with SIGTERM: clean up as for Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The matrices here are small, and work is spread over processes instead.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(invoke(sys.argv[1:]))


def _fail(message: str, exit_code: int, arguments: Sequence[str]) -> int:
    print(f"error: {printable(message)}", file=sys.stderr)
    if "--json" in arguments:
        print(dumps({"passed": False, "error": message}))
    return exit_code


def _show_version(asked: bool) -> None:
    if asked:
        print(f"arm-testbench {bench.__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """A simulation-in-the-loop test bench for robot arms.

    Exit codes: 0 passed or healthy, 1 an expectation failed or a fault was found, 2 bad input,
    3 could not finish, 130 interrupted.
    """
