"""Feeds a monitor on the bench's schedule, and stamps its findings by the bench's clock."""

from dataclasses import replace

from bench.core.findings import Finding
from bench.diagnosis.custom import DEFAULT_PERIOD, period_rows
from bench.diagnosis.protocol import Monitor
from bench.sim.loop import PAGE_TICKS
from bench.sim.record import Block, Span, joined

WORTH_SKIPPING = 20
"""Ticks. With a longer period, the monitor's calls cost less than a second run of the ticks would."""


class StampedMonitor:
    """A monitor in an episode. A finding's time is that of the last tick in the block that raised it.

    Without a period and a reaction, blocks are long and the monitor's own stamps stand. The monitors'
    conformance tests show that these are the ticks at which a feed of single ticks raises the findings.

    Attributes:
        can_skip: Whether periods that are known to raise no finding may be fed as one block.
    """

    def __init__(self, monitor: Monitor, rate: float, period: float | None, reacts: bool) -> None:
        self.monitor, self._rate = monitor, rate
        self._is_periodic = period is not None or reacts
        self.period_ticks = period_rows(period or DEFAULT_PERIOD, rate) if self._is_periodic else PAGE_TICKS
        self.can_skip = period is None and reacts and self.period_ticks <= WORTH_SKIPPING
        self._waiting: list[Span] = []
        self._stamps: dict[int, float] = {}
        self._now, self._finished = 0.0, False

    @property
    def findings(self) -> list[Finding]:
        return [_stamped(each, self._time_of(each)) for each in self.monitor.findings]

    def add(self, span: Span) -> None:
        """Take ticks that the next `feed` passes on."""
        if not self._finished and span.stop > span.start:
            self._waiting.append(span)

    def feed(self) -> bool:
        """Pass the waiting ticks on, and return whether they raised a finding."""
        if not self._waiting:
            return False
        spans, self._waiting = self._waiting, []
        self._now = spans[-1].page.time.item(spans[-1].stop - 1)
        news = self.monitor.feed(Block(spans if len(spans) == 1 else joined(spans)).measured)
        for finding in news:
            self._stamps.setdefault(finding.number, self._now)
        return bool(news)

    def limit_backlog(self) -> None:
        """While periods are skipped, pass the waiting ticks on in long blocks, so that memory stays flat."""
        if self.can_skip and len(Block(self._waiting)) >= PAGE_TICKS:
            self.feed()

    def catch_up(self) -> None:
        """Feed now, if the moment makes no difference."""
        if not self._is_periodic:
            self.feed()

    def finish(self) -> None:
        if not self._finished:
            self.feed()
            self.monitor.finish()
            self._finished = True

    def _time_of(self, finding: Finding) -> float:
        if self._is_periodic:
            return self._stamps.get(finding.number, self._now)
        return round(finding.time * self._rate) / self._rate  # a stamp may jitter about its tick


def _stamped(finding: Finding, time: float) -> Finding:
    return replace(finding, time=time, onset=finding.onset and min(finding.onset, time))
