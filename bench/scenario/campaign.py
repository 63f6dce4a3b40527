"""The context of a real run: tasks go to workers, and what is finished is kept."""

import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from bench.core.progress import note, track
from bench.core.provenance import fingerprint
from bench.experiments.base import Context, Task, Value
from bench.scenario.journal import Journal
from bench.scenario.workers import Workers

KEEP_EVERY_SECONDS = 1.0


@dataclass
class Campaign(Context):
    """Runs an experiment's tasks on ``workers``, and resumes from ``journal``."""

    workers: Workers = field(default_factory=Workers)
    journal: Journal | None = None

    def map(
        self, function: Callable[[Task], Value], tasks: Sequence[Task], label: str, *, local: bool = False
    ) -> Iterator[Value]:
        if local or self.gui:
            return super().map(function, tasks, label)
        if self.journal is None or len(tasks) < 2:
            return track(self.workers.map(function, tasks), label, len(tasks))
        return track(self._resume(self.journal, function, tasks, label), label, len(tasks))

    def _resume(
        self, journal: Journal, function: Callable[[Task], Value], tasks: Sequence[Task], label: str
    ) -> Iterator[Value]:
        import joblib

        # Tasks read no file, so this covers every setting and input, as well as the code.
        key = joblib.hash((fingerprint(), function, tasks), hash_name="sha1")
        done = 0
        for value in journal.replay(key):
            done += 1
            yield value
        if done:
            note(f"{label}: resumed after {done:,} of {len(tasks):,}")
        unsaved: dict[int, bytes] = {}
        due = time.monotonic() + KEEP_EVERY_SECONDS
        try:
            for place, value in enumerate(self.workers.map(function, tasks, done), done):
                unsaved[place] = pickle.dumps(value)
                if time.monotonic() > due:
                    journal.keep(key, unsaved)
                    unsaved, due = {}, time.monotonic() + KEEP_EVERY_SECONDS
                yield value
        finally:
            journal.keep(key, unsaved)
