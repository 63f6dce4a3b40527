"""Collects scenario files as pytest tests.

pytest loads this in every project that has the bench installed, so it imports the rest only on demand.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from bench.core.errors import BenchError

_TOP_LEVEL_KEY = re.compile(rb"""^(?:\xef\xbb\xbf)?["']?(\w+)["']?[ \t]*:""", re.MULTILINE)
_TELLING_KEYS = {b"expect", b"sweep", b"robot", b"seed"}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--bench-out", metavar="DIR", help="write the reports of scenarios into this folder")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    if file_path.suffix.lower() in (".yaml", ".yml") and (
        parent.session.isinitpath(file_path) or _looks_like_a_scenario(file_path)
    ):
        return ScenarioFile.from_parent(parent, path=file_path)
    return None


def _looks_like_a_scenario(path: Path) -> bool:
    """Judged without parsing: a broken scenario must fail, and not vanish among other tools' YAML."""
    keys = set(_TOP_LEVEL_KEY.findall(path.read_bytes()))
    return b"kind" in keys and bool(keys & _TELLING_KEYS)


class ScenarioFile(pytest.File):
    """A scenario file, which is one test."""

    def collect(self) -> Iterator[pytest.Item]:
        yield ScenarioItem.from_parent(self, name=self.path.stem)


class ScenarioItem(pytest.Item):
    """Runs a scenario, and fails unless it passes."""

    def runtest(self) -> None:
        from bench.api.run import run

        (result,) = run(
            os.path.relpath(self.path), out=self.config.getoption("--bench-out"), junit=False
        ).scenarios
        self.user_properties.extend(result.metrics.items())
        if not result.passed:
            pytest.fail("\n".join(result.failures), pytrace=False)
        if result.unchecked:
            pytest.skip(result.verdict)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return (
            str(excinfo.value)
            if isinstance(excinfo.value, BenchError)
            else super().repr_failure(excinfo, style)
        )

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"scenario {self.name}"
