"""Results as JSON, JUnit and HTML."""

from bench.report.folder import report_folder, write_report
from bench.report.record import record

__all__ = ["record", "report_folder", "write_report"]
