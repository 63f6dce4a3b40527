"""One private PyBullet world, with the engine's surprising defaults turned off and its chatter silenced."""

import os
import sys
import tempfile
from functools import partial
from inspect import isbuiltin
from pathlib import Path
from typing import Any

from bench.core.errors import InputError
from bench.core.silence import silenced
from bench.robots.newton_euler import GRAVITY
from bench.sim.closable import Closable

with silenced():
    import pybullet

_LOAD_FLAGS = pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_MAINTAIN_LINK_ORDER


def _connect(mode: int) -> int:
    """A new world's id. It is never 0, where the calls of a user's own script go by default."""
    placeholder = None if pybullet.isConnected(0) else pybullet.connect(pybullet.DIRECT)
    try:
        return int(pybullet.connect(mode))
    finally:
        if placeholder is not None:
            pybullet.disconnect(placeholder)


class _Client:
    """Every PyBullet constant, and every call with the world's id filled in."""

    def __init__(self, world: int) -> None:
        self._world = world

    def __getattr__(self, name: str) -> Any:
        found = getattr(pybullet, name)
        return partial(found, physicsClientId=self._world) if isbuiltin(found) else found


class Engine(Closable):
    """A world that advances by ``step`` seconds at a time. Close it, or use it in a ``with`` block.

    ``client`` offers every PyBullet call and constant. A hot loop saves a microsecond a call by using
    this module's ``pybullet`` with ``physicsClientId=engine.id`` instead.
    """

    def __init__(
        self, step: float, *, gravity: float = GRAVITY, gui: bool = False, contacts: bool = True
    ) -> None:
        if gui and sys.platform == "linux" and not os.environ.get("DISPLAY"):
            # PyBullet would end the whole process.
            raise InputError("--gui needs a display, and DISPLAY is not set")
        with silenced():
            self.id: int = _connect(pybullet.GUI if gui else pybullet.DIRECT)
        self.client: Any = _Client(self.id)
        if not contacts:  # the simpler search for collisions saves a tenth of each step
            self.client.resetSimulation(pybullet.RESET_USE_SIMPLE_BROADPHASE)
        self.client.setGravity(0, 0, -gravity)
        self.client.setPhysicsEngineParameter(
            fixedTimeStep=step,
            enableFileCaching=0,
            deterministicOverlappingPairs=1,
        )

    def load(self, urdf: str, *, flags: int = 0, **options: Any) -> int:
        """Load URDF text with its own inertias, free joints and no damping; return the body's id.

        ``options`` go to ``loadURDF``. Give every link an ``<inertial>``: one without weighs 1 kg.
        """
        with tempfile.TemporaryDirectory() as folder, silenced():
            path = Path(folder, "body.urdf")
            path.write_text(urdf, encoding="utf-8")
            body: int = self.client.loadURDF(str(path), flags=_LOAD_FLAGS | flags, **options)
        joints = range(self.client.getNumJoints(body))
        self.client.changeDynamics(body, -1, linearDamping=0, angularDamping=0)
        for joint in joints:
            self.client.changeDynamics(body, joint, jointDamping=0)
        self.client.setJointMotorControlArray(
            body, joints, pybullet.VELOCITY_CONTROL, forces=[0.0] * len(joints)
        )
        return body

    def close(self) -> None:
        """Free the world. Closing twice is harmless."""
        if self.id >= 0:
            world, self.id, self.client = self.id, -1, _Client(-1)  # the next world may get the same id
            with silenced():
                pybullet.disconnect(physicsClientId=world)
