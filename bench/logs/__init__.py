"""Recordings: CSV files, their exports from other tools, and ROS bags."""

from bench.logs.log import Log, open_log
from bench.logs.writing import write_log

__all__ = ["Log", "open_log", "write_log"]
