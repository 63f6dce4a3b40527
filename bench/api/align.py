"""Identify an arm's misalignments from measured points."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from bench.api.command import command_line
from bench.api.ik import loaded, robot_file
from bench.api.pose_tables import PoseTable
from bench.core.errors import in_file
from bench.core.files import PathLike, write_text
from bench.core.outcome import Outcome, Result
from bench.core.outputs import check_output, marked_with
from bench.motion.alignment import exhibits
from bench.motion.alignment.fitting import Measurements
from bench.motion.alignment.result import Alignment, align_robot
from bench.motion.alignment.settings import MARK
from bench.motion.ik.arm import AXES, POSE
from bench.report import report_folder
from bench.robots import Robot

__all__ = ["align"]


def align(
    measurements: PathLike,
    robot: PathLike | Robot,
    tip: str | None = None,
    *,
    joints: Sequence[str] | None = None,
    xacro_args: Mapping[str, object] | None = None,
    out: PathLike | None = None,
    report: PathLike | None = None,
    force: bool = False,
) -> Alignment:
    """Fit an arm's joint zeros, link geometry, base and tool to measured points, with error bars.

    Args:
        measurements: A CSV or xlsx file with ``<joint>.position`` for each joint, and x, y, z of one point on
            the tool, in any fixed frame. With qx, qy, qz, qw, the tool's orientation is used too.
        robot: A built-in name, or a URDF or xacro file; `tip`, `joints` and `xacro_args` go with it.
        tip: A link to which the measured point is fixed.
        out: Where to write the corrected URDF. Its root is the measuring frame, and its link ``measured`` is
            the measured point.
        report: A folder for a report.
        force: Whether to replace files that an alignment did not write.
    """
    inputs = [measurements, robot_file(robot)]
    check_output(out, inputs, force, marked_with("a URDF from `bench align`", MARK))
    with report_folder(report, "bench align", inputs, force, junit=False) as folder:
        arm = loaded(robot, tip, joints, xacro_args)
        table = PoseTable(Path(measurements), arm)
        seen = Measurements.of(table.joint_positions(arm.joints), table.poses([AXES, POSE])[1])
        with in_file(measurements):
            found = align_robot(arm, seen)
        if out is not None:
            write_text(Path(out), found.urdf)
        if report is not None:
            metrics = {name: getattr(found, name) for name in exhibits.METRICS}
            details = {
                name: found.document()[name] for name in ("joint_zero", "joint_zero_interval", "links")
            }
            outcome = Outcome(exhibits.summary(found), metrics, exhibits.sections(found), details)
            source = arm.name if isinstance(robot, Robot) else robot
            command = command_line(
                "align", measurements, robot=source, tip=tip, joint=joints, xacro_arg=xacro_args, out=out
            )
            folder.write(
                Result(arm.name, outcome, (), command, words=("Done", "Failed"), meanings=exhibits.METRICS)
            )
    return found
