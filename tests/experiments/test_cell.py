import numpy as np
import pytest

from bench.core.files import shipped
from bench.core.samples import concatenate
from bench.core.settings import parse
from bench.experiments.capillary.cell import Cell
from bench.faults import parse_fault
from bench.sim.capillary.settings import CellSettings, Physics, Plate


def cell(*faults, tubes=3, occupied=0, rack=0.0):
    plate = Plate(tubes=tubes, stray_share=0, occupied=occupied, rack_offset={"min": rack, "max": rack})
    return Cell(plate, Physics(), seed=4, faults=tuple(map(parse_fault, faults)))


def pick(running, *decision):
    measured, _ = running.advance()
    assert running.waiting
    running.act(*decision)
    return measured, running.run.attempts[-1]


def test_a_true_plate_is_picked_across_the_end_of_a_row():
    with cell(tubes=14) as running:
        while not running.done:
            pick(running, "continue")
    assert sorted(attempt.well for attempt in running.run.attempts) == list(range(14))
    assert {attempt.truth for attempt in running.run.attempts} == {"normal"}
    assert max(attempt.offset for attempt in running.run.attempts) < 2e-4


def test_any_cutting_into_blocks_gives_the_same_samples():
    with cell(rack=0.0025) as whole, cell(rack=0.0025) as cut:
        expected, blocks = whole.advance()[0], []
        while not cut.waiting:
            blocks.append(cut.advance(37)[0])
    np.testing.assert_array_equal(concatenate(blocks).wrench, expected.wrench)
    np.testing.assert_array_equal(concatenate(blocks).position, expected.position)


@pytest.mark.parametrize(
    ("fault", "offset"),
    [
        ("{kind: bias, signal: position, joints: [shoulder], size: 6e-3}", 6e-3 * np.hypot(0.42, 0.05)),
        ("{kind: joint_zero, joints: [elbow], size: 8e-3}", 8e-3 * 0.3),
        ("{kind: tool, axes: [x], size: 2e-3}", 2e-3),
    ],
)
def test_encoder_faults_and_misalignments_move_the_pick(fault, offset):
    with cell(fault) as running:
        _, attempt = pick(running, "stop")
    assert attempt.truth == "small_offset"
    assert attempt.offset == pytest.approx(offset, abs=1.5e-4)


def test_a_correction_is_in_the_cells_axes():
    with cell("{kind: base, axes: [y], size: 2.5e-3}") as running:
        assert pick(running, "retry", 0.0, -0.0025)[1].truth == "small_offset"
        assert pick(running, "continue")[1].truth == "normal"


def test_a_wrench_fault_can_be_injected_and_cleared():
    with cell() as running:
        running.inject(parse_fault("{kind: bias, signal: wrench, axes: [fz], size: 7}"))
        measured, true = running.advance(100)
        assert (measured.wrench - true.wrench)[:, 2].mean() == pytest.approx(7, abs=0.02)
        running.clear_faults()
        assert running.advance(100)[0].wrench[:, 2].mean() == pytest.approx(-0.08 * 9.81, abs=0.02)


def test_a_left_over_tube_stays_until_the_cell_stops():
    with cell(tubes=12, occupied=1) as running:
        while pick(running, "continue")[1].truth != "occupied":
            pass
        assert pick(running, "stop")[1].truth == "occupied"
        assert pick(running, "skip")[1].truth == "normal"
        assert pick(running, "stop")[1].truth == "occupied"  # it skipped a tube that it was holding


def test_the_wrench_carries_the_grippers_weight_and_inertia():
    plate = Plate(tubes=1, stray_share=0, occupied=0, rack_offset={"min": 0.015, "max": 0.015})
    with Cell(plate, Physics(), cell=CellSettings(gripper_mass=0.5, stroke_time=0.7)) as running:
        true = running.advance()[1]
    acceleration = np.diff(true.velocity[:, 2]) * 1000
    assert np.abs(acceleration).max() > 5
    assert true.wrench[1:, 2] == pytest.approx(-0.5 * (9.81 + acceleration), abs=1e-6)


def test_a_users_gripper_long_stiff_tubes_and_a_slow_stroke(tmp_path):
    text = (shipped("urdf") / "capillary_gripper.urdf").read_text()
    (tmp_path / "own.urdf").write_text(text.replace('"0 0 -0.06"', '"0 0 -0.09"').replace('"12"', '"4"'))
    keys = {"gripper": "own.urdf", "stroke_time": 1.5, "tube": {"length": 0.05, "stiffness": [0.015, 0.02]}}
    own = parse(CellSettings, keys, tmp_path)
    plate = Plate(tubes=1, stray_share=0, occupied=0, rack_offset={"min": 0.0025, "max": 0.0025})
    with Cell(plate, Physics(), cell=own) as running:
        measured, attempt = pick(running, "retry")
    assert attempt.truth == "small_offset"
    push = measured.wrench[measured.position[:, 2].argmin()] - measured.wrench[:50].mean(axis=0)
    assert push[2] == pytest.approx(4 + 1750 * 0.0076, rel=0.05)
    lever = np.array([-push[4] - 0.09 * push[0], push[3] - 0.09 * push[1]]) / push[2]
    assert np.linalg.norm(lever) == pytest.approx(0.0025, abs=4e-4)
