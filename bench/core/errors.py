"""The errors that users see, each with its exit code."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

Key = tuple[str | int, ...]


class BenchError(Exception):
    """Base of every error that is shown as one message, without a traceback."""

    exit_code = 3


class RunError(BenchError):
    """The input was valid, but the work could not be finished."""


class InputError(BenchError):
    """The user's input is wrong.

    Args:
        message: The cause, and the remedy if there is one.
        where: The place, such as a file or ``"log.csv:12"``.
        key: The path to the setting at fault, such as ``("faults", 0, "joints")``. Whoever read the
            settings from a file turns it into a line number.
    """

    exit_code = 2

    def __init__(self, message: str, where: object = None, key: Key = ()) -> None:
        super().__init__(message)
        self.message = message
        self.where = None if where is None else str(where)
        self.key = key

    def __str__(self) -> str:
        return ": ".join(part for part in (self.where, dotted(self.key), self.message) if part)


def dotted(key: Key) -> str:
    """Spell a setting's path as ``--set`` and ``sweep`` take it: ``faults.0.size``."""
    return ".".join(map(str, key))


def unknown(what: str, name: object, choices: Iterable[str]) -> str:
    """Word the message for a name that is not among the choices, with the nearest valid one."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(str(name).lower(), by_lower_case, n=1)
    hint = f"; did you mean {by_lower_case[nearest[0]]!r}?" if nearest else "."
    return f"unknown {what} {name!r}{hint} Choose from: {', '.join(by_lower_case.values()) or '(none)'}"


@contextmanager
def under(*key: str | int) -> Iterator[None]:
    """Attribute any `InputError` raised in the block to the setting at ``key``."""
    try:
        yield
    except InputError as error:
        if error.where:
            raise InputError(str(error), key=key) from error
        raise InputError(error.message, key=(*key, *error.key)) from error


@contextmanager
def in_file(path: object) -> Iterator[None]:
    """Name ``path`` as the place of any `InputError` raised in the block that has none."""
    try:
        yield
    except InputError as error:
        if error.where:
            raise
        raise InputError(error.message, path, error.key) from None
