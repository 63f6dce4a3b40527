"""Small arms whose physics is known in closed form."""

import numpy as np

from bench.faults import Injector, parse_fault
from bench.robots import Robot
from bench.robots.obstacles import Obstacle
from bench.sim.plants import BulletPlant
from bench.sim.settings import PlantSettings
from bench.sim.specimen import nominal

STEP = 1e-3
FRICTIONLESS = {"friction": 0, "damping": 0, "effort_limit": 1e4}


def link(name, mass=2.0, centre="0 0 0", moments=(0.1, 0.1, 0.1), rpy="0 0 0"):
    ixx, iyy, izz = moments
    return (
        f'<link name="{name}"><inertial><origin xyz="{centre}" rpy="{rpy}"/><mass value="{mass}"/>'
        f'<inertia ixx="{ixx}" iyy="{iyy}" izz="{izz}" ixy="0" ixz="0" iyz="0"/></inertial></link>'
    )


def joint(parent, child, kind="revolute", xyz="0 0 0", rpy="0 0 0", axis="0 0 1", more=""):
    return (
        f'<joint name="to_{child}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="{axis}"/>'
        f'<limit lower="-3" upper="3" effort="50" velocity="5"/>{more}</joint>'
    )


def robot_of(*elements, tip=None):
    return Robot.from_urdf(f'<robot name="test"><link name="base"/>{"".join(elements)}</robot>', tip)


def flywheel(inertia=0.1, kind="continuous"):
    return robot_of(joint("base", "wheel", kind), link("wheel", moments=(inertia,) * 3))


def plant_of(robot, fault=None, obstacles=(), rate=1 / STEP, **settings):
    arm = nominal(robot, PlantSettings(**settings), [Obstacle(**keys) for keys in obstacles])
    if fault:
        arm = Injector([parse_fault(fault)], robot.joints).changed(arm, 0.0)
    plant = BulletPlant(arm, rate)
    if not obstacles:
        plant.reset((robot.lower + robot.upper) / 2)
    return plant


def acceleration(plant, position, velocity, effort):
    plant.reset(position, velocity)
    plant.step(np.array(effort, float))
    return (plant.velocity - velocity) / STEP


def hold(plant, effort, ticks):
    for _ in range(ticks):
        plant.step(np.array(effort, float))


def trace(plant, control, ticks):
    """The state after each tick under the effort `control(plant)`."""
    states = np.empty((ticks, len(plant.state)))
    for state in states:
        plant.step(np.array(control(plant), float))
        state[:] = plant.state
    return states
