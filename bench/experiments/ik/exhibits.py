"""The sections of an `ik` scenario's report."""

import math

import numpy as np

from bench.core.exhibits import Cell, Exhibit, Folded, Line, Panel, Plot, Points, Section, Table, Text
from bench.core.units import FRACTION, NUMBER, Label
from bench.experiments.ik.measured import Measurement
from bench.motion.ik.accuracy import Guesses
from bench.motion.ik.arm import joint_unit
from bench.motion.ik.newton import Refined
from bench.motion.ik.solver import IkSolver

DRAWN = 3000
"""The most points in a scatter."""
OURS, PUBLISHED = "Ours", "Singh and Banga's"
TRAINERS = {"lm": "Levenberg–Marquardt", "hybrid": "hybrid learning"}
ANGLES = ("angle", "phi", "bearing", "elevation")


def accuracy(solvers: dict[str, IkSolver], whole: dict[str, Guesses], patch: dict[str, Guesses]) -> Section:
    """Each recipe's errors without refinement, and the paper's plots of them."""
    joints, robot = solvers[OURS].joints, solvers[OURS].robot
    rows = [
        [
            name,
            f"{solver.settings.inputs.capitalize()}, {TRAINERS[solver.settings.trainer]}",
            solver.most_rules,
            *whole[name].rmse.tolist(),
            float(np.abs(patch[name].joint_errors).max()) if patch else None,
            1e3 * float(np.median(whole[name].tool_errors)),
        ]
        for name, solver in solvers.items()
    ]
    header = ["Recipe", "Inputs, trainer", Label("Rules", NUMBER)]
    header += [Label(f"RMS error of {joint}", joint_unit(robot, joint)) for joint in joints]
    shown: list[Exhibit] = [
        Table(
            "Errors against the exact solution",
            [*header, Label("Largest on the patch", "rad"), Label("Median tool error", "mm")],
            rows,
            f"On {len(whole[OURS].targets):,} held-out targets from the whole joint range. Singh and Banga's "
            "recipe is that of “ANFIS Implementation for Robotic Arm Manipulator”, run here.",
        )
    ]
    for name, scored in list(patch.items())[:2]:
        points = np.arange(len(scored.targets))
        panels = [
            Panel(Label(joint, f"m{joint_unit(robot, joint)}"), [Line(points, 1e3 * errors)])
            for joint, errors in zip(joints, scored.joint_errors.T, strict=True)
        ]
        caption = "The exact solution minus ANFIS, on the reachable points of the patch, row by row."
        shown.append(Plot(f"{name}: joint errors on the test patch", Label("Point", NUMBER), panels, caption))
    return Section("ANFIS alone", shown)


def workspace(solver: IkSolver, scored: Guesses, around: np.ndarray, reachable: np.ndarray) -> Section:
    """Where the arm reaches, and where ANFIS errs."""
    first, second = (Label(name, "m") for name in solver.coordinates[:2])
    x, y = scored.targets[:DRAWN, :2].T
    misses = around[~reachable][:DRAWN]
    layers = [
        Points(misses[:, 0], misses[:, 1], "Unreachable", "muted", size=3),
        Points(x, y, "Reachable", 0, size=4),
    ]
    hidden = ", ".join(solver.coordinates[2:])
    errors = np.log10(np.maximum(scored.tool_errors[:DRAWN], 1e-9))
    return Section(
        "Workspace",
        [
            Plot(
                "What the arm reaches",
                first,
                [Panel(second, layers)],
                f"Targets that differ in {hidden} overlap in this view." if hidden else "",
                equal=True,
            ),
            Plot(
                "Error map",
                first,
                [Panel(second, [Points(x, y, Label("log₁₀ of the tool error", "m"), values=errors, size=8)])],
                "ANFIS alone.",
                equal=True,
            ),
        ],
    )


def refinement(refinements: dict[str, Refined], solved: float) -> Section:
    """What the first guess is worth."""
    rows: list[list[Cell]] = [
        [seed, float(np.mean(each.distances <= solved)), float(each.steps.mean()), int(each.steps.max())]
        for seed, each in refinements.items()
    ]
    caption = "Damped Newton steps within the joint limits, until the tool is within 1 µm."
    return Section(
        "Refined",
        [
            Table(
                "Newton steps",
                [
                    "First guess",
                    Label("Solved", FRACTION),
                    Label("Mean steps", NUMBER),
                    Label("Most", NUMBER),
                ],
                rows,
                caption,
            )
        ],
    )


def misaligned(measurement: Measurement, errors: dict[str, np.ndarray]) -> Section:
    """Tool errors on an arm that differs from its URDF."""
    rows = [[method, *(1e3 * np.quantile(error, (0.5, 0.95))).tolist()] for method, error in errors.items()]
    caption = (
        f"Joint zeros are off by {math.degrees(measurement.joint_zero):.3g}° and links by "
        f"{1e3 * measurement.link:.3g} mm. Training had {measurement.pairs:,} pairs with "
        f"{1e3 * measurement.noise:.3g} mm of noise."
    )
    table = Table(
        "True tool error", ["Method", Label("Median", "mm"), Label("95th percentile", "mm")], rows, caption
    )
    return Section("A misaligned arm", [table])


def rules(solver: IkSolver) -> Section:
    """The memberships and the rules of the preferred branch."""
    shown: list[Exhibit] = []
    for group, network in zip(solver.inputs.groups, next(iter(solver.networks.values())), strict=True):
        sets, joints = network.memberships, ", ".join(solver.joints[joint] for joint in group.joints)
        for index in sets.divided:
            centres = sets.centres[sets.of_input(index)]
            values = np.quantile(centres, np.linspace(0, 1, 400))  # dense where the memberships are narrow
            grades = np.exp(-0.5 * sets.distances(np.tile(values, (len(sets.counts), 1)), index) ** 2)
            name = solver.inputs.names[group.features[index]]
            axis, panel = (
                Label(name, "rad" if name in ANGLES else "m"),
                Panel(Label("Grade", NUMBER), [Line(values, grades.T)]),
            )
            shown.append(Plot(f"Memberships for {joints}", axis, [panel]))
    name = solver.branches[0]
    lines = solver.rules(name)
    shown.append(Text("\n".join(lines), code=True))
    title = f"The {len(lines)} rules of the branch {name!r}, in metres and radians"
    return Section("What ANFIS learnt", [Folded(title, shown)])
