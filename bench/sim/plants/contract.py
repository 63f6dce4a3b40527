"""What an episode needs of an arm. `tests/sim/test_plant_conformance.py` checks each implementation."""

from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from bench.core.samples import Array
from bench.robots.parameters import PlantParameters
from bench.sim.closable import Closable


class Snapshot(NamedTuple):
    """All that a plant's future depends on. It can be pickled, and restored any number of times."""

    parameters: PlantParameters
    state: Array
    braked: bool


class Plant(Closable):
    """An arm under effort control. Its results do not depend on what ran before a `reset`.

    The methods that take ``states`` work on N copies of `state`, shape (N, S), that were made since the last
    `configure`. So a run pays for a wrench or a tool pose only when it reads one.

    Attributes:
        step: ``step(command)`` holds the commanded effort (J,) for one tick. It is an attribute so that a
            loop can call it with no overhead. `configure` and `restore` replace it.
        parameters: The arm as it now is.
        state: One array for the plant's life, shape (S,). It begins with the next three, which are its views.
        position: What ideal encoders would read, shape (J,).
        velocity: Likewise.
        effort: What the drives applied in the last tick, as they would report it, in N·m or N.
    """

    step: Callable[[Array], None]
    parameters: PlantParameters
    state: Array
    position: Array
    velocity: Array
    effort: Array

    @abstractmethod
    def reset(self, position: Array, velocity: Array | None = None) -> None:
        """Start afresh at ``position`` (J,), at rest unless ``velocity`` is given, with the brakes open."""

    @abstractmethod
    def configure(self, parameters: PlantParameters) -> None:
        """Change the arm, and keep its motion."""

    @abstractmethod
    def brake(self, closed: bool = True) -> None:
        """Switch the drives off and close the brakes, or undo that. It needs no sensor and no command."""

    @abstractmethod
    def save(self) -> Snapshot:
        """The present moment."""

    @abstractmethod
    def restore(self, snapshot: Snapshot) -> None:
        """Go on from a moment that this plant, or another of the same robot and rate, has saved."""

    @abstractmethod
    def wrench(self, states: Array) -> Array:
        """What acts on the tool besides the arm, in the tip frame, over the last tick, shape (N, 6)."""

    @abstractmethod
    def link_position(self, states: Array) -> Array:
        """Where the joints truly are, shape (N, J)."""

    @abstractmethod
    def tool_pose(self, states: Array) -> tuple[Array, Array]:
        """Where the tool truly is in the world: its position (N, 3) and its axes (N, 3, 3)."""

    @abstractmethod
    def contact_force(self, states: Array) -> Array:
        """The largest force of any obstacle on the arm within the last tick, in N, shape (N,)."""
