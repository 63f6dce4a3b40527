"""Global indices, design studies and ranking."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pinocchio
import roboticstoolbox
from sklearn.decomposition import PCA, KernelPCA
from sklearn.preprocessing import scale

from bench.core.tables import write_table
from bench.design.isotropy import local_indices
from bench.design.mobility import mobility_of
from bench.design.ranking import rank_rows
from bench.design.settings import RankingSettings
from bench.robots import Robot, load_robot
from bench.robots.chain import chain_of
from benchmarks.harness import Row, data_folder, time_call, time_command, time_process

Jacobians = Callable[[np.ndarray], np.ndarray]
COLUMNS = list("abcdef")

PLAIN_RANKING = """
import csv, json, sys
import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale
rows = list(csv.reader(open(sys.argv[1])))[1:]
scores = PCA(1).fit_transform(scale(np.array([row[1:] for row in rows], float)))[:, 0]
print(json.dumps([{"name": rows[at][0], "score": scores[at]} for at in np.argsort(-scores)]))
"""


def rows() -> Iterator[Row]:
    yield from _indices()
    with TemporaryDirectory() as folder:
        yield from _commands(Path(folder))
    yield from _rankings()


def six_indices(jacobians: Jacobians, q: np.ndarray) -> np.ndarray:
    """The baseline for an arm of six or more joints: batched NumPy SVD, shape (6, N)."""
    full = jacobians(q)
    statics = np.linalg.pinv(full.swapaxes(1, 2))
    first, second = np.indices((3, 3))
    layers = np.cross(full[:, 3:, np.minimum(first, second)], full[:, :3, np.maximum(first, second)], axis=1)
    matrices = (full[:, :3], full[:, 3:], statics[:, :3], statics[:, 3:], layers[:, 0], layers[:, 1])
    values = np.array([np.linalg.svd(matrix, compute_uv=False) for matrix in matrices])
    return values[..., -1] / values[..., 0]


def _pinocchio(robot: Robot) -> Jacobians:
    model = robot.pinocchio()
    state, tip = model.createData(), model.getFrameId(robot.tip)
    jacobian, axes = pinocchio.computeFrameJacobian, pinocchio.LOCAL_WORLD_ALIGNED
    return lambda q: np.array([jacobian(model, state, pose, tip, axes) for pose in q])


def _toolbox(robot: Robot) -> Jacobians:
    """The Toolbox's compiled Jacobian of an elementary transform sequence, its fastest."""
    steps = []
    for number, frame in enumerate(chain_of(robot).frames):
        steps += [roboticstoolbox.ET.Rz()] if number else []
        steps.append(roboticstoolbox.ET.SE3(np.vstack([frame.T, [0, 0, 0, 1]])))
    sequence = roboticstoolbox.ETS(steps)
    return lambda q: np.array([sequence.jacob0(pose) for pose in q])


def _indices() -> Iterator[Row]:
    puma = load_robot("puma560")
    cases = [(puma, 2**10, "Pinocchio", _pinocchio), (puma, 2**15, "Pinocchio", _pinocchio)]
    cases.append((puma, 2**15, "Robotics Toolbox", _toolbox))
    if data := data_folder():
        cases.append(
            (load_robot(data / "urdf/plain/erd__panda.urdf", "panda_hand"), 2**15, "Pinocchio", _pinocchio)
        )
    for robot, count, library, jacobians in cases:
        q = np.random.default_rng(0).uniform(robot.lower, robot.upper, (count, len(robot.joints)))
        ours = partial(local_indices, chain_of(robot), mobility_of(robot), q)
        theirs = partial(six_indices, jacobians(robot), q)
        np.testing.assert_allclose(ours()[:6].mean(axis=1), theirs().mean(axis=1), atol=1e-6)
        yield Row(
            "Six indices, a pose",
            "Python",
            f"{robot.name}, {count:,} poses",
            time_call(ours, 9, memory=True).per(count),
            f"{library} Jacobians, batched NumPy SVD",
            time_call(theirs, 2).per(count),
            "40×" if library == "Pinocchio" else "",
        )


def _commands(folder: Path) -> Iterator[Row]:
    for samples in (2**12, 2**22):
        measure = time_command("indices", "puma560", "--samples", samples)
        yield Row("Indices, reach and volume", "command", f"puma560, {samples:,} poses", measure)
    for designs, grid, goal in ((121, "[11, 11]", ""), (1071, "[51, 21]", "under 10 s")):
        measure = time_command("run", "puma560_design", "--set", f"grid={grid}", "--out", folder)
        yield Row(
            "Design study, with report",
            "command",
            f"{designs:,} designs, 4,096 poses each",
            measure,
            goal=goal,
        )
    for count in (100, 10_000, 100_000):
        names, values = _table(count)
        path = folder / "table.csv"
        write_table(
            path, ["name", *COLUMNS], ([name, *row] for name, row in zip(names, values.tolist(), strict=True))
        )
        yield Row(
            "Rank, with Pareto front, wins and other methods",
            "command",
            f"{count:,} rows",
            time_command("rank", path, "--json"),
            "scikit-learn script, PCA scores only",
            time_process(sys.executable, "-c", PLAIN_RANKING, path),
        )


def _rankings() -> Iterator[Row]:
    for count in (10_000, 100_000):
        names, values = _table(count)
        yield Row(
            "Rank, with Pareto front",
            "Python",
            f"{count:,} rows",
            time_call(partial(rank_rows, names, COLUMNS, values, RankingSettings(resamples=0)), memory=True),
            "scikit-learn PCA, NumPy front",
            time_call(partial(_plain_ranking, names, values), 1),
        )
    names, values = _table(1071)
    settings = RankingSettings(method="kpca-gaussian", parameter=3, resamples=0)
    yield Row(
        "Kernel PCA ranking",
        "Python",
        "1,071 rows",
        time_call(partial(rank_rows, names, COLUMNS, values, settings), memory=True),
        "scikit-learn KernelPCA, 6 components",
        time_call(lambda: KernelPCA(6, kernel="rbf", gamma=0.5 / 3**2).fit_transform(scale(values))),
    )


def _table(count: int) -> tuple[list[str], np.ndarray]:
    return [f"row {number}" for number in range(count)], np.random.default_rng(0).random(
        (count, len(COLUMNS))
    )


def _plain_ranking(names: list[str], values: np.ndarray) -> list[tuple[str, float, bool]]:
    scores = PCA(1).fit_transform(scale(values))[:, 0]
    front, left = np.zeros(len(values), dtype=bool), np.argsort(-values.sum(axis=1))
    while len(left):
        front[left[0]] = True
        left = left[(values[left] > values[left[0]]).any(axis=1)]
    return [(names[at], scores[at], front[at]) for at in np.argsort(-scores)]
