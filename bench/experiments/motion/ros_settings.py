"""The keys that put a user's ROS nodes in the loop. `bench_ros` acts on them; nothing here needs ROS."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo, WithJsonSchema

from bench.core.settings import Settings, resolve


class RosCommands(Settings):
    """A ROS node is the controller: it reads ``joint_states``, and publishes ``joint_commands``."""

    ros: Literal["commands"]
    """The node sends a command for every tick."""
    command: Literal["effort", "velocity", "position"] = "effort"
    """Which array of its messages is read. A position or a velocity goes to the built-in servo."""


class RosTrajectories(Settings):
    """A ROS node sends trajectories, as to ``joint_trajectory_controller``, in place of the scenario's."""

    ros: Literal["trajectories"]
    """The node sends goals, and the built-in controller follows them."""


class RosFindings(Settings):
    """A ROS node is the monitor: it publishes ``bench/findings`` in place of the diagnosis node."""

    ros: Literal["findings"]
    """Each finding counts from the tick at which its message arrives."""
    period: float = Field(default=0.01, gt=0, le=10)
    """How often the bench looks for new findings, in simulated seconds."""


@dataclass(frozen=True)
class NodeCommand:
    """A command line that starts one of the user's processes.

    Attributes:
        text: As the scenario gives it. It is split as a shell would split it, but no shell runs it.
        folder: The scenario's folder, in which it runs.
    """

    text: str
    folder: Path

    @property
    def words(self) -> list[str]:
        return shlex.split(self.text)


def _read_command(value: Any, info: ValidationInfo) -> NodeCommand:
    if isinstance(value, NodeCommand):
        return value
    if not isinstance(value, str) or "\0" in value or not shlex.split(value):
        raise ValueError(f'expected a command line, such as "python3 my_controller.py", not {value!r:.60}')
    return NodeCommand(value, resolve(Path(), info))


NodeSpec = Annotated[
    NodeCommand,
    PlainValidator(_read_command),
    PlainSerializer(lambda command: command.text),
    WithJsonSchema({"type": "string"}),
]
"""The type of an item of ``nodes``."""
