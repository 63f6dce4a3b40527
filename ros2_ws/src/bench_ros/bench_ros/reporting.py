"""How a node gives its verdict."""

from pathlib import Path

from bench.core.outcome import Result
from bench.report import write_report


def announce(result: Result, report: Path | None) -> None:
    """Print the verdict."""
    details = [result.outcome.summary, *result.failures, *([f"report: {report}"] if report else [])]
    print(f"{result.verdict}: {result.name}", *details, sep="\n  ", flush=True)


def conclude(result: Result, out: Path | None) -> int:
    """Write the report if there is a folder for it, print the verdict, and return the exit code."""
    announce(result, write_report(out, result) if out else None)
    return result.exit_code
