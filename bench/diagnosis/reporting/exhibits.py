"""What a report shows of a monitor's work."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from bench.core.display import cell_text
from bench.core.exhibits import Card, Cell, Exhibit, Folded, Note, Section, Table, Text
from bench.core.findings import Event, Finding, Problem
from bench.core.samples import Signal
from bench.core.units import FRACTION, Label
from bench.diagnosis.protocol import Unobservable
from bench.diagnosis.reporting.wording import facts, moment, origin_of, size_text, subject

if TYPE_CHECKING:
    from bench.diagnosis.reporting.signal_plots import SignalPlots
    from bench.diagnosis.reporting.trace import Trace

FINDINGS = "Findings"
SIGNALS = "Signals and residuals"
"""The titles of sections, for notes to link to."""
OPEN_CARDS = 4
MOST_CARDS = 20
"""More findings than `OPEN_CARDS` are listed in a table, and the cards of the first so many are folded."""
FINDING_COLUMNS = ("Detected at", "Finding", "Size", "Evidence")


def finding_row(finding: Finding, start: float = 0.0) -> tuple[str, ...]:
    """A finding's cells under `FINDING_COLUMNS`."""
    return (
        moment(finding.time, start),
        subject(finding),
        size_text(finding) or cell_text(None),
        finding.evidence,
    )


def finding_note(text: str, finding: Finding, findings: Sequence[Finding]) -> Note:
    """Words that link to a finding's card among those of ``findings``."""
    number = findings.index(finding) + 1
    return Note(text, _card_title(number, finding) if number <= MOST_CARDS else FINDINGS)


def blind_spot(item: Unobservable) -> str:
    """What cannot be seen, in a few words: ``position bias from the start on shoulder``."""
    kinds = ", ".join(item.kinds).replace("_", " ") or "faults"
    words = [
        item.signal,
        kinds,
        item.from_start and "from the start",
        item.joints and f"on {', '.join(item.joints)}",
    ]
    return " ".join(word for word in words if isinstance(word, str))


def finding_sections(
    findings: Sequence[Finding],
    problems: Sequence[Problem],
    unobservable: Sequence[Unobservable],
    start: float = 0.0,
    judged: Mapping[Signal, float] | None = None,
    trace: "Trace | None" = None,
    events: Sequence[Event] = (),
) -> list[Section]:
    """The findings with the recording's problems; the signals; and what the monitor cannot see.

    Args:
        start: The stamp of the stream's first sample.
        judged: The fraction of the time for which each signal was judged.
        trace: The signals, if they were kept for plots.
        events: The faults that were injected, to mark on the plots.
    """
    plots = None
    if trace:
        from bench.diagnosis.reporting.signal_plots import SignalPlots

        plots = SignalPlots(trace, origin_of(start), events)
    found = _findings(findings, start, plots)
    if problems:
        rows: list[list[Cell]] = [
            [
                each.kind.replace("_", " "),
                None if each.time is None else moment(each.time, start),
                each.count,
                each.message,
            ]
            for each in problems
        ]
        fatal = [index for index, each in enumerate(problems) if each.fatal]
        columns = ("Problem", "First at", "Count", "Place and cause")
        found.append(Table("Problems of the recording", columns, rows, marked=fatal))
    if judged:
        caption = "What was not judged is never called healthy."
        columns_judged = ("Signal", Label("Time judged", FRACTION))
        found.append(Table("How much was judged", columns_judged, list(judged.items()), caption))
    sections = [Section(FINDINGS, found)]
    if plots and (whole := plots.whole(findings)):
        sections.append(Section(SIGNALS, whole))
    if unobservable:
        table = Table("", ("Fault", "Reason"), [(blind_spot(item), item.reason) for item in unobservable])
        sections.append(Section("What the monitor cannot see", [table]))
    return sections


def _findings(findings: Sequence[Finding], start: float, plots: "SignalPlots | None") -> list[Exhibit]:
    if not findings:
        return [Text("The monitor raised no finding.")]
    cards: list[Exhibit] = []
    for number, finding in enumerate(findings[:MOST_CARDS], 1):
        told: dict[str, Cell] = {**facts(finding, start)}
        if plots:
            told["In context"] = Note("All the signals at that moment", SIGNALS, finding.time - plots.origin)
        cards.append(Card(_card_title(number, finding), told, plots.close_up(finding) if plots else ()))
    if len(findings) <= OPEN_CARDS:
        return cards
    rows: list[Sequence[Cell]] = [
        (Note(str(number), _card_title(number, finding)), *finding_row(finding, start)[:3])
        for number, finding in enumerate(findings, 1)
    ]
    table = Table("", ("Number", *FINDING_COLUMNS[:3]), rows)
    return [table, *cards[:1], Folded(f"Findings 2 to {len(cards)} in detail", cards[1:])]


def _card_title(number: int, finding: Finding) -> str:
    return f"Finding {number}: {subject(finding)}"
