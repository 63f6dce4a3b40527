"""``result.json``: a result for programs to read."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bench.core.errors import InputError
from bench.core.files import read_text
from bench.core.outcome import Result
from bench.core.provenance import versions

VERSION = 2
"""Version 2 only adds keys to version 1, so one reader serves both."""
MAX_BYTES = 256 * 2**20


def record(result: Result) -> dict[str, Any]:
    """The document of one result. It holds no clock time, so one seed gives the same one twice."""
    outcome = result.outcome
    common = {
        "version": VERSION,
        "name": result.name,
        "passed": result.passed,
        "exit_code": result.exit_code,
        "verdict": result.verdict,
        "summary": outcome.summary,
        "incomplete": outcome.incomplete,
        "metrics": outcome.metrics,
        "units": {name: quantity.unit for name, quantity in result.quantities.items()},
        "standard_errors": outcome.standard_errors,
        "checks": result.checks,
        "seed": result.seed,
        "command": shlex.join(result.command),
        "versions": versions(),
        "settings": result.settings,
    }
    return common | {key: value for key, value in outcome.details.items() if key not in common}


def scenario_of(document: Mapping[str, Any]) -> str | None:
    """The scenario of which this is the result, as it was typed, or None for any other command's result."""
    match shlex.split(document["command"]):
        case ["bench", "run", scenario, *_]:
            return scenario
        case ["ros2", "launch", _, "scenario.launch.py", argument, *_]:
            return argument.removeprefix("scenario:=")
    return None


def read_record(path: Path) -> Any:
    """Read a ``result.json`` that this or an earlier release wrote."""
    try:
        document = json.loads(read_text(path, MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}", path) from None
    if not isinstance(document, dict) or document.get("version") not in range(1, VERSION + 1):
        raise InputError(f"not a result.json of format version 1 to {VERSION}", path)
    return document
