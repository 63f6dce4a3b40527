"""The evaluation node beside a real arm: shows its dexterity, and scores the injector's faults."""

import time

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import JointState

from bench.core.display import counted
from bench.core.exhibits import Section
from bench.core.findings import Event
from bench.core.outcome import Check, Outcome, Result
from bench.diagnosis.reporting.exhibits import finding_sections
from bench.experiments.motion.exhibits import fault_tables
from bench.experiments.scoring import METRICS, score
from bench_ros import topics
from bench_ros.arm_parameters import read_arm
from bench_ros.diagnostics import Diagnostics
from bench_ros.evaluation.dexterity import DexterityStatus
from bench_ros.evaluation.findings_listener import FindingsListener
from bench_ros.live.silence import SILENT_SECONDS, is_silent
from bench_ros.live.statuses import DEAD_SECONDS
from bench_ros.messages import records, seconds
from bench_ros.node import BenchNode, Interval
from bench_ros.reporting import ReportOutput, announce
from bench_ros.transport import LATCHED, Inbox

POLL_SECONDS = 0.05


class HardwareEvaluation:
    """Follows the topic that the diagnosis node hears, until it is stopped."""

    def __init__(self, node: BenchNode, output: ReportOutput) -> None:
        self._node, self._output = node, output
        self._scoring = node.setting("score", False, "Score the findings against the injector's truth")
        self._duration = node.setting("duration", 0.0, "End after so many seconds; 0 waits for Ctrl-C")
        node.setting("fault", "", "The injector's fault, for the command that the report shows")
        self._arm = read_arm(node)
        robot = self._arm.robot()
        self._dexterity = DexterityStatus(Diagnostics(node), robot) if robot else None
        self._diagnosis = FindingsListener(node)
        self._diagnosis.expect(self._scoring)
        self._truth = Inbox(node, DiagnosticArray, topics.TRUE_EVENTS, LATCHED)
        self._joints: Inbox | None = None
        self._span: tuple[float, float] | None = None
        self._polling = Interval(POLL_SECONDS)
        node.pollers += [self._truth.take, self._follow]

    def run(self) -> int:
        """Return the exit code."""
        if not self._scoring:
            self._node.run_for(self._duration)
            return 0
        with self._output.folder([self._arm.model_path]) as report:
            self._node.run_for(self._duration)
            result = self._result()
            announce(result, report.write(result))
        return result.exit_code

    def _follow(self) -> None:
        # A player that waits for a subscriber must not start before the diagnosis node listens.
        if not self._polling.due() or not self._diagnosis.is_running():
            return
        self._joints = self._joints or Inbox(self._node, JointState, self._arm.joint_topic)
        if messages := self._joints.take():
            first, last = (seconds(messages[index].header.stamp) for index in (0, -1))
            self._span = (self._span[0] if self._span else first, last)
        if self._dexterity:
            for message in messages:
                self._dexterity.hear(message.name, message.position)
            self._dexterity.show(is_silent(self._joints.heard_at))

    def _result(self) -> Result:
        first, last = self._span or (0.0, 0.0)
        planned = records(Event, self._truth.latest) if self._truth.latest else []
        events = [event for event in planned if event.start <= last]
        findings, problems = self._diagnosis.findings, self._diagnosis.problems
        scored = score(findings, events, max(last - first, 0.0))
        isolated = f"{scored.isolated} of {counted(scored.faults, 'injected fault')}"
        alarms = counted(scored.false_alarms, "false alarm")
        hindrances = [
            *self._silence(),
            *(problem.message for problem in problems if problem.fatal),
            *([] if events else ["the stream ended before any fault began"]),
        ]
        outcome = Outcome(
            f"The monitor isolated {isolated}, with {alarms}.",
            scored.metrics(),
            [
                Section("The faults", fault_tables(findings, events)),
                *finding_sections(findings, problems, (), start=first),
            ],
            {"events": events, "findings": findings, "problems": problems},
            incomplete=next(iter(hindrances), None),
        )
        checks = [
            Check("every fault isolated", scored.isolated == scored.faults, f"it isolated {isolated}"),
            Check("no false alarm", not scored.false_alarms, f"it raised {alarms}"),
        ]
        return Result("injected faults", outcome, checks, self._output.command(), meanings=METRICS)

    def _silence(self) -> list[str]:
        """Why the lack of a false alarm proves nothing, if the driver never came or has died."""
        topic, heard_at = self._arm.joint_topic, self._joints.heard_at if self._joints else None
        if heard_at is None:
            return [f"no messages came on {topic}"]
        silent = time.monotonic() - heard_at
        return [f"no messages came on {topic} in the last {silent:.1f} s"] * (
            silent > SILENT_SECONDS + DEAD_SECONDS
        )
