"""Learns a misaligned arm from simulated measurements."""

import math
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from bench.core.seeds import stream
from bench.core.settings import Settings
from bench.core.units import Unit
from bench.motion.alignment.settings import MAX_POSES
from bench.motion.ik.arm import shaped_arm
from bench.motion.ik.settings import IkSettings
from bench.robots import Robot


class Measurement(Settings):
    """How the arm differs from its URDF, each error with a random sign, and how it is measured."""

    joint_zero: Annotated[float, Unit("rad")] = Field(default=math.radians(2), ge=0, le=0.3)
    """The error of each turning joint's zero, rad."""
    link: Annotated[float, Unit("m")] = Field(default=0.005, ge=0, le=0.05)
    """The error of each link's length, m."""
    pairs: int = Field(default=500, ge=20, le=MAX_POSES)
    """How many poses are measured."""
    noise: Annotated[float, Unit("m")] = Field(default=1e-4, ge=0, le=0.01)
    """The standard deviation of each measured coordinate, m or rad."""

    def tool_errors(self, robot: Robot, anfis: IkSettings, seed: int, count: int) -> dict[str, np.ndarray]:
        """How far (m) the misaligned arm misses up to `count` unseen targets, by each method."""
        from bench.motion.ik.newton import misses
        from bench.motion.ik.reach import branches_of, reach
        from bench.motion.ik.training import random_poses, train_solver

        rng, nominal = stream(seed, 0, "ik/measured"), shaped_arm(robot)
        frames = nominal.chain.frames.copy()
        for link in frames[1:, 3]:
            if link.any():
                link *= 1 + rng.choice((-1, 1)) * self.link / np.linalg.norm(link)
        true = replace(nominal, chain=nominal.chain._replace(frames=frames))
        zeros = rng.choice((-1, 1), len(true.joints)) * self.joint_zero * true.turning

        q = random_poses(true, self.pairs, rng)
        measured = rng.normal(true.forward(q + zeros), self.noise)
        solver = train_solver(robot, anfis, seed, (q, measured))

        targets = true.forward(random_poses(true, count, rng) + zeros)
        branches = branches_of(true, anfis.branch)
        targets = targets[reach(solver.arm, targets, branches).reachable]
        answers = {
            "Nominal closed form": reach(nominal, targets, branches).joints,
            "ANFIS alone": solver.solve(targets, refine=False).joints,
            "ANFIS, refined": solver.solve(targets).joints,
        }
        return {method: misses(true, joints + zeros, targets)[0] for method, joints in answers.items()}
