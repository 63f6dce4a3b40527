"""Defects that a recorder or a second node adds to a bag. None of them is an encoder's fault."""

import itertools

import numpy as np
import pytest
from rosbags import rosbag2

import bench
from bench.core.samples import Samples
from bench.diagnosis.calibration import calibrate
from bench.logs import open_log
from bench.logs.bags import sqlite


def restored(source, target, arrange):
    """A copy of a bag, with its list of (recording time, payload) rearranged."""
    with rosbag2.Reader(source) as reader:
        (connection,) = reader.connections
        messages = [(time, bytes(payload)) for _, time, payload in reader.messages()]
    with rosbag2.Writer(target, version=9) as writer:
        copy = writer.add_connection(
            connection.topic, connection.msgtype, msgdef=connection.msgdef.data, rihs01=connection.digest
        )
        for time, payload in arrange(messages):
            writer.write(copy, time, payload)
    return target


@pytest.mark.parametrize(("block", "lateness"), [(100, 20), (1000, 1000)])
def test_messages_stored_out_of_order_are_read_by_time(
    tmp_path, monkeypatch, motion, bags, same, block, lateness
):
    monkeypatch.setattr(sqlite, "BLOCK_MESSAGES", block)
    truth = motion(6).with_signal("wrench", None)
    order = np.argsort(np.arange(600) + np.random.default_rng(0).uniform(0, lateness, 600))
    plain = bags.write(tmp_path / "plain", bags.messages(truth))
    same(open_log(restored(plain, tmp_path / "mixed", lambda rows: [rows[i] for i in order])).read(), truth)


def test_a_clock_that_is_set_back_does_not_shuffle_two_runs(tmp_path, motion, bags):
    truth = motion().with_signal("wrench", None)
    plain = bags.write(tmp_path / "plain", bags.messages(truth))
    read = open_log(restored(plain, tmp_path / "twice", lambda rows: rows + rows)).read()
    np.testing.assert_array_equal(read.position, np.vstack([truth.position] * 2))


@pytest.fixture(scope="module")
def model(motion):
    return calibrate([motion(20, seed=seed).with_signal("wrench", None) for seed in (1, 2, 3)])


RIVALS = {
    "default pose": lambda arm, other, row: {"position": [0.3, -0.4, 1.2]},
    "pose with zero velocity": lambda arm, other, row: {
        "position": [0.3, -0.4, 1.2],
        "velocity": [0] * 3,
        "effort": [0] * 3,
    },
    "simulator": lambda arm, other, row: {s: values[row] for s, values in other.signals.items()},
    "late relay": lambda arm, other, row: {s: values[max(row - 3, 0)] for s, values in arm.signals.items()},
}


@pytest.mark.parametrize("every", [1, 2, 10])
@pytest.mark.parametrize("rival", RIVALS)
def test_a_second_publisher_is_named_and_no_encoder_is_blamed(tmp_path, motion, bags, model, rival, every):
    arm, other = (motion(6, seed=seed).with_signal("wrench", None) for seed in (0, 9))
    messages = bags.messages(arm)
    messages += [
        ("/joint_states", arm.time[row] + 0.004, {"name": list(arm.joints)} | RIVALS[rival](arm, other, row))
        for row in range(100, 600, every)
    ]
    bag = bags.write(tmp_path / "bag", sorted(messages, key=lambda message: message[1]))
    diagnosis = bench.diagnose(bag, model)
    assert not diagnosis.findings
    assert "two_publishers" in [problem.kind for problem in diagnosis.problems]
    assert diagnosis.exit_code == (0 if "pose" in rival else 3)


@pytest.mark.parametrize("joints", [2, 3, 6])
def test_noise_or_spikes_on_every_joint_are_no_second_publisher(joints):
    rng = np.random.default_rng(joints)
    for jitter, share in itertools.product((0, 0.4), (0.02, 0.3, 1)):
        time = (np.arange(600) + rng.uniform(-jitter, jitter, 600)) / 100
        errors = rng.normal(0, 0.05, (600, joints)) * (rng.random((600, 1)) < share)
        log = open_log(Samples(time, tuple("abcdef"[:joints]), np.sin(time)[:, None] + errors))
        assert np.isfinite(log.read().position).all() and not log.problems
