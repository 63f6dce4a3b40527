import json

import numpy as np
import pytest

from bench.core.errors import InputError
from bench.core.settings import parse
from bench.design.dimensions import Dimension, Template
from bench.experiments.base import Context
from bench.experiments.design import Design
from bench.robots import Robot, load_robot
from bench.robots.chain import chain_of
from bench.robots.kinematics import forward
from bench.robots.urdf import parse_urdf

FOREARM = {"joint": "forearm_to_tool0", "range": [0.5, 1]}


def study(**keys):
    design = parse(Design, {"robot": "planar2", "compare_kernels": False, **keys})
    design.check()
    return design.run(Context())


@pytest.mark.acceptance
@pytest.mark.parametrize(
    ("d2", "a3", "expected"),
    [
        (0.1, 0.005, [0.2278, 0.5572, 0.2536, 0.4889, 0.1228, 0.1315]),
        (0.14909, 0.02032, [0.2193, 0.5572, 0.2422, 0.4889, 0.1222, 0.1311]),
        (0.2, 0.055, [0.2079, 0.5572, 0.2276, 0.4889, 0.1209, 0.1302]),
    ],
)
def test_the_puma_reference_table(d2, a3, expected):
    dimensions = {
        "d2": {"joint": "shoulder", "values": [d2]},
        "a3": {"joint": "wrist_roll", "along": "x", "values": [-a3]},
    }
    outcome = study(robot="puma560", dimensions=dimensions, samples=2**17)
    np.testing.assert_allclose(
        [outcome.metrics[name] for name in outcome.standard_errors], expected, atol=1e-3
    )


@pytest.mark.acceptance
def test_the_two_link_optimum(cli):
    metrics = cli("run", "planar_design", "--set", "grid=601", "--json").json["scenarios"][0]["metrics"]
    assert metrics["first_dimension"] == pytest.approx(0.707)
    assert metrics["linear_velocity"] == pytest.approx(0.6506, abs=5e-5)


@pytest.mark.acceptance
def test_the_puma_study_reports_ties_and_kernels_and_writes_its_winner(cli, tmp_path, size):
    grid, designs = size(("[11, 11]", 121), ("[51, 21]", 1071))
    assert cli("run", "puma560_design", "--set", f"grid={grid}", "--out", "out").code == 0
    folder = tmp_path / "out/puma560_design"
    result = json.loads((folder / "result.json").read_text())
    assert len(result["ranking"]) == result["metrics"]["designs"] == designs
    assert result["constant_columns"] == ["angular_velocity", "torque"]
    assert result["winner"]["d2"] == 0.1
    assert result["metrics"]["tied_winners"] == result["methods"][0]["tied_for_first"] > 1
    assert result["methods"][0]["winner"] == result["ranking"][0]["name"]
    assert result["edges"]["d2"] == "lowest" and "d2 is at its lowest, 0.1 m" in result["summary"]
    assert all(row["name"].startswith("d2=0.1,") for row in result["ranking"] if row["wins"])
    page = (folder / "report.html").read_text()
    for title in (
        "contribution rate",
        "Stability of the similarity kernel",
        "Time against the number of rows",
    ):
        assert title in page
    again = cli("indices", folder / "winner.urdf", "--samples", 4096, "--json").json["indices"]
    assert again == pytest.approx({name: result["metrics"][name] for name in again}, abs=1e-7)
    assert len((folder / "ranking.csv").read_text().splitlines()) == designs + 1


def test_twists_are_those_of_modified_denavit_hartenberg_frames():
    joints, twists = ["shoulder", "elbow", "wrist_roll"], np.radians([-115, 55, -68])
    dimensions = {joint: Dimension(joint=joint, along="twist", values=[0]) for joint in joints}
    arm = Template(load_robot("puma560"), dimensions).arm(twists.tolist())
    position, total = np.zeros(3), 0.0
    for twist, a, d in zip(twists, (0, 0.4318, -0.02032), (0.14909, 0, 0.43307), strict=True):
        total += twist
        position += [a, -d * np.sin(total), d * np.cos(total)]
    np.testing.assert_allclose(forward(chain_of(arm), np.zeros(6))[0], position, atol=1e-12)


def test_only_the_origins_change_in_an_untidy_urdf():
    urdf = """<robot name='odd'><link name="a"/><link name="b"/><link name="c"/>
    <!-- <joint name="x&amp;y" type="fixed"><origin xyz="9 9 9"/></joint> -- old -->
    <transmission name="t"><joint name="x&amp;y"><origin xyz="8 8 8"/></joint></transmission>
    <joint type="continuous" note="a > b" name='x&amp;y'><parent link="a"/><child link="b"/></joint>
    <joint name="tool" type="fixed"><origin
        rpy='0 0 1' xyz = "0 3 4"></origin><parent link="b"/><child link="c"/></joint></robot>"""
    dimensions = {
        "lift": Dimension(joint="x&y", along="z", values=[0]),
        "arm": Dimension(joint="tool", values=[0]),
    }
    template = Template(Robot.from_urdf(urdf), dimensions)
    text = template.urdf([0.25, 10])
    assert text.splitlines()[:3] == urdf.splitlines()[:3]
    for robot in (Robot.from_urdf(text), template.arm([0.25, 10])):
        position, rotation = forward(chain_of(robot), [0])
        np.testing.assert_allclose(position, [0, 6, 8.25], atol=1e-12)
        assert rotation[0, 0] == pytest.approx(np.cos(1))


def test_every_joint_of_every_real_urdf_can_be_moved(data):
    for path in sorted((data / "urdf/plain").glob("*.urdf")):
        text = path.read_text()
        robot = Robot.from_urdf(text, list(parse_urdf(text).joints.values())[-1].child)
        joints = [joint.name for joint in robot.description.path(robot.tip)]
        template = Template(robot, {name: Dimension(joint=name, along="y", values=[0]) for name in joints})
        values = np.linspace(0.1, 0.2, len(joints)).tolist()
        written = chain_of(Robot.from_urdf(template.urdf(values), robot.tip))
        np.testing.assert_allclose(written.frames, chain_of(template.arm(values)).frames, atol=1e-12)
        assert not np.allclose(written.frames, chain_of(robot).frames)


def test_a_design_that_loses_an_axis_comes_last():
    outcome = study(dimensions={"l2": FOREARM | {"range": [0, 1]}}, indices=["linear_velocity"])
    assert outcome.details["ranking"][-1]["name"] == "l2=0"


def test_reach_and_volume_can_be_ranked_on_and_be_costs():
    keys = {"dimensions": {"l2": FOREARM}, "grid": 3, "indices": ["reach", "workspace_volume"]}
    assert study(**keys).metrics["reach"] == pytest.approx(2)
    assert study(**keys, ranking={"costs": keys["indices"]}).metrics["reach"] == pytest.approx(1.5)


LINKS = {"upper": {"joint": "elbow", "range": [0.5, 1.5]}, "fore": FOREARM | {"range": [0.3, 1.1]}}
ANALYTIC = {"indices": ["linear_velocity"], "norm": "frobenius", "measure": "workspace"}


def test_a_fixed_total_length_is_shared_in_the_analytic_ratio():
    outcome = study(dimensions=LINKS, grid=101, constraints={"upper + fore": {"equal": 1.707}}, **ANALYTIC)
    assert outcome.details["winner"] == pytest.approx({"upper": 1, "fore": 0.707})
    assert outcome.metrics["designs"] == 80  # the forearm's range admits upper arms of 0.61 to 1.40 m
    assert (outcome.metrics["on_edge"], outcome.details["binding_constraints"]) == (0, [])
    assert "edge" not in outcome.summary


@pytest.mark.parametrize("constraint", [{"reach": {"min": 1.9}}, {"2*fore - upper": {"min": 0.8}}])
def test_a_bound_rules_designs_out_and_is_named_when_it_holds_the_winner_back(constraint):
    dimensions = LINKS | {"upper": {"joint": "elbow", "values": [1]}}
    outcome = study(dimensions=dimensions, grid=9, constraints=constraint, **ANALYTIC)
    assert (outcome.metrics["designs"], outcome.details["winner"]["fore"]) == (3, 0.9)
    assert f"ruled out by {next(iter(constraint))} ≥" in outcome.summary


def test_a_reach_that_no_design_has_fails_the_study(cli):
    done = cli("run", "planar_design", "--set", "grid=3", "--set", "constraints={reach: {min: 3}}")
    assert (done.code, "No design has reach ≥ 3 m: it runs from 1.4 to 2 m" in done.out) == (1, True)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"constraints": {"reech": {"min": 1}}}, "constraints.reech: .*did you mean 'reach'"),
        ({"constraints": {"l + m": {"min": 1}}}, "unknown dimension 'm'"),
        ({"constraints": {"l +": {"min": 1}}}, "unknown dimension ''"),
        ({"constraints": {"l": {"min": 2}}}, "no design has l ≥ 2 m: it runs from 0.5 to 1 m"),
        ({"constraints": {"l": {"equal": 2}}}, "no design has l ≥ 0.5 m and ≤ 1 m"),
        ({"constraints": {"l": {}}}, "give min, max or both"),
        ({"constraints": {"reach": {"equal": 2}}}, "give min or max"),
        ({"dimensions": {"l": FOREARM | {"joint": "elbo"}}}, "dimensions.l.joint: .*did you mean 'elbow'"),
        ({"dimensions": {"l": FOREARM | {"joint": "shoulder"}}}, "no offset to scale"),
        ({"dimensions": {"l": FOREARM | {"values": [1]}}}, "either range or values"),
        ({"dimensions": {"l": FOREARM | {"range": [-1, 1]}}}, "cannot be negative"),
        ({"dimensions": {"l": FOREARM, "x": FOREARM | {"along": "x"}}}, "dimensions.x: another dimension"),
        ({"grid": [3, 3]}, "grid: give one number"),
        ({"dimensions": {"l": FOREARM, "m": FOREARM | {"joint": "elbow"}}, "grid": 9999}, "limit is 20,000"),
        ({"indices": ["reech"]}, "indices.0: .*did you mean 'reach'"),
        ({"ranking": {"costs": ["reach"]}}, "ranking.costs: unknown column"),
        ({"ranking": {"method": "kpca"}}, "ranking.method: unknown ranking method"),
    ],
)
def test_mistakes_are_named_before_anything_runs(keys, message):
    with pytest.raises(InputError, match=message):
        parse(Design, {"robot": "planar2", "dimensions": {"l": FOREARM}, **keys}).check()
