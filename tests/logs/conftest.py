"""Recordings for the tests, written message by message with rosbags or by hand: never by our writers."""

import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from bench.core.samples import Samples

JOINTS = ("base", "shoulder", "elbow")
EPOCH = 1_700_000_000


@pytest.fixture(scope="session")
def motion():
    """motion(seconds, rate, seed) gives a noisy three-joint arm with a wrench, stamped since 1970."""

    def make(seconds=3.0, rate=100, seed=0, start=EPOCH):
        rng = np.random.default_rng(seed)
        time = np.arange(round(seconds * rate)) / rate
        pace, phase = rng.uniform(0.6, 1.4, (2, 3)), rng.uniform(0, 6, (2, 3))
        angles = time[:, None, None] * pace + phase
        position = 0.5 + 0.4 * np.sin(angles).sum(axis=1) + rng.normal(0, 2e-5, (len(time), 3))
        velocity = 0.4 * (pace * np.cos(angles)).sum(axis=1) + rng.normal(0, 1e-3, (len(time), 3))
        effort = 3 * np.cos(position) + rng.normal(0, 0.05, position.shape)
        wrench = np.array([0, 0, -9, 0.1, 0, 0]) + rng.normal(0, 0.05, (len(time), 6))
        return Samples(start + time, JOINTS, position, velocity, effort, wrench)

    return make


class BagMaker:
    """Messages are (topic, stamp, fields): a JointState's fields, six numbers for a wrench, or text."""

    @staticmethod
    def messages(samples, joints="/joint_states", wrench="/wrench"):
        rows = []
        for row, stamp in enumerate(samples.time):
            arrays = {name: values[row] for name, values in samples.signals.items() if name != "wrench"}
            rows += [(joints, stamp, {"name": list(samples.joints), **arrays})] if joints else []
            rows += [(wrench, stamp, samples.wrench[row])] if wrench and samples.wrench is not None else []
        return rows

    def write(self, path, messages, storage="mcap", compression=None, little_endian=True):
        ros1 = storage == "ros1"
        store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
        if ros1:
            writer = rosbag1.Writer(path)
            writer.chunk_threshold = 20_000
            if compression:
                writer.set_compression(rosbag1.Writer.CompressionFormat[compression.upper()])
        else:
            writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
            if compression:
                writer.set_compression(
                    rosbag2.CompressionMode[compression.upper()], rosbag2.CompressionFormat.ZSTD
                )
        connections, recorded = {}, {}
        with writer:
            for topic, stamp, fields in messages:
                message = self._message(store.types, stamp, fields, {"seq": 1} if ros1 else {})
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=store)
                recorded[topic] = max(recorded.get(topic, 0) + 1, round(stamp * 1e9))
                payload = (
                    store.serialize_ros1(message, kind)
                    if ros1
                    else store.serialize_cdr(message, kind, little_endian=little_endian)
                )
                writer.write(connections[topic], recorded[topic], payload)
        return path

    @staticmethod
    def _message(types, stamp, fields, sequence):
        if isinstance(fields, str):
            return types["std_msgs/msg/String"](fields)
        time = types["builtin_interfaces/msg/Time"](int(stamp), round(stamp % 1 * 1e9))
        header = types["std_msgs/msg/Header"](**sequence, stamp=time, frame_id="sensor")
        if isinstance(fields, dict):
            arrays = [np.array(fields.get(name, []), float) for name in ("position", "velocity", "effort")]
            return types["sensor_msgs/msg/JointState"](header, fields["name"], *arrays)
        vector = types["geometry_msgs/msg/Vector3"]
        wrench = types["geometry_msgs/msg/Wrench"](vector(*fields[:3]), vector(*fields[3:]))
        return types["geometry_msgs/msg/WrenchStamped"](header, wrench)


@pytest.fixture(scope="session")
def bags():
    return BagMaker()


@pytest.fixture(scope="session")
def same():
    """same(read, truth) asserts that two blocks hold the same samples."""

    def compare(read, truth):
        assert read.joints == truth.joints
        assert list(read.signals) == list(truth.signals)
        for signal, values in truth.signals.items():
            np.testing.assert_allclose(read.stamps(signal), truth.stamps(signal), rtol=0, atol=1e-6)
            np.testing.assert_array_equal(read.signals[signal], values)

    return compare
