"""How a node gives its verdict."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from bench.core.outcome import Result
from bench.report.folder import ReportFolder, report_folder
from bench_ros import topics
from bench_ros.node import BenchNode

HARDWARE_LAUNCH = ("ros2", "launch", "bench_ros", "hardware.launch.py")
LAUNCH_ARGUMENTS = ("model", "profile", "joint_states", "wrench", "fault", "recogniser", "stroke", "recovery")
"""The parameters that say what was watched, and that the launch file takes under the same names."""


class ReportOutput:
    """The parameters ``out`` and ``force``."""

    def __init__(self, node: BenchNode) -> None:
        self.path = node.path_setting("out", "The folder for the report, which is written at the end")
        self.force = node.setting("force", False, "Replace files in `out` that no earlier run wrote")
        self._node = node

    def folder(self, inputs: Iterable[object]) -> AbstractContextManager[ReportFolder]:
        """Surrounds the watch of a real arm, so that an unusable folder is refused before it."""
        return report_folder(self.path, " ".join(HARDWARE_LAUNCH), inputs, self.force)

    def command(self) -> list[str]:
        """The launch that watches the same topics."""
        node = self._node
        given = {
            name: node.get_parameter(name).value for name in LAUNCH_ARGUMENTS if node.has_parameter(name)
        }
        unsaid = ("", topics.FAULTY_JOINT_STATES, topics.FAULTY_WRENCH)
        return [
            *HARDWARE_LAUNCH,
            *(f"{name}:={value}" for name, value in given.items() if value not in unsaid),
        ]


def announce(result: Result, report: Path | None) -> None:
    """Print the verdict."""
    details = [result.outcome.summary, *result.failures, *([f"report: {report}"] if report else [])]
    print(f"{result.verdict}: {result.name}", *details, sep="\n  ", flush=True)
