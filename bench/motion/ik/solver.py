"""A trained inverse-kinematics solver, and its model file."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bench.core.errors import InputError
from bench.core.files import PathLike
from bench.core.modelfile import ModelFile, open_model
from bench.learn.sugeno import Sugeno
from bench.motion.ik import newton
from bench.motion.ik.arm import ShapedArm, shaped_arm
from bench.motion.ik.calibration import Calibration
from bench.motion.ik.reach import MARGIN, branches_of, reach
from bench.motion.ik.rows import lengths, put, take
from bench.motion.ik.settings import IkSettings
from bench.motion.ik.shapes import Group, ParallelArm
from bench.robots import Robot

KIND = "ik"
LARGEST = 1e12
"""The largest magnitude of a target's coordinate."""
_BLOCK = 16_384


@dataclass(frozen=True, eq=False)
class Solutions:
    """The answers for N targets."""

    reachable: np.ndarray
    """(N,): decided by geometry and limits alone."""
    joints: np.ndarray
    """(N, J), always within the limits. For an unreachable target, a pose that leans towards it."""
    error: np.ndarray
    """(N,): metres from the target to where `joints` put the tool."""
    angle_error: np.ndarray
    """(N,): radians from the target's phi; 0 where a target has none."""
    branch: np.ndarray
    """(N,) names."""

    def records(self, most: int | None = None) -> list[dict[str, Any]]:
        """The first `most` answers, or all, as plain values."""
        columns = {name: values[:most].tolist() for name, values in vars(self).items()}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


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
        return self.arm.shape.features(targets, branch) if self.kind == "polar" else targets


@dataclass(frozen=True, eq=False)
class IkSolver:
    """Joint positions for targets in the frame of the URDF's root link. `train_solver` makes one."""

    robot: Robot
    arm: ShapedArm
    settings: IkSettings
    networks: dict[int, list[Sugeno]]
    """For each branch that was trained, one for each of `inputs.groups`."""
    calibration: Calibration | None = None

    @property
    def joints(self) -> tuple[str, ...]:
        """The joints that are solved for. A wrist that cannot move the point is not among them."""
        return self.arm.joints

    @property
    def coordinates(self) -> tuple[str, ...]:
        """The columns of a target, such as x, y and phi."""
        return self.arm.coordinates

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

    def solve(self, targets: ArrayLike, refine: bool = True) -> Solutions:
        """Solve `targets`, (N, K) or one (K,), in metres and radians. Unrefined answers are ANFIS's."""
        rows = _checked(targets, self.coordinates)
        blocks = [
            self._solve(rows[start : start + _BLOCK], refine) for start in range(0, len(rows) or 1, _BLOCK)
        ]
        return Solutions(*map(np.concatenate, zip(*blocks, strict=True)))

    def solve_poses(self, positions: ArrayLike, quaternions: ArrayLike, refine: bool = True) -> Solutions:
        """Solve for positions (N, 3) and orientations (N, 4), given as x, y, z, w.

        Of an orientation, only phi counts, and only if the arm has it. A point off a planar arm's plane
        is unreachable.
        """
        from pinocchio import Quaternion

        points, turns = _checked(positions, tuple("xyz")), _checked(quaternions, tuple("xyzw"))
        if "phi" in self.coordinates and lengths(turns).min(initial=1) < 1e-6:
            raise InputError("the orientation is all zeros, but this arm needs the tool's angle")
        rotations = np.array([Quaternion(turn).normalized().matrix() for turn in turns]).reshape(-1, 3, 3)
        targets = self.arm.targets_of(points, rotations)
        solutions = self.solve(targets, refine)
        if not isinstance(self.arm.shape, ParallelArm):
            return solutions
        off_plane = lengths(points - self.arm.shape.positions(targets))
        reachable = solutions.reachable & (off_plane <= MARGIN)
        return replace(solutions, reachable=reachable, error=np.hypot(solutions.error, off_plane))

    def guess(self, targets: np.ndarray, branch: int) -> np.ndarray:
        """What ANFIS alone makes of `targets` (N, K) on one branch, held to the limits."""
        features = self.inputs.features(targets, branch)
        q = np.empty((len(targets), len(self.joints)), order="F")
        for group, network in zip(self.inputs.groups, self.networks[branch], strict=True):
            q[:, group.joints] = network.predict(features[:, group.features])
        return self.arm.within_limits(q)

    def rules(self, branch: str) -> list[str]:
        """The rules of one of `branches` in words, one a line."""
        networks, lines = self.networks[self.arm.shape.branches.index(branch)], []
        for group, network in zip(self.inputs.groups, networks, strict=True):
            inputs = [self.inputs.names[index] for index in group.features]
            lines += network.describe(inputs, [self.joints[index] for index in group.joints])
        return lines

    def summary(self) -> dict[str, object]:
        """What a target and an answer mean."""
        return {
            "robot": self.robot.name,
            "point": self.arm.point,
            "frame": self.frame,
            "coordinates": self.coordinates,
            "joints": self.joints,
            "branches": self.branches,
            "rules": self.most_rules,
        }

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
        ModelFile(KIND, meta, arrays).save(Path(path))

    @classmethod
    def load(cls, path: PathLike) -> "IkSolver":
        """Read a model file."""
        with open_model(Path(path), KIND) as model:
            try:
                return cls._from_file(model)
            except InputError as error:
                raise ValueError(error.message) from None

    @classmethod
    def _from_file(cls, model: ModelFile) -> "IkSolver":
        stored, frames = model.meta["robot"], model.arrays["frames"].astype(float)
        robot = Robot.from_urdf(str(stored["urdf"]), stored["tip"], stored["joints"], str(stored["name"]))
        arm = shaped_arm(robot)
        if not _is_near(frames, arm.chain.frames):
            raise ValueError("its geometry does not match its URDF")
        arm = replace(arm, chain=arm.chain._replace(frames=np.ascontiguousarray(frames)))
        settings = IkSettings.model_validate(model.meta["settings"])
        branches_of(arm, settings.branch)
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
        return cls(robot, arm, settings, networks, Calibration(**calibration) if calibration else None)

    def _solve(self, targets: np.ndarray, refine: bool) -> tuple[np.ndarray, ...]:
        arm, targets = self.arm, np.asfortranarray(targets)
        exact = reach(arm, targets, branches_of(arm, self.settings.branch))
        q = exact.joints.copy(order="F")
        for branch in self.networks:  # outside the workspace ANFIS gives nonsense, so it is not asked
            rows = np.flatnonzero(exact.reachable & (exact.branches == branch))
            if rows.size:
                put(q, rows, self.guess(take(targets, rows), branch))
        if refine:
            rows = np.flatnonzero(exact.reachable)
            refined = newton.refine(arm, take(targets, rows), take(q, rows))
            put(q, rows, arm.within_limits(refined.joints))
            # A poor guess can end at a limit or on another branch. The closed form then answers.
            strayed = lengths(arm.difference(refined.joints, take(exact.joints, rows))) > 0.02
            rows = rows[strayed | (refined.distances > MARGIN)]
            q[rows] = exact.joints[rows]
        residuals = arm.residuals(q, targets)
        position, angle = np.hsplit(residuals, [arm.positions.stop])
        return (
            exact.reachable,
            q,
            lengths(position),
            lengths(angle),
            np.array(arm.shape.branches)[exact.branches],
        )


def _is_near(frames: np.ndarray, nominal: np.ndarray) -> bool:
    """Whether `frames` are rigid, and a plausible misalignment of a chain's `nominal` ones."""
    if frames.shape != nominal.shape or not (np.abs(frames - nominal) < 2).all():
        return False
    return np.allclose(frames[:, :3] @ frames[:, :3].swapaxes(1, 2), np.eye(3))


def _checked(values: ArrayLike, columns: tuple[str, ...]) -> np.ndarray:
    wanted = f"{len(columns)} numbers ({', '.join(columns)})"
    try:
        rows = np.atleast_2d(np.asarray(values, dtype=float))
    except (TypeError, ValueError):
        raise InputError(f"each target must be {wanted}") from None
    if rows.shape[1:] != (len(columns),):
        raise InputError(f"each target must be {wanted}, but the targets have the shape {rows.shape}")
    for row, column in np.argwhere(~(np.abs(rows) <= LARGEST))[:1]:
        value = rows[row, column]
        raise InputError(f"{columns[column]} of target {row + 1} is {value}; it must lie within ±{LARGEST:g}")
    return rows
