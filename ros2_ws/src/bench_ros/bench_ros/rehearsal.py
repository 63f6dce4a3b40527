"""The evaluation node beside a real arm: shows its dexterity, and scores the injector's faults."""

from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import JointState

from bench.core.display import counted
from bench.core.exhibits import Section
from bench.core.findings import Event
from bench.core.outcome import Check, Outcome, Result
from bench.diagnosis.reporting.exhibits import finding_sections
from bench.experiments.motion.exhibits import fault_tables
from bench.experiments.scoring import METRICS, score
from bench.report import clear_report
from bench_ros import topics
from bench_ros.arm import read_arm
from bench_ros.dexterity import DexterityStatus
from bench_ros.diagnostics import Diagnostics
from bench_ros.health import is_silent
from bench_ros.messages import records, seconds
from bench_ros.node import BenchNode, Every
from bench_ros.reporting import conclude
from bench_ros.transport import LATCHED, Inbox
from bench_ros.verdicts import Verdicts

POLL_SECONDS = 0.05


class Rehearsal:
    """Follows the topic that the diagnosis node hears, until it is stopped."""

    def __init__(self, node: BenchNode, out: Path | None) -> None:
        self._node, self._out = node, out
        self._scoring = node.setting("score", False, "Score the findings against the injector's truth")
        self._duration = node.setting("duration", 0.0, "End after so many seconds; 0 waits for Ctrl-C")
        self._arm = read_arm(node)
        if out:
            clear_report(out, [self._arm.model_path])
        robot = self._arm.robot()
        self._dexterity = DexterityStatus(Diagnostics(node), robot) if robot else None
        self._verdicts = Verdicts(node)
        self._truth = Inbox(node, DiagnosticArray, topics.TRUE_EVENTS, LATCHED)
        self._joints: Inbox | None = None
        self._span: tuple[float, float] | None = None
        self._polling = Every(POLL_SECONDS)
        node.chores += [self._truth.take, self._follow]

    def run(self) -> int:
        """Return the exit code."""
        self._node.run_for(self._duration)
        return conclude(self._result(), self._out) if self._scoring else 0

    def _follow(self) -> None:
        # A player that waits for a subscriber must not start before the diagnosis node listens.
        if not self._polling.due() or not self._verdicts.heard_since():
            return
        self._joints = self._joints or Inbox(self._node, JointState, self._arm.joint_topic)
        if messages := self._joints.take():
            first, last = (seconds(messages[index].header.stamp) for index in (0, -1))
            self._span = (self._span[0] if self._span else first, last)
        if self._dexterity:
            self._dexterity.hear(messages)
            self._dexterity.show(is_silent(self._joints.heard_at))

    def _result(self) -> Result:
        first, last = self._span or (0.0, 0.0)
        planned = records(Event, self._truth.latest) if self._truth.latest else []
        events = [event for event in planned if event.start <= last]
        findings, problems = self._verdicts.findings, self._verdicts.problems
        scored = score(findings, events, max(last - first, 0.0))
        isolated = f"{scored.isolated} of {counted(scored.faults, 'injected fault')}"
        alarms = counted(scored.false_alarms, "false alarm")
        hindrances = [
            *([] if self._span else [f"no messages came on {self._arm.joint_topic}"]),
            *(problem.message for problem in problems if problem.fatal),
            *([] if events else ["the stream ended before any fault began"]),
        ]
        outcome = Outcome(
            f"The monitor isolated {isolated}, with {alarms}.",
            scored.metrics(),
            [
                Section("The faults", fault_tables(findings, events)),
                *finding_sections(findings, problems, ()),
            ],
            {"events": events, "findings": findings, "problems": problems},
            incomplete=next(iter(hindrances), None),
        )
        checks = [
            Check("every fault isolated", scored.isolated == scored.faults, f"it isolated {isolated}"),
            Check("no false alarm", not scored.false_alarms, f"it raised {alarms}"),
        ]
        return Result("injected faults", outcome, checks, meanings=METRICS)
