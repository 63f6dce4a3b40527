"""The diagnosis node: runs the monitor, and the supervisor of picks, on live topics. It only listens."""

import gc
from collections.abc import Mapping
from typing import Any, NoReturn

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from std_srvs.srv import Trigger

from bench.core.errors import InputError, RunError
from bench.core.findings import Finding, Problem
from bench.core.samples import Samples, concatenate
from bench.diagnosis.protocol import Model, load_model
from bench.diagnosis.reporting.wording import subject
from bench.picks.supervisor import Supervisor
from bench_ros import topics
from bench_ros.arm_parameters import read_arm
from bench_ros.diagnostics import Diagnostics
from bench_ros.live.analysis import Analysis, supervisor_of
from bench_ros.live.calibration import LiveCalibration
from bench_ros.live.statuses import StatusBuilder
from bench_ros.messages import decision_status, finding_status, finding_text, problem_status, status_array
from bench_ros.node import POLL_SECONDS, BenchNode, Interval, run
from bench_ros.progress import ProgressReporter
from bench_ros.reporting import ReportOutput, announce
from bench_ros.sensor_topics import SensorTopics
from bench_ros.transport import LATCHED

REVIEW_SECONDS = 0.1
UNHURRIED_SECONDS = 0.01
"""The length of a block while nobody waits for a finding. Long blocks leave the processor to the loop."""
LISTED_FINDINGS = 100
"""A message repeats at most this many findings, so that a day of contacts does not delay the next one."""


class Diagnosis(BenchNode):
    def __init__(self) -> None:
        super().__init__("diagnosis")
        learn = self.setting("learn", 0.0, "Learn the model from so many seconds of healthy motion first")
        self._conducted = self.setting(
            "conducted", False, "The evaluation node gives the verdict, and may set the model"
        )
        self._duration = self.setting("duration", 0.0, "End after so many seconds; 0 waits for Ctrl-C")
        self._output = ReportOutput(self)
        self._arm = arm = read_arm(self, load=not learn)
        self._calibration = LiveCalibration(learn, arm.profile, arm.model_path) if learn else None
        self._picks = {
            "recogniser": self.setting("recogniser", "", "A model file from `bench train`", writable=True),
            "stroke": self.setting("stroke", "", "How picks are found, as inline YAML", writable=True),
            "recovery": self.setting("recovery", "", "What to advise, as inline YAML", writable=True),
        }
        self._paired = self.setting(
            "paired", False, "Each joint state has a wrench, and waits for it", writable=True
        )
        self._analysis = self._analysis_of(arm.model, supervisor_of(**self._picks))
        if not (learn or self._conducted or self._analysis.ready):
            raise InputError(
                "give a model from `bench calibrate`, or add learn:=SECONDS to learn one", key=("model",)
            )

        self._findings: Publisher | None = None
        self._problems = self.create_publisher(DiagnosticArray, topics.PROBLEMS, LATCHED)
        self._recovery = self.create_publisher(DiagnosticArray, topics.RECOVERY, 100)
        self._diagnostics = Diagnostics(self)
        self._sensors = SensorTopics(self, arm.joint_topic, arm.wrench_topic)
        self._status_builder = StatusBuilder(self, self._sensors)
        self._progress = ProgressReporter(self, self._sensors.connected)
        self._reviewing = Interval(REVIEW_SECONDS)
        self._published_problems: list[Problem] = []
        self._decisions = 0
        self.create_service(Trigger, topics.RESET, self._on_reset)
        self.create_service(Trigger, topics.TARE, self._on_tare)
        self.create_service(Trigger, topics.FINISH, self._on_finish)
        self.add_on_set_parameters_callback(self._on_parameters)
        self.pollers += [self._judge, self._review, self._set_pace]

    def work(self) -> int:
        sensors = self._sensors
        with self._output.folder([self._arm.model_path]) as report:
            self._begin_stream()
            gc.freeze()  # a full collection of all that was imported would hold up a finding
            self.get_logger().info(
                f"listening to {sensors.joint_inbox.topic} and {sensors.wrench_inbox.topic}"
            )
            self.run_for(self._duration)
            self._analysis.finish()
            self._publish_all()
            if self._conducted and not self._output.path:
                return 0
            if self._calibration:
                raise RunError(f"stopped while {self._calibration.state}")
            problems = [*self._status_builder.staleness(), *sensors.problems]
            result = self._analysis.result(sensors.joint_inbox.topic, problems, self._output.command())
            announce(result, report.write(result))
        return 0 if self._conducted else result.exit_code

    def _analysis_of(self, model: Model | None, supervisor: Supervisor | None) -> Analysis:
        return Analysis(model, supervisor, self._output.path is not None, self._arm.profile.ignore)

    def _judge(self) -> None:
        block = self._sensors.take()
        if self._calibration:
            block = self._learn(self._calibration, block)
        if block is not None:
            if news := self._analysis.findings_in(block):
                self._publish_findings()
                self._reviewing.hasten()
                self._log(news)
            for decision in self._analysis.decisions_in(block):
                self._decisions += 1
                self._recovery.publish(status_array(self, [decision_status(self._decisions, decision)]))
        self._progress.report(self._sensors.joint_stamp, self._decisions)

    def _learn(self, calibration: LiveCalibration, block: Samples | None) -> Samples | None:
        """Once the model is there, return the rows that came while it was being fitted."""
        if block is not None:
            calibration.feed(block)
        if not (model := calibration.model()):
            return None
        self.get_logger().info(f"saved {self._arm.model_path}; watching from now on")
        self._analysis, self._calibration = self._analysis_of(model, self._analysis.supervisor), None
        return concatenate(calibration.later) if calibration.later else None

    def _log(self, findings: list[Finding]) -> None:
        """A refinement of the size alone is not worth a line."""
        for finding in findings:
            if (gist := subject(finding)) != self._logged.get(finding.number):
                self.get_logger().warning(finding_text(finding, self._analysis.start))
                self._logged[finding.number] = gist

    def _review(self) -> None:
        if not self._findings or not self._reviewing.due():
            return
        if (problems := self._all_problems()) != self._published_problems:
            self._publish_problems(problems)
        unready = self._calibration.state if self._calibration else ""
        statuses = self._status_builder.statuses(self._analysis, problems, unready)
        self._diagnostics.show(statuses, self._sensors.joint_inbox.topic)

    def _set_pace(self) -> None:
        """A scenario's evaluation node goes by the stamps, so only another subscriber can be waiting."""
        in_scenario = self._conducted and self._progress.is_heard
        subscribers = self._findings.get_subscription_count() if self._findings else 0
        is_awaited = not in_scenario or subscribers > 1 or self._analysis.supervisor
        self.poll_seconds = POLL_SECONDS if is_awaited else UNHURRIED_SECONDS

    def _all_problems(self) -> list[Problem]:
        return self._sensors.problems + self._analysis.problems

    def _publish_findings(self) -> None:
        if self._findings:
            latest, start = self._analysis.findings[-LISTED_FINDINGS:], self._analysis.start
            self._findings.publish(status_array(self, (finding_status(each, start) for each in latest)))

    def _publish_problems(self, problems: list[Problem]) -> None:
        self._problems.publish(status_array(self, map(problem_status, problems)))
        self._published_problems = problems

    def _publish_all(self) -> None:
        self._publish_findings()
        self._publish_problems(self._all_problems())

    def _begin_stream(self) -> None:
        # Without a model, the node leaves ``bench/findings`` to the monitor that takes its place.
        if not (self._analysis.ready or self._calibration):
            if self._findings:
                self.destroy_publisher(self._findings)
            self._findings = None
        elif not self._findings:
            self._findings = self.create_publisher(DiagnosticArray, topics.FINDINGS, LATCHED)
        self._logged: dict[int, str] = {}
        model = self._analysis.model
        self._sensors.restart(self._arm.profile, model.joints if model else self._arm.joints, self._paired)
        self._publish_all()

    def _on_reset(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._analysis.reset(self._sensors.problems)
        self._begin_stream()
        return Trigger.Response(success=True, message="the findings are cleared; the verdict keeps them")

    def _on_tare(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if not self._analysis.tare():
            return Trigger.Response(success=False, message="no monitor is watching a wrench")
        return Trigger.Response(success=True, message="the wrench that follows is the new baseline")

    def _on_finish(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        """Answers with a stamp, in nanoseconds, that tells the final lists from earlier ones."""
        self._analysis.finish()
        stamp = self.get_clock().now().nanoseconds
        self._publish_all()
        if self._conducted and not self._output.path:
            self._analysis.forget()
        return Trigger.Response(success=True, message=str(stamp))

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            self._reconfigure({each.name: each.value for each in parameters})
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _reconfigure(self, changes: Mapping[str, Any]) -> None:
        if not changes.keys() & {"model", "paired", *self._picks}:
            return
        if not self._conducted:
            raise InputError("only a scenario's diagnosis node takes a new model: start this one again")
        picks = {name: str(changes.get(name, value)) for name, value in self._picks.items()}
        path = changes.get("model", self.get_parameter("model").value)
        self._analysis = self._analysis_of(load_model(path) if path else None, supervisor_of(**picks))
        self._picks, self._paired = picks, bool(changes.get("paired", self._paired))
        self._begin_stream()


def main() -> NoReturn:
    run(Diagnosis)
