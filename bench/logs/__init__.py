"""Recordings: tables, arrays and ROS bags."""

from bench.logs.log import Log, LogSource, as_logs, open_log
from bench.logs.writing import write_log

__all__ = ["Log", "LogSource", "as_logs", "open_log", "write_log"]
