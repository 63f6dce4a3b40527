"""A trained inverse-kinematics solver, and its model file."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from bench.core.errors import InputError
from bench.core.files import PathLike
from bench.core.modelfile import ModelFile, open_model
from bench.learn.sugeno import Sugeno
from bench.motion.ik import reach
from bench.motion.ik.arm import AXES, POSE, ShapedArm, as_rows, shaped_arm
from bench.motion.ik.calibration import Calibration
from bench.motion.ik.chain_solver import ChainSolver
from bench.motion.ik.descent import usable
from bench.motion.ik.newton import misses
from bench.motion.ik.settings import IkSettings
from bench.motion.ik.shapes import Group, Rest
from bench.motion.ik.solutions import Solutions, pose_rows, refuse
from bench.robots import Robot
from bench.robots.chain import Chain, chain_of
from bench.robots.kinematics import forward
from bench.robots.spatial import rotations_of

KIND = "ik"
VERSION = 2
"""Version 2 adds the array `measured_frames`. A model without it is written as version 1."""
MEASURED_POINT = "the measured point"


@dataclass(frozen=True)
class Inputs:
    """What the networks of an arm see: `polar` or `cartesian` inputs."""

    arm: ShapedArm
    kind: str

    @property
    def names(self) -> tuple[str, ...]:
        return self.arm.shape.feature_names if self.kind == "polar" else self.arm.coordinates

    @property
    def groups(self) -> list[Group]:
        """The networks of one branch. The paper has one for each joint."""
        if self.kind == "polar":
            return self.arm.shape.groups
        return [Group([joint], list(range(len(self.names)))) for joint in range(len(self.arm.joints))]

    def features(self, targets: np.ndarray, branch: int) -> np.ndarray:
        return reach.unlimited(self.arm, targets, branch)[0] if self.kind == "polar" else targets


@dataclass(frozen=True, eq=False)
class IkSolver:
    """Joint positions for targets in the frame of the URDF's root link. `train_solver` makes one."""

    robot: Robot
    arm: ShapedArm
    settings: IkSettings
    networks: dict[int, list[Sugeno]]
    """For each branch that was trained, one for each of `inputs.groups`."""
    calibration: Calibration | None = None
    measured: Chain | None = None
    """All joints as fitted to pairs whose point the wrist moves. Targets are then of that point."""

    @property
    def joints(self) -> tuple[str, ...]:
        """The joints that are solved for. A wrist that cannot move the point is not among them."""
        return self.robot.joints if self.measured else self.arm.joints

    @property
    def coordinates(self) -> tuple[str, ...]:
        """The columns of a target, such as x, y and phi."""
        return self.arm.coordinates

    @property
    def choices(self) -> list[tuple[str, ...]]:
        """The sets of columns that a target may have."""
        return [self.coordinates, POSE]

    @property
    def point(self) -> str:
        """What is placed at a target with the columns `coordinates`."""
        return MEASURED_POINT if self.measured else self.arm.point

    @property
    def frame(self) -> str:
        """The link in whose frame targets are given."""
        return self.robot.description.root

    @property
    def branches(self) -> list[str]:
        """The branches that were trained, the preferred first."""
        return [self.arm.shape.branches[branch] for branch in self.networks]

    @property
    def most_rules(self) -> int:
        """The rules of the largest network."""
        return max(len(network.consequents) for networks in self.networks.values() for network in networks)

    @property
    def inputs(self) -> Inputs:
        return Inputs(self.arm, self.settings.inputs)

    @property
    def orients(self) -> bool:
        """Whether the robot has a joint to spare for the tip's orientation."""
        return self.whole_arm.orients

    @cached_property
    def whole_arm(self) -> ChainSolver:
        """The solver that places the tip with all of the robot's joints, for which ANFIS gives the start."""
        chain, nominal, size = chain_of(self.robot), shaped_arm(self.robot).chain.frames, len(self.arm.joints)
        if self.measured or size == chain.size:
            return ChainSolver(self.robot, self.measured or self.arm.chain)
        chain.frames[:size] = self.arm.chain.frames[:size]
        chain.frames[size, 3] += self.arm.chain.frames[size, 3] - nominal[size, 3]
        return ChainSolver(self.robot, chain)

    def solve(self, targets: ArrayLike, refine: bool = True) -> Solutions:
        """Solve `targets`, (N, K) or one (K,), in metres and radians. Unrefined answers are ANFIS's.

        A target has the columns `coordinates`, or is a full pose of the tip: x, y, z, qx, qy, qz, qw.
        """
        rows = as_rows(targets)
        if rows.shape[1] == len(POSE) or (self.measured and rows.shape[1] == len(AXES)):
            return self._solve_tip(rows, refine)
        return self._solve(rows, refine)

    def solve_poses(
        self, positions: ArrayLike, quaternions: ArrayLike | None = None, refine: bool = True
    ) -> Solutions:
        """Solve for positions (N, 3) and, if given, orientations (N, 4) as x, y, z, w.

        With orientations, all joints place the tip. A point off a planar arm's plane is unreachable.
        """
        rows = pose_rows(positions, quaternions)
        if quaternions is None and self.coordinates == AXES:
            return self.solve(rows, refine)
        return self._solve_tip(rows, refine)

    def rules(self, branch: str) -> list[str]:
        """The rules of one of `branches` in words, one a line."""
        networks, lines = self.networks[self.arm.shape.branches.index(branch)], []
        for group, network in zip(self.inputs.groups, networks, strict=True):
            inputs = [self.inputs.names[index] for index in group.features]
            lines += network.describe(inputs, [self.joints[index] for index in group.joints])
        return lines

    def summary(self, coordinates: tuple[str, ...] | None = None) -> dict[str, object]:
        """What a target and an answer mean, by default for the solver's own `coordinates`."""
        summary = self.whole_arm.summary(coordinates or self.coordinates)
        if self.measured or coordinates != POSE:
            summary |= {"point": self.point, "joints": self.joints}
        return summary | {"branches": self.branches, "rules": self.most_rules}

    def save(self, path: PathLike) -> None:
        """Write the model file."""
        robot = self.robot
        meta = {
            "robot": {"name": robot.name, "urdf": robot.urdf, "tip": robot.tip, "joints": robot.joints},
            "settings": self.settings.model_dump(),
            "branches": self.branches,
            "calibration": asdict(self.calibration) if self.calibration else None,
        }
        arrays = {"frames": self.arm.chain.frames}
        for name, networks in zip(self.branches, self.networks.values(), strict=True):
            for number, network in enumerate(networks):
                arrays |= network.arrays(f"{name}.{number}.")
        if self.measured:
            arrays["measured_frames"] = self.measured.frames
        ModelFile(KIND, meta, arrays, VERSION if self.measured else 1).save(Path(path))

    @classmethod
    def load(cls, path: PathLike) -> "IkSolver":
        """Read a model file."""
        with open_model(Path(path), KIND, newest=VERSION) as model:
            try:
                return cls._from_file(model)
            except InputError as error:
                raise ValueError(error.message) from None

    @classmethod
    def _from_file(cls, model: ModelFile) -> "IkSolver":
        stored = model.meta["robot"]
        robot = Robot.from_urdf(str(stored["urdf"]), stored["tip"], stored["joints"], str(stored["name"]))
        arm = shaped_arm(robot)
        arm = replace(arm, chain=_fitted(arm.chain, model.arrays["frames"]))
        measured = _fitted(chain_of(robot), model.arrays["measured_frames"]) if model.version > 1 else None
        settings = IkSettings.model_validate(model.meta["settings"])
        reach.branches_of(arm, settings.branch)
        networks = {
            arm.shape.branches.index(name): [
                Sugeno.from_arrays(model.arrays, f"{name}.{number}.", len(group.features), len(group.joints))
                for number, group in enumerate(Inputs(arm, settings.inputs).groups)
            ]
            for name in model.meta["branches"]
        }
        if not networks:
            raise ValueError("it has no rules")
        calibration = model.meta["calibration"]
        return cls(
            robot, arm, settings, networks, Calibration(**calibration) if calibration else None, measured
        )

    @cached_property
    def _packed(self) -> tuple[tuple, tuple, tuple, np.ndarray]:
        """The first arguments of `reach.solve`."""
        wired = [
            (branch, group, network.table())
            for branch, networks in self.networks.items()
            for group, network in zip(self.inputs.groups, networks, strict=True)
        ]
        tables = np.zeros((len(wired), *np.max([table.shape for _, _, table in wired], axis=0)))
        wiring = np.zeros((len(wired), reach.FIRST_JOINT + 4), dtype=np.int64)
        for number, (branch, (joints, features), table) in enumerate(wired):
            tables[number, : len(table), : table.shape[1]] = table
            row = (branch, table.shape[1], features[0], len(features), len(joints), *joints)
            wiring[number, : len(row)] = row
        networks = reach.Networks(tables, wiring, self.settings.inputs == "polar")
        branches = np.array(reach.branches_of(self.arm, self.settings.branch))
        return self.arm.problem, self.arm.geometry, tuple(networks), branches

    @cached_property
    def _branch_names(self) -> np.ndarray:
        return np.array(self.arm.shape.branches)

    def _solve(self, rows: np.ndarray, refine: bool) -> Solutions:
        arm = self.arm
        if rows.shape[1] != len(arm.coordinates):
            as_rows(rows, arm.coordinates)  # words the refusal
        answers, branches = reach.solve(*self._packed, rows, bool(refine))
        if len(answers) < len(rows):
            refuse(rows, arm.coordinates)
        return Solutions.of(answers, self._branch_names[branches], arm.joints)

    def _solve_tip(self, rows: np.ndarray, refine: bool) -> Solutions:
        """Positions (N, 3) or poses (N, 7) of the tip: ANFIS places its own joints, and all then follow."""
        whole, size, named = self.whole_arm, len(self.arm.joints), self.settings.branch
        tip_arm = whole.arms[POSE[: rows.shape[1]]]
        if not usable(rows, rows.shape[1] == len(POSE)):
            refuse(rows, tip_arm.coordinates)
        rest = Rest.of(tip_arm.chain)
        rotations = (
            rotations_of(rows[:, 3:]) if rows[:, 3:].size else np.tile(rest.tip_axes.T, (len(rows), 1, 1))
        )
        point = rest.tip_axes @ (forward(self.arm.chain, np.zeros(size))[0] - rest.tip)  # in the tip's frame
        guess = self._solve(self.arm.targets_of(rows[:, :3] + rotations @ point, rotations), refine)
        start = np.tile(np.clip(0, self.robot.lower, self.robot.upper), (len(rows), 1))
        start[:, :size] = guess.joints
        found = whole.solve(rows, start, kept=size if named else 0)
        found.branch = self._branch_names[reach.branch_of(self.arm, found.joints[:, :size])]
        if named:
            found.reachable &= found.branch == named
        if not refine:  # where the whole arm took another branch, ANFIS's guess says nothing of it
            same = found.reachable & (found.branch == guess.branch)
            found.joints[same, :size] = guess.joints[same]
            found.error, found.angle_error = misses(tip_arm, found.joints, rows)
        return found


def _fitted(nominal: Chain, frames: np.ndarray) -> Chain:
    """The chain with stored `frames`, which must be rigid and as many as its own."""
    frames = np.ascontiguousarray(frames, dtype=float)
    fits = frames.shape == nominal.frames.shape and np.isfinite(frames).all()
    if not (fits and np.allclose(frames[:, :3] @ frames[:, :3].swapaxes(1, 2), np.eye(3))):
        raise ValueError("its geometry does not match its URDF")
    return nominal._replace(frames=frames)
