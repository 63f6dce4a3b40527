"""Every sensor fault in the closed loop, at three times the smallest size on the detectability map."""

from collections import Counter

import pytest

from bench.core.seeds import stream
from bench.experiments.base import Context
from bench.experiments.detectability import Detectability
from bench.experiments.detectability.search import Target
from bench.experiments.motion.monitoring import Watch, calibrated
from bench.experiments.scoring import match

SECONDS_TO_NAME_IT = 9


def cells(setup, signals, kinds):
    return setup.model_copy(update={"signals": signals, "kinds": kinds}).run(Context()).details["cells"]


def verdicts(robot, seed, trials, repeats):
    """Each case's map cell, and what the monitor made of it in an episode that the map did not use."""
    plant = {"tool_mass": 1, "tool_center": (0.03, 0.02, -0.05)}
    setup = Detectability(robot=robot, seed=seed, plant=plant, trials=trials, episodes=4)
    stage, rng = setup.stage(seed), stream(seed, 0, "starts")
    model = calibrated(stage, setup.monitor)
    cases = cells(setup, ["position", "velocity"], None)
    cases += cells(setup, ["effort", "wrench"], ["bias", "gain", "stuck"])
    for index, cell in enumerate(cases * repeats, start=100):
        if cell.size is None:
            yield cell, None
            continue
        start = round(rng.uniform(5, 7), 2)
        fault = Target(cell.signal, cell.joint, cell.kind, cell.size).fault(3 * cell.size)
        watch = Watch(stage, model, start + SECONDS_TO_NAME_IT, [fault.model_copy(update={"start": start})])
        episode = watch(index)
        yield cell, match(episode.findings, episode.events).verdicts[0]


@pytest.mark.acceptance
@pytest.mark.parametrize("robot", ["scara", "puma560"])
def test_every_fault_is_isolated_and_named(robot, size):
    if robot != "scara" and size(True, False):
        pytest.skip("the PUMA's map takes half a minute: use --full")
    results = list(verdicts(robot, 11, size(20, 40), size(2, 5)))
    assert (
        max(3 * cell.size for cell, _ in results if (cell.signal, cell.kind) == ("position", "bias")) <= 3e-3
    )
    wrong = Counter(
        (cell.joint, cell.signal, cell.kind, verdict and verdict.finding and verdict.finding.kind)
        for cell, verdict in results
        if not (verdict and verdict.identified)
    )
    isolated = sum(bool(verdict and verdict.isolated) for _, verdict in results) / len(results)
    named = 1 - wrong.total() / len(results)
    print(f"{robot}: {len(results)} cases, {isolated:.1%} isolated, {named:.1%} named")
    assert isolated >= 0.98, wrong
    assert named >= 0.95, wrong
