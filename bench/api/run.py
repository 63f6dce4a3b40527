"""Running and validating scenarios."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bench.api.command import command_line
from bench.core.errors import InputError
from bench.core.files import PathLike, protect_inputs, writing_errors
from bench.core.outcome import Result
from bench.report import clear_report, write_junit, write_report
from bench.report.folder import JUNIT
from bench.scenario import sources
from bench.scenario.campaign import Campaign
from bench.scenario.journal import Journal
from bench.scenario.loading import Scenario, load_scenario
from bench.scenario.overrides import assignment
from bench.scenario.running import Runner, run_scenario
from bench.scenario.workers import open_workers

__all__ = ["run", "validate"]


@dataclass(frozen=True)
class Run:
    """The results of some scenarios, and the path of each one's page if reports were written."""

    scenarios: Sequence[Result]
    reports: Sequence[Path]

    @property
    def exit_code(self) -> int:
        """The worst of the scenarios' exit codes."""
        return max(result.exit_code for result in self.scenarios)

    @property
    def passed(self) -> bool:
        return self.exit_code == 0


def validate(*scenarios: PathLike, settings: Mapping[str, Any] | None = None) -> list[Scenario]:
    """Check files, folders or built-in scenarios without running them.

    Raises:
        InputError: For the first mistake, with its file, line and cause.
    """
    return [load_scenario(path, settings) for path in sources.find(scenarios)]


def run(
    *scenarios: PathLike,
    out: PathLike | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    gui: bool = False,
    junit: bool = True,
    runner: Runner | None = None,
) -> Run:
    """Run files, folders or built-in scenarios. All are checked before the first one starts.

    Args:
        out: The folder for ``junit.xml`` and each scenario's report. Without it, nothing is written.
        seed: Replaces each scenario's seed.
        settings: Values for dotted keys, such as ``{"faults.0.size": 0.002}``.
        jobs: The most processes to use. By default, one a core.
        scheduler: The address of a Dask scheduler that is to do the work instead.
        gui: Show the simulation in a window.
        junit: Whether to write ``junit.xml``, which a test runner may prefer to do itself.
        runner: Stands in for each experiment's own ``run``.

    Raises:
        InputError: Before anything is run or removed, if a scenario is wrong.
    """
    words = sources.find(scenarios)
    folder = None if out is None else Path(out)
    overrides = {**(settings or {}), **({} if seed is None else {"seed": seed})}
    _check_folder_names(list(words))
    try:
        loaded = [load_scenario(path, overrides) for path in words]
    except KeyboardInterrupt:
        _clear(folder, list(words), [])
        raise
    inputs = [path for scenario in loaded for path in scenario.inputs]
    _clear(folder, list(words), inputs)
    results, reports = [], []
    with open_workers(jobs, scheduler) as workers:
        for scenario in loaded:
            home = folder and folder / scenario.path.stem
            journal = Journal.of(scenario.path)
            with _staging(home, inputs) as scratch:
                command = _command(words[scenario.path], scenario, settings or {})
                result = run_scenario(scenario, Campaign(scratch, gui, workers, journal), command, runner)
            if home:
                reports.append(write_report(home, result, junit=False))
            if not result.outcome.incomplete:
                journal.discard()
            results.append(result)
    if folder and junit:
        write_junit(folder, results)
    return Run(results, reports)


def _command(word: str, scenario: Scenario, settings: Mapping[str, Any]) -> list[str]:
    seed = None if "seed" in scenario.points[0].values else scenario.experiment.seed
    return command_line("run", word, seed=seed, set=[assignment(*setting) for setting in settings.items()])


def _check_folder_names(paths: Sequence[Path]) -> None:
    """Each scenario's results go to a folder named as its file."""
    taken: dict[str, Path] = {}
    for path in paths:
        if path.stem in (".", "..", JUNIT):
            raise InputError(f"{path.stem!r} cannot name a folder of results; rename the file", path)
        if (other := taken.setdefault(path.stem.casefold(), path)) != path:
            raise InputError(f"its results would overwrite those of {other}; rename one of them", path)


def _clear(folder: Path | None, paths: Sequence[Path], inputs: Sequence[Path]) -> None:
    if folder:
        clear_report(folder, [*paths, *inputs], names=[JUNIT])
        for path in paths:
            clear_report(folder / path.stem, [*paths, *inputs])


@contextmanager
def _staging(home: Path | None, inputs: Sequence[Path]) -> Iterator[Path | None]:
    """Yield a scratch folder whose contents move into ``home`` only if the block succeeds."""
    if home is None:
        yield None
        return
    with writing_errors(home):
        home.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(prefix=".partial-", dir=home)
    with scratch:
        yield Path(scratch.name)
        with writing_errors(home):
            for draft in Path(scratch.name).iterdir():
                protect_inputs(target := home / draft.name, inputs)
                if target.is_dir():
                    shutil.rmtree(target)
                draft.replace(target)
