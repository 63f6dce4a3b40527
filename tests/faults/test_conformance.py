"""What every registered fault kind must do, a plugin's included."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.core.samples import SIGNALS, Samples, concatenate
from bench.faults import KINDS, Injector, PlantChange, SensorFault, check_faults
from bench.robots import load_robot
from bench.sim.settings import PlantSettings
from bench.sim.specimen import nominal

ARM = nominal(load_robot("scara"), PlantSettings())
JOINTS = ("a", "b", "c")
TIME = np.arange(200) / 100
SENSOR_KINDS = [name for name, kind in KINDS.all().items() if issubclass(kind, SensorFault)]
PLANT_KINDS = [name for name, kind in KINDS.all().items() if issubclass(kind, PlantChange)]


def recording(time=TIME):
    rng = np.random.default_rng(0)
    return Samples(time, JOINTS, *rng.normal(size=(3, len(time), 3)), rng.normal(size=(len(time), 6)))


def example(name, signal="position", **changes):
    """A fault of this kind on the first and third channels, from 0.5 s to 1.5 s."""
    kind = KINDS.get(name)
    channels = {"axes": ["fx", "fz"]} if signal == "wrench" else {"joints": ["a", "c"]}
    offered = {"signal": signal, "period": 0.1, **channels}
    settings = {key: value for key, value in offered.items() if key in kind.model_fields}
    return kind(kind=name, **{"size": 0.3, "start": 0.5, "end": 1.5, **settings, **changes})


def test_every_promised_kind_is_registered():
    promised = {"bias", "drift", "gain", "stuck", "dropout", "noise", "spike", "delay", "quantization"}
    assert set(SENSOR_KINDS) >= promised
    assert set(PLANT_KINDS) >= {
        "joint_zero",
        "base",
        "tool",
        "payload",
        "friction",
        "torque_loss",
        "gear_backlash",
        "push",
    }


@pytest.mark.parametrize("name", KINDS.all())
def test_a_kind_is_described_and_survives_a_trip_to_a_worker(name):
    fault = example(name)
    assert type(fault).__doc__
    assert all(field.description for key, field in type(fault).model_fields.items() if key != "kind")
    assert pickle.loads(pickle.dumps(fault)) == fault == type(fault)(**fault.model_dump())


@pytest.mark.parametrize("signal", SIGNALS)
@pytest.mark.parametrize("name", SENSOR_KINDS)
def test_a_sensor_fault_changes_its_channels_in_its_span_and_nothing_else(name, signal):
    clean = recording()
    faulty = Injector([example(name, signal)], JOINTS).apply(clean)
    for other, values in recording().signals.items():
        np.testing.assert_array_equal(clean.signals[other], values)
        rows, columns = np.nonzero(faulty.signals[other] != values)
        assert set(columns) == ({0, 2} if other == signal else set())
        assert set(rows) <= set(range(50, 150))


@pytest.mark.parametrize("name", SENSOR_KINDS)
@given(cuts=st.lists(st.integers(0, 200), max_size=8).map(sorted), ramp=st.sampled_from([0, 0.25]))
def test_any_cutting_gives_the_same_output(name, cuts, ramp):
    faults = [example(name, signal, ramp=ramp) for signal in SIGNALS]
    whole = Injector(faults, JOINTS).apply(recording())
    injector = Injector(faults, JOINTS)
    pieces = concatenate([injector.apply(block) for block in recording().split(cuts)])
    for signal in SIGNALS:
        np.testing.assert_array_equal(pieces.signals[signal], whole.signals[signal])


@pytest.mark.parametrize("ramp", [0, 0.25])
@pytest.mark.parametrize("name", SENSOR_KINDS)
def test_a_control_loop_that_skips_idle_rows_gets_the_same_output(name, ramp):
    faults = [example(name, ramp=ramp)]
    injector, rows, calls = Injector(faults, JOINTS, origin=0.0), recording().position, 0
    for time, row in zip(TIME, rows, strict=True):
        if time >= injector.next_active(time):
            injector.corrupt_row("position", time, row)
            calls += 1
    np.testing.assert_array_equal(rows, Injector(faults, JOINTS).apply(recording()).position)
    assert calls <= 100


@pytest.mark.parametrize("name", [name for name in SENSOR_KINDS if KINDS.get(name).additive])
def test_an_additive_fault_can_be_computed_in_advance(name):
    offsets = np.zeros((200, 3))
    Injector([example(name)], JOINTS).corrupt("position", TIME, offsets)
    faulty = Injector([example(name)], JOINTS).apply(recording())
    np.testing.assert_array_equal(recording().position + offsets, faulty.position)


@pytest.mark.parametrize("name", SENSOR_KINDS)
def test_a_ramp_starts_from_nothing(name):
    faulty = Injector([example(name, ramp=0.25)], JOINTS).apply(recording())
    np.testing.assert_allclose(faulty.position[:51], recording().position[:51], atol=1e-12)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SENSOR_KINDS)
def test_bad_stamps_leave_later_rows_as_they_would_be(name):
    time = TIME.copy()
    time[[0, 52, 54, 56]] = np.nan, 1e100, 0.0, np.nan
    fault = example(name, size=0.9 if name in ("stuck", "dropout") else 0.03)
    damaged = Injector([fault], JOINTS, origin=0.0).apply(recording(time)).position
    regular = Injector([fault], JOINTS).apply(recording()).position
    if name == "noise":  # its draws shift by the rows that were skipped
        damaged, regular = damaged != recording().position, regular != recording().position
    np.testing.assert_allclose(damaged[70:], regular[70:], atol=1e-9)


@pytest.mark.parametrize("name", PLANT_KINDS)
def test_a_plant_change_ramps_up_ends_and_leaves_the_sensors_alone(name):
    place = next(KINDS.get(name).places(ARM, SIGNALS))
    injector = Injector([example(name, ramp=0.4, **place)], ARM.joints, origin=0.0)

    def numbers(arm):
        arrays = [value for value in vars(arm).values() if isinstance(value, np.ndarray)]
        pushes = sum((force.vector for force in arm.forces), np.zeros(3))
        return np.nan_to_num(np.concatenate([*arrays, pushes, [arm.payload_mass]]))

    def amount(time):
        return numbers(injector.changed(ARM, time)) - numbers(ARM)

    assert amount(1.0).any() and not amount(0.49).any() and not amount(1.5).any()
    np.testing.assert_allclose(amount(0.6), amount(1.0) / 4)
    wakes = [injector.next_plant_change(time) for time in (0.0, 0.6, 1.0, 1.5)]
    assert wakes == pytest.approx([0.5, 0.6, 1.5, np.inf], abs=2e-6)
    np.testing.assert_array_equal(injector.apply(recording()).position, recording().position)


@pytest.mark.parametrize("name", KINDS.all())
def test_every_case_that_a_kind_offers_to_a_search_is_a_valid_fault(name):
    cases = list(KINDS.get(name).cases(ARM, SIGNALS))
    assert cases
    for case in cases:
        for size in (case.smallest, case.largest, *[-case.largest] * case.signed):
            fault = KINDS.get(name)(**case.keys, size=size)
            check_faults([fault], ARM.joints, signals=SIGNALS, robot=ARM.robot)
            assert fault.size_unit(ARM.robot) == case.unit
