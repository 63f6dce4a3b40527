"""Levenberg–Marquardt steps of one pose towards one target, within the joint limits, as compiled code.

With the tip's error e and Jacobian J, a step is Δq = Jᵀ(JJᵀ + λI)⁻¹e. The damping λ is proportional to ‖e‖²
(Sugihara, "Solvability-unconcerned inverse kinematics by the Levenberg–Marquardt method", 2011), so it
vanishes at a solution and even a singular one is reached. Nothing here allocates memory.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from bench.core.jit import kernel
from bench.motion.ik.arm import FREE, FULL, HEADING, LARGEST, UNIT_LENGTH
from bench.robots.lanes import Vector, add_scaled, combine, cross, dot, scaled, sine_cosine

TOLERANCE = 1e-9
"""The error (m) at which the steps stop."""
OVERRUN = 0.1
"""How far (rad or m) beyond a limit a start may lie. An arm overruns a little; degrees overrun by more."""
LOWER, UPPER, LOW_STOP, HIGH_STOP, PERIOD = range(5)
"""The rows of `Problem.limits`. A joint that turns all round has no stops, a slide no period."""

_DAMPING = 0.1  # λ over ‖e‖²; of 0.01 to 1, it takes the fewest steps on makers' arms
_LEAST_DAMPING = 1e-14  # m²: keeps JJᵀ + λI regular for an arm with fewer than six joints
_PROGRESS = 0.9  # a step makes progress if it leaves at most this fraction of the least squared error so far
_CLOSE = 1e-2  # m: nearer than this, slow progress is more often a singularity than a dead end
_ZERO = (0.0, 0.0, 0.0)

# Only other kernels call these. Reference counts on the arrays would take as long as the arithmetic, and
# wrappers for Python would double the time to compile.
_INTERNAL: dict[str, Any] = {
    "fastmath": {"contract"},
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
scalar = kernel(**_INTERNAL)
inlined = kernel(**_INTERNAL, forceinline=True)

Matrix = tuple[Vector, Vector, Vector]


class Problem(NamedTuple):
    """A chain of M moving and J independent joints, its limits, and what a row of targets holds."""

    frames: np.ndarray
    """(M + 1, 4, 3), as in `Chain`."""
    drives: np.ndarray
    """(M, 3): the independent joint that moves each one, and how far it turns and slides for a unit of it."""
    limits: np.ndarray
    """(5, J)."""
    axes: np.ndarray
    """(5, 3): which of x, y and z a target gives (1 or 0); for `HEADING`, two axes of the plane and its
    normal, and the tip's axis whose heading counts."""
    orientation: int
    lever: float
    """The metres that one radian of orientation error counts as."""
    span: float
    """The farthest (m) that the tip can be from the first joint."""


class Pose(NamedTuple):
    position: Vector
    axes: Matrix


@kernel(forceinline=True)
def workspace(problem: Problem) -> np.ndarray:
    """Scratch memory for `descend`. A row: a joint's origin, axis, Jacobian column and best value."""
    return np.empty((len(problem.drives), 13))


@scalar
def goal_of(problem: Problem, target: np.ndarray) -> Pose:
    """The pose that a row of targets asks for. For `HEADING`, its first axis holds cos phi and sin phi."""
    has_x, has_y, has_z = (int(problem.axes[0, 0]), int(problem.axes[0, 1]), int(problem.axes[0, 2]))
    position = (has_x * target[0], has_y * target[has_x], has_z * target[has_z * (has_x + has_y)])
    if problem.orientation != FULL:
        sine, cosine = sine_cosine(target[-1])
        return Pose(position, ((cosine, sine, 0.0), _ZERO, _ZERO))
    x, y, z, w = target[3], target[4], target[5], target[6]
    s = 2 / (x * x + y * y + z * z + w * w)
    return Pose(
        position,
        (
            (1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)),
            (s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w)),
            (s * (x * z + y * w), s * (y * z - x * w), 1 - s * (x * x + y * y)),
        ),
    )


@scalar
def descend(
    problem: Problem, goal: Pose, q: np.ndarray, work: np.ndarray, tolerance: float, steps: int, patience: int
) -> tuple[float, int]:
    """Move `q` (J,) towards `goal`, and return the error left (m) and the steps taken.

    It ends at the best pose that it met: within `tolerance`, after `steps` steps, or after `patience` steps
    without progress. A joint that can make a whole turn is left unwrapped, next to where it began.
    """
    limits, least, last, caution, idle, taken = problem.limits, math.inf, math.inf, 0.0, 0, 0
    for joint in range(len(q)):
        q[joint] = min(max(q[joint], limits[LOW_STOP, joint]), limits[HIGH_STOP, joint])
    while True:
        tip = _place(problem, q, work)
        linear, angular = _error(problem, goal, tip)
        squared = dot(linear, linear) + dot(angular, angular)
        idle = 0 if squared < _PROGRESS * least else idle + 1
        if squared < least:
            least = squared
            for joint in range(len(q)):
                work[joint, 12] = q[joint]
        if least <= tolerance**2 or taken == steps or idle >= patience * (4 if least < _CLOSE**2 else 1):
            break
        # Just outside the workspace ‖e‖² damps too little, so a step that overshot adds damping by ‖e‖.
        caution = max(4 * caution, 0.02) if squared > last else caution / 2
        damping = _DAMPING * squared + caution * math.sqrt(squared) + _LEAST_DAMPING
        _step(problem, tip.position, linear, angular, damping, q, work)
        last, taken = squared, taken + 1
    for joint in range(len(q)):
        q[joint] = work[joint, 12]
    return math.sqrt(least), taken


@scalar
def errors(problem: Problem, goal: Pose, q: np.ndarray, work: np.ndarray) -> tuple[float, float]:
    """How far `q` leaves the tip from `goal`, in metres and in radians."""
    linear, angular = _error(problem, goal, _place(problem, q, work))
    angle = math.sqrt(dot(angular, angular)) / problem.lever
    return math.sqrt(dot(linear, linear)), 2 * math.asin(min(angle / 2, 1.0))


@scalar
def wrap_towards(problem: Problem, q: np.ndarray, near: np.ndarray) -> float:
    """Bring `q` within the limits, by whole turns to lie nearest to `near`. Returns the distance."""
    limits, squared = problem.limits, 0.0
    for joint in range(len(q)):
        value, lower, upper, period = (
            q[joint],
            limits[LOWER, joint],
            limits[UPPER, joint],
            limits[PERIOD, joint],
        )
        if period:
            half = min(upper - lower, period) / 2
            value -= period * np.rint((value - min(max(near[joint], lower + half), upper - half)) / period)
        q[joint] = min(max(value, lower), upper)
        squared += (q[joint] - near[joint]) ** 2
    return math.sqrt(squared)


@inlined
def copy(source: np.ndarray, into: np.ndarray) -> None:
    for joint in range(len(source)):
        into[joint] = source[joint]


@kernel()
def usable(targets: np.ndarray, poses: bool) -> bool:
    """Whether all `targets` (N, K) are finite and, if they are `poses`, end in a unit quaternion."""
    for row in targets:
        squared = 0.0
        for column, value in enumerate(row):
            if not abs(value) <= LARGEST:
                return False
            squared += (column >= 3) * value * value
        if poses and abs(math.sqrt(squared) - 1) > UNIT_LENGTH:
            return False
    return True


@inlined
def _vector(array: np.ndarray, row: int, at: int = 0) -> Vector:
    return array[row, at], array[row, at + 1], array[row, at + 2]


@inlined
def _store(array: np.ndarray, row: int, at: int, vector: Vector) -> None:
    array[row, at], array[row, at + 1], array[row, at + 2] = vector


@inlined
def _masked(problem: Problem, vector: Vector) -> Vector:
    return vector[0] * problem.axes[0, 0], vector[1] * problem.axes[0, 1], vector[2] * problem.axes[0, 2]


@scalar
def _place(problem: Problem, q: np.ndarray, work: np.ndarray) -> Pose:
    """Forward kinematics of one pose. `kinematics.place` is quicker only for many poses at once."""
    first = problem.frames[0]
    x, y, z, origin = _vector(first, 0), _vector(first, 1), _vector(first, 2), _vector(first, 3)
    for joint in range(len(problem.drives)):
        driver, turn, slide = _vector(problem.drives, joint)
        value, frame = q[int(driver)], problem.frames[joint + 1]
        sine, cosine = sine_cosine(turn * value)
        x, y = add_scaled(scaled(cosine, x), sine, y), add_scaled(scaled(cosine, y), -sine, x)
        _store(work, joint, 0, origin)
        _store(work, joint, 3, z)
        origin = add_scaled(add_scaled(origin, slide * value, z), 1.0, combine(x, y, z, _vector(frame, 3)))
        x, y, z = (
            combine(x, y, z, _vector(frame, 0)),
            combine(x, y, z, _vector(frame, 1)),
            combine(x, y, z, _vector(frame, 2)),
        )
    return Pose(origin, (x, y, z))


@scalar
def _error(problem: Problem, goal: Pose, tip: Pose) -> tuple[Vector, Vector]:
    """The move from `tip` to `goal`: a translation, and for a turn θ about n, lever · 2 sin(θ/2) · n."""
    linear = _masked(problem, add_scaled(goal.position, -1.0, tip.position))
    if problem.orientation == FREE:
        return linear, _ZERO
    (x, y, z), (to_x, to_y, to_z) = tip.axes, goal.axes
    if problem.orientation == HEADING:
        pointer = combine(x, y, z, _vector(problem.axes, 4))
        u, v = dot(pointer, _vector(problem.axes, 1)), dot(pointer, _vector(problem.axes, 2))
        angle = math.atan2(u * to_x[1] - v * to_x[0], u * to_x[0] + v * to_x[1])
        return linear, scaled(problem.lever * 2 * math.sin(angle / 2), _vector(problem.axes, 3))
    axis = add_scaled(add_scaled(cross(x, to_x), 1.0, cross(y, to_y)), 1.0, cross(z, to_z))  # 2 sin θ · n
    trace = dot(x, to_x) + dot(y, to_y) + dot(z, to_z)  # 1 + 2 cos θ
    if trace > -1 + 1e-6:
        return linear, scaled(problem.lever / math.sqrt(1 + trace), axis)
    # Half a turn has no sine. Each axis and its image then add up to a multiple of n.
    for old, new in ((x, to_x), (y, to_y), (z, to_z)):
        axis = add_scaled(old, 1.0, new)
        if dot(axis, axis) > 1:
            break
    return linear, scaled(problem.lever * math.sqrt((3 - trace) / dot(axis, axis)), axis)


@inlined
def _step(
    problem: Problem,
    tip: Vector,
    linear: Vector,
    angular: Vector,
    damping: float,
    q: np.ndarray,
    work: np.ndarray,
) -> None:
    """Take one step, without the joints that push against a stop."""
    for joint in range(len(q)):
        _store(work, joint, 6, _ZERO)
        _store(work, joint, 9, _ZERO)
    lever = 0.0 if problem.orientation == FREE else problem.lever
    for joint in range(len(problem.drives)):
        driver, turn, slide = _vector(problem.drives, joint)
        axis, column = _vector(work, joint, 3), int(driver)
        swing = cross(axis, add_scaled(tip, -1.0, _vector(work, joint)))
        velocity = _masked(problem, add_scaled(scaled(turn, swing), slide, axis))
        _store(work, column, 6, add_scaled(_vector(work, column, 6), 1.0, velocity))
        _store(work, column, 9, add_scaled(_vector(work, column, 9), turn * lever, axis))

    # JJᵀ + λI has the 3 × 3 blocks [[vv, vw], [vwᵀ, ww]], from each column's linear v and angular w.
    vv = ww = ((damping, 0.0, 0.0), (0.0, damping, 0.0), (0.0, 0.0, damping))
    vw = (_ZERO, _ZERO, _ZERO)
    for joint in range(len(q)):
        v, w = _vector(work, joint, 6), _vector(work, joint, 9)
        at_low, at_high = (
            q[joint] <= problem.limits[LOW_STOP, joint],
            q[joint] >= problem.limits[HIGH_STOP, joint],
        )
        if (at_low or at_high) and at_high == (dot(v, linear) + dot(w, angular) > 0):
            _store(work, joint, 6, _ZERO)
            _store(work, joint, 9, _ZERO)
        else:
            vv, vw, ww = _add_outer(vv, v, v), _add_outer(vw, v, w), _add_outer(ww, w, w)

    force, torque = _solve(vv, linear), _ZERO
    if problem.orientation != FREE:  # by the Schur complement of vv
        x, y, z = _solve(vv, vw[0]), _solve(vv, vw[1]), _solve(vv, vw[2])
        complement = (
            add_scaled(ww[0], -1.0, _transposed_times(vw, x)),
            add_scaled(ww[1], -1.0, _transposed_times(vw, y)),
            add_scaled(ww[2], -1.0, _transposed_times(vw, z)),
        )
        torque = _solve(complement, add_scaled(angular, -1.0, _transposed_times(vw, force)))
        force = add_scaled(force, -1.0, combine(x, y, z, torque))
    for joint in range(len(q)):
        value = q[joint] + dot(_vector(work, joint, 6), force) + dot(_vector(work, joint, 9), torque)
        q[joint] = min(max(value, problem.limits[LOW_STOP, joint]), problem.limits[HIGH_STOP, joint])


@inlined
def _add_outer(matrix: Matrix, a: Vector, b: Vector) -> Matrix:
    """matrix + a·bᵀ. A matrix is its three columns."""
    return add_scaled(matrix[0], b[0], a), add_scaled(matrix[1], b[1], a), add_scaled(matrix[2], b[2], a)


@inlined
def _transposed_times(matrix: Matrix, a: Vector) -> Vector:
    return dot(matrix[0], a), dot(matrix[1], a), dot(matrix[2], a)


@inlined
def _solve(matrix: Matrix, b: Vector) -> Vector:
    """The solution of a symmetric positive definite system, by LDLᵀ."""
    (a00, a01, a02), (_, a11, a12), (_, _, a22) = matrix
    inverse0 = 1 / a00
    l10, l20 = a01 * inverse0, a02 * inverse0
    inverse1 = 1 / (a11 - l10 * a01)
    l21 = (a12 - l20 * a01) * inverse1
    inverse2 = 1 / (a22 - l20 * a02 - l21 * (a12 - l20 * a01))
    y1 = b[1] - l10 * b[0]
    x2 = (b[2] - l20 * b[0] - l21 * y1) * inverse2
    x1 = y1 * inverse1 - l21 * x2
    return b[0] * inverse0 - l10 * x1 - l20 * x2, x1, x2
