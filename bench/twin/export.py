"""Writes a fit as a twin: the URDF with the fitted masses and drives, and one more element for the rest."""

import math
from typing import Any
from xml.etree.ElementTree import Element, SubElement, fromstring, indent, tostring

import numpy as np

from bench.core.samples import Array
from bench.identification.efforts import EffortModel
from bench.robots.spatial import Inertial
from bench.robots.twin import TAG, TwinSettings
from bench.robots.urdf import parse_xml
from bench.sim.settings import PlantSettings
from bench.sim.specimen import nominal
from bench.twin.dynamics import NO_MEMORY
from bench.twin.fitting import Fit
from bench.twin.inertias import inertial_of, parameters_of, share_within
from bench.twin.sensors import LONGEST_LAG

TOOL_LINK = "twin_tool"
EFFORT_MARGIN = 1.5
"""A twin's drive is at least this many times as strong as the logs' motion needs, whatever the URDF says."""
DIGITS = 5
"""Of the settings. The inertias keep every digit, since rounding could make one impossible."""


def twin_urdf(fit: Fit, meshes: str | None = None) -> str:
    """The twin's text. ``meshes`` is the path of the original URDF, from the twin's folder."""
    robot, model, root = fit.robot, fit.model, parse_xml(fit.robot.urdf)
    for stale in root.findall(TAG):
        root.remove(stale)
    if not fit.keeps_urdf:
        _write_masses(root, fit)
    for joint in root.findall("joint"):
        if (name := joint.get("name")) in robot.joints:
            j, dynamics = robot.joints.index(name), _only(joint, "dynamics")
            drive = {"damping": model.viscous, "friction": model.coulomb, "armature": model.armature}
            dynamics.attrib = {key: f"{values[j]:.{DIGITS}g}" for key, values in drive.items()}
    settings = TwinSettings(
        tip=robot.tip,
        joints=list(robot.joints),
        rate=round(fit.sensors.rate, 2),
        meshes=meshes,
        plant=_plant(fit),
        sensors=_sensors(fit),
    )
    indent(root)
    root.insert(0, fromstring(settings.element()))
    root[0].tail = root.text
    return f'<?xml version="1.0"?>\n{tostring(root, encoding="unicode")}\n'


def _by_joint(model: EffortModel, values: Array) -> dict[str, float]:
    return {joint: _rounded(value) for joint, value in zip(model.robot.joints, values, strict=True)}


def _rounded(value: float) -> float:
    return float(f"{value:.{DIGITS}g}")


def _plant(fit: Fit) -> dict[str, Any]:
    model = fit.model
    torque = (model.predict(fit.windows) - model.offset) / np.where(model.gain == 0, np.inf, model.gain)
    values = {
        "load_friction": model.load_friction,
        "root_friction": model.root_friction,
        "presliding": np.where(model.presliding == NO_MEMORY, 0.0, model.presliding),
        "effort_limit": np.maximum(model.robot.effort_limit, EFFORT_MARGIN * abs(torque).max(axis=0)),
    }
    return {key: _by_joint(model, each) for key, each in values.items()} | {
        "mass_error": 0,
        "friction_error": 0,
    }


def _sensors(fit: Fit) -> dict[str, Any]:
    model, sensors = fit.model, fit.sensors
    found: dict[str, Any] = {
        signal: {
            "noise": _by_joint(model, sensors.noise[signal]),
            "resolution": _by_joint(model, sensors.resolution[signal]),
        }
        for signal in ("position", "velocity", "effort")
        if signal in sensors.noise
    }
    tick = 1 / sensors.rate
    if sensors.derived:  # a difference lags by half a tick by itself
        smoothing = np.clip(np.median(sensors.velocity_lag) - tick / 2, 0, LONGEST_LAG)
        found["velocity"] = {"source": "derived"} | (
            {"smoothing": _rounded(smoothing)} if "velocity" in found else {}
        )
    else:  # a simulated velocity lags by half a physics step by itself
        step = tick / math.ceil(PlantSettings().physics_rate * tick - 1e-3)
        found["velocity"]["filter"] = _by_joint(
            model, np.clip(sensors.velocity_lag - step / 2, 0, LONGEST_LAG)
        )
    # A joint whose effort is missing gets the usual gain. One that reports zero goes on doing so.
    missing, usual = np.isnan(fit.windows.effort).all(axis=0), np.median(model.gain[model.gain != 0])
    found["effort"] |= {
        "unit": "Nm" if model.are_torques else "A" if fit.unit == "A" else "other",
        "gain": _by_joint(model, np.where(missing, usual, model.gain)),
        "offset": _by_joint(model, model.offset),
        "filter": _rounded(fit.effort_lag),
    }
    if "wrench" in sensors.noise:
        measured = {"noise": sensors.noise["wrench"], "resolution": sensors.resolution["wrench"]}
        found["wrench"] = {
            f"{part}_{key}": _rounded(np.median(values[axes]))
            for key, values in measured.items()
            for part, axes in (("force", slice(3)), ("torque", slice(3, 6)))
        }
    return found | {"stamp_jitter": _rounded(sensors.stamp_jitter)}


def _write_masses(root: Element, fit: Fit) -> None:
    """Each body's mass goes on its first link, but for the tool's, which the wrist sensor must feel."""
    robot, links = fit.robot, {link.get("name"): link for link in root.findall("link")}
    fitted = fit.model.links.reshape(-1, 10).copy()
    stated = Inertial.none() if fit.guessed else nominal(robot, PlantSettings()).tool_inertial
    tool = parameters_of((fit.tool or stated).moved(robot.tip_placement))
    tool *= share_within(tool, fitted[robot.tip_body - 1])
    fitted[robot.tip_body - 1] -= tool
    for body, parameters in zip(robot.bodies[1:], fitted, strict=True):
        first, *others = (links[name] for name in body.frames)
        _write_inertial(first, inertial_of(parameters))
        for link in others:
            link[:] = [child for child in link if child.tag != "inertial"]
    if tool[0] > 0:
        if TOOL_LINK not in links:
            links[TOOL_LINK] = SubElement(root, "link", name=TOOL_LINK)
            mount = SubElement(root, "joint", name=f"{TOOL_LINK}_joint", type="fixed")
            mount.extend([Element("parent", link=robot.tip), Element("child", link=TOOL_LINK)])
        _write_inertial(links[TOOL_LINK], inertial_of(tool).moved(np.linalg.inv(robot.tip_placement)))


def _write_inertial(link: Element, inertial: Inertial) -> None:
    element = _only(link, "inertial")
    moments = {
        f"i{'xyz'[a]}{'xyz'[b]}": repr(float(inertial.inertia[a, b]))
        for a, b in zip(*np.triu_indices(3), strict=True)
    }
    element[:] = [
        Element("origin", xyz=" ".join(map(repr, inertial.centre.tolist()))),
        Element("mass", value=repr(float(inertial.mass))),
        Element("inertia", moments),
    ]


def _only(parent: Element, tag: str) -> Element:
    found = parent.find(tag)
    return SubElement(parent, tag) if found is None else found
