"""A 1 kHz tick of a six-joint arm beside plain scripts, and whole motion scenarios."""

import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import mujoco
import numpy as np

from bench.core.settings import parse
from bench.experiments.base import Context
from bench.experiments.motion import Motion
from bench.faults import parse_fault
from bench.sim.engine import pybullet as p
from bench.sim.engine import silenced
from benchmarks.harness import Measure, Row, data_folder, time_call, time_command

SCENARIO = "Motion scenario, with calibration and report"
RATE = 1000
TICKS = 20_000
FREQUENCIES = np.linspace(0.7, 1.9, 6)
EFFORT_LIMITS = np.array([150, 150, 150, 28, 28, 28])


def plain_script(read: Callable, inverse_dynamics: Callable, step: Callable) -> None:
    """The loop that one would write by hand. It has no rotor inertia, wrench, faults, monitor or metrics."""
    rng, log = np.random.default_rng(0), []
    for tick in range(TICKS):
        true_position, true_velocity = read()
        position = np.round((true_position + rng.normal(0, 1e-5, 6)) / 2e-5) * 2e-5
        velocity = true_velocity + rng.normal(0, 1e-3, 6)
        phase = FREQUENCIES * tick / RATE
        cosine = np.cos(phase)
        target, speed = 0.5 * (1 - cosine), 0.5 * FREQUENCIES * np.sin(phase)
        wanted = 0.5 * FREQUENCIES**2 * cosine + 75 * (speed - velocity) + 1400 * (target - position)
        effort = np.clip(inverse_dynamics(position, velocity, wanted), -EFFORT_LIMITS, EFFORT_LIMITS)
        step(effort - 0.05 * np.tanh(true_velocity / 0.05))
        log.append((position, velocity, effort + rng.normal(0, 0.1, 6)))
    if not np.abs(true_position - target).max() < 0.05:
        raise RuntimeError("the baseline lost its trajectory")


@contextmanager
def pybullet_arm(urdf: Path) -> Iterator[tuple[int, list[int]]]:
    """The arm in PyBullet's default world, as its URDF stands: the body and its moving joints."""
    with silenced():
        p.connect(p.DIRECT)
        body = p.loadURDF(str(urdf), useFixedBase=True, flags=p.URDF_USE_INERTIA_FROM_FILE)
    p.setGravity(0, 0, -9.81)
    p.setTimeStep(1 / RATE)
    joints = [j for j in range(p.getNumJoints(body)) if p.getJointInfo(body, j)[2] != p.JOINT_FIXED]
    p.setJointMotorControlArray(body, joints, p.VELOCITY_CONTROL, forces=[0] * 6)
    try:
        yield body, joints
    finally:
        p.disconnect()


def on_pybullet(urdf: Path) -> None:
    with pybullet_arm(urdf) as (body, joints):

        def read():
            states = [p.getJointState(body, joint) for joint in joints]
            return np.array([state[0] for state in states]), np.array([state[1] for state in states])

        def inverse_dynamics(position, velocity, wanted):
            return p.calculateInverseDynamics(body, position.tolist(), velocity.tolist(), wanted.tolist())

        def step(effort):
            for joint, force in zip(joints, effort, strict=True):
                p.setJointMotorControl2(body, joint, p.TORQUE_CONTROL, force=force)
            p.stepSimulation()

        plain_script(read, inverse_dynamics, step)


def on_mujoco(urdf: Path) -> None:
    model = mujoco.MjModel.from_xml_path(str(urdf))
    model.opt.timestep = 1 / RATE
    plant, belief = mujoco.MjData(model), mujoco.MjData(model)

    def inverse_dynamics(position, velocity, wanted):
        belief.qpos, belief.qvel, belief.qacc = position, velocity, wanted
        mujoco.mj_inverse(model, belief)
        return belief.qfrc_inverse

    def step(effort):
        plant.qfrc_applied = effort
        mujoco.mj_step(model, plant)

    plain_script(lambda: (plant.qpos.copy(), plant.qvel.copy()), inverse_dynamics, step)


def bare_engine(urdf: Path) -> None:
    with pybullet_arm(urdf) as (body, joints):
        effort = [0.0] * 6
        for _ in range(TICKS):
            p.getJointStates(body, joints)
            p.setJointMotorControlArray(body, joints, p.TORQUE_CONTROL, forces=effort)
            p.stepSimulation()


def scenario(**keys: object) -> Callable[[], object]:
    """A run without a report. Its first call also calibrates."""
    experiment = parse(Motion, {"kind": "motion", "seed": 1, **keys})
    return lambda: experiment.run(Context())


def best_in_turn(calls: list[Callable[[], object]], rounds: int = 5) -> list[Measure]:
    """Each call's least CPU time. They take turns, so that a busy spell slows them all."""
    seconds = np.empty((rounds, len(calls)))
    for round_, place in np.ndindex(seconds.shape):
        start = time.process_time()
        calls[place]()
        seconds[round_, place] = time.process_time() - start
    return [Measure(float(least)) for least in seconds.min(axis=0)]


def tick_rows(ur5: Path, folder: Path) -> Iterator[Row]:
    bare = folder / "ur5.urdf"  # neither engine loads a URDF whose meshes are missing
    bare.write_text(re.sub(r"<(visual|collision)>.*?</\1>", "", ur5.read_text(), flags=re.DOTALL))
    calls = [
        scenario(robot=str(ur5), tip="tool0", rate=RATE, duration=TICKS / RATE),
        lambda: on_pybullet(bare),
        lambda: on_mujoco(bare),
        lambda: bare_engine(bare),
    ]
    ours, *others = (measure.per(TICKS) for measure in best_in_turn(calls))
    names = ("plain PyBullet script", "the same script on MuJoCo", "PyBullet's three bare calls")
    for name, theirs, goal in zip(names, others, ("2.5×", "", ""), strict=True):
        yield Row("Tick, with monitor", "Python", "UR5, 1 kHz, 20 s", ours, name, theirs, goal)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if data := data_folder():
            yield from tick_rows(data / "urdf/plain/erd__ur5_robot.urdf", folder)
        for kind in ("bias, size: 0.01", "gain, size: 0.01"):
            fault = parse_fault(f"kind: {kind}, joints: [elbow], start: 1")
            run = scenario(robot="puma560", rate=RATE, duration=TICKS / RATE, faults=[fault])
            label = f"PUMA 560, 1 kHz, encoder {fault.kind}"
            yield Row("Tick, with monitor", "Python", label, time_call(run, repeats=1).per(TICKS))

        demo = ["run", "scara_sensor_faults", "--out", folder, "--set"]
        brief = time_command(*demo, "duration=10")
        yield Row(SCENARIO, "command", "SCARA, 10 s", brief, goal="under 4 s")
        short, long = (time_command(*demo, f"duration={seconds}", repeats=1) for seconds in (360, 3600))
        yield Row(SCENARIO, "command", "SCARA, 6 min", short)
        tenfold = Measure(10 * short.seconds)
        yield Row(SCENARIO, "command", "SCARA, 1 h", long, "ten times 6 min", tenfold, "0.83×")
