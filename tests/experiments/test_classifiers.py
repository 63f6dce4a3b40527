import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.api.run import run
from bench.core.errors import InputError
from bench.core.modelfile import open_model
from bench.diagnosis.protocol import load_model
from bench.experiments.classifiers.dataset import Rows
from bench.experiments.classifiers.settings import KnnSettings, SvmSettings
from bench.experiments.classifiers.training import Fold, judge_fold
from bench.experiments.motion import MotionSetup
from bench.faults import parse_fault

SMALL = {
    "data.samples_per_fault": 100,
    "folds": 2,
    "knn.most_neighbours": 10,
    "svm": {"particles": 4, "iterations": 2, "search_rows": 500, "fit_rows": 2000},
}
STAGE = MotionSetup(robot="scara").stage(77)


@pytest.fixture(scope="module")
def study(tmp_path_factory, size):
    """The result of the built-in scenario, and its folder."""
    folder = tmp_path_factory.mktemp("study")
    done = run("scara_classifiers", out=folder, settings=size(SMALL, {}), jobs=size(1, None))
    return done.scenarios[0], folder / "scara_classifiers"


@pytest.mark.acceptance
def test_both_classifiers_reach_99_percent_on_unseen_episodes(study, size):
    result, _ = study
    assert result.outcome.details["samples"] == size(7000, 63_000)
    assert len(result.outcome.details["classes"]) == 7
    assert min(result.metrics["knn_accuracy"], result.metrics["svm_accuracy"]) >= 0.99


@pytest.mark.acceptance
def test_they_do_so_for_other_seeds(size):
    for seed in size([2], range(2, 10)):
        settings = {**size(SMALL, {}), "compare": False}
        metrics = run("scara_classifiers", seed=seed, settings=settings, jobs=1).scenarios[0].metrics
        assert min(metrics["knn_accuracy"], metrics["svm_accuracy"]) >= 0.99


@pytest.fixture(scope="module")
def derived(tmp_path_factory, size):
    """The same with a velocity that is derived from the position."""
    folder = tmp_path_factory.mktemp("derived")
    settings = {**size(SMALL, {}), "compare": False, "sensors.velocity.source": "derived", "expect": {}}
    return run("scara_classifiers", out=folder, settings=settings, jobs=1).scenarios[
        0
    ], folder / "scara_classifiers"


@pytest.mark.acceptance
def test_both_reach_97_percent_on_a_derived_velocity(derived):
    assert min(derived[0].metrics["knn_accuracy"], derived[0].metrics["svm_accuracy"]) >= 0.97


@pytest.mark.acceptance
@pytest.mark.parametrize("method", ["knn", "svm"])
def test_trained_on_a_derived_velocity_they_need_position_alone_and_ignore_the_arms_reaction(
    derived, size, method
):
    stage = MotionSetup(robot="scara", sensors={"velocity": {"source": "derived"}}).stage(77)
    model = load_model(derived[1] / f"{method}.model")
    faulty = stage.simulate(1, 4, [parse_fault("kind: bias, joints: [shoulder], size: 0.02, start: 2")])
    monitor = model.monitor()
    (finding,) = [
        each for block in replace(faulty, velocity=None).split([7, 201, 202]) for each in monitor.feed(block)
    ]
    assert (finding.joints, finding.unit, finding.time) == (("shoulder",), "rad", pytest.approx(2.01))
    assert finding.size == pytest.approx([0.02], rel=0.1) and not monitor.problems
    assert model.monitor().feed(stage.simulate(0, size(60, 3600))) == []


def test_raw_features_only_look_good_when_samples_are_shuffled(study):
    metrics = study[0].metrics
    assert metrics["knn_accuracy_raw_shuffled"] > 0.9
    assert max(metrics["knn_accuracy_raw"], metrics["svm_accuracy_raw"]) < 0.35


def test_the_test_folds_labels_play_no_part_in_training():
    rng, episodes = np.random.default_rng(0), np.repeat(np.arange(24), 20)
    rows = Rows(rng.normal(size=(480, 3)) + (episodes % 3)[:, None], episodes % 3, episodes)
    fold = Fold("raw", "unseen", 0, np.flatnonzero(episodes < 6))
    scrambled = replace(rows, labels=np.where(episodes < 6, rng.integers(3, size=480), rows.labels))
    first, second = (
        judge_fold({"raw": each}, KnnSettings(), SvmSettings(), 0, fold) for each in (rows, scrambled)
    )
    assert first.swarm.history == second.swarm.history
    assert all((first.given[name] == second.given[name]).all() for name in first.given)
    assert len(first.truth) == 120


@pytest.mark.parametrize("method", ["knn", "svm"])
@pytest.mark.parametrize(("rate", "step"), [(100, 0.002), (100, -0.08), (1000, 0.005)])
def test_a_saved_classifier_monitors_a_motion_scenario(study, cli, tmp_path, method, rate, step):
    fault = {"kind": "bias", "joints": ["shoulder", "lift"], "size": step, "start": 2}
    scenario = {"kind": "motion", "robot": "scara", "seed": 5, "rate": rate, "duration": 4, "faults": [fault]}
    scenario["monitor"] = {"model": str(study[1] / f"{method}.model")}
    (tmp_path / "watch.yaml").write_text(json.dumps(scenario))
    metrics = run(tmp_path / "watch.yaml", jobs=1).scenarios[0].metrics
    assert (metrics["identification_rate"], metrics["detection_delay"], metrics["false_alarms"]) == (1, 0, 0)


@pytest.mark.acceptance
def test_a_saved_classifier_raises_no_false_alarm(study, size):
    healthy = STAGE.simulate(0, size(120, 3600))
    for method in ("knn", "svm"):
        monitor = load_model(study[1] / f"{method}.model").monitor()
        assert monitor.feed(healthy) == monitor.finish() == monitor.problems == []


@pytest.fixture(scope="module")
def eventful():
    specs = [
        "kind: bias, joints: [elbow], size: 0.004, start: 1, end: 3",
        "kind: noise, joints: [lift], size: 0.002, start: 2",
    ]
    return STAGE.simulate(1, 4, [parse_fault(spec) for spec in specs])


@given(cuts=st.lists(st.integers(0, 400), max_size=10).map(sorted))
def test_any_cutting_gives_the_same_findings_one_for_each_event(study, eventful, cuts):
    model = load_model(study[1] / "svm.model")
    monitor = model.monitor()
    findings = [finding for block in eventful.split(cuts) for finding in monitor.feed(block)]
    assert findings == monitor.findings == model.monitor().feed(eventful)
    assert [(round(each.time), each.joints) for each in findings] == [
        (1, ("elbow",)),
        (2, ("lift",)),
        (3, ("elbow",)),
    ]
    assert findings[0].size == pytest.approx([0.004], abs=2e-4)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda run: replace(run, velocity=None),
        lambda run: replace(run, velocity=0 * run.velocity),
        lambda run: run.take(slice(0, None, 4), slice(0)),
    ],
    ids=["no velocity", "zero velocity", "too slow"],
)
def test_a_stream_that_it_cannot_judge_is_never_healthy(study, eventful, spoil):
    monitor = load_model(study[1] / "knn.model").monitor()
    monitor.feed(spoil(eventful))
    monitor.finish()
    assert [problem.kind for problem in monitor.problems if problem.fatal] == ["unfit_stream"]


@pytest.mark.parametrize(
    ("method", "array"),
    [("svm", "classifier/weights"), ("knn", "classifier/labels"), ("knn", "healthy_step")],
)
def test_a_damaged_model_is_refused(study, tmp_path, method, array):
    with open_model(study[1] / f"{method}.model", "classifier", newest=2) as file:
        replace(file, arrays={**file.arrays, array: file.arrays[array][:-1]}).save(tmp_path / "damaged.model")
    with pytest.raises(InputError, match="damaged one"):
        load_model(tmp_path / "damaged.model")


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("data.largest_faults={elbow: 0.1, lif: 0.1}", "did you mean 'lift'"),
        ("folds=11", "at most 10"),
        ("data.samples_per_fault=1000000", "the limit is"),
    ],
)
def test_bad_settings_exit_2(cli, setting, cause):
    done = cli("validate", "scara_classifiers", "--set", setting)
    assert done.code == 2 and cause in done.err
