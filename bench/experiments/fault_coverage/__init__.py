"""Which faults do harm before the monitor stops the arm."""

from bench.experiments.fault_coverage.experiment import FaultCoverage

__all__ = ["FaultCoverage"]
