"""Gathers the defects of a recording, so that a thousand of one kind make one `Problem`."""

from dataclasses import dataclass, field

from bench.core.findings import Problem

MOST_PLACES = 8
"""A problem names so many places, and then says "and more"."""


@dataclass
class _Tally:
    cause: str
    time: float | None
    count: int = 0
    fatal: bool = False
    places: list[str] = field(default_factory=list)
    more: bool = False


class ProblemLog:
    """One `Problem` for each kind of defect, naming its first few places. Its memory is bounded."""

    def __init__(self) -> None:
        self._tallies: dict[str, _Tally] = {}

    def add(
        self,
        kind: str,
        cause: str,
        place: str = "",
        *,
        time: float | None = None,
        count: int = 1,
        fatal: bool = False,
    ) -> None:
        """Count ``count`` rows or messages. The first ``cause`` and ``time`` of a kind are kept."""
        tally = self._tallies.setdefault(kind, _Tally(cause, None if time is None else float(time)))
        tally.count += int(count)
        tally.fatal |= bool(fatal)
        if place and place not in tally.places:
            tally.more = len(tally.places) == MOST_PLACES
            tally.places += [] if tally.more else [place]

    def problems(self) -> list[Problem]:
        """The problems so far, in the order in which they began."""
        return [
            Problem(kind, _message(tally), tally.time, tally.count, tally.fatal)
            for kind, tally in self._tallies.items()
        ]


def _message(tally: _Tally) -> str:
    places = "; ".join(tally.places + ["and more"] * tally.more)
    return f"{tally.cause}: {places}" if places else tally.cause
