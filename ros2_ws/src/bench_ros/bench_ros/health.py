"""What the diagnosis node says on ``/diagnostics``. All ages are on the wall clock, which never stops."""

import math
import time
from collections.abc import Sequence

from diagnostic_msgs.msg import DiagnosticStatus

from bench.core.display import listed
from bench.core.findings import Finding, Problem
from bench_ros import topics
from bench_ros.messages import ERROR, OK, STALE, WARN, in_words, status
from bench_ros.node import BenchNode
from bench_ros.sensors import Sensors
from bench_ros.transport import Inbox

SILENT_SECONDS = 0.5
RECENT_SECONDS = 10.0
"""How long a defect of the stream that is over still shows as a warning."""
CLOCKS_APART = 60.0
"""Stamps that differ by more seconds than this are not on one clock."""

State = tuple[bytes, str]


def is_silent(heard_at: float | None) -> bool:
    """Whether a `time.monotonic` lies too long ago."""
    return heard_at is None or time.monotonic() - heard_at > SILENT_SECONDS


class Health:
    """A status for each joint, for the wrench, for the arm as a whole and for the stream."""

    def __init__(self, node: BenchNode, sensors: Sensors) -> None:
        self._node, self._sensors = node, sensors
        self._rows = 0
        self._judged_at: float | None = None
        self._problem_counts: dict[str, tuple[int, float]] = {}

    def statuses(
        self,
        findings: Sequence[Finding],
        problems: Sequence[Problem],
        rows: int,
        unready: str,
        needs_wrench: bool,
    ) -> list[DiagnosticStatus]:
        """The present state.

        Args:
            rows: How many rows have been judged. Unless it grows, nothing is OK.
            unready: Why no monitor is running, if none is.
            needs_wrench: Whether a silent wrench is a loss.
        """
        sensors = self._sensors
        if rows != self._rows:
            self._rows, self._judged_at = rows, time.monotonic() if rows else None
        recent = self._recent(problems)
        main = sensors.wrench_inbox if needs_wrench and not sensors.joints else sensors.joint_inbox
        silence = self._silence(main)
        overall = silence or self._doubt(recent, unready)
        states = {joint: overall if silence else self._absence(joint) or overall for joint in sensors.joints}
        states["wrench"] = overall or (OK, "not watched: the model has no wrench")
        if needs_wrench:
            states["wrench"] = self._silence(sensors.wrench_inbox) or self._other_clock() or overall
        states["arm"] = overall
        counts = {"received": main.received, "lost": sensors.lost, **{p.kind: p.count for p in problems}}
        level, message = overall or ((WARN, recent[-1].message) if recent else (OK, "messages are arriving"))
        return [
            *(_with_findings(name, state, findings) for name, state in states.items()),
            status("stream", level, message, counts),
        ]

    def _recent(self, problems: Sequence[Problem]) -> list[Problem]:
        """The fatal problems and those that grew lately, the latest last."""
        now, before = time.monotonic(), self._problem_counts
        self._problem_counts = after = {
            each.kind: before[each.kind]
            if before.get(each.kind, (-1,))[0] == each.count
            else (each.count, now)
            for each in problems
        }
        recent = [each for each in problems if each.fatal or now - after[each.kind][1] < RECENT_SECONDS]
        return sorted(recent, key=lambda each: after[each.kind][1])

    def _silence(self, inbox: Inbox) -> State | None:
        if not is_silent(inbox.heard_at):
            return None
        node = self._node
        if node.get_parameter("use_sim_time").value and not node.count_publishers(topics.CLOCK):
            hint = "use_sim_time is set but nobody publishes /clock, so a driver's timers may never fire"
        elif node.count_publishers(inbox.topic):
            hint = (
                "it has a publisher, so check that the driver runs, that /clock does if it uses sim time, "
                "and that containers share the host's network, IPC and user"
            )
        else:
            others = [name for name, types in node.get_topic_names_and_types() if inbox.type_name in types]
            offered = [name for name in others if node.count_publishers(name)]
            hint = "nobody publishes it: " + (
                f"did you mean {listed(offered)}?" if offered else "check the driver and ROS_DOMAIN_ID"
            )
        return STALE, f"no messages on {inbox.topic}; {hint}"

    def _doubt(self, recent: Sequence[Problem], unready: str) -> State | None:
        """Why messages that do arrive say nothing about the arm."""
        if unready:
            return WARN, unready + self._stamp_hint()
        if is_silent(self._judged_at):
            causes = [each.message for each in recent if each.kind != "no_data"] or [
                "none has been usable yet"
            ]
            return STALE, f"messages arrive but cannot be judged: {causes[-1]}{self._stamp_hint()}"
        fatal = [each.message for each in recent if each.fatal]
        return (WARN, f"{fatal[-1]}; call {topics.RESET} once that is mended") if fatal else None

    def _stamp_hint(self) -> str:
        if self._sensors.joint_stamp == 0 and not self._node.count_publishers(topics.CLOCK):
            return ". Is the driver on use_sim_time? Nobody publishes /clock"
        return ""

    def _absence(self, joint: str) -> State | None:
        heard_at = self._sensors.heard_at
        if not is_silent(heard_at.get(joint)):
            return None
        present = [name for name in heard_at if not is_silent(heard_at[name])]
        return (
            STALE,
            f"not in the messages on {self._sensors.joint_inbox.topic}, which name {listed(present)}",
        )

    def _other_clock(self) -> State | None:
        sensors = self._sensors
        if is_silent(sensors.joint_inbox.heard_at) or math.isclose(
            sensors.joint_stamp, sensors.wrench_stamp, rel_tol=0, abs_tol=CLOCKS_APART
        ):
            return None
        return (
            STALE,
            "its stamps are on another clock than the joints': give both drivers the same use_sim_time",
        )


def _with_findings(name: str, state: State | None, findings: Sequence[Finding]) -> DiagnosticStatus:
    """Silence outranks a finding, and a finding outranks a doubt."""
    own = [each for each in findings if name in _places(each)]
    level, message = state or (OK, "healthy")
    if own and level != STALE:
        level, message = ERROR, in_words(own[-1])
    return status(name, level, message, {"findings": len(own)})


def _places(finding: Finding) -> tuple[str, ...]:
    return ("wrench",) if finding.signal == "wrench" else finding.joints or ("arm",)
