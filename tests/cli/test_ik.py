import csv
from pathlib import Path

import numpy as np
import pytest

from bench.api.ik import ik_train
from bench.core.files import shipped
from bench.core.modelfile import ModelFile, open_model


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("ik") / "planar2.model"
    ik_train("planar2", path)
    return path


def planar(q, lengths=(1.0, 0.7)):
    points = np.exp(1j * np.cumsum(q, axis=-1)) @ lengths
    return np.column_stack([points.real, points.imag])


def solve(cli, model, text, *options):
    Path("targets.csv").write_text(text, encoding="utf-8", newline="")
    return cli("ik", "solve", "targets.csv", "--model", model, "--json", *options)


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n0.1,0.9\n3,0\n",
        "0.1,0.9\n3,0",
        "\ufeffname;Y;X\r\nnear;0,9;0,1\r\nfar;0;3\r\n",
        "Targets for cell 2\n\nx\ty\n1e-1\t0.9\n\n3\t0\n",
    ],
)
def test_targets_as_people_save_them(cli, model, text):
    done = solve(cli, model, text)
    near, far = done.json["solutions"]
    assert (done.code, near["reachable"], far["reachable"]) == (0, True, False)
    assert planar(near["joints"])[0] == pytest.approx([0.1, 0.9], abs=1e-8)
    assert far["error"] == pytest.approx(1.3)


def test_no_refine_gives_the_guess_with_its_error_and_out_writes_it(cli, model):
    (answer,) = solve(cli, model, "x,y\n1.6,0.5\n", "--no-refine", "--out", "answers.csv").json["solutions"]
    assert answer["error"] == pytest.approx(np.linalg.norm(planar(answer["joints"]) - (1.6, 0.5)))
    assert 1e-9 < answer["error"] < 1e-3
    (row,) = csv.DictReader(Path("answers.csv").read_text().splitlines())
    assert [float(row[name]) for name in ("x", "shoulder", "elbow")] == [1.6, *answer["joints"]]


@pytest.mark.acceptance
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n1,1\nnan,1\n", "targets.csv:3"),
        ("x,y\n1,\n", "empty"),
        ("x,y\n1e300,1\n", "beyond"),
        ("x,y,z\n1,1,0\n", "also has z"),
        ("x\n1\n", "lacks y"),
        ("1,1,0\n", "the file has 3"),
        ("x,y\n1,1\n1,1,1\n", "3 cells"),
        ("x,y\n", "no data rows"),
    ],
)
def test_bad_targets_exit_2(cli, model, text, cause):
    done = solve(cli, model, text)
    assert done.code == 2
    assert cause in done.err


@pytest.mark.acceptance
def test_a_model_of_another_kind_or_a_damaged_one_exits_2(cli, model):
    ModelFile("monitor", {}, {}).save(Path("other"))
    done = solve(cli, "other", "1,1\n")
    assert (done.code, "'monitor'" in done.err) == (2, True)
    with open_model(model, "ik") as good:
        damaged = [(good.meta | {key: junk}, good.arrays) for key in good.meta for junk in (7, ["x"])]
        for name, array in good.arrays.items():
            damaged += [(good.meta, good.arrays | {name: junk}) for junk in (array[1:], array * np.nan)]
        damaged.append((good.meta, good.arrays | {"frames": 0 * good.arrays["frames"]}))
    for meta, arrays in damaged:
        ModelFile("ik", meta, arrays).save(Path("damaged"))
        assert solve(cli, "damaged", "1,1\n").code == 2


@pytest.mark.acceptance
def test_fuzzed_targets_end_in_a_result_or_exit_2(cli, model, size):
    rng, codes = np.random.default_rng(0), set()
    for _ in range(size(60, 1500)):
        text = list("x,y\n0.1,0.9\n1.5,0.25\n-3,1e2\n")
        for at in rng.integers(len(text), size=2):
            text[at] = str(rng.choice([*',;"\n\t 9e-.xé', "", "inf", "9e99"]))
        codes.add(solve(cli, model, "".join(text)).code)
    assert codes == {0, 2}


def solve_puma(cli, text, *options):
    Path("targets.csv").write_text(text, encoding="utf-8")
    return cli("ik", "solve", "targets.csv", "--robot", "puma560", "--json", *options)


@pytest.mark.parametrize(
    "text",
    [
        "0.4,0.1,0.2,0,1,0,0\n",
        "QW;qx;qy;qz;x [mm];y (mm);z_mm;note\n0;0;1;0;400;100;200;first\n",
        "x,y,z,roll [deg],pitch [deg],yaw [deg]\n0.4,0.1,0.2,180,0,180\n",
        "pose.position.x,pose.position.y,pose.position.z,pose.orientation.x,pose.orientation.y,"
        "pose.orientation.z,pose.orientation.w\n0.4,0.1,0.2,0,1,0,0\n",
    ],
)
def test_a_pose_in_any_spelling_gives_the_same_answer(cli, text):
    start = ("--start", "0,-1,2,0,0.5,0")
    (plain,) = solve_puma(cli, "x,y,z,qx,qy,qz,qw\n0.4,0.1,0.2,0,1,0,0\n", *start).json["solutions"]
    done = solve_puma(cli, text, *start).json
    assert plain["reachable"] and done["solutions"][0]["joints"] == pytest.approx(plain["joints"], abs=1e-6)
    assert done["unused_columns"] == (["note"] if "note" in text else [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y,z,qx,qy,qz\n0.4,0.1,0.2,0,1,0\n", "lacks qw"),
        ("x,y,z,qx\n0.4,0.1,0.2,0\n", "qx"),
        ("x,y,z,yaw\n0.4,0.1,0.2,1\n", "also has yaw"),
        ("x,y,z,rx,ry,rz\n0.4,0.1,0.2,0,3.14,0\n", "'rx' looks like an orientation"),
        ("X,Y,Z,A,B,C\n0.4,0.1,0.2,0,180,0\n", "'A' looks like an orientation"),
        ("x,y,z,roll,pitch,yaw\n0.4,0.1,0.2,180,0,0\n", "'roll [deg]'"),
        ("x,y,z,qx,qy,qz,qw\n0.4,0.1,0.2,0,0,0,0\n", "targets.csv:2: qx, qy, qz, qw must have a length of 1"),
        ("x,y,z,x\n0.4,0.1,0.2,0.3\n", "two columns give x"),
        ("x [deg],y,z\n0.4,0.1,0.2\n", "one of m, cm, mm"),
        ("x,y,z,frame_id\n0.4,0.1,0.2,camera\n", "in the frame 'camera'"),
        ("x,y,z\n" + "400,100,200\n" * 3, "'x [mm]'"),
        ("x,y,z,waist.start\n0.4,0.1,0.2,1\n", "no column named 'shoulder.start'"),
    ],
)
def test_nothing_in_a_targets_file_is_dropped_in_silence(cli, text, cause):
    done = solve_puma(cli, text)
    assert (done.code, cause in done.err) == (2, True), done.err


def test_each_row_can_have_a_start_and_a_planar_arm_keeps_its_columns(cli):
    (x, y), header = planar([0.3, 1.2], (0.35, 0.3))[0], "x,y,z,shoulder.start,elbow.start,lift.start"
    Path("t.csv").write_text(f"{header}\n{x},{y},0.25,0,1,0\n{x},{y},0.25,1,-1,0\n")
    right, left = cli("ik", "solve", "t.csv", "--robot", "scara", "--json").json["solutions"]
    assert right["joints"][1] == pytest.approx(-left["joints"][1]) and right["joints"][1] > 0
    x, y = planar([0.5, 1.0, 0.4], (1.0, 0.7, 0.5))[0]
    Path("t.csv").write_text(f"x,y,phi\n{x},{y},1.9\n")
    (answer,) = cli("ik", "solve", "t.csv", "--robot", "planar3", "--json").json["solutions"]
    assert answer["joints"] == pytest.approx([0.5, 1.0, 0.4])


def test_training_from_a_file_of_pairs(cli):
    def real(q):
        return planar(np.add(q, (0.03, -0.03)), (1.005, 0.695))

    q = np.random.default_rng(0).uniform(0, (1.5, 3), (50, 2))
    header = "elbow.position,shoulder,x,y"
    np.savetxt("pairs.csv", np.hstack([q[:, ::-1], real(q)]), delimiter=",", header=header, comments="")
    trained = cli("ik", "train", "planar2", "--model", "m", "--pairs", "pairs.csv", "--json").json
    assert trained["calibration"]["nominal_error"] > 0.02
    (answer,) = solve(cli, "m", "0.5,1.2\n").json["solutions"]
    assert real(answer["joints"])[0] == pytest.approx([0.5, 1.2], abs=1e-6)


def test_training_is_repeatable_and_prints_its_rules(cli):
    for name in "ab":
        done = cli("ik", "train", "scara", "--model", name, "--rules", 5, "--branch", "left")
        assert (done.code, "5 rules a joint" in done.out) == (0, True)
    assert Path("a").read_bytes() == Path("b").read_bytes()
    lines = cli("ik", "rules", "--model", "a").out.splitlines()
    assert lines[0] == "Branch left:"
    assert sum(line.startswith("IF radius is about") for line in lines) == 5


def test_no_input_is_overwritten(cli, model):
    Path("arm.urdf").write_text((shipped("urdf") / "planar2.urdf").read_text())
    for done in (
        cli("ik", "train", "arm.urdf", "--model", "arm.urdf"),
        solve(cli, model, "1,1\n", "--out", "targets.csv"),
        solve(cli, model, "1,1\n", "--out", model),
    ):
        assert (done.code, "overwrite the input" in done.err) == (2, True)


@pytest.mark.acceptance
@pytest.mark.parametrize("name", ["planar_ik", "planar3_ik", "planar_tracking"])
def test_built_in_scenarios_pass(cli, name):
    done = cli("run", name, "--out", "out", "--json")
    assert (done.code, done.json["passed"]) == (0, True)
    if name == "planar_ik":
        metrics, report = done.json["scenarios"][0]["metrics"], Path("out/planar_ik/report.html").read_text()
        assert metrics["paper_rmse"] > 10 * metrics["rmse"]
        assert all(
            title in report for title in ("joint errors on the test patch", "Error map", "Memberships")
        )


@pytest.mark.parametrize(
    ("setting", "cause"), [("patch.z=[0, 1]", "each of x, y"), ("anfis={branch: up}", "left")]
)
def test_scenario_mistakes_exit_2(cli, setting, cause):
    done = cli("run", "planar_ik", "--set", setting)
    assert (done.code, cause in done.err) == (2, True)
