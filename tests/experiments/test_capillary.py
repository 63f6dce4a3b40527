from pathlib import Path

import pytest

from bench.core.errors import InputError
from bench.core.settings import parse
from bench.experiments.base import Context
from bench.experiments.capillary.cell import Attempt, PlateRun
from bench.experiments.capillary_recognition import CapillaryRecognition, unseen
from bench.experiments.capillary_recognition.study import PEAKS
from bench.experiments.capillary_recovery import CapillaryRecovery, scoring
from bench.scenario.loading import load_scenario

SCENARIOS = Path(__file__).parents[2] / "scenarios"


def built_in(name, **changes):
    experiment = load_scenario(SCENARIOS / f"{name}.yaml").points[0].experiment
    return parse(type(experiment), {**experiment.model_dump(), **changes})


@pytest.fixture(scope="module")
def recognition(size, tmp_path_factory):
    """The outcome on a seed that nothing was tuned on, and the recogniser that it trained."""
    folder = tmp_path_factory.mktemp("recognition")
    sizes = size(
        {"training": 200, "trials": 100, "repeats": 8, "boundary": 3e-4}, {}
    )  # too few for the edges
    outcome = built_in("capillary_recognition", seed=2024, record=True, **sizes).run(Context(folder))
    print(outcome.metrics)
    return outcome, folder / "recogniser.model"


@pytest.fixture
def recover(recognition):
    def run(plate, **changes):
        settings = {"model": recognition[1], "plates": 1, "compare_plates": 0, **changes}
        plate = {"stray_share": 0, "occupied": 0, "rack_offset": {"max": 0}, **plate}
        return built_in("capillary_recovery", plate=plate, **settings).run(Context())

    return run


@pytest.mark.acceptance
def test_median_peaks_lie_in_the_papers_bands(recognition):
    for label, (lowest, highest) in PEAKS.items():
        assert lowest <= recognition[0].metrics[f"peak_{label}"] <= highest


@pytest.mark.acceptance
def test_unseen_picks_are_recognised_and_located(recognition, size):
    metrics = recognition[0].metrics
    assert metrics["trials"] >= size(100, 1000)
    assert metrics["error_rate"] <= size(0.01, 0.005)  # one pick in a hundred is the smallest step
    assert metrics["failures_passed"] == 0
    assert metrics["offset_error"] <= 3e-4 < metrics["paper_offset_error"]
    assert metrics["paper_error_rate"] > 0.1


@pytest.mark.acceptance
def test_small_offsets_are_recovered(recognition, size):
    sizes = size({"plates": 1, "plate": {"tubes": 30}, "model": recognition[1]}, {})
    metrics = built_in("capillary_recovery", seed=2025, **sizes).run(Context()).metrics
    print(metrics)
    assert metrics["small_offsets"] >= size(8, 200)
    assert metrics["recovery_rate"] >= 0.99
    assert (metrics["occupied_stop_rate"], metrics["failures_passed"]) == (1, 0)
    assert metrics["saved_compared"] > max(metrics["saved_paper"], metrics["saved_no_recovery"])


def test_a_shifted_rack_costs_two_retries_and_no_more(recover):
    fates = recover({"tubes": 6, "rack_offset": {"min": 0.0025, "max": 0.0025}}).details["fates"]
    assert (fates["held on a retry"], fates["held at once"]) == (2, 4)


@pytest.mark.parametrize(
    "fault",
    [
        {"kind": "stuck", "signal": "wrench"},
        {"kind": "dropout", "signal": "wrench", "axes": ["fz"]},
        {"kind": "stuck", "signal": "position", "joints": ["lift"]},
    ],
)
def test_a_dead_sensor_passes_no_tube(recover, fault):
    outcome = recover({"tubes": 2}, faults=[fault])
    assert outcome.metrics["stops"] == 2 or outcome.incomplete
    assert not outcome.metrics["saved"]


def test_scoring_counts_stops_late_retries_and_passed_failures_against_the_cell():
    tubes = [
        [("small_offset", "retry"), ("normal", "continue")],
        [("small_offset", "retry"), ("normal", "stop")],
        [("small_offset", "retry")] * 3 + [("normal", "continue")],
        [("small_offset", "continue")],
        [("occupied", "skip")],
        [("occupied", "stop")],
    ]
    run = PlateRun(
        [Attempt(well, truth, 0, action) for well, tube in enumerate(tubes) for truth, action in tube]
    )
    metrics = scoring.outcome([run], {"paper": [], "no_recovery": []}, 0).metrics
    assert (metrics["small_offsets"], metrics["recovery_rate"], metrics["saved"]) == (4, 1 / 4, 2 / 6)
    assert (metrics["occupied_stop_rate"], metrics["failures_passed"], metrics["stops"]) == (0.5, 1, 2)


def test_a_stopped_pick_says_why(recover):
    (stop,) = recover({"tubes": 1, "occupied": 1}).details["stopped"]
    assert (stop["truth"], stop["reason"]) == ("occupied", "the last tube is still in the gripper")


def test_a_crash_sized_force_stops_the_cell(recover):
    crash = {"kind": "bias", "signal": "wrench", "axes": ["fx"], "size": 300, "start": 0.7, "end": 0.72}
    (stop,) = recover({"tubes": 1}, faults=[crash]).details["stopped"]
    assert "unlike any that was taught: its force reached" in stop["reason"]


def test_a_tilted_sensor_is_learnt_from_the_picks(recover):
    plate = {"tubes": 8, "stray_share": 1, "stray_offset": {"min": 0.002, "max": 0.003}}
    outcome = recover(plate, cell={"sensor_tilt": 0.03})
    assert outcome.details["fates"]["held on a retry"] >= 7


CHANGED_CELLS = [{"tube": {"stiffness": 0.95e-3}}, {"stroke_time": 0.7}, {"gripper_mass": 0.28}]


@pytest.mark.acceptance
@pytest.mark.parametrize("cell", [*CHANGED_CELLS, {"gripper_mass": 1, "stroke_time": 0.5}])
def test_no_failed_pick_passes_in_a_cell_that_was_not_trained_for(recover, size, cell):
    plate = {
        "tubes": size(6, 96),
        "stray_share": 1,
        "stray_offset": {"min": 0.001, "max": 0.006},
        "occupied": 1,
    }
    metrics = recover(plate, cell=cell, seed=2026).metrics
    print(cell, metrics)
    assert metrics["failures_passed"] == 0


@pytest.mark.acceptance
@pytest.mark.parametrize("cell", CHANGED_CELLS)
def test_a_changed_cell_is_recognised_when_trained_for(size, cell):
    if not size(False, True):
        pytest.skip("one wrong label in a hundred needs the full size to show")
    metrics = (
        built_in("capillary_recognition", seed=2027, cell=cell, trials=1000, repeats=5).run(Context()).metrics
    )
    print(cell, metrics)
    assert metrics["error_rate"] <= 0.01
    assert metrics["failures_passed"] == 0


def test_only_neighbours_near_their_boundary_are_forgiven():
    truths = {0.5: "normal", 1.1: "normal", 1.3: "small_offset", 2.0: "small_offset"}
    tested = [unseen.Tested(truth, distance / 1000, 0, None, None) for distance, truth in truths.items()]
    assert unseen.boundaries(tested) == {("normal", "small_offset"): pytest.approx(0.0012)}
    for label, allowance, rate in (("normal", 3e-4, 0.25), ("normal", 0, 0.5), ("large_offset", 3e-4, 1)):
        assert unseen.error_rate(tested, [unseen.Answer(label)] * 4, allowance) == rate


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        (CapillaryRecognition, {"faults": [{"kind": "payload", "size": 1}]}, "only wrench faults"),
        (CapillaryRecognition, {"offset": {"min": 0.003, "max": 0.001}}, "above max"),
        (CapillaryRecovery, {"faults": [{"kind": "joint_zero", "joints": ["wrist"], "size": 0.01}]}, "wrist"),
        (CapillaryRecovery, {"cell": {"tube": {"length": 30}}}, "from 0.015 to 0.1 m"),
        (CapillaryRecovery, {"cell": {"stroke_time": [1.2, 0.8]}}, r"\[low, high\]"),
        (
            CapillaryRecovery,
            {"cell": {"gripper": SCENARIOS.with_name("urdf") / "scara.urdf"}},
            "body and collet",
        ),
        (CapillaryRecovery, {"model": "absent.model"}, "cannot read"),
    ],
)
def test_mistakes_are_refused_before_running(kind, settings, message):
    with pytest.raises(InputError, match=message):
        parse(kind, {"kind": "capillary", **settings}).check()
