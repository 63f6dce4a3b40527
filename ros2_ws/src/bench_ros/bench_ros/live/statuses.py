"""What the diagnosis node says on ``/diagnostics``. All ages are on the wall clock, which never stops."""

import math
import time
from collections.abc import Sequence

from diagnostic_msgs.msg import DiagnosticStatus

from bench.core.display import listed
from bench.core.findings import Finding, Problem
from bench_ros import topics
from bench_ros.live.analysis import Analysis
from bench_ros.live.silence import is_silent
from bench_ros.messages import ERROR, OK, STALE, WARN, finding_text, status
from bench_ros.node import BenchNode
from bench_ros.sensor_topics import SensorTopics
from bench_ros.transport import Inbox

RECENT_SECONDS = 10.0
"""How long a defect of the stream that is over still shows as a warning."""
DEAD_SECONDS = 1.5
"""A watch that ends after a status has been stale for this long says nothing of the arm as it is now."""
CLOCKS_APART = 60.0
"""Stamps that differ by more seconds than this are not on one clock."""

State = tuple[bytes, str]


class StatusBuilder:
    """A status for each joint, for the wrench, for the arm as a whole and for the stream."""

    def __init__(self, node: BenchNode, sensors: SensorTopics) -> None:
        self._node, self._sensors = node, sensors
        self._stale: tuple[str, float] | None = None
        self._problem_counts: dict[str, tuple[int, float]] = {}

    def statuses(
        self, analysis: Analysis, problems: Sequence[Problem], unready: str
    ) -> list[DiagnosticStatus]:
        """The present state. ``unready`` says why no monitor is running, if none is."""
        sensors, needs_wrench = self._sensors, analysis.needs_wrench
        recent = self._recent(problems)
        main = sensors.wrench_inbox if needs_wrench and not sensors.joints else sensors.joint_inbox
        silence = self._silence(main)
        overall = silence or self._doubt(recent, unready, analysis.judged_at)
        states = {joint: overall if silence else self._absence(joint) or overall for joint in sensors.joints}
        states["wrench"] = overall or (OK, "not watched: the model has no wrench")
        if needs_wrench:
            states["wrench"] = self._silence(sensors.wrench_inbox) or self._other_clock() or overall
        states["arm"] = overall
        self._note_staleness([overall, *states.values()])
        counts = {"received": main.received, "lost": sensors.lost, **{p.kind: p.count for p in problems}}
        level, message = overall or ((WARN, recent[-1].message) if recent else (OK, "messages are arriving"))
        return [
            *(_with_findings(name, state, analysis) for name, state in states.items()),
            status("stream", level, message, counts),
        ]

    def staleness(self) -> list[Problem]:
        """Why a status is stale at present, for the verdict."""
        if not self._stale:
            return []
        cause, since = self._stale
        dead = time.monotonic() - since >= DEAD_SECONDS
        return [Problem("stale", f"the watch ended on a stale stream: {cause}", fatal=dead)]

    def _note_staleness(self, states: Sequence[State | None]) -> None:
        causes = [state[1] for state in states if state and state[0] == STALE]
        since = self._stale[1] if self._stale else time.monotonic()
        self._stale = (causes[0], since) if causes else None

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

    def _doubt(self, recent: Sequence[Problem], unready: str, judged_at: float | None) -> State | None:
        """Why messages that do arrive say nothing about the arm."""
        if unready:
            return WARN, unready + self._stamp_hint()
        if is_silent(judged_at):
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
        topic = self._sensors.joint_inbox.topic
        present = [name for name in heard_at if not is_silent(heard_at[name])]
        return (
            STALE,
            f"{joint!r} is not in the messages on {topic}, which name {listed(present)}",
        )

    def _other_clock(self) -> State | None:
        sensors = self._sensors
        if is_silent(sensors.joint_inbox.heard_at) or math.isclose(
            sensors.joint_stamp, sensors.wrench_stamp, rel_tol=0, abs_tol=CLOCKS_APART
        ):
            return None
        return (
            STALE,
            "the wrench's stamps are on another clock than the joints': give both the same use_sim_time",
        )


def _with_findings(name: str, state: State | None, analysis: Analysis) -> DiagnosticStatus:
    """Silence outranks a finding, and a finding outranks a doubt."""
    own = [each for each in analysis.findings if name in _places(each)]
    level, message = state or (OK, "healthy")
    if own and level != STALE:
        level, message = ERROR, finding_text(own[-1], analysis.start)
    return status(name, level, message, {"findings": len(own)})


def _places(finding: Finding) -> tuple[str, ...]:
    return ("wrench",) if finding.signal == "wrench" else finding.joints or ("arm",)
