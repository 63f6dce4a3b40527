"""`bench align` on arms whose URDF text is perturbed, and placed by Pinocchio's own parser."""

import re
from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest

from bench.api.align import align
from bench.api.ik import ik_solve, ik_train
from bench.api.run import run
from bench.motion.alignment.linkage import Linkage
from bench.robots import load_robot
from bench.robots.chain import chain_of
from bench.robots.kinematics import forward
from bench.robots.urdf_text import with_name

BASE = pin.SE3(pin.rpy.rpyToMatrix(2.0, -0.7, 1.0), np.array([2.0, -1.5, 0.8]))
POINT = np.array([0.04, -0.06, 0.15])


def frames(urdf, link, joints, q):
    model = pin.buildModelFromXML(urdf)
    data, at, found = model.createData(), [model.joints[model.getJointId(name)].idx_q for name in joints], []
    for pose in q:
        whole = pin.neutral(model)
        whole[at] = pose
        pin.framesForwardKinematics(model, data, whole)
        found.append(data.oMf[model.getFrameId(link)].homogeneous)
    return np.array(found)


class Built:
    """An arm with known joint zeros, and every origin off by about `spread`, in m and rad."""

    def __init__(self, robot, spread=5e-4):
        self.robot, self.rng = robot, np.random.default_rng(3)
        self.zeros = self.rng.normal(0, 0.01, len(robot.joints))

        def nudged(match):
            values = np.array(match[2].split(), float) + self.rng.normal(0, spread, 3)
            return f'{match[1]}="{" ".join(map(str, values))}"'

        self.urdf = re.sub(
            r"<origin[^>]*>",
            lambda tag: re.sub(r'(xyz|rpy)="([^"]*)"', nudged, tag[0]),
            with_name(robot.urdf, "built"),
        )

    def poses(self, count):
        return self.rng.uniform(self.robot.lower, self.robot.upper, (count, len(self.zeros)))

    def frames(self, q):
        tips = frames(self.urdf, self.robot.tip, self.robot.joints, q + self.zeros)
        return BASE.homogeneous @ tips @ pin.SE3(pin.rpy.rpyToMatrix(1.0, 0.5, -2.0), POINT).homogeneous

    def points(self, q, noise=0.0):
        return self.rng.normal(self.frames(q)[:, :3, 3], noise)

    def write(self, q, measured, columns="x,y,z"):
        header = ",".join([*(f"{name}.position" for name in self.robot.joints), columns])
        np.savetxt("points.csv", np.hstack([q, measured]), delimiter=",", header=header, comments="")
        return "points.csv"

    def error_of(self, urdf):
        """The RMS error of a corrected URDF at new poses."""
        q = self.poses(200)
        gaps = frames(urdf, "measured", self.robot.joints, q)[:, :3, 3] - self.points(q)
        return np.sqrt(np.mean(np.sum(gaps**2, axis=1)))


@pytest.fixture
def puma(cli):
    return Built(load_robot("puma560"))


def test_the_slopes_are_those_of_finite_differences():
    chain, rng = chain_of(load_robot("scara")), np.random.default_rng(0)
    every, q = np.ones((5, 6), dtype=bool), rng.normal(size=(4, 3))
    linkage = Linkage.of(chain).moved(every, rng.normal(0, 0.3, 30))
    placed, twists = linkage.place(q, every)
    assert forward(linkage.fitted_chain(), q)[0] == pytest.approx(placed[:, :3, 3])
    for column, step in enumerate(1e-7 * np.eye(30)):
        moved = linkage.moved(every, step).place(q, every)[0]
        assert (moved - placed)[:, :3, 3] / 1e-7 == pytest.approx(twists[:, :3, column], abs=1e-5)


@pytest.mark.parametrize(
    "name", ["erd__ur5_robot", "erd__panda", "ros-industrial__irb2400", "oems__open_manipulator"]
)
def test_100_points_predict_new_poses_to_a_tenth_of_a_millimetre(cli, data, name):
    file = data / f"urdf/plain/{name}.urdf"
    arm = Built(load_robot(file))
    q = arm.poses(100)
    points = arm.points(q, 5e-5)
    points[[4, 50, 77]] += [[0.003, 0, 0], [0, 0.4, 0], [1e4, 0, 1e3]]
    done = cli("align", arm.write(q, points), "--robot", file, "--out", "new.urdf", "--json").json
    assert arm.error_of(Path("new.urdf").read_text()) < 5e-5
    assert done["wild_rows"] == [5, 51, 78]
    assert done["error_before"] > 1e-3 and done["error_after"] == pytest.approx(5e-5 * np.sqrt(3), rel=0.2)


def test_zeros_are_exact_where_the_links_are_and_the_end_ones_are_not_claimed(cli):
    arm = Built(load_robot("puma560"), spread=0)
    q = arm.poses(30)
    found = align(arm.write(q, arm.points(q)), "puma560", report="report")
    first, *middle, last = found.joint_zero.values()
    assert (first, last) == (None, None) and middle == pytest.approx(arm.zeros[1:-1], abs=1e-6)
    assert "The zero of waist cannot be told from the base's placement." in found.confounded
    assert "cannot be told from" in Path("report/report.html").read_text()


def test_a_link_that_is_too_long_is_named(cli):
    arm = Built(load_robot("puma560"), spread=0)
    arm.urdf = arm.urdf.replace('"0.4318 ', '"0.4338 ')
    q = arm.poses(100)
    link = max(
        align(arm.write(q, arm.points(q, 5e-5)), "puma560").links, key=lambda link: link.value / link.interval
    )
    assert (link.joint, link.part) == ("elbow", "shift along x")
    assert link.value == pytest.approx(0.002, abs=1.5 * link.interval) and link.interval < 1e-4


@pytest.mark.acceptance
def test_the_error_bars_of_links_base_and_tool_cover_the_truth(cli, size):
    arm = Built(load_robot("puma560"), spread=0)
    arm.urdf = arm.urdf.replace('"0.4318 ', '"0.4338 ')
    arm.zeros[[0, -1]] = 0  # or they would be counted in the base and the tool
    covered = {"links": [], "base": [], "tool": []}
    for _ in range(size(10, 200)):
        q = arm.poses(100)
        found = align(arm.write(q, arm.points(q, 5e-5)), "puma560")
        for link in found.links:
            truth = 0.002 * ((link.joint, link.part) == ("elbow", "shift along x"))
            covered["links"].append(abs(link.value - truth) <= link.interval)
        for name, truth in (("base", BASE.translation), ("tool", POINT)):
            placed = getattr(found, name)
            covered[name] += list(np.abs(placed.xyz - truth) <= placed.xyz_interval)
    print(rates := {name: np.mean(each) for name, each in covered.items()})
    assert min(rates.values()) >= 0.9


def test_measured_orientations_are_fitted_too(puma):
    q = puma.poses(40)
    poses = np.array([pin.SE3ToXYZQUAT(pin.SE3(frame)) for frame in puma.frames(q)])
    found = align(puma.write(q, poses, "x,y,z,qx,qy,qz,qw"), "puma560")
    new = puma.poses(20)
    assert frames(found.urdf, "measured", puma.robot.joints, new) == pytest.approx(puma.frames(new), abs=1e-6)


def test_a_corrected_urdf_can_be_aligned_again_and_no_other_file_is_replaced(cli, puma):
    q = puma.poses(60)
    file = puma.write(q, puma.points(q, 5e-5))
    align(file, "puma560", out="first.urdf")
    again = align(file, "first.urdf", out="second.urdf")
    assert again.error_before < 1.2e-4 and puma.error_of(again.urdf) < 1e-4
    Path("mine.urdf").write_text("mine")
    for out, code in (("mine.urdf", 2), (file, 2), ("first.urdf", 0)):
        assert cli("align", file, "--robot", "puma560", "--out", out).code == code
    assert Path("mine.urdf").read_text() == "mine"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda q, at: (q[:2], at(q[:2])), "too few poses"),
        (lambda q, at: (q[:12], at(q[:12])), "too few poses"),
        (lambda q, at: (q[:10].repeat(6, axis=0), at(q[:10].repeat(6, axis=0))), "10 different poses"),
        (lambda q, at: (q * (1, 1, 1, 1e-4, 1, 1), at(q * (1, 1, 1, 0, 1, 1))), "wrist_roll never moves"),
        (lambda q, at: (q[:, [0] * 6] / 4, at(q[:, [0] * 6] / 4)), "each on its own"),
        (lambda q, at: (q, 1000 * at(q)), "'x [mm]'"),
        (lambda q, at: (np.degrees(q), at(q)), "'waist.position [deg]'"),
        (lambda q, at: (q, at(q * (1, 1, -1, 1, 1, 1))), "'elbow' ran the other way"),
        (lambda q, at: (q, at(q) * (1, -1, 1)), "do not fit"),
        (lambda q, at: (q, np.roll(at(q), 1, axis=0)), "do not fit"),
    ],
)
def test_useless_measurements_exit_2_with_the_cause(cli, puma, spoil, cause):
    done = cli(
        "align", puma.write(*spoil(puma.poses(60), puma.points)), "--robot", "puma560", "--out", "new.urdf"
    )
    assert (done.code, cause in done.err, Path("new.urdf").exists()) == (2, True, False), done.err


def test_pairs_of_any_tool_point_make_a_model_that_places_it(puma):
    q = puma.poses(100)
    ik_train("puma560", "arm.model", pairs=puma.write(q, puma.points(q, 5e-5)), rules=9)
    targets = puma.points(0.8 * puma.poses(100))
    answers = ik_solve(targets, "arm.model")
    assert answers.reachable.all() and np.abs(puma.points(answers.joints) - targets).max() < 2e-4


@pytest.mark.acceptance
def test_the_built_in_scenario_passes_and_its_error_bars_cover_the_truth(size):
    result = run("puma560_alignment", settings={"arms": size(20, 500), "targets": 100}, jobs=1).scenarios[0]
    assert result.passed, result.failures
    assert result.metrics["coverage"] < size(1.01, 0.99) and result.metrics["error_before"] > 0.005
