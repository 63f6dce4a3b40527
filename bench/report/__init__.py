"""Results as JSON, JUnit and HTML."""

from bench.report.folder import clear_report, report_folder, write_report
from bench.report.record import record

__all__ = ["clear_report", "record", "report_folder", "write_report"]
