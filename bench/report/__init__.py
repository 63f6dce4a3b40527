"""Results as JSON, JUnit and HTML."""

from bench.report.folder import clear_report, write_junit, write_report
from bench.report.record import record

__all__ = ["clear_report", "record", "write_junit", "write_report"]
