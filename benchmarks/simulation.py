"""A 1 kHz tick of a six-joint arm beside plain scripts, and whole motion scenarios."""

import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import mujoco
import numpy as np
import pinocchio as pin

from bench.core.settings import parse
from bench.core.silence import silenced
from bench.experiments.base import Context
from bench.experiments.motion import Motion
from bench.experiments.motion.episode import Episode
from bench.faults import parse_fault
from bench.sim.engine import pybullet as p
from benchmarks import laws
from benchmarks.harness import Measure, Row, data_folder, time_call, time_command
from benchmarks.laws import KD, KP

SCENARIO = "Motion scenario, with calibration and report"
RATE = 1000
TICKS = 20_000
FREQUENCIES = np.linspace(0.7, 1.9, 6)
EFFORT_LIMITS = np.array([150.0, 150, 150, 28, 28, 28])


def script(urdf: Path, read: Callable, step: Callable) -> None:
    """The loop that a competent user would write: the plan and the noise are drawn ahead, and the log is an
    array. It has no rotor inertia, friction, wrench, faults, monitor or metrics."""
    model = pin.buildModelFromUrdf(str(urdf))
    data, rng = model.createData(), np.random.default_rng(0)
    phase = np.outer(np.arange(TICKS) / RATE, FREQUENCIES)
    plan = 0.5 * (1 - np.cos(phase)), 0.5 * FREQUENCIES * np.sin(phase), 0.5 * FREQUENCIES**2 * np.cos(phase)
    noise = rng.normal(0, 1e-5, (TICKS, 6)), rng.normal(0, 1e-3, (TICKS, 6))
    log, lowest = np.empty((3, TICKS, 6)), -EFFORT_LIMITS
    for tick, (target, speed, acceleration, *errors) in enumerate(zip(*plan, *noise, strict=True)):
        position, velocity = read()
        position, velocity = position + errors[0], velocity + errors[1]
        wanted = acceleration + KD * (speed - velocity) + KP * (target - position)
        effort = np.minimum(
            np.maximum(pin.rnea(model, data, position, velocity, wanted), lowest), EFFORT_LIMITS
        )
        step(effort)
        log[0, tick], log[1, tick], log[2, tick] = position, velocity, effort
    if not np.abs(position - target).max() < 0.05:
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
            positions, velocities, _, _ = zip(*p.getJointStates(body, joints), strict=True)
            return np.array(positions), np.array(velocities)

        def step(effort):
            p.setJointMotorControlArray(body, joints, p.TORQUE_CONTROL, forces=effort.tolist())
            p.stepSimulation()

        script(urdf, read, step)


def on_mujoco(urdf: Path) -> None:
    model = mujoco.MjModel.from_xml_path(str(urdf))
    model.opt.timestep = 1 / RATE
    plant = mujoco.MjData(model)
    state, applied = (plant.qpos, plant.qvel), plant.qfrc_applied

    def step(effort):
        applied[:] = effort
        mujoco.mj_step(model, plant)

    script(urdf, lambda: state, step)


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


def single_steps(**keys: object) -> Callable[[], None]:
    """An episode that is advanced one tick at a time, as a ROS node in lock step does."""
    stage = parse(Motion, keys).stage(seed=1)

    def run() -> None:
        with Episode(stage, 0, TICKS / RATE) as episode:
            for block in episode.blocks(1):
                _ = block.measured

    return run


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
    keys = {"robot": str(ur5), "tip": "tool0", "rate": RATE, "duration": TICKS / RATE}
    calls = [
        scenario(**keys),
        scenario(**keys, controller={"python": f"{laws.__file__}:ComputedTorque"}),
        single_steps(**keys),
        lambda: on_pybullet(bare),
        lambda: on_mujoco(bare),
        lambda: bare_engine(bare),
    ]
    ours, users, single, script, twin, engine = (measure.per(TICKS) for measure in best_in_turn(calls))
    size = "UR5, 1 kHz, 20 s"
    yield Row("Tick, with monitor", "Python", size, ours, "competent PyBullet script", script, "1.25×")
    yield Row("Tick, with monitor", "Python", size, ours, "the same script on MuJoCo", twin)
    yield Row("Tick, with monitor", "Python", size, ours, "PyBullet's three bare calls", engine)
    yield Row(
        "Tick, your controller and our monitor", "Python", size, users, "that PyBullet script", script, "1×"
    )
    yield Row("advance(1), with its readings", "Python", size, single, goal="under 50 µs")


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
