"""Shows an arm and its obstacles in PyBullet's window."""

from collections.abc import Sequence
from contextlib import suppress
from xml.sax.saxutils import quoteattr

import numpy as np

from bench.core.samples import Array
from bench.core.silence import silenced
from bench.robots import Robot
from bench.robots.obstacles import Obstacle
from bench.robots.shapes import Shape, stretched_length, visual_shapes
from bench.robots.spatial import placement
from bench.sim.engine import Engine, pybullet
from bench.sim.export import Principal, engine_urdf, origin, words

_COLOURS = ("0.72 0.74 0.78 1", "0.16 0.38 0.66 1")
_OBSTACLE_COLOUR = "0.9 0.6 0.2 0.7"
PLANE_THICKNESS = 0.005
"""m. A plane is drawn as a slab, twice as wide as the arm is long."""


class Window:
    """A picture of an arm in a world of its own, so that watching neither slows nor changes the physics."""

    def __init__(self, robot: Robot, obstacles: Sequence[Obstacle] = ()) -> None:
        self._robot = robot
        with silenced():  # the window's thread goes on printing after it has connected
            self._engine = Engine(1.0, gui=True)
            client, length = self._engine.client, stretched_length(robot)
            client.configureDebugVisualizer(client.COV_ENABLE_GUI, 0)
            client.resetDebugVisualizerCamera(1.1 * length, 50, -25, (0, 0, 0.15 * length))
            self._body = draw(self._engine, robot, obstacles)

    def show(self, position: Array) -> None:
        """Pose the arm at ``position`` (J,), unless the user has closed the window."""
        moving = self._robot.bodies[1:]
        with suppress(pybullet.error):
            self._engine.client.resetJointStatesMultiDof(
                self._body,
                range(len(moving)),
                [[body.position(position)] for body in moving],
            )

    def close(self) -> None:
        with suppress(pybullet.error):
            self._engine.close()


def draw(engine: Engine, robot: Robot, obstacles: Sequence[Obstacle] = ()) -> int:
    """Load the picture into ``engine``, and return the arm's id."""
    for obstacle in obstacles:  # each is a body, since PyBullet paints a link in one colour
        visual = _visual(_solid(obstacle, 2 * stretched_length(robot)), _OBSTACLE_COLOUR)
        engine.load(f'<robot name="obstacle"><link name="solid">{visual}</link></robot>', useFixedBase=True)
    visuals = [
        "".join(_visual(shape, _COLOURS[number % 2]) for shape in shapes)
        for number, shapes in enumerate(visual_shapes(robot))
    ]
    masses = [Principal.of(body.inertial) for body in robot.bodies[1:]]
    return engine.load(engine_urdf(robot, masses, visuals), useFixedBase=True)


def _solid(obstacle: Obstacle, width: float) -> Shape:
    if obstacle.size:
        return Shape("box", {"size": list(obstacle.size)}, obstacle.frame)
    if obstacle.radius:
        return Shape("sphere", {"radius": [obstacle.radius]}, obstacle.frame)
    nearest_to_base = np.linalg.inv(obstacle.frame)[:2, 3]
    frame = obstacle.frame @ placement((*nearest_to_base, -PLANE_THICKNESS / 2))
    return Shape("box", {"size": [width, width, PLANE_THICKNESS]}, frame)


def _visual(shape: Shape, colour: str) -> str:
    attributes = {key: words(numbers) for key, numbers in shape.size.items()}
    if shape.file:
        attributes["filename"] = str(shape.file.resolve())
    geometry = " ".join([shape.kind, *(f"{key}={quoteattr(text)}" for key, text in attributes.items())])
    paint = f'<material name="{colour}"><color rgba="{colour}"/></material>'
    return f"<visual>{origin(shape.frame)}<geometry><{geometry}/></geometry>{paint}</visual>"
