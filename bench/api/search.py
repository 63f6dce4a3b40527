"""Finding where along a setting a scenario begins to fail."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.api.command import command_line
from bench.api.typed_paths import with_typed_paths
from bench.core.errors import InputError
from bench.core.exhibits import Note
from bench.core.files import PathLike
from bench.core.outcome import Check, Result
from bench.experiments.reproduction import write_scenario
from bench.report import report_folder
from bench.scenario import sources
from bench.scenario.campaign import Campaign
from bench.scenario.journal import Journal
from bench.scenario.overrides import assignment
from bench.scenario.search.outcome import FAILING_SCENARIO, RUNS, first_failure, outcome, reasons, span_text
from bench.scenario.search.trials import SettingSearch
from bench.scenario.workers import open_workers

__all__ = ["search"]


@dataclass(frozen=True)
class Search:
    """Where a scenario begins to fail.

    Attributes:
        value: The failing value beside the lowest change of verdict; None if every run passed.
        passing_value: The passing value on the other side of that change; None if there was no change.
        runs: How many times the scenario ran.
        result: The verdict, as the report shows it.
        scenario: The file of the failing case, if one was written.
        report: The page, if one was written.
    """

    value: float | None
    passing_value: float | None
    runs: int
    result: Result
    scenario: Path | None
    report: Path | None


def search(
    scenario: PathLike,
    key: str,
    low: float,
    high: float,
    *,
    tolerance: float = 0.05,
    max_runs: int = 40,
    out: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
) -> Search:
    """Find where a scenario begins to fail as one numeric setting goes from ``low`` to ``high``.

    Args:
        key: The setting, such as ``faults.0.size``.
        tolerance: How closely to bracket each change of verdict, as a fraction of the value.
        max_runs: The most runs. All of them are spent if the verdict never changes.
        out: A folder for the report, and for the failing case as ``failing.yaml``.
        settings: Values for other dotted keys.
        jobs: The most processes to use. By default, one a core.
        scheduler: The address of a Dask scheduler that is to do the work instead.
        force: Replace files in ``out`` that no earlier search wrote.
    """
    files, overrides = sources.find([scenario]), dict(settings or {})
    if len(files) > 1:
        raise InputError(f"give one scenario, not a folder of {len(files)}", scenario)
    [(path, word)] = files.items()
    setting, journal = SettingSearch(path, key, low, high, tolerance, overrides), Journal.of(path)
    assignments = [assignment(*each) for each in overrides.items()]
    command = command_line("search", word, key=key, tolerance=tolerance, max_runs=max_runs, set=assignments)
    command += ["--range", f"{low:g}", f"{high:g}"]
    with (
        report_folder(out, "bench search", [path, *setting.scenario.inputs], force) as report,
        open_workers(jobs, scheduler) as workers,
    ):
        found = setting.run(Campaign(workers=workers, journal=journal), max_runs)
        failing, passing = first_failure(found)
        written = None
        if failing and out is not None and (drafts := report.drafts()):
            write_scenario(drafts / FAILING_SCENARIO, Path(out), setting.keys_of(failing))
            written = Path(out, FAILING_SCENARIO)
        why = (
            f"it fails {span_text(setting, failing.value, failing.value)}: {reasons(failing)}"
            if failing
            else "every run passed"
        )
        name = f"a pass with {key} {span_text(setting, setting.axis.low, setting.axis.high)}"
        check = Check(name, not failing, why, Note("see the runs", RUNS))
        own, words = outcome(setting, found), ("No failure found", "Failure found")
        seed = setting.scenario.experiment.seed
        result = Result(
            setting.scenario.name, own, [check], command, seed, words=words, meanings=own.meanings
        )
        result = with_typed_paths(result, setting.scenario, overrides)
        page = report.write(result)
    journal.discard()
    value, passing_value = (run.value if run else None for run in (failing, passing))
    return Search(value, passing_value, len(found.trials), result, written, page)
