"""Where tasks run: in this process, on this machine's cores, or on a Dask cluster."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from bench.core.errors import InputError, RunError
from bench.core.provenance import fingerprint

if TYPE_CHECKING:
    from bench.scenario.pool import Pool

WORTH_SECONDS = 1.5
"""Less work than this is done before another process has started and imported what it needs."""


@dataclass
class Workers:
    """A place to run tasks. Call `close` when done.

    Attributes:
        jobs: The most processes to use on this machine, this one included; None for one a core.
        client: A Dask client, which then gets all the work.
    """

    jobs: int | None = 1
    client: Any = None
    _pool: "Pool | None" = None

    def map(self, function: Callable[[Any], Any], tasks: Sequence[Any], start: int = 0) -> Iterator[Any]:
        """Yield the value of each task from ``start`` on, in order."""
        if self.client:
            yield from self._on_cluster(function, tasks, start)
            return
        quickest = float("inf")
        for place in range(start, len(tasks)):
            left = len(tasks) - place
            # The first task may also import and compile, so only a very slow one says much.
            pace = quickest / 8 if place == start + 1 else quickest
            if place > start and left > 1 and pace * left > WORTH_SECONDS and (pool := self._open_pool()):
                yield from pool.map(function, tasks, place, quickest)
                return
            began = time.perf_counter()
            value = function(tasks[place])
            quickest = min(quickest, time.perf_counter() - began)
            yield value

    def close(self) -> None:
        if self._pool:
            self._pool.close()

    def _open_pool(self) -> "Pool | None":
        if self._pool is None and self.jobs != 1:
            from joblib import cpu_count

            from bench.scenario.pool import Pool

            self.jobs = self.jobs or cpu_count()
            self._pool = Pool(self.jobs - 1) if self.jobs > 1 else None
        return self._pool

    def _on_cluster(self, function: Callable[[Any], Any], tasks: Sequence[Any], start: int) -> Iterator[Any]:
        from joblib import Parallel, delayed, parallel_config

        # Bound into a partial, a task is sent whole. As an argument it may be left on a worker that dies.
        calls = (delayed(partial(function, tasks[place]))() for place in range(start, len(tasks)))
        with parallel_config(backend="dask", client=self.client, n_jobs=-1):
            values = Parallel(return_as="generator", max_nbytes=None)(calls)
        try:
            for value in values:  # noqa: UP028 - closed below, without the warning about unused results
                yield value
        finally:
            with warnings.catch_warnings(action="ignore"):
                values.close()


@contextmanager
def open_workers(jobs: int | None, scheduler: str | None) -> Iterator[Workers]:
    """The workers of this machine, or those of the Dask scheduler at the address ``scheduler``."""
    if jobs is not None and jobs < 1:
        raise InputError(f"give 1 or more, not {jobs}", "--jobs")
    if scheduler is None:
        with closing(Workers(jobs)) as workers:
            yield workers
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
