"""Inverse kinematics beside the Robotics Toolbox's ``ik_LM``, both to 1 µm and within the joint limits.

As a program, ``python -m benchmarks.ik ROBOT TARGETS`` is the Toolbox user's script for a file of poses.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from bench.motion.ik.arm import POSE, Arm, PoseArm
from bench.robots import Robot, load_robot
from bench.robots.spatial import placement, rotations_of
from benchmarks.harness import Row, data_folder, time_call, time_command, time_process

if TYPE_CHECKING:
    from bench.motion.ik.solutions import Solutions

TOLERANCE = 1e-6
COUNT = 3000
SINGLES = 300
MAKERS = {"UR5": "erd__ur5_robot", "Panda": "erd__panda", "IRB 2400": "ros-industrial__irb2400"}


def toolbox(arm: Arm, targets: np.ndarray, starts: np.ndarray | None = None) -> Callable[[], np.ndarray]:
    """A call that solves ``targets`` with the Toolbox's compiled solver. The goals are built beforehand."""
    from roboticstoolbox import ET, ETS

    steps = []
    for number, frame in enumerate(arm.chain.frames):
        steps.append(ET.SE3(np.vstack([frame.T, (0, 0, 0, 1)])))
        if number < len(arm.joints):
            move = ET.tz if arm.chain.prismatic[number] else ET.Rz
            steps.append(move(qlim=(arm.lower[number], arm.upper[number]), jindex=number))
    chain = ETS(steps).compile()
    named = [dict(zip(arm.coordinates, target, strict=True)) for target in targets]
    goals = np.array([placement((t["x"], t["y"], t.get("z", 0)), (0, 0, t.get("phi", 0))) for t in named])
    mask = np.array([name in arm.coordinates for name in ("x", "y", "z", "roll", "pitch", "phi")], float)
    if arm.coordinates == POSE:
        goals[:, :3, :3], mask = rotations_of(targets[:, 3:]), np.ones(6)
    seeds = np.tile((arm.lower + arm.upper) / 2, (len(goals), 1)) if starts is None else starts
    # Its tolerance is on half the squared error. A gain of 0.1 is its fastest here; its default is 1.
    solve = partial(chain.ik_LM, tol=TOLERANCE**2 / 2, mask=mask, k=0.1)
    return lambda: np.array([solve(goal, q0=seed).q for goal, seed in zip(goals, seeds, strict=True)])


def rows() -> Iterator[Row]:
    from bench.motion.ik.chain_solver import ChainSolver
    from bench.motion.ik.settings import IkSettings
    from bench.motion.ik.training import train_solver

    folder = data_folder()
    files = {name: folder / f"urdf/plain/{file}.urdf" for name, file in MAKERS.items()} if folder else {}
    for name, file in {**files, "puma560": "puma560"}.items():
        robot = load_robot(file)
        yield from _beside_toolbox(f"{name}, full poses", _pose_arm(robot), ChainSolver(robot).solve, True)
    for name in ("planar2", "scara", "puma560"):
        solver = train_solver(load_robot(name))
        yield from _beside_toolbox(f"{name}, by ANFIS", solver.arm, solver.solve, False)

    train = partial(train_solver, load_robot("planar2"))
    paper = time_call(partial(train, IkSettings(inputs="cartesian", trainer="hybrid")), 1)
    yield Row(
        "ik train", "Python", "planar2", time_call(train, memory=True), "Singh and Banga's recipe", paper
    )
    with TemporaryDirectory() as scratch:
        arm, file = _pose_arm(robot), Path(scratch, "targets.csv")
        np.savetxt(file, arm.forward(_poses(arm, 10_000)), delimiter=",")
        command = time_command("ik", "solve", file, "--robot", "puma560", "--json")
        script = time_process(sys.executable, "-m", "benchmarks.ik", "puma560", file, repeats=1)
        yield Row("ik solve", "command", "puma560, 10,000 full poses", command, "a script on ik_LM", script)


def _beside_toolbox(
    what: str, arm: Arm, solve: Callable[..., "Solutions"], takes_start: bool
) -> Iterator[Row]:
    from bench.motion.ik.newton import misses

    q = _poses(arm, COUNT)
    targets = arm.forward(q)

    def solved(joints: np.ndarray) -> str:
        return f"{np.mean(misses(arm, joints, targets).max(axis=0) <= TOLERANCE):.2%} solved"

    theirs, ours = toolbox(arm, targets), partial(solve, targets)
    batch, baseline = f"{what}, {COUNT:,} targets, {solved(ours().joints)}", f"ik_LM, {solved(theirs())}"
    yield Row("ik solve", "Python", batch, time_call(ours, memory=True), baseline, time_call(theirs, 1), "5×")

    few = targets[:SINGLES]
    near = np.random.default_rng(12).normal(q[:SINGLES], 0.05).clip(arm.lower, arm.upper)
    cases = {"one target": (lambda: [solve(target) for target in few], None)}
    if takes_start:
        cases["one target, from a start 0.05 rad away"] = (lambda: list(map(solve, few, near)), near)
    for case, (call, starts) in cases.items():
        times = [time_call(each).per(SINGLES) for each in (call, toolbox(arm, few, starts))]
        yield Row("ik solve", "Python", f"{what}, {case}", times[0], "ik_LM", times[1], "1×")


def _pose_arm(robot: Robot) -> PoseArm:
    return PoseArm(robot.joints, robot.tip, Arm.of(robot).chain, robot.lower, robot.upper)


def _poses(arm: Arm, count: int) -> np.ndarray:
    return np.random.default_rng(11).uniform(arm.lower, arm.upper, (count, len(arm.joints)))


if __name__ == "__main__":
    print(toolbox(_pose_arm(load_robot(sys.argv[1])), np.loadtxt(sys.argv[2], delimiter=","))().tolist())
