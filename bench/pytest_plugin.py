"""Scenario files as pytest tests. The module `arm_testbench_pytest` hands over the files that may be one."""

import os
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pytest

from bench.core.errors import BenchError
from bench.core.outputs import is_output_of_a_run


def collect(path: Path, parent: pytest.Collector, kind: str | None) -> pytest.File | None:
    """The test of a YAML file, unless a run wrote it or its ``kind`` is not even a misspelling of ours."""
    if kind is not None:
        from bench.experiments.base import KINDS

        if not get_close_matches(kind.lower(), KINDS.all(), cutoff=0.8):
            return None
    named = next(filter(parent.session.isinitpath, (path, *path.parents)), None)
    return None if is_output_of_a_run(path, named) else ScenarioFile.from_parent(parent, path=path)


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
