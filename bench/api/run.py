"""Running and validating scenarios."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.api.command import command_line
from bench.api.typed_paths import with_typed_paths
from bench.core.errors import InputError
from bench.core.files import PathLike
from bench.core.outcome import Result
from bench.experiments.base import SCENARIO_LAUNCH
from bench.report.folder import JUNIT, older_record, scenario_folders
from bench.report.record import scenario_of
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
    force: bool = False,
    launch_arguments: Sequence[str] = (),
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
        force: Replace files in ``out`` that no earlier run wrote.
        launch_arguments: What else ``ros2 launch`` needs to repeat a run with a user's nodes, for its report.

    Raises:
        InputError: A scenario is wrong, or a user's file is in the way. Earlier results are kept.
    """
    words = sources.find(scenarios)
    folder = None if out is None else Path(out)
    overrides = {**(settings or {}), **({} if seed is None else {"seed": seed})}
    _check_folder_names(list(words))
    names = [path.stem for path in words]
    if folder and not force:
        for path in words:
            _keep_anothers_failure(folder / path.stem, path)
    try:
        loaded = [load_scenario(path, overrides) for path in words]
    except KeyboardInterrupt:
        with scenario_folders(folder, names, list(words), force, junit):  # It withdraws the older verdicts.
            raise
    inputs = [*words, *(path for scenario in loaded for path in scenario.inputs)]
    results, pages = [], []
    with (
        scenario_folders(folder, names, inputs, force, junit) as reports,
        open_workers(jobs, scheduler) as workers,
    ):
        for scenario, report in zip(loaded, reports, strict=True):
            journal = Journal.of(scenario.path)
            command = _command(words[scenario.path], scenario, settings or {}, launch_arguments)
            campaign = Campaign(
                report.drafts(), gui, workers, journal, home=folder and folder / scenario.path.stem
            )
            result = run_scenario(scenario, campaign, command, runner)
            results.append(with_typed_paths(result, scenario, overrides))
            if folder and not force:  # Another run may have finished meanwhile.
                _keep_anothers_failure(folder / scenario.path.stem, scenario.path)
            if page := report.write(results[-1]):
                pages.append(page)
            if not result.outcome.incomplete:
                journal.discard()
    return Run(results, pages)


def _command(
    word: str, scenario: Scenario, settings: Mapping[str, Any], launch_arguments: Sequence[str]
) -> list[str]:
    seed = None if "seed" in scenario.points[0].values else scenario.experiment.seed
    if any(point.experiment.needs_ros for point in scenario.points):
        seeds = [] if seed is None else [f"seed:={seed}"]
        return [*SCENARIO_LAUNCH, f"scenario:={word}", *seeds, *launch_arguments]
    return command_line("run", word, seed=seed, set=[assignment(*setting) for setting in settings.items()])


def _check_folder_names(paths: Sequence[Path]) -> None:
    """Each scenario's results go to a folder named as its file."""
    taken: dict[str, Path] = {}
    for path in paths:
        if path.stem in (".", "..", JUNIT):
            raise InputError(f"{path.stem!r} cannot name a folder of results; rename the file", path)
        if (other := taken.setdefault(path.stem.casefold(), path)) != path:
            raise InputError(f"its results would overwrite those of {other}; rename one of them", path)


def _keep_anothers_failure(home: Path, scenario: Path) -> None:
    """Two scenario files of one name share a folder of results, where a pass must not cover a failure."""
    older = older_record(home)
    if older and not older["passed"] and (word := scenario_of(older)):
        other = Path(word) if Path(word).is_file() else sources.built_in().get(word)
        if other and not other.samefile(scenario):
            cure = "choose another --out, or replace it with --force"
            raise InputError(f"this holds the failed result of another scenario, {word}; {cure}", home)
