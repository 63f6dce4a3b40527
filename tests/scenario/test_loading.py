import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bench
from bench.core.bounds import Bounds
from bench.core.errors import InputError
from bench.core.yamlfile import read_document
from bench.scenario.loading import load_scenario
from bench.scenario.sources import built_in


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("sweeep: {}", "step.yaml:11: sweeep: unknown key 'sweeep'; did you mean 'sweep'?"),
        (
            "  detection_dela: {max: 1}",
            "step.yaml:11: expect.detection_dela: unknown metric 'detection_dela'; did",
        ),
        ("  tool_error: {}", "step.yaml:11: expect.tool_error: give 'min', 'max' or both"),
        ("  tool_error: {min: 2, max: 1}", "is above 'max'"),
        ("sweep:\n  rate: [100]\n  faults.0.start: [1, 9]", "step.yaml:13: sweep.faults.0.start: with 9"),
        (
            "sweep:\n  faults.0.sise: [1]",
            "step.yaml:12: sweep.faults.0.sise: with 1, faults.0.sise: unknown key",
        ),
        ("sweep:\n  faults.3.size: [1]", "there is no item 3"),
        ("sweep:\n  rate: []", "step.yaml:12: sweep.rate: give at least one value"),
        (
            f"sweep: {{seed: {list(range(101))}, rate: {list(range(100, 201))}}}",
            "10,201 points; the limit is 10,000",
        ),
        ("rank: {metrics: [tool_error]}", "nothing to rank"),
        ("sweep: {seed: [1, 2]}\nrank: {metrics: [tool]}", "step.yaml:12: rank.metrics: unknown metric"),
    ],
)
def test_a_mistake_exits_2_with_its_line(cli, scenario, more, message):
    done = cli("validate", scenario(more), "--json")
    assert done.code == 2
    assert message in done.err
    assert message in done.json["error"]


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("durration=3", "with --set durration: unknown key 'durration'; did you mean 'duration'?"),
        ("faults.0.joints=[elbo]", "did you mean 'elbow'?"),
        ("faults.size=1", "give an item's number first"),
        ("duration", "expected KEY=VALUE"),
        ("duration=[", "not valid YAML"),
    ],
)
def test_a_wrong_override_is_blamed_rather_than_the_file(cli, scenario, assignment, message):
    done = cli("validate", scenario(), "--set", assignment)
    assert done.code == 2
    assert message in done.err
    assert "--set" in done.err


def test_an_override_replaces_a_swept_key(scenario):
    path = scenario("sweep: {faults.0.size: [0.001, 0.002], rate: [100, 200, 500]}")
    assert len(load_scenario(path).points) == 6
    points = load_scenario(path, {"faults[0].size": 0.5}).points
    assert [(point.experiment.rate, point.experiment.faults[0].size) for point in points] == [
        (100, 0.5),
        (200, 0.5),
        (500, 0.5),
    ]


def test_a_folder_yields_its_scenarios_but_not_profiles(tmp_path, scenario):
    scenario(name="a.yaml"), scenario(name="more/b.YML")
    (tmp_path / "profile.yaml").write_text("version: 1\nrobot: scara\neffort_unit: A")
    assert [found.name for found in bench.validate(tmp_path)] == ["a", "b"]
    (tmp_path / "c.yaml").write_text("version: 1\nknid: motion\nrobot: scara")
    with pytest.raises(InputError, match=r"c\.yaml"):
        bench.validate(tmp_path)


def test_nothing_to_run_is_no_pass(cli, tmp_path):
    assert cli("run", tmp_path).code == 2
    assert "did you mean 'scara_sensor_faults'" in cli("run", "scara_sensor_fault").err


def test_bounds_forgive_rounding_but_not_a_missing_value():
    assert Bounds(max=0.03).admits(4.03 - 4)
    assert not Bounds(max=0.03).admits(0.0300001)
    assert not Bounds(max=0).admits(1e-300)
    assert not any(Bounds(min=0).admits(value) for value in (None, float("nan"), float("inf")))


def test_the_schema_admits_what_is_built_in_and_spots_a_typo(scenario):
    validator = jsonschema.Draft202012Validator(bench.schema())
    for path in built_in().values():
        validator.validate(read_document(path).data)
    data = read_document(scenario()).data
    assert validator.is_valid(data)
    data["faults"][0]["sise"] = 1
    assert not validator.is_valid(data)


def keys_in(data, key=()):
    children = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    for step, child in children:
        yield ".".join(map(str, (*key, step)))
        yield from keys_in(child, (*key, step))


LEAVES = st.sampled_from(
    [None, True, 0, -1, 1, 3, 1e-300, 1e300, 10**30, float("nan"), "", "x", "elbow", "\0", "é" * 300]
)
VALUES = (
    LEAVES | st.lists(LEAVES, max_size=3) | st.dictionaries(st.sampled_from(["kind", "min", "x", 1]), LEAVES)
)


@pytest.mark.parametrize("name", built_in())
@settings(max_examples=60)
@given(data=st.data())
def test_any_value_anywhere_is_accepted_or_refused_with_its_place(name, data):
    path = built_in()[name]
    fields = type(load_scenario(path).experiment).model_fields
    key = data.draw(st.sampled_from([*keys_in(read_document(path).data), *fields]))
    try:
        load_scenario(path, {key: data.draw(VALUES)})
    except InputError as error:
        assert error.where


@pytest.mark.parametrize("name", built_in())
def test_names_in_capitals_and_a_quoted_version_mean_the_same(name):
    path = built_in()[name]
    clean = load_scenario(path).experiment
    typed = load_scenario(
        path,
        {"version": str(clean.version), "kind": clean.kind.upper(), "robot": clean.robot.upper()}
        if hasattr(clean, "robot")
        else {"kind": clean.kind.title()},
    )
    assert typed.experiment == clean
