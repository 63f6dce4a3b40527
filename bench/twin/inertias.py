"""Link inertias that a real body could have.

Ten inertial parameters are physically consistent if their 4×4 pseudo-inertia P = ∫ (x, 1)(x, 1)ᵀ dm is
positive definite (Wensing, Kim and Slotine 2018). The divergence tr(P₀⁻¹P) − log det P is least at P₀ and
infinite where consistency ends, so it both draws a link towards its URDF and keeps it possible (Lee, Wensing
and Park 2020).
"""

import numpy as np
import pinocchio as pin
from scipy.linalg import eigh

from bench.core.samples import Array
from bench.robots import Robot
from bench.robots.shapes import CAPSULE_RADIUS, stretched_length
from bench.robots.spatial import Inertial

LINK_DENSITY = 1500.0
"""kg/m³. With it, capsules along a UR10 weigh about what the arm does."""
PLUMPNESS = 0.02
"""This fraction of a guessed body is added to each link's reference, so that a point mass can gain a size."""
NEWTON_STEPS = 200
BOUND_WEIGHT = 1e-3
"""Of the barrier that keeps a drive's parameter positive. It moves none by a tenth of its error."""


def parameters_of(inertial: Inertial) -> Array:
    """Mass, first moment and inertia about the origin, in Pinocchio's order, shape (10,)."""
    mass, centre = inertial.mass, inertial.centre
    about_origin = inertial.inertia + mass * (centre @ centre * np.eye(3) - np.outer(centre, centre))
    return np.r_[mass, mass * centre, about_origin[np.tril_indices(3)]]


def inertial_of(parameters: Array) -> Inertial:
    """The inverse of `parameters_of`."""
    body = pin.Inertia.FromDynamicParameters(parameters)
    return Inertial(body.mass, body.lever.copy(), body.inertia.copy())


def pseudo_inertia(parameters: Array) -> Array:
    """Shape (4, 4)."""
    inertia = np.zeros((3, 3))
    inertia[np.tril_indices(3)] = parameters[4:]
    inertia += np.tril(inertia, -1).T
    moment = parameters[1:4, None]
    return np.block([[np.trace(inertia) / 2 * np.eye(3) - inertia, moment], [moment.T, parameters[:1, None]]])


_BASIS = np.array([pseudo_inertia(unit) for unit in np.eye(10)])


def guessed_bodies(robot: Robot) -> dict[int, Inertial]:
    """For each moving body, a rod to the next joint with a ball at each end, in the arm's proportions."""
    radius, bodies = CAPSULE_RADIUS * stretched_length(robot), {}
    for number in range(1, len(robot.bodies)):
        following = [body.placement for body in robot.bodies if body.parent == number]
        end = (following or [robot.tip_placement])[0][:3, 3]
        mass = LINK_DENSITY * np.pi * radius**2 * (np.linalg.norm(end) + 4 / 3 * radius)
        rod = (end @ end * np.eye(3) - np.outer(end, end)) / 12
        bodies[number] = Inertial(float(mass), end / 2, mass * (rod + 0.4 * radius**2 * np.eye(3)))
    return bodies


def references(robot: Robot) -> Array:
    """Each moving body's parameters, mended where the URDF's are impossible or flat, shape (B, 10)."""
    rows = []
    for number, guess in guessed_bodies(robot).items():
        stated = robot.bodies[number].inertial
        # Second moments about the centre, which the triangle inequality keeps from being negative.
        spread, axes = np.linalg.eigh(np.trace(stated.inertia) / 2 * np.eye(3) - stated.inertia)
        second = axes * np.maximum(spread, 0) @ axes.T
        mended = Inertial(stated.mass, stated.centre, np.trace(second) * np.eye(3) - second)
        rows.append(
            parameters_of(mended) + PLUMPNESS * parameters_of(guess) * min(stated.mass / guess.mass or 1, 1)
        )
    return np.array(rows)


def nearest_consistent(mean: Array, covariance: Array, reference: Array, positive: np.ndarray) -> Array:
    """The likeliest parameters whose links are consistent, by Newton's method on a convex cost.

    Args:
        mean: Of the Gaussian posterior: 10 for each link, and then others. Those without variance stay.
        reference: The links to lean towards, shape (B, 10).
        positive: Which of the others cannot be negative.
    """
    links, deviation = reference.size, np.sqrt(np.maximum(np.diag(covariance), 0))
    free = deviation > 0
    bounded = np.flatnonzero(positive & free)
    scale, block = deviation[free], np.ix_(free, free)
    information = np.linalg.inv(covariance[block] / np.outer(scale, scale))
    pull = np.einsum(
        "bij,aji->ba", np.linalg.inv(np.einsum("ba,aij->bij", reference, _BASIS)), _BASIS
    ).ravel()

    def cost(point: Array) -> float:
        moments = np.linalg.eigvalsh(np.einsum("ba,aij->bij", point[:links].reshape(-1, 10), _BASIS))
        if moments.min() <= 0 or (point[bounded] <= 0).any():
            return np.inf
        off = (point - mean)[free] / scale
        barriers = np.log(moments).sum() + BOUND_WEIGHT * np.log(point[bounded]).sum()
        return float(off @ information @ off / 2 + pull @ point[:links] - barriers)

    point = np.r_[reference.ravel(), mean[links:]]
    point[bounded] = np.maximum(point[bounded], deviation[bounded])
    for _ in range(NEWTON_STEPS):
        gradient, hessian = np.zeros(len(point)), np.zeros((len(point),) * 2)
        for own in (slice(first, first + 10) for first in range(0, links, 10)):
            turned = np.linalg.solve(np.tensordot(point[own], _BASIS, 1), _BASIS)
            gradient[own] = pull[own] - np.einsum("aii->a", turned)
            hessian[own, own] = np.einsum("aij,bji->ab", turned, turned)
        gradient[bounded] = -BOUND_WEIGHT / point[bounded]
        hessian[bounded, bounded] = BOUND_WEIGHT / point[bounded] ** 2
        slope = gradient[free] * scale + information @ ((point - mean)[free] / scale)
        step = np.zeros(len(point))
        step[free] = -scale * np.linalg.solve(hessian[block] * np.outer(scale, scale) + information, slope)
        gain, now, length = -slope @ (step[free] / scale), cost(point), 1.0
        while length > 1e-12 and cost(point + length * step) > now - length * gain / 4:
            length /= 2
        if gain < 1e-7 or length <= 1e-12:
            break
        point = point + length * step
    return point


def share_within(part: Array, whole: Array) -> float:
    """The largest fraction of ``part``, up to all of it, that leaves ``whole`` a possible body."""
    largest = eigh(pseudo_inertia(part), pseudo_inertia(whole), eigvals_only=True)[-1]
    return float(min(0.999 / largest, 1.0)) if largest > 0 else 1.0
