import pytest
from bench_ros.describe import robot_of


@pytest.mark.parametrize(
    ("scenario", "name"),
    [("puma560_sensor_faults", "puma560"), ("capillary_recovery", "scara"), ("capillary_recognition", None)],
)
def test_a_scenario_gives_its_arm(scenario, name):
    assert getattr(robot_of(scenario, None, None), "name", None) == name


def test_a_model_gives_its_arm_where_the_profile_has_none(model):
    assert robot_of(None, "ur", model).name == "scara"
