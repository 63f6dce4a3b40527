import shutil
from pathlib import Path

import numpy as np
import pytest

from bench.logs import open_log
from bench.logs.profile import load_profile
from bench.robots import builtin_robots


def test_the_scenario_for_a_urdf_passes_as_written(cli):
    Path("my arms").mkdir()
    shutil.copy(builtin_robots()["scara"], "my arms/#1.urdf")
    done = cli("init", "my arms/#1.urdf", "--out", "checks/encoder.yaml", "--json")
    assert (done.code, done.json["kind"]) == (0, "scenario")
    run = cli("run", "checks/encoder.yaml", "--set", "rate=100", "--json")
    assert (run.code, run.json["scenarios"][0]["metrics"]["isolation_rate"]) == (0, 1)


def test_a_built_in_robot_is_known_in_any_letter_case(cli):
    assert cli("init", "SCARA", "--out", "a.yaml", "--json").json["kind"] == "scenario"
    assert cli("validate", "a.yaml").code == 0


def test_nothing_is_overwritten_and_a_robot_without_mass_gets_no_scenario(cli):
    Path("scara.yaml").write_text("mine")
    assert (cli("init", "scara").code, Path("scara.yaml").read_text()) == (2, "mine")
    Path("bare.urdf").write_text(
        '<robot name="r"><link name="a"/><link name="b"/><joint name="j" type="continuous">'
        '<parent link="a"/><child link="b"/></joint></robot>'
    )
    done = cli("init", "bare.urdf")
    assert (done.code, "mass" in done.err, Path("bare.yaml").exists()) == (2, True, False)


def test_the_profile_for_a_bag_names_its_topics_and_joints(cli, motion, bags):
    bags.write(Path("run"), bags.messages(motion(), "/arm/joint_states", "/ft"))
    assert cli("init", "run").code == 0
    profile = load_profile("run.profile.yaml")
    assert (profile.joints, profile.topics.wrench) == (["base", "shoulder", "elbow"], "/ft")


@pytest.mark.parametrize("robot", [[], ["--robot", "planar3"]])
@pytest.mark.parametrize(
    "header", ["", "Time [s],q1,q2,q3,dq1,dq2,dq3,tau1 (Nm),tau2 (Nm),tau3 (Nm),Fx,Fy,Fz,Tx,Ty,Tz"]
)
def test_the_columns_of_an_unknown_csv_file_are_guessed(cli, motion, header, robot):
    truth = motion(10, start=0)
    columns = np.column_stack([truth.time, *truth.signals.values()])
    np.savetxt("run.csv", columns, delimiter=",", header=header, comments="")
    assert cli("init", "run.csv", *robot).code == 0
    read = open_log("run.csv", "run.profile.yaml").read()
    assert read.joints[0] == ("shoulder" if robot else "joint1")
    assert len(read.signals) == (4 if header else 3)
    for signal, values in read.signals.items():
        np.testing.assert_array_equal(values, truth.signals[signal])


@pytest.mark.parametrize("name", ["ur-19_09_27-11_32_02.csv", "ur-20_01_22-joint_3.csv"])
def test_the_columns_of_real_headerless_logs_are_guessed(cli, data, name):
    assert cli("init", data / "ur10e" / name, "--out", "ur.yaml").code == 0
    assert load_profile("ur.yaml").columns == load_profile(data / "ur10e/profile.yaml").columns


def test_the_profile_of_a_real_panda_log_lacks_only_the_urdf(cli, data):
    log, theirs = data / "panda_pushes/a4.csv", load_profile(data / "panda_pushes/profile.yaml")
    assert cli("init", log, "--out", "panda.yaml").code == 0
    assert len(open_log(log, "panda.yaml").joints) == 7
    with Path("panda.yaml").open("a") as file:
        file.write(f"robot: {theirs.robot}\n")
    ours = load_profile("panda.yaml")
    assert (ours.joints, ours.columns, ours.effort_unit) == (theirs.joints, theirs.columns, "Nm")


@pytest.mark.parametrize(
    ("families", "first", "chosen"),
    [
        (
            "tau_J_d{} tau_ext{} tau_J{} dtau_J{} theta{} q_d{} q{} dtheta{} dq_d{} dq{}",
            0,
            "q{} dq{} tau_J{}",
        ),
        ("Position{} Velocity{} Torque{} Temperature{}", 1, "Position{} Velocity{} Torque{}"),
        (
            "J{}_TargetPos J{}_ActualPos J{}_ActualVel J{}_Current",
            1,
            "J{}_ActualPos J{}_ActualVel J{}_Current",
        ),
        ("q_{} q_dot_{} tau_cmd_{} tau_{}", 1, "q_{} q_dot_{} tau_{}"),
    ],
)
def test_the_usual_names_of_columns(cli, families, first, chosen):
    numbers = range(first, first + 3)
    header = ["time", "gripper_pos", *(family.format(n) for n in numbers for family in families.split())]
    rows = np.column_stack(
        [np.arange(50) * 8.0, np.random.default_rng(0).uniform(-170, 170, (50, len(header) - 1))]
    )
    np.savetxt("run.csv", rows, delimiter=",", header=",".join(header), comments="")
    assert cli("init", "run.csv").code == 0
    profile = load_profile("run.profile.yaml")
    found = [profile.columns.position, profile.columns.velocity, profile.columns.effort]
    assert found == [[family.format(n) for n in numbers] for family in chosen.split()]
    assert (profile.time_unit, profile.position_unit) == ("ms", "deg")
