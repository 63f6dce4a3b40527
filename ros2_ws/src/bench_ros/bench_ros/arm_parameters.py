"""The parameters that tell a node about a real arm."""

from dataclasses import dataclass, replace
from pathlib import Path

from bench.api.monitor import profile_for_model
from bench.diagnosis.model import MonitorModel
from bench.diagnosis.protocol import Model, load_model
from bench.logs.profile import Profile, load_profile
from bench.robots import Robot
from bench_ros import topics
from bench_ros.node import BenchNode


@dataclass(frozen=True)
class ArmParameters:
    """What a profile and a model say.

    Attributes:
        model_path: The model's file, which may be yet to be written.
        joint_topic, wrench_topic: The parameter, or else the profile's topic, or else the usual name.
    """

    profile: Profile
    model: Model | None
    model_path: Path | None
    joint_topic: str
    wrench_topic: str

    @property
    def joints(self) -> tuple[str, ...] | None:
        """The joints to watch, or None if they are to be taken from the messages."""
        return self.model.joints if self.model else tuple(self.profile.joints or ()) or None

    def robot(self) -> Robot | None:
        """The profile's URDF, or else the one that the model holds."""
        return self.profile.load_robot() or getattr(self.model, "robot", None)


def read_arm(node: BenchNode, load: bool = True) -> ArmParameters:
    """Declare the parameters and read their files. Without ``load``, the model's is left alone."""
    source = node.path_setting("profile", "A profile file, 'ur' or 'franka'. Default: the model's")
    path = node.path_setting("model", "A model file from `bench calibrate`", writable=True)
    model = load_model(path) if path and load else None
    profile = profile_for_model(model, source) if model else load_profile(source)
    if isinstance(model, MonitorModel):  # the units that this profile states count
        model = replace(model, profile={**(model.profile or {}), **profile.portable()})
    joint_topic = node.setting("joint_states", "", "The JointState topic. Default: the profile's")
    wrench_topic = node.setting("wrench", "", "The WrenchStamped topic. Default: the profile's")
    return ArmParameters(
        profile,
        model,
        path,
        joint_topic or profile.topics.joint_states or topics.JOINT_STATES,
        wrench_topic or profile.topics.wrench or topics.WRENCH,
    )
