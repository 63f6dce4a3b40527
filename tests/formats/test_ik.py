from pathlib import Path

import pytest

from bench.api.ik import ik_solve
from bench.robots import load_robot
from bench.robots.chain import chain_of
from bench.robots.kinematics import forward

SAMPLES = Path(__file__).parent / "v1"


def test_a_version_1_model_still_solves_a_version_1_targets_file():
    for refine, tolerance in ((False, 0.02), (True, 1e-5)):
        answers = ik_solve(SAMPLES / "ik_targets.csv", SAMPLES / "ik_planar2.model", refine=refine)
        assert answers.reachable.tolist() == [True, False]
        assert answers.joints[0] == pytest.approx([0.5, 1.0], abs=tolerance)


def test_a_version_2_model_places_its_measured_point_with_all_joints():
    """It was fitted to a point 0.1 m along the tool's z axis of a perfect PUMA 560."""
    answers = ik_solve([0.4, 0.1, 0.2, 0, 1, 0, 0], SAMPLES.with_name("v2") / "ik_puma560.model")
    wrist_centre = forward(chain_of(load_robot("puma560")), answers.joints[0])[0]
    assert wrist_centre == pytest.approx([0.4, 0.1, 0.3], abs=1e-5)
