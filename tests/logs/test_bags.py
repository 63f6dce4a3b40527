import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from bench.core.errors import InputError
from bench.logs import open_log, write_log
from bench.logs.bags import sqlite, storage
from bench.logs.profile import Profile
from bench.logs.recorder import Recorder

KINDS = [
    ("mcap", None),
    ("mcap", "storage"),
    ("mcap", "file"),
    ("mcap", "message"),
    ("sqlite3", None),
    ("sqlite3", "file"),
    ("sqlite3", "message"),
    ("ros1", None),
    ("ros1", "bz2"),
    ("ros1", "lz4"),
]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def data_file(path):
    return next(file for file in path.iterdir() if file.suffix != ".yaml") if path.is_dir() else path


def kinds_of(log):
    return [problem.kind for problem in log.problems]


@pytest.mark.parametrize(("kind", "compression"), KINDS)
def test_every_storage_gives_the_same_samples_and_is_left_untouched(
    tmp_path, motion, bags, same, kind, compression
):
    truth = motion()
    path = bags.write(tmp_path / "run", bags.messages(truth), kind, compression).rename(tmp_path / "run #1?")
    before = contents(tmp_path)
    for name in {path, data_file(path)}:
        log = open_log(name)
        same(log.read(), truth)
        assert (log.problems, log.source.rows, log.wrench_frame) == ([], len(truth), "sensor")
    assert contents(tmp_path) == before


def test_big_endian_messages_are_read(tmp_path, motion, bags, same):
    same(
        open_log(bags.write(tmp_path / "run", bags.messages(motion()), little_endian=False)).read(), motion()
    )


@pytest.mark.parametrize(("kind", "suffix"), [("mcap", ".mcap"), ("sqlite3", ".db3"), ("ros1", ".bag")])
def test_a_split_bag_is_read_in_order_even_without_metadata(tmp_path, motion, bags, same, kind, suffix):
    truth, folder = motion(), tmp_path / "run"
    folder.mkdir()
    for index, part in enumerate(truth.split(range(25, 300, 25))):
        written = bags.write(tmp_path / f"part{index}", bags.messages(part), kind)
        data_file(written).rename(folder / f"run_{index}{suffix}")
    log = open_log(folder)
    same(log.read(), truth)
    assert kinds_of(log) == ([] if kind == "ros1" else ["truncated"])

    names = "".join(f"    - run/run_{index}{suffix}\n" for index in range(13))
    (folder / "metadata.yaml").write_text(
        f"rosbag2_bagfile_information:\n  relative_file_paths:\n{names}  x: 1"
    )
    log = open_log(folder)
    same(log.read(), truth)
    assert f"run_12{suffix} is missing" in log.problems[0].message


@pytest.mark.parametrize(("kind", "compression"), KINDS)
def test_a_killed_recording_gives_what_is_there(tmp_path, motion, bags, same, kind, compression):
    truth = motion(15)
    file = data_file(bags.write(tmp_path / "run", bags.messages(truth), kind, compression))
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    log = open_log(file)
    read = log.read()
    assert len(truth) / 4 < len(read) < len(truth)
    same(read, truth.take(slice(len(read)), slice(len(read.wrench))))
    assert kinds_of(log) == ["truncated"]


def test_rows_that_are_still_in_the_write_ahead_log_are_read(tmp_path, motion, bags):
    database = data_file(bags.write(tmp_path / "run", bags.messages(motion()), "sqlite3"))
    with closing(sqlite3.connect(database)) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
        recorder.execute("INSERT INTO messages SELECT NULL, topic_id, timestamp, data FROM messages")
        recorder.commit()
        killed = shutil.copytree(database.parent, tmp_path / "killed")
    before = contents(killed)
    assert len(open_log(killed).read()) == 2 * len(motion())
    assert contents(killed) == before


def test_a_bag_needs_neither_definitions_nor_its_storage_type(tmp_path, motion, bags, same):
    path = bags.write(tmp_path / "run", bags.messages(motion()), "sqlite3")
    with closing(sqlite3.connect(data_file(path))) as database:
        database.executescript(
            "DROP TABLE message_definitions; ALTER TABLE topics DROP type_description_hash"
        )
    metadata = path / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("storage_identifier: sqlite3", 'storage_identifier: ""'))
    same(open_log(path).read(), motion())


@pytest.mark.parametrize("kind", ["mcap", "sqlite3", "ros1"])
def test_topics_that_were_written_one_after_the_other_come_in_step(
    tmp_path, motion, bags, same, kind, monkeypatch
):
    for module in (storage, sqlite):
        monkeypatch.setattr(module, "BLOCK_MESSAGES", 50)
    truth = motion(80 if kind == "mcap" else 5)
    log = open_log(bags.write(tmp_path / "run", sorted(bags.messages(truth), key=lambda m: m[0]), kind))
    blocks = list(log.blocks())
    assert len(blocks) > 1
    assert all(np.array_equal(block.time, block.wrench_time) for block in blocks)
    same(log.read(), truth)


def test_measured_joints_are_preferred_and_a_doubt_lists_the_choices(tmp_path, motion, bags, same):
    left, right = motion(seed=1), motion(seed=2)
    commands = bags.messages(right, "/left/joint_commands", None)
    one_arm = bags.write(tmp_path / "one", commands + bags.messages(left, "/left/joint_states"))
    same(open_log(one_arm).read(), left)
    both = bags.messages(left, "/left/joint_states", None) + bags.messages(right, "/right/joint_states")
    two_arms = bags.write(tmp_path / "two", both)
    with pytest.raises(
        InputError, match=r"topics\.joint_states .* '/left/joint_states', '/right/joint_states'"
    ):
        open_log(two_arms)
    same(open_log(two_arms, {"topics": {"joint_states": "right/joint_states"}}).read(), right)


def test_the_arm_may_start_long_after_a_gripper(tmp_path, motion, bags, same, monkeypatch):
    monkeypatch.setattr(sqlite, "BLOCK_MESSAGES", 500)
    gripper = [("/joint_states", 1e9 + row, {"name": ["finger"], "position": [0]}) for row in range(1600)]
    path = bags.write(tmp_path / "run", gripper + bags.messages(motion()), "sqlite3")
    same(open_log(path, joints=motion().joints).read(), motion())


def test_the_franka_profile_takes_the_fast_topic_and_turns_the_wrench_round(tmp_path, motion, bags, same):
    truth = motion()
    wrench = "/arm/franka_robot_state_broadcaster/external_wrench_in_stiffness_frame"
    messages = bags.messages(truth.with_signal("wrench", -truth.wrench), "/arm/franka/joint_states", wrench)
    path = bags.write(tmp_path / "run", bags.messages(motion(rate=30), "/joint_states", None) + messages)
    same(open_log(path, "franka").read(), truth)


def test_the_profile_overrides_the_frame_of_the_wrench(tmp_path, motion, bags):
    log = open_log(bags.write(tmp_path / "run", bags.messages(motion())), {"wrench": {"frame": "flange"}})
    log.read()
    assert log.wrench_frame == "flange"


def test_a_bag_without_an_arm_or_its_joints_is_refused_with_the_cause(tmp_path, motion, bags):
    with pytest.raises(InputError, match=r"no joint or wrench topic.*'/chatter'"):
        open_log(bags.write(tmp_path / "talk", [("/chatter", 1.0, "hello")]))
    with pytest.raises(InputError, match="no joint 'wrist'; it has 'base', 'shoulder', 'elbow'"):
        open_log(bags.write(tmp_path / "run", bags.messages(motion())), Profile(joints=["base", "wrist"]))
    with pytest.raises(InputError, match=r"holds no \.mcap"):
        open_log(tmp_path)


def test_a_recorded_bag_is_what_rosbags_reads(tmp_path, motion):
    measured, truth = motion(start=0), motion(seed=1, start=0)
    with Recorder(tmp_path / "run", robot_description="<robot/>", wrench_frame="tool0") as recorder:
        for blocks in zip(measured.split([100]), truth.split([100]), strict=True):
            recorder.write(*blocks)
    heard = {}
    with AnyReader([tmp_path / "run"]) as reader:
        for connection, _, payload in reader.messages():
            heard.setdefault(connection.topic, []).append(reader.deserialize(payload, connection.msgtype))
        latched = [c.topic for c in reader.connections if any(q.durability.value == 1 for q in c.ext[1])]
    assert latched == ["/robot_description"]
    assert [message.data for message in heard["/robot_description"]] == ["<robot/>"]
    np.testing.assert_array_equal([message.effort for message in heard["/joint_states"]], measured.effort)
    np.testing.assert_array_equal([m.position for m in heard["/bench/truth/joint_states"]], truth.position)
    last = heard["/wrench"][-1]
    assert (last.header.stamp.sec, last.header.stamp.nanosec, last.header.frame_id) == (
        2,
        990_000_000,
        "tool0",
    )
    assert last.wrench.torque.z == measured.wrench[-1, 5]


def test_an_interrupted_recording_leaves_nothing(tmp_path, motion):
    with pytest.raises(KeyboardInterrupt), Recorder(tmp_path / "run") as recorder:
        recorder.write(motion())
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["run", "run.mcap", "run.db3", "run.csv"])
def test_written_logs_read_back(tmp_path, motion, same, name):
    full = motion()
    truth = full.with_signal("velocity", None).take(slice(None), slice(None, None, 3))
    write_log(tmp_path / name, truth.split([1, 100]))
    same(open_log(tmp_path / name).read(), truth)


@pytest.mark.parametrize("name", ["bags_ros1/hebi_2022-01-27-18-39-22.bag", "bags_ros2/iiwa_ctrl_bag"])
def test_real_bags_decode_as_rosbags_decodes_them(data, name):
    log = open_log(data / name)
    with AnyReader([data / name], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
        topic = [each for each in reader.connections if each.topic == log.source.topics["joint_states"]]
        messages = [reader.deserialize(payload, each.msgtype) for each, _, payload in reader.messages(topic)]
    read = log.read()
    for signal, values in read.signals.items():
        np.testing.assert_array_equal(values, [getattr(message, signal) for message in messages])
    stamps = [message.header.stamp.sec + message.header.stamp.nanosec / 1e9 for message in messages]
    np.testing.assert_allclose(read.time, stamps, rtol=0, atol=1e-6)
