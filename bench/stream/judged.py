"""How much of a stream's time each signal was judged: the evidence behind a verdict of healthy."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from bench.core.findings import Problem
from bench.core.samples import SIGNALS, Signal

LEAST_SHARE = 0.95
"""Every watched signal must have been judged for this fraction of the time."""


class Hole(NamedTuple):
    """A span without a usable reading of a signal, in seconds on the stream's clock.

    Attributes:
        channels: The joints or axes that were missing, if it was not all of them.
    """

    start: float
    end: float
    channels: tuple[str, ...] = ()

    @property
    def seconds(self) -> float:
        return self.end - self.start


@dataclass(frozen=True)
class JudgedTime:
    """The account of one watch. Adding two gives that of both.

    Attributes:
        seconds: For how long each watched signal was judged.
        arrived: The time in which rows of any signal arrived, usable or not, s.
        elapsed: That time and the pauses in it, s.
        holes: Each signal's longest span without a usable reading.
        span: The first stamp and the last.
    """

    seconds: Mapping[Signal, float] = field(default_factory=dict)
    arrived: float = 0.0
    elapsed: float = 0.0
    holes: Mapping[Signal, Hole] = field(default_factory=dict)
    span: tuple[float, float] = (0.0, 0.0)

    def __add__(self, other: "JudgedTime") -> "JudgedTime":
        watched = [signal for signal in SIGNALS if signal in self.seconds or signal in other.seconds]
        holes = sorted([*self.holes.items(), *other.holes.items()], key=lambda pair: pair[1].seconds)
        return JudgedTime(
            {signal: self.seconds.get(signal, 0.0) + other.seconds.get(signal, 0.0) for signal in watched},
            self.arrived + other.arrived,
            self.elapsed + other.elapsed,
            dict(holes),
            ((self if self.elapsed else other).span[0], (other if other.elapsed else self).span[1]),
        )

    def shares(self, ignore: Collection[str] = (), silence: float | None = None) -> dict[Signal, float]:
        """The fraction of the time for which each watched signal was judged.

        Args:
            ignore: The signals that the user leaves out.
            silence: None for a log, whose pauses do not count. A live watch counts whole: give the seconds
                of it that lie before the first row or after the last.
        """
        total = self.arrived if silence is None else self.elapsed + silence
        return {
            signal: round(min(seconds / total, 1.0), 4) if total else 0.0
            for signal, seconds in self.seconds.items()
            if signal not in ignore
        }

    def shortfall(self, ignore: Collection[str] = (), silence: float | None = None) -> Problem | None:
        """The problem that names each signal below `LEAST_SHARE`, if there is one. See `shares`."""
        shares = self.shares(ignore, silence)
        short = [signal for signal, share in shares.items() if share < LEAST_SHARE]
        if not short:
            return None
        worst = min(short, key=shares.__getitem__)
        hole = self.holes.get(worst)
        parts = [
            "too little was judged: " + ", ".join(f"{signal} for {shares[signal]:.1%}" for signal in short),
            f" of the time, where {LEAST_SHARE:.0%} is needed",
        ]
        if silence and (hole is None or silence > hole.seconds):
            parts.append(f"; no rows came for {silence:.3g} s")
        elif hole:
            names = f" of {', '.join(hole.channels)}" if hole.channels else ""
            parts.append(f"; no usable {worst}{names} from t = {hole.start:.3f} s to {hole.end:.3f} s")
        if len(short) < len(shares) and "position" not in short:
            parts.append(f"; to do without, put `ignore: [{', '.join(short)}]` in the profile")
        return Problem("not_judged", "".join(parts), hole.start if hole else None, fatal=True)


def refusal(problems: Iterable[Problem]) -> Problem | None:
    """The first problem which shows that the input is not what it claims: its kind ends in ``_mismatch``."""
    return next((problem for problem in problems if problem.kind.endswith("_mismatch")), None)
