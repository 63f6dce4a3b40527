"""Finished tasks on disk, so that an interrupted campaign resumes."""

import os
import pickle
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

KEEP_DAYS = 7
"""How long the journal of a run that was never resumed is kept."""


@dataclass(frozen=True)
class Journal:
    """The values of tasks, by the key of their batch and their place in it.

    It lies in the user's cache folder rather than among the results: it holds pickles, and results get
    passed around. A journal that cannot be read or written costs a resumption, never the run.
    """

    path: Path

    @classmethod
    def of(cls, scenario: Path) -> "Journal":
        """The journal of one scenario file."""
        cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
        name = sha256(os.fsencode(scenario.resolve())).hexdigest()[:32]
        return cls(cache / "arm-testbench" / "resume" / f"{name}.sqlite")

    def replay(self, key: str) -> Iterator[Any]:
        """The values of a batch's first tasks, as far as they were kept without a gap."""
        query = "SELECT value FROM tasks WHERE batch = ? AND place = ?"
        with suppress(OSError, sqlite3.Error):
            if self.path.exists():
                with self._connect() as database:
                    place = 0
                    while rows := database.execute(query, (key, place)).fetchall():
                        yield pickle.loads(rows[0][0])
                        place += 1

    def keep(self, key: str, values: dict[int, bytes]) -> None:
        """Store pickled values by their place."""
        with suppress(OSError, sqlite3.Error), self._connect() as database:
            rows = ((key, place, value) for place, value in values.items())
            database.executemany("INSERT OR IGNORE INTO tasks VALUES (?, ?, ?)", rows)

    def discard(self) -> None:
        """Remove this journal, and any that were abandoned long ago."""
        with suppress(OSError):
            for other in self.path.parent.glob("*.sqlite*"):
                if other == self.path or other.stat().st_mtime < time.time() - KEEP_DAYS * 86_400:
                    other.unlink()

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS tasks (batch, place, value, PRIMARY KEY (batch, place))"
            )
            yield database
