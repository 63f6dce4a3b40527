from pathlib import Path

import pytest

from bench.api.ik import ik_solve

SAMPLES = Path(__file__).parent / "v1"


def test_a_version_1_model_still_solves_a_version_1_targets_file():
    for refine, tolerance in ((False, 0.02), (True, 1e-5)):
        answers = ik_solve(SAMPLES / "ik_targets.csv", SAMPLES / "ik_planar2.model", refine=refine)
        assert answers.reachable.tolist() == [True, False]
        assert answers.joints[0] == pytest.approx([0.5, 1.0], abs=tolerance)
