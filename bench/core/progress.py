"""Progress of long work, on stderr. It is silent unless a command has switched it on."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 1.0
"""Work that ends sooner shows nothing."""
LINE_SECONDS = 5.0
"""The time between lines where stderr is not a terminal, as in CI."""

_shown = ContextVar("progress_shown", default=False)


@contextmanager
def showing(on: bool = True) -> Iterator[None]:
    """Show the progress of work started in this block."""
    token = _shown.set(on)
    try:
        yield
    finally:
        _shown.reset(token)


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that adds to the work done. Work nested in the block shows no bar of its own."""
    if not _shown.get():
        yield lambda amount: None
        return
    with showing(False), ExitStack() as cleanup:
        yield _Meter(label, total, cleanup).advance


def track(items: Iterable[T], label: str, total: int | None) -> Iterator[T]:
    """Yield the items, and show how many are done."""
    if not _shown.get():
        yield from items
        return
    with ExitStack() as cleanup:
        meter = _Meter(label, total, cleanup)
        for item in items:
            yield item
            meter.advance(1)


def note(text: str) -> None:
    """Tell the user of something that happened along the way."""
    if _shown.get():
        print(text, file=sys.stderr, flush=True)


class _Meter:
    def __init__(self, label: str, total: float | None, cleanup: ExitStack) -> None:
        self._label = label
        self._total = total
        self._cleanup = cleanup
        self._done = 0.0
        self._due = time.monotonic() + QUIET_SECONDS
        self._draw: Callable[[float], None] | None = None

    def advance(self, amount: float) -> None:
        self._done += amount
        if (now := time.monotonic()) < self._due:
            return
        if sys.stderr.isatty():
            self._draw = self._draw or self._open_bar()
            self._draw(self._done)
        else:
            done = f"{self._done / self._total:.0%}" if self._total else f"{self._done:,.0f}"
            print(f"{self._label}: {done}", file=sys.stderr, flush=True)
            self._due = now + LINE_SECONDS

    def _open_bar(self) -> Callable[[float], None]:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        task = self._cleanup.enter_context(bar).add_task(escape(self._label), total=self._total)
        return lambda done: bar.update(task, completed=done)
