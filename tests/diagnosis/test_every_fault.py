"""Every sensor fault and each mechanical change in the closed loop, at 3 and 10 times its smallest size.

A case counts only if its episode holds no false alarm. The smallest sizes come from other episodes.
"""

from bisect import bisect_left
from collections import Counter
from itertools import product
from typing import NamedTuple

import numpy as np
import pytest

from bench.core.seeds import stream
from bench.experiments.base import Context
from bench.experiments.boundary import Ladder
from bench.experiments.detectability import Detectability
from bench.experiments.motion.monitoring import Watch, monitor_model
from bench.experiments.scoring import match
from bench.faults import KINDS

MECHANICAL = ("friction", "torque_loss", "gear_backlash", "push")
SECONDS_TO_NAME_IT = 9.5
FACTORS = (3, 10)


class Trial(NamedTuple):
    keys: dict
    size: float
    index: int
    start: float
    findings: list
    isolated: bool
    named: bool


class Bench:
    def __init__(self, robot, seed, trials):
        plant = {"tool_mass": 1, "tool_center": (0.03, 0.02, -0.05)}
        self.setup = Detectability(robot=robot, seed=seed, plant=plant, trials=trials, episodes=4)
        self.stage = self.setup.stage(seed)
        self.model = monitor_model(self.stage, self.setup.monitor)

    def attempt(self, keys, size, index, seconds=SECONDS_TO_NAME_IT):
        start = round(stream(self.setup.seed, index, "starts").uniform(5, 7), 2)
        fault = KINDS.get(keys["kind"])(**keys, size=size, start=start)
        episode = Watch(self.stage, self.model, start + seconds, [fault]).run(index, pictures=False)
        scored = match(episode.findings, episode.events)
        found, clean = scored.faults[0], len(episode.findings) == 1 and not scored.false_alarms
        return Trial(
            keys, size, index, start, episode.findings, clean and found.isolated, clean and found.identified
        )

    def sensor_cases(self, **choices):
        """The keys and the smallest size of each cell of the detectability map."""
        for cell in self.setup.model_copy(update=choices).run(Context()).details["cells"]:
            channel = {"axes" if cell.signal == "wrench" else "joints": [cell.joint]}
            yield {"kind": cell.kind, "signal": cell.signal, **channel}, cell.size

    def mechanical_cases(self, kinds=MECHANICAL):
        """The same for changes to the arm: the smallest size that is noticed within 5 s in three episodes."""
        for case in (case for kind in kinds for case in KINDS.get(kind).cases(self.stage.rig.nominal, ())):
            sizes = Ladder.of_round_numbers(case.smallest, case.largest).values

            def noticed(size, keys=case.keys):
                return all(self.attempt(keys, size, index, seconds=5).findings for index in (50, 51, 52))

            place = bisect_left(sizes, True, key=noticed)
            yield case.keys, sizes[place] if place < len(sizes) else None

    def physical_reason(self, keys, size):
        """Why a case cannot be tried, if there is a reason."""
        if size is None and keys.get("signal") == "wrench" and keys["kind"] in ("gain", "delay"):
            return "the axis carries no load, or none that changes"
        if size and keys["kind"] == "delay" and size > SECONDS_TO_NAME_IT - 1:
            return "the signal has not come back by the episode's end, so it is the same as a stuck one"
        if size and keys["kind"] == "torque_loss" and size >= 1:
            return "a drive cannot lose more than all its torque"
        return None

    def trials(self, cases, repeats=1):
        """Each case's trials, and the count of those left out for each reason."""
        tried, left_out = [], Counter()
        sized = [(keys, smallest and factor * smallest) for keys, smallest in cases for factor in FACTORS]
        for index, (keys, size) in enumerate(sized * repeats, start=100):
            if reason := self.physical_reason(keys, size):
                left_out[reason] += 1
            else:
                tried.append(
                    self.attempt(keys, size, index) if size else Trial(keys, 0, index, 0, [], False, False)
                )
        return tried, left_out


def check(tried, left_out):
    isolated, named = (
        sum(getattr(each, key) for each in tried) / len(tried) for key in ("isolated", "named")
    )
    wrong = [
        (each.keys, each.size, [finding.kind for finding in each.findings])
        for each in tried
        if not each.named
    ]
    print(f"{len(tried)} cases, {isolated:.1%} isolated, {named:.1%} named; left out: {dict(left_out)}")
    assert isolated >= 0.98, wrong
    assert named >= 0.95, wrong


@pytest.mark.acceptance
@pytest.mark.parametrize("robot", ["scara", "puma560"])
def test_every_fault_is_isolated_and_named(robot, size):
    if robot != "scara" and size(True, False):
        pytest.skip("the PUMA's map takes minutes: use --full")
    bench = Bench(robot, seed=11, trials=size(3, 20))
    kinds = size({"kinds": ["bias", "delay", "noise"]}, {})
    cases = [*bench.sensor_cases(**kinds), *bench.mechanical_cases(size(MECHANICAL[:1], MECHANICAL))]
    steps = [
        smallest for keys, smallest in cases if (keys.get("signal"), keys["kind"]) == ("position", "bias")
    ]
    assert max(steps) <= 1e-3
    check(*bench.trials(cases, repeats=size(1, 3)))


@pytest.mark.acceptance
def test_backlash_is_named_with_its_width_on_five_arms(data, size):
    if size(True, False):
        pytest.skip("five calibrations take a minute: use --full")
    tried = []
    for robot in ("scara", "planar2", "planar3", "puma560", str(data / "urdf/plain/erd__ur5_robot.urdf")):
        bench = Bench(robot, seed=12, trials=1)
        for joint, width in product(bench.stage.rig.robot.joints, (0.003, 0.005, 0.01, 0.02, 0.04)):
            tried.append(bench.attempt({"kind": "gear_backlash", "joints": [joint]}, width, len(tried)))
    errors = [abs(each.findings[0].size[0] / each.size - 1) for each in tried if each.named]
    print(f"median error {np.median(errors):.1%}, {np.mean(np.less(errors, 0.3)):.1%} within 30%")
    check(tried, {})
    assert np.mean(np.less(errors, 0.3)) >= 0.9
