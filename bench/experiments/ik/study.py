"""Runs an `ik` scenario."""

from typing import TYPE_CHECKING

import numpy as np

from bench.core.errors import InputError
from bench.core.exhibits import Note
from bench.core.outcome import Outcome
from bench.core.seeds import stream
from bench.experiments.ik import exhibits
from bench.motion.ik.accuracy import Guesses, guesses, held_out
from bench.motion.ik.newton import refine
from bench.motion.ik.solver import IkSolver
from bench.motion.ik.training import train_solver

if TYPE_CHECKING:
    from bench.experiments.ik import IkStudy

SOLVED = 1e-6  # m
PATCH_SIDE = 21
RECIPES: dict[str, dict[str, object]] = {
    exhibits.PUBLISHED: {"inputs": "cartesian", "trainer": "hybrid"},
    "Their inputs, our trainer": {"inputs": "cartesian", "trainer": "lm"},
    "Our inputs, their trainer": {"inputs": "polar", "trainer": "hybrid"},
}


def run_study(study: "IkStudy") -> Outcome:
    """Train each recipe, and score all on the same targets."""
    robot = study.load_robot()
    solver = train_solver(robot, study.anfis, study.seed)
    solvers = {exhibits.OURS: solver}
    for name, changes in RECIPES.items() if study.compare_paper else ():
        solvers[name] = train_solver(
            robot, study.anfis.model_copy(update=changes | {"epochs": None}), study.seed
        )
    whole = {name: held_out(each, study.targets, study.seed) for name, each in solvers.items()}
    patch = {name: _on_patch(each, study.patch) for name, each in solvers.items()} if study.patch else {}

    ours, arm = whole[exhibits.OURS], solver.arm
    refinements = {
        "ANFIS": refine(arm, ours.targets, ours.joints, SOLVED),
        "The middle of each range": refine(arm, ours.targets, (arm.lower + arm.upper) / 2, SOLVED),
    }
    around = _around(ours.targets, study.seed)
    answers = solver.solve(around)
    metrics: dict[str, float] = {
        "rules": solver.most_rules,
        "solved_rate": float(np.mean(refinements["ANFIS"].distances <= SOLVED)),
        "newton_steps": float(refinements["ANFIS"].steps.mean()),
        "false_reachable": int(
            (answers.reachable & (np.hypot(answers.error, answers.angle_error) > SOLVED)).sum()
        ),
    }
    for name, prefix in zip(solvers, ("", "paper_"), strict=False):
        metrics[f"{prefix}rmse"] = float(whole[name].rmse.max())
        if patch:
            metrics[f"{prefix}patch_error"] = float(np.abs(patch[name].joint_errors).max())

    sections = [
        exhibits.accuracy(solvers, whole, patch),
        exhibits.workspace(solver, ours, around, answers.reachable),
        exhibits.refinement(refinements, SOLVED),
    ]
    if study.measured:
        errors = study.measured.tool_errors(robot, study.anfis, study.seed, study.targets)
        metrics["measured_gain"] = float(
            np.median(errors["Nominal closed form"]) / np.median(errors["ANFIS alone"])
        )
        sections.append(exhibits.misaligned(study.measured, errors))
    summary = (
        f"ANFIS, a neuro-fuzzy model with {solver.most_rules} rules, is within {metrics['rmse']:.2g} rad "
        f"RMS of the exact solution on {robot.name}. Refined, {metrics['solved_rate']:.2%} of "
        f"{len(ours.targets):,} targets are within 1 µm."
    )
    shown_in = {"false_reachable": 1, "solved_rate": 2, "newton_steps": 2, "measured_gain": 3}
    notes = {name: Note("", sections[shown_in.get(name, 0)].title) for name in metrics}
    return Outcome(summary, metrics, [*sections, exhibits.rules(solver)], notes=notes)


def _on_patch(solver: IkSolver, ranges: dict[str, tuple[float, float]]) -> Guesses:
    sides = [
        np.linspace(*ranges[name], PATCH_SIDE) if number < 2 else [np.mean(ranges[name])]
        for number, name in enumerate(solver.coordinates)
    ]
    scored = guesses(solver, np.column_stack([axis.ravel() for axis in np.meshgrid(*sides, indexing="ij")]))
    if not len(scored.targets):
        raise InputError("the arm reaches no point of the patch", key=("patch",))
    return scored


def _around(reached: np.ndarray, seed: int) -> np.ndarray:
    """As many targets again, anywhere in a box a little larger than the workspace."""
    spare = 0.1 * np.ptp(reached, axis=0)
    rng = stream(seed, 0, "ik/around")
    return rng.uniform(reached.min(axis=0) - spare, reached.max(axis=0) + spare, reached.shape)
