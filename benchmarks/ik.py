"""Inverse kinematics beside the Robotics Toolbox's ``ik_LM``, both to 1 µm and within the joint limits.

As a program, ``python -m benchmarks.ik ROBOT TARGETS`` is the Toolbox user's script for a file of targets.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench.motion.ik.arm import ShapedArm, shaped_arm
from bench.motion.ik.newton import refine
from bench.motion.ik.settings import IkSettings
from bench.motion.ik.training import random_poses, train_solver
from bench.robots import load_robot
from bench.robots.spatial import placement
from benchmarks.harness import Row, time_call, time_command, time_process

TOLERANCE = 1e-6
COUNT = 10_000


def toolbox(arm: ShapedArm, targets: np.ndarray) -> Callable[[], np.ndarray]:
    """A call that solves ``targets`` with the Toolbox's compiled solver. The goals are built beforehand."""
    from roboticstoolbox import ET, ETS

    steps = []
    for number, frame in enumerate(arm.chain.frames):
        steps.append(ET.SE3(np.vstack([frame.T, (0, 0, 0, 1)])))
        if number < len(arm.joints):
            move = ET.tz if arm.chain.prismatic[number] else ET.Rz
            steps.append(move(qlim=(arm.lower[number], arm.upper[number]), jindex=number))
    chain = ETS(steps).compile()
    mask = np.array([name in arm.coordinates for name in ("x", "y", "z", "roll", "pitch", "phi")], float)
    named = [dict(zip(arm.coordinates, target, strict=True)) for target in targets]
    goals = [placement((t["x"], t["y"], t.get("z", 0)), (0, 0, t.get("phi", 0))) for t in named]
    # Its tolerance is on half the squared error. Its default method is also its fastest here.
    solve = partial(chain.ik_LM, q0=(arm.lower + arm.upper) / 2, tol=TOLERANCE**2 / 2, mask=mask)
    return lambda: np.array([solve(goal).q for goal in goals])


def rows() -> Iterator[Row]:
    for name in ("planar2", "planar3", "scara", "puma560"):
        solver = train_solver(load_robot(name))
        arm = solver.arm
        targets = arm.forward(random_poses(arm, COUNT, np.random.default_rng(11)))
        from_middle = partial(refine, arm, targets, (arm.lower + arm.upper) / 2, TOLERANCE)
        theirs = toolbox(arm, targets)
        solved = {
            method: f"{np.mean(arm.distances(joints, targets) <= TOLERANCE):.2%} solved"
            for method, joints in (
                ("ours", solver.solve(targets).joints),
                ("middle", from_middle().joints),
                ("theirs", theirs()),
            )
        }
        ours, what = (
            time_call(partial(solver.solve, targets), memory=True),
            f"{name}, {COUNT:,} targets, {solved['ours']}",
        )
        yield Row("ik solve", "Python", what, ours, f"ik_LM, {solved['theirs']}", time_call(theirs, 1), "10×")
        yield Row(
            "ik solve",
            "Python",
            what,
            ours,
            f"our Newton steps from mid-range, {solved['middle']}",
            time_call(from_middle),
        )

    one = targets[:1]
    yield Row(
        "ik solve",
        "Python",
        "puma560, 1 target",
        time_call(partial(solver.solve, one), 20),
        "ik_LM",
        time_call(toolbox(arm, one), 20),
    )
    many = np.tile(targets, (10, 1))
    yield Row(
        "ik solve", "Python", "puma560, 100,000 targets", time_call(partial(solver.solve, many), memory=True)
    )

    train = partial(train_solver, load_robot("planar2"))
    paper = time_call(partial(train, IkSettings(inputs="cartesian", trainer="hybrid")), 1)
    yield Row(
        "ik train",
        "Python",
        "planar2",
        time_call(train, memory=True),
        "the paper's recipe",
        paper,
        "under 2 s",
    )
    with TemporaryDirectory() as folder:
        model, file = Path(folder, "model"), Path(folder, "targets.csv")
        yield Row(
            "ik train",
            "command",
            "planar2",
            time_command("ik", "train", "planar2", "--model", model),
            goal="under 2 s",
        )
        solver.save(model)
        np.savetxt(file, targets, delimiter=",")
        command = time_command("ik", "solve", file, "--model", model, "--json")
        script = time_process(sys.executable, "-m", "benchmarks.ik", "puma560", file, repeats=1)
        yield Row("ik solve", "command", f"puma560, {COUNT:,} targets", command, "a script on ik_LM", script)


if __name__ == "__main__":
    print(toolbox(shaped_arm(load_robot(sys.argv[1])), np.loadtxt(sys.argv[2], delimiter=","))().tolist())
