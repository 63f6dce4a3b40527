"""Where tasks run: in this process, on this machine's cores, or on a Dask cluster."""

import signal
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from bench.core.errors import InputError, RunError
from bench.core.provenance import fingerprint

WORTH_SECONDS = 4.0
"""Less work than this is done sooner here than by processes that must first start and import."""


@dataclass(frozen=True)
class Workers:
    """A place to run tasks.

    Attributes:
        jobs: The most processes to use on this machine; None for one a core.
        client: A Dask client, which then gets all the work.
    """

    jobs: int | None = 1
    client: Any = None

    def map(self, function: Callable[[Any], Any], tasks: Sequence[Any], start: int = 0) -> Iterator[Any]:
        """Yield the value of each task from ``start`` on, in order."""
        quickest = float("inf")
        for place in range(start, len(tasks)):
            left = len(tasks) - place
            # The first task may also import and compile, so only a very slow one says much.
            pace = quickest / 8 if place == start + 1 else quickest
            if self.client or (self.jobs != 1 and place > start and left > 1 and pace * left > WORTH_SECONDS):
                yield from self._spread(function, tasks, place)
                return
            began = time.perf_counter()
            value = function(tasks[place])
            quickest = min(quickest, time.perf_counter() - began)
            yield value

    def _spread(self, function: Callable[[Any], Any], tasks: Sequence[Any], start: int) -> Iterator[Any]:
        from joblib import Parallel, cpu_count, delayed, parallel_config

        # Bound into a partial, a task is sent whole. As an argument it may be left on a worker that dies.
        calls = (delayed(partial(function, tasks[place]))() for place in range(start, len(tasks)))
        if self.client:
            options: dict[str, Any] = {"backend": "dask", "client": self.client, "n_jobs": -1}
        else:
            jobs = min(self.jobs or cpu_count(), len(tasks) - start)
            options = {"backend": "loky", "n_jobs": jobs, "initializer": _leave_interrupts_to_the_parent}
        with parallel_config(**options):
            values = Parallel(return_as="generator", max_nbytes=None)(calls)
        try:
            for value in values:  # noqa: UP028 - closed below, without the warning about unused results
                yield value
        except BrokenExecutor:
            raise RunError("a worker process died, perhaps out of memory; run again to resume") from None
        finally:
            with warnings.catch_warnings(action="ignore"):
                values.close()


@contextmanager
def open_workers(jobs: int | None, scheduler: str | None) -> Iterator[Workers]:
    """The workers of this machine, or those of the Dask scheduler at the address ``scheduler``."""
    if jobs is not None and jobs < 1:
        raise InputError(f"give 1 or more, not {jobs}", "--jobs")
    if scheduler is None:
        yield Workers(jobs)
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            "Dask is not installed; in the checkout, run: pip install '.[dask]'", "--scheduler"
        ) from None
    try:
        client = Client(scheduler, timeout=10)
    except ValueError as error:
        raise InputError(f"not a scheduler's address: {error}", "--scheduler") from None
    except OSError:
        raise RunError(f"no Dask scheduler answers at {scheduler}") from None
    with client:
        _check_cluster(client)
        try:
            yield Workers(client=client)
        except KilledWorker:
            raise RunError("one task killed several workers in turn; run again to resume") from None


def _check_cluster(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=60)
    except TimeoutError:
        raise RunError("the Dask scheduler has had no worker for a minute") from None
    for worker, theirs in client.run(fingerprint, on_error="return").items():
        if theirs != fingerprint():
            raise RunError(f"the worker {worker} lacks this version of arm-testbench and its libraries")
    if any(threads > 1 for threads in client.nthreads().values()):
        raise RunError("an episode needs a process of its own: start the workers with --nthreads 1")


def _leave_interrupts_to_the_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
