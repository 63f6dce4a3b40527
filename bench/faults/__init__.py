"""Sensor faults and changes to the plant: their settings, and the injector that applies them."""

from bench.faults.fault import KINDS, Case, Fault, FaultSpec, check_faults, parse_fault
from bench.faults.injector import Injector
from bench.faults.plant import JointChange, PlantChange
from bench.faults.sensor import Corruptor, SensorFault
from bench.robots.parameters import PlantParameters, PlantState

__all__ = [
    "KINDS",
    "Case",
    "Corruptor",
    "Fault",
    "FaultSpec",
    "Injector",
    "JointChange",
    "PlantChange",
    "PlantParameters",
    "PlantState",
    "SensorFault",
    "check_faults",
    "parse_fault",
]
