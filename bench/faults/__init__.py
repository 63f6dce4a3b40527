"""Sensor faults and changes to the plant: their settings, and the injector that applies them."""

from bench.faults.fault import KINDS, Fault, FaultSpec, check_faults, parse_fault
from bench.faults.injector import Injector
from bench.faults.plant import PlantChange, PlantState
from bench.faults.sensor import Corruptor, SensorFault

__all__ = [
    "KINDS",
    "Corruptor",
    "Fault",
    "FaultSpec",
    "Injector",
    "PlantChange",
    "PlantState",
    "SensorFault",
    "check_faults",
    "parse_fault",
]
