"""PyBullet worlds that hold one arm each. A new one costs about 10 ms, so they are used again."""

from threading import Lock

from bench.core.samples import Array
from bench.sim.engine import Engine, pybullet
from bench.sim.plants.mechanism import Mechanism

MOST_IDLE = 2
"""How many worlds wait for another episode. Each holds about 30 MB."""


class World:
    """An engine with an arm in it. Only joint positions and velocities carry over from step to step."""

    def __init__(self) -> None:
        self.engine = Engine(1.0, contacts=False)
        self.body = -1
        self._loaded: tuple[str, bytes] | None = None

    def holds(self, mechanism: Mechanism) -> bool:
        return self._loaded == _identity(mechanism)

    def load(self, mechanism: Mechanism) -> None:
        """Replace the arm, unless it is this one. PyBullet can move neither a joint nor a centre of mass."""
        if self.holds(mechanism):
            return
        client = self.engine.client
        if self._loaded:
            client.removeBody(self.body)
        self.body = self.engine.load(mechanism.urdf, useFixedBase=True)
        for link, mass in enumerate(mechanism.masses):
            client.changeDynamics(self.body, link, mass=mass.mass, localInertiaDiagonal=mass.moments.tolist())
        self._loaded = _identity(mechanism)

    def place(self, position: Array, velocity: Array) -> None:
        """Give every moving body's joint a position and a velocity."""
        for joint, motion in enumerate(zip(position.tolist(), velocity.tolist(), strict=True)):
            pybullet.resetJointState(self.body, joint, *motion, self.engine.id)


_idle: list[World] = []
_lock = Lock()


def borrow(mechanism: Mechanism) -> World:
    """A world for the caller alone: if possible, one that already holds this arm."""
    with _lock:
        _idle.sort(key=lambda world: world.holds(mechanism))
        return _idle.pop() if _idle else World()


def give_back(world: World) -> None:
    """Keep the world for the next episode, or free it."""
    with _lock:
        _idle.append(world)
        if len(_idle) > MOST_IDLE:
            _idle.pop(0).engine.close()


def _identity(mechanism: Mechanism) -> tuple[str, bytes]:
    return mechanism.urdf, b"".join(mass.moments.tobytes() for mass in mechanism.masses)
