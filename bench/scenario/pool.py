"""Worker processes on this machine. The calling process works too, so no time is lost while they start."""

import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor

from bench.core.errors import RunError
from bench.core.progress import showing

BATCH_SECONDS = 0.1
"""Tasks travel in batches of about this much work, beside which sending them costs little."""
START_SECONDS = 1.0
"""About how long a worker takes to start. Quicker tasks do not wait for it."""
QUEUEING_SECONDS = 1.0
"""The longest wait for submitted batches to reach the workers' queue."""
BATCHES_AHEAD = 32
"""How many batches for each process may be finished ahead of the next one due. It bounds the memory."""
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Pool:
    """At ``most`` so many processes, which start when first needed and then serve one `map` after another."""

    def __init__(self, most: int) -> None:
        self._most, self._size = most, 0
        self._executor: Any = None
        self._sent: list[Future] = []

    def map(
        self, function: Callable[[Any], Any], tasks: Sequence[Any], start: int, pace: float
    ) -> Iterator[Any]:
        """Yield the value of each task from ``start`` on, in order. One takes about ``pace`` seconds."""
        if (size := min(self._most, len(tasks) - start - 1)) > self._size:
            self.close()
            self._executor = ProcessPoolExecutor(size, initializer=_ignore_ctrl_c, env=ONE_THREAD)
            self._size = size
        try:
            yield from self._share(function, tasks, start, pace)
        except BaseException as error:
            self.close()  # What is still queued would hold up the next call.
            if isinstance(error, BrokenExecutor):
                raise RunError("a worker process died, perhaps out of memory; run again to resume") from None
            raise

    def close(self) -> None:
        if self._executor:
            # Loky prints a traceback if it is shut down before it has queued all that was submitted.
            deadline = time.monotonic() + QUEUEING_SECONDS
            while time.monotonic() < deadline and not all(each.running() for each in self._unfinished()):
                time.sleep(0.001)
            self._executor.shutdown(kill_workers=True)
            self._executor, self._size, self._sent = None, 0, []

    def _send(self, function: Callable[[Any], Any], batch: Sequence[Any]) -> Future:
        self._sent.append(self._executor.submit(_run, function, batch))
        return self._sent[-1]

    def _unfinished(self) -> list[Future]:
        self._sent = [future for future in self._sent if not future.done()]
        return self._sent

    def _share(
        self, function: Callable[[Any], Any], tasks: Sequence[Any], place: int, pace: float
    ) -> Iterator[Any]:
        due: deque[Future] = deque()
        started = self._send(function, [])  # Receiving the function makes a worker import what it needs.

        def next_batch() -> list[Any]:
            nonlocal place
            fair_share = (len(tasks) - place) // (4 * (self._size + 1))
            first, place = place, place + max(1, min(int(BATCH_SECONDS / pace), fair_share))
            return [tasks[index] for index in range(first, place)]

        def can_start() -> bool:
            return place < len(tasks) and len(due) < BATCHES_AHEAD * (self._size + 1)

        while due or place < len(tasks):
            if pace > START_SECONDS or started.done():
                # Each worker has a second batch queued, to run while this process is busy with its own.
                queued = self._size * (2 if len(tasks) - place > 2 * self._size else 1)
                for _ in range(queued - len(self._unfinished())):
                    if can_start() and place < len(tasks) - 1:
                        due.append(self._send(function, next_batch()))
            if due and (due[0].done() or not can_start()):
                values, error = due.popleft().result()
                yield from values
                if error:
                    raise error
            else:
                batch, began = next_batch(), time.perf_counter()
                due.append(Future())
                due[-1].set_result(_run(function, batch))
                pace = (time.perf_counter() - began) / len(batch)


def _run(function: Callable[[Any], Any], batch: Sequence[Any]) -> tuple[list[Any], Exception | None]:
    """The values up to the first task that fails, and its error, which must wait for its turn."""
    values: list[Any] = []
    try:
        with showing(False):
            for task in batch:
                values.append(function(task))
    except Exception as error:
        return values, error
    return values, None


def _ignore_ctrl_c() -> None:
    """The parent gets it too, and ends its workers."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
