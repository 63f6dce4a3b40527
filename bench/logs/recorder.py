"""Records samples as a ROS 2 bag with the topics that the simulator node publishes."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import numpy as np

from bench.core.files import PathLike
from bench.core.samples import JOINT_SIGNALS, Array, Samples, Signal
from bench.logs.bags.serialised import JOINT_STATE, WRENCH, encode, parse_shape
from bench.logs.bags.storage import Channel, Messages
from bench.logs.bags.writer import bag_writer, ros2_types
from bench.logs.profile import Topics

_STRING = "std_msgs/msg/String"
_LATCHED = """
- history: keep_last
  depth: 1
  reliability: reliable
  durability: transient_local
  deadline: &forever {sec: 9223372036, nsec: 854775807}
  lifespan: *forever
  liveliness: automatic
  liveliness_lease_duration: *forever
  avoid_ros_namespace_conventions: false
"""


class Recorder:
    """A context manager. The bag appears at ``path`` only if the block ends without an error.

    Args:
        path: A folder that does not exist yet, or a .mcap or .db3 file.
        robot_description: A URDF, latched on ``/robot_description`` so that viewers can draw the arm.
        wrench_frame: The ``frame_id`` of the wrench.
        topics: Other names than ``/joint_states`` and ``/wrench``.
    """

    def __init__(
        self,
        path: PathLike,
        robot_description: str = "",
        wrench_frame: str = "",
        topics: Topics | None = None,
    ) -> None:
        self._path, self._description, self._frame = Path(path), robot_description, wrench_frame
        topics = topics or Topics()
        self._joints = Channel(f"/{(topics.joint_states or 'joint_states').lstrip('/')}", JOINT_STATE, "cdr")
        self._wrench = Channel(f"/{(topics.wrench or 'wrench').lstrip('/')}", WRENCH, "cdr")
        self._truth = Channel("/bench/truth/joint_states", JOINT_STATE, "cdr")
        self._latest: dict[Channel, int] = {}
        self._exit = ExitStack()

    def __enter__(self) -> Self:
        self._writer = self._exit.enter_context(bag_writer(self._path, "mcap"))
        return self

    def __exit__(self, *error: Any) -> None:
        self._exit.__exit__(*error)

    def write(self, measured: Samples, truth: Samples | None = None) -> None:
        """Append a block of what the sensors report, and of the true joint states if they are known."""
        streams = [self._joint_messages(self._joints, measured)]
        if measured.wrench is not None:
            streams.append(self._wrench_messages(measured.stamps("wrench"), measured.wrench))
        if truth is not None:
            streams.append(self._joint_messages(self._truth, truth))
        merged = [message for stream in streams for message in stream]
        merged.sort(key=lambda message: message[1])
        if merged and self._description:
            text = _serialise(_STRING, data=self._description)
            merged.insert(
                0, (Channel("/robot_description", _STRING, "cdr", offer=(_LATCHED,)), merged[0][1], text)
            )
            self._description = ""
        self._writer.write(Messages(*map(list, zip(*merged, strict=True))))  # type: ignore[arg-type]

    def _joint_messages(self, channel: Channel, block: Samples) -> list[tuple[Channel, int, bytes]]:
        if not block.joints:
            return []
        arrays = {signal: np.zeros(len(block.joints) * (signal in block.signals)) for signal in JOINT_SIGNALS}
        template = _serialise(JOINT_STATE, header=_header(""), name=list(block.joints), **arrays)
        return self._fill(channel, template, block.time, block.signals)

    def _wrench_messages(self, time: Array, wrench: Array) -> list[tuple[Channel, int, bytes]]:
        zero = _make("geometry_msgs/msg/Vector3", x=0.0, y=0.0, z=0.0)
        nothing = _make("geometry_msgs/msg/Wrench", force=zero, torque=zero)
        template = _serialise(WRENCH, header=_header(self._frame), wrench=nothing)
        return self._fill(self._wrench, template, time, {"wrench": wrench})

    def _fill(
        self, channel: Channel, template: bytes, time: Array, values: dict[Signal, Array]
    ) -> list[tuple[Channel, int, bytes]]:
        shape = parse_shape(template, channel.type, "cdr")
        if shape is None or not len(time):
            return []
        seconds, fraction = np.divmod(np.clip(np.nan_to_num(time), -(2**31), 2**31 - 1), 1.0)
        stamps = seconds.astype(np.int64) * 10**9 + np.round(fraction * 1e9).astype(np.int64)
        payloads = encode(
            shape, np.tile(np.frombuffer(template, dtype=np.uint8), (len(time), 1)), values, stamps
        )
        # Players go by the time of recording, which must not go back even where stamps do.
        recorded = np.maximum.accumulate(np.maximum(stamps, self._latest.get(channel, 0))).tolist()
        self._latest[channel] = recorded[-1]
        return [(channel, *message) for message in zip(recorded, payloads, strict=True)]


def _make(message_type: str, **fields: Any) -> Any:
    return ros2_types().types[message_type](**fields)


def _header(frame: str) -> Any:
    stamp = _make("builtin_interfaces/msg/Time", sec=0, nanosec=0)
    return _make("std_msgs/msg/Header", stamp=stamp, frame_id=frame)


def _serialise(message_type: str, **fields: Any) -> bytes:
    return bytes(ros2_types().serialize_cdr(_make(message_type, **fields), message_type))
