"""A chain with small errors at its base, at each joint and at its tool, and their effect on the tool.

Each of those M + 2 frames is followed by six errors: shifts along x, y and z, then turns about them.
A joint moves about or along its frame's z axis, so one of its six is its zero.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bench.robots.chain import Chain

BASE, TOOL = 0, -1
SHIFTS, TURNS = slice(0, 3), slice(3, 6)


@dataclass(frozen=True, eq=False)
class Linkage:
    """A nominal chain, set up in the measuring frame."""

    chain: Chain
    base: np.ndarray
    """(4, 4): a first guess at the root link's frame. Its errors are along the measuring frame's axes."""
    tool: np.ndarray
    """(4, 4): a first guess at the measured frame, in the tip's."""
    errors: np.ndarray
    """(M + 2, 6), in metres and radians."""

    @classmethod
    def of(cls, chain: Chain) -> "Linkage":
        return cls(chain, np.eye(4), np.eye(4), np.zeros((len(chain.frames) + 1, 6)))

    @cached_property
    def zeros(self) -> np.ndarray:
        """Which of the errors are joint zeros."""
        zeros = np.zeros(self.errors.shape, dtype=bool)
        zeros[np.arange(1, len(zeros) - 1), np.where(self.chain.prismatic, 2, 5)] = True
        return zeros

    @cached_property
    def links(self) -> np.ndarray:
        """Which errors move a joint's axis: two tilts, and for a turning joint two shifts.

        The first joint's are the base's. Any other error of a link amounts to these on a later axis.
        """
        links = np.zeros(self.errors.shape, dtype=bool)
        links[2:-1, 3:5] = True
        links[2:-1, :2] = ~self.chain.prismatic[1:, None]
        return links

    def moved(self, free: np.ndarray, step: np.ndarray) -> "Linkage":
        """With `step` added to the errors that `free` marks."""
        errors = self.errors.copy()
        errors[free] += step
        return replace(self, errors=errors)

    def place(self, q: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The measured frame (N, 4, 4) at poses `q` (N, J), and its twist (N, 6, P) for each `free` error."""
        frame, lines, chain = np.tile(np.eye(4), (len(q), 1, 1)), [], self.chain
        for number, (nominal, errors) in enumerate(zip(self._nominal, self.errors, strict=True)):
            frame = (frame.reshape(-1, 4) @ nominal).reshape(-1, 4, 4)
            for part, error in enumerate(errors):
                if free[number, part]:
                    lines.append((part >= 3, frame[:, :3, part % 3].copy(), frame[:, :3, 3].copy()))
                if error:
                    _move(frame, part, error)
            if 0 < number <= len(chain.drivers):
                joint = number - 1
                _move(
                    frame, 2 if chain.prismatic[joint] else 5, chain.gears[joint] * q[:, chain.drivers[joint]]
                )
        twists = np.zeros((len(q), 6, len(lines)))
        for column, (turns, axis, origin) in enumerate(lines):
            twists[:, SHIFTS, column] = np.cross(axis, frame[:, :3, 3] - origin) if turns else axis
            twists[:, TURNS, column] = turns * axis
        return frame, twists

    def deviation(self, number: int) -> np.ndarray:
        """The (4, 4) placement that the errors of one frame add up to."""
        frame = np.eye(4)[None]
        for part, error in enumerate(self.errors[number]):
            _move(frame, part, error)
        return frame[0]

    def fitted_base(self) -> np.ndarray:
        """(4, 4): the root link in the measuring frame."""
        return self._nominal[BASE] @ self.deviation(BASE) @ _rotation_of(self.base)

    def fitted_tool(self) -> np.ndarray:
        """(4, 4): the measured frame in the tip's."""
        return self.tool @ self.deviation(TOOL)

    def fitted_chain(self) -> Chain:
        """The chain from the measuring frame to the measured one."""
        frames = np.array([nominal @ self.deviation(number) for number, nominal in enumerate(self._nominal)])
        frames[1] = frames[BASE] @ frames[1]
        return self.chain._replace(frames=np.ascontiguousarray(frames[1:, :3].swapaxes(1, 2)))

    @cached_property
    def _nominal(self) -> np.ndarray:
        frames = np.tile(np.eye(4), (len(self.errors), 1, 1))
        frames[1:, :3] = self.chain.frames.swapaxes(1, 2)
        frames[BASE, :3, 3] = self.base[:3, 3]
        frames[1] = _rotation_of(self.base) @ frames[1]
        frames[TOOL] = frames[TOOL] @ self.tool
        return frames


def _move(frames: np.ndarray, part: int, amount: float | np.ndarray) -> None:
    """Shift or turn `frames` (N, 4, 4) in place, along or about one of their own axes."""
    amount = np.reshape(amount, (-1, 1))
    if part < 3:
        frames[:, :, 3] += amount * frames[:, :, part]
        return
    first, second = frames[:, :, (part + 1) % 3], frames[:, :, (part + 2) % 3]
    cosine, sine = np.cos(amount), np.sin(amount)
    first[:], second[:] = cosine * first + sine * second, cosine * second - sine * first


def _rotation_of(frame: np.ndarray) -> np.ndarray:
    rotation = frame.copy()
    rotation[:3, 3] = 0
    return rotation
