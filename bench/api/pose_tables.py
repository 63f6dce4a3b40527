"""Reads tables of tool positions and poses, with joint positions beside them: targets and measurements."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bench.core.display import listed
from bench.core.errors import InputError
from bench.core.tables import name_key, read_table
from bench.logs.units import METRES_PER, RADIANS_PER, si_per, split_unit
from bench.motion.ik.arm import AXES, LARGEST, POSE, QUATERNION
from bench.motion.ik.solutions import quaternion_mistake
from bench.robots import Robot

ANGLES = ("roll", "pitch", "yaw")
"""About the fixed x, y and z axes, as in a URDF."""

_UNIT_SUFFIX = re.compile(r"(.+)_(m|cm|mm|rad|deg)")
_SPELLINGS = {  # as ROS, trackers and people name the columns
    r"(.*[._])?(orientation|quaternion|quat|rotation|q)[._]?([xyzw])": r"q\3",
    r"(.*\.)?(position|pos|point|translation)[._]?([xyz])": r"\3",
}
# Orientations whose order or convention a name does not settle: rx is a rotation vector on a UR, and an Euler
# angle on most other arms.
_OTHER_ORIENTATION = re.compile(
    r"(r|rot|angle|euler)_?[xyz]|r_?[0-3][0-3]|w|theta|psi|angle|heading|"
    r"(orientation|quaternion|quat|rotation|rotvec|euler|rpy).*|.*[._](q[xyzw]|roll|pitch|yaw)"
)
_OTHER_TRIPLES = ({"a", "b", "c"}, {"alpha", "beta", "gamma"})


class PoseTable:
    """A CSV or xlsx file whose columns are found by name, in SI units unless a name gives another."""

    def __init__(self, path: Path, robot: Robot, need_header: bool = True) -> None:
        self.path, self.table = path, read_table(path, need_header=need_header)
        self._robot, self._used = robot, set[int]()
        self._columns: dict[str, list[tuple[int, str]]] = {}
        self._joint_keys = {name_key(name) for name in robot.description.joints}
        for position, header in enumerate(self.table.header):
            name, unit = split_unit(header)
            key = name_key(name)
            if not unit and key not in self._joint_keys and (match := _UNIT_SUFFIX.fullmatch(key)):
                key, unit = match.groups()
            for spelling, plain in _SPELLINGS.items():
                if key not in self._joint_keys and (match := re.fullmatch(spelling, key)):
                    key = match.expand(plain)
            self._columns.setdefault(key, []).append((position, unit))

    @property
    def unused(self) -> list[str]:
        """The names of the columns that nothing has read."""
        return [name for position, name in enumerate(self.table.header) if position not in self._used]

    def poses(self, choices: Sequence[tuple[str, ...]]) -> tuple[tuple[str, ...], np.ndarray]:
        """Which of `choices` the columns are, and their values (N, K). No orientation is passed over."""
        wanted = f"the columns must be {' or '.join(','.join(columns) for columns in choices)}"
        if not self.table.header:
            count = self.table.column_count
            for columns in choices:
                if len(columns) == count:
                    return columns, self._checked(columns, self._numbers(range(count)))
            raise InputError(f"{wanted}, but the file has {count}", self.path)
        self._refuse_other_orientations()
        given = [
            name
            for name in (*POSE, "phi", *ANGLES)
            if name in self._columns and name not in self._joint_keys - set(AXES)
        ]
        by_angles = [(*AXES, *ANGLES)] * (POSE in choices)
        columns = min(
            [*choices, *by_angles],
            key=lambda columns: (len(set(given) ^ set(columns)), -len(set(given) & set(columns))),
        )
        for name in (*columns, *given):
            if (name in given) != (name in columns):
                raise InputError(
                    f"{wanted}, but the file {'lacks' if name in columns else 'also has'} {name}", self.path
                )
        values = self._read(columns, [METRES_PER if name in AXES else RADIANS_PER for name in columns])
        if columns in by_angles:
            columns, values = POSE, np.hstack([values[:, :3], self._quaternions(values[:, 3:])])
        return columns, self._checked(columns, values)

    def joint_positions(
        self, joints: Sequence[str], suffixes: Sequence[str] = (".position", "")
    ) -> np.ndarray:
        """(N, J), from columns named as the joints with one of `suffixes`."""
        keys = [self._joint_key(name, suffixes) for name in joints]
        for name in (name for name, key in zip(joints, keys, strict=True) if key is None):
            columns = listed(self.table.header)
            raise InputError(f"no column named '{name}{suffixes[0]}'; the columns are {columns}", self.path)
        types = [self._robot.description.joints[name].type for name in joints]
        units = [METRES_PER if kind == "prismatic" else RADIANS_PER for kind in types]
        return self._read(list(filter(None, keys)), units)

    def has_any(self, joints: Sequence[str], suffixes: Sequence[str] = (".position", "")) -> bool:
        """Whether one of `joints` has a column."""
        return any(self._joint_key(name, suffixes) for name in joints)

    def check_frame(self, frame: str) -> None:
        """Refuse rows that a column names another frame for."""
        for key, ((position, _), *_) in self._columns.items():
            if re.fullmatch(r"frame|(.*\.)?frame_id", key):
                self._used.add(position)
                for row, name in enumerate(self.table.text(position)):
                    if name.lstrip("/") not in ("", frame) and not name.isdigit():
                        place = self.table.where(row, position)
                        raise InputError(f"the target is in the frame {name!r}, not in {frame!r}", place)

    def _joint_key(self, joint: str, suffixes: Sequence[str]) -> str | None:
        keys = (name_key(joint + suffix) for suffix in suffixes)
        return next((key for key in keys if key in self._columns and key not in AXES), None)

    def _refuse_other_orientations(self) -> None:
        keys = {key for key in self._columns if key.partition(".")[0] not in self._joint_keys} - {*QUATERNION}
        found = [key for key in self._columns if key in keys and _OTHER_ORIENTATION.fullmatch(key)]
        found += [key for names in _OTHER_TRIPLES if names <= keys for key in sorted(names)]
        numbered = [key for key in self._columns if key in keys and re.fullmatch(r"q_?\d", key)]
        found += numbered * (len(numbered) == 4)  # a quaternion as ABB writes it, or with q0 first
        if found:
            name = self.table.header[self._columns[found[0]][0][0]]
            raise InputError(
                f"column {name!r} looks like an orientation, but its convention is not known. Give "
                f"{','.join(QUATERNION)} or {','.join(ANGLES)}, or rename the column if it is something else",
                self.path,
            )

    def _read(self, keys: Sequence[str], units: Sequence[dict[str, float]]) -> np.ndarray:
        positions, factors = [], []
        for key, allowed in zip(keys, units, strict=True):
            (position, unit), *others = self._columns[key]
            name, factor = self.table.header[position], si_per(unit, "position") if unit else 1.0
            if others:
                raise InputError(
                    f"two columns give {key}: {name!r} and {self.table.header[others[0][0]]!r}", self.path
                )
            if key in QUATERNION:
                factor = 1.0
            elif factor not in allowed.values():
                raise InputError(f"column {name!r} must be in one of {', '.join(allowed)}", self.path)
            positions.append(position)
            factors.append(factor)
        return self._numbers(positions) * np.array(factors)

    def _numbers(self, positions: Sequence[int]) -> np.ndarray:
        self._used.update(positions)
        values = self.table.numbers(positions)
        for row, column in np.argwhere(np.abs(values) > LARGEST)[:1]:
            place = self.table.where(row, positions[column])
            raise InputError(f"{values[row, column]:g} is beyond ±{LARGEST:g}", place)
        return values

    def _quaternions(self, angles: np.ndarray) -> np.ndarray:
        from scipy.spatial.transform import Rotation

        self._check_radians(ANGLES, angles)
        return Rotation.from_euler("xyz", angles).as_quat()

    def _checked(self, columns: tuple[str, ...], values: np.ndarray) -> np.ndarray:
        if columns == POSE and (mistake := quaternion_mistake(values)):
            raise InputError(mistake[1], self.table.where(mistake[0]))
        if columns[-1] == "phi":
            self._check_radians(columns[-1:], values[:, -1:])
        return values

    def _check_radians(self, names: Sequence[str], angles: np.ndarray) -> None:
        for row, column in np.argwhere(np.abs(angles) > 4 * np.pi)[:1]:
            name = names[column]
            message = (
                f"{name} is {angles[row, column]:g} rad, over two turns; for degrees, name it '{name} [deg]'"
            )
            raise InputError(message, self.table.where(row))
