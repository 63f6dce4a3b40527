"""The diagnosis node: runs the monitor, and the supervisor of picks, on live topics. It only listens."""

import gc
from collections.abc import Mapping
from typing import Any, NoReturn

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from bench.core.errors import InputError, RunError
from bench.core.findings import Finding, Problem
from bench.core.samples import concatenate
from bench.diagnosis.protocol import load_model
from bench.diagnosis.reporting.verdict import headline
from bench.report import clear_report
from bench_ros import topics
from bench_ros.arm import read_arm
from bench_ros.diagnostics import Diagnostics
from bench_ros.health import Health
from bench_ros.learning import Learner
from bench_ros.messages import decision_status, finding_status, problem_status, status_array
from bench_ros.node import BenchNode, Every, run
from bench_ros.progress import Follower
from bench_ros.reporting import conclude
from bench_ros.sensors import Sensors
from bench_ros.transport import LATCHED
from bench_ros.watch import Watch, supervisor_of

REVIEW_SECONDS = 0.1


class Diagnosis(BenchNode):
    def __init__(self) -> None:
        super().__init__("diagnosis")
        learn = self.setting("learn", 0.0, "Learn the model from so many seconds of healthy motion first")
        self._conducted = self.setting(
            "conducted", False, "The evaluation node gives the verdict, and may set the model"
        )
        self._duration = self.setting("duration", 0.0, "End after so many seconds; 0 waits for Ctrl-C")
        self._out = self.path_setting("out", "The folder for the report, which is written at the end")
        self._arm = arm = read_arm(self, load=not learn)
        self._learner = Learner(learn, arm.profile, arm.model_path) if learn else None
        self._picks = {
            "recogniser": self.setting("recogniser", "", "A model file from `bench train`", writable=True),
            "stroke": self.setting("stroke", "", "How picks are found, as inline YAML", writable=True),
            "recovery": self.setting("recovery", "", "What to advise, as inline YAML", writable=True),
        }
        self._paired = self.setting(
            "paired", False, "Each joint state has a wrench, and waits for it", writable=True
        )
        self._watch = Watch(arm.model, supervisor_of(**self._picks), trace=self._out is not None)
        if not (learn or self._conducted or self._watch.ready):
            raise InputError(
                "give a model from `bench calibrate`, or add learn:=SECONDS to learn one", key=("model",)
            )
        if self._out:
            clear_report(self._out, [arm.model_path])

        self._findings = self.create_publisher(DiagnosticArray, topics.FINDINGS, LATCHED)
        self._problems = self.create_publisher(DiagnosticArray, topics.PROBLEMS, LATCHED)
        self._recovery = self.create_publisher(DiagnosticArray, topics.RECOVERY, 100)
        self._diagnostics = Diagnostics(self)
        self._sensors = Sensors(self, arm.joint_topic, arm.wrench_topic)
        self._health = Health(self, self._sensors)
        self._follower = Follower(self, self._sensors.connected)
        self._reviewing = Every(REVIEW_SECONDS)
        self._published_problems: list[Problem] = []
        self._decisions = 0
        self._restart()
        self.create_service(Trigger, topics.RESET, self._on_reset)
        self.create_service(Trigger, topics.TARE, self._on_tare)
        self.create_service(Trigger, topics.FINISH, self._on_finish)
        self.add_on_set_parameters_callback(self._on_parameters)
        self.chores += [self._judge, self._review]

    def work(self) -> int:
        gc.freeze()  # a full collection of all that was imported would hold up a finding
        self.get_logger().info(
            f"listening to {self._sensors.joint_inbox.topic} and {self._sensors.wrench_inbox.topic}"
        )
        self.run_for(self._duration)
        self._watch.finish()
        self._publish_all()
        if self._conducted and not self._out:
            return 0
        if self._learner:
            raise RunError(f"stopped while {self._learner.state}")
        exit_code = conclude(
            self._watch.result(self._sensors.joint_inbox.topic, self._sensors.problems), self._out
        )
        return 0 if self._conducted else exit_code

    def _judge(self) -> None:
        blocks = [block] if (block := self._sensors.take()) is not None else []
        if self._learner:
            for block in blocks:
                self._learner.feed(block)
            blocks = []
            if model := self._learner.model():
                self.get_logger().info(f"saved {self._arm.model_path}; watching from now on")
                self._watch = Watch(model, self._watch.supervisor, trace=self._out is not None)
                blocks, self._learner = [concatenate(later)] if (later := self._learner.later) else [], None
        for block in blocks:
            if news := self._watch.findings_in(block):
                self._publish_findings()
                self._reviewing.hasten()
                self._log(news)
            for decision in self._watch.decisions_in(block):
                self._decisions += 1
                self._recovery.publish(status_array(self, [decision_status(self._decisions, decision)]))
        self._follower.report(self._sensors.joint_stamp, self._decisions)

    def _log(self, findings: list[Finding]) -> None:
        """A refinement of the size alone is not worth a line."""
        for finding in findings:
            if (line := headline(finding)) != self._logged.get(finding.number):
                self.get_logger().warning(line)
                self._logged[finding.number] = line

    def _review(self) -> None:
        if not self._reviewing.due():
            return
        watch, problems = self._watch, self._all_problems()
        if problems != self._published_problems:
            self._publish_problems(problems)
        unready = self._learner.state if self._learner else "" if watch.ready else "waiting for a model"
        statuses = self._health.statuses(watch.findings, problems, watch.rows, unready, watch.needs_wrench)
        self._diagnostics.show(statuses, self._sensors.joint_inbox.topic)

    def _all_problems(self) -> list[Problem]:
        return self._sensors.problems + self._watch.problems

    def _publish_findings(self) -> None:
        self._findings.publish(status_array(self, map(finding_status, self._watch.findings)))

    def _publish_problems(self, problems: list[Problem]) -> None:
        self._problems.publish(status_array(self, map(problem_status, problems)))
        self._published_problems = problems

    def _publish_all(self) -> None:
        self._publish_findings()
        self._publish_problems(self._all_problems())

    def _restart(self) -> None:
        self._watch.reset()
        self._logged: dict[int, str] = {}
        model = self._watch.model
        self._sensors.restart(self._arm.profile, model.joints if model else self._arm.joints, self._paired)
        self._publish_all()

    def _on_reset(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._restart()
        return Trigger.Response(success=True, message="the findings are cleared")

    def _on_tare(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if not self._watch.tare():
            return Trigger.Response(success=False, message="no monitor is watching a wrench")
        return Trigger.Response(success=True, message="the wrench that follows is the new baseline")

    def _on_finish(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        """Answers with a stamp, in nanoseconds, that tells the final lists from earlier ones."""
        self._watch.finish()
        stamp = self.get_clock().now().nanoseconds
        self._publish_all()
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
        self._watch = Watch(load_model(path) if path else None, supervisor_of(**picks), trace=False)
        self._picks, self._paired = picks, bool(changes.get("paired", self._paired))
        self._restart()


def main() -> NoReturn:
    run(Diagnosis)
