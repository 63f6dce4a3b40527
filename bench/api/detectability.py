"""Mapping which faults a monitor would notice, from healthy logs."""

from pathlib import Path
from typing import Any

from bench.api.command import command_line
from bench.api.monitor import choose_model, open_for_model
from bench.core.errors import InputError
from bench.core.files import PathLike
from bench.core.outcome import Result
from bench.core.outputs import paths_among
from bench.core.settings import parse
from bench.experiments.detectability.chart import DetectabilityMap, chart
from bench.experiments.detectability.outcome import outcome
from bench.experiments.detectability.settings import METRICS, MapSettings
from bench.logs import LogSource
from bench.report import report_folder
from bench.scenario.campaign import Campaign
from bench.scenario.workers import open_workers

__all__ = ["detectability"]


def detectability(
    *logs: LogSource,
    model: PathLike | None = None,
    monitor: str | None = None,
    profile: PathLike | None = None,
    seed: int = 0,
    jobs: int | None = None,
    out: PathLike | None = None,
    force: bool = False,
    **settings: Any,
) -> DetectabilityMap:
    """Add faults to healthy logs, and find the smallest of each sort that ``model`` isolates.

    Logs that calibrated the model are left out, or cross-validated if there are no others.

    Args:
        monitor: Your own class in the model's place, as ``FILE.py:NAME`` or ``module:NAME``. If it has
            ``calibrate``, the logs are cross-validated.
        profile: Default: the one that the model remembers.
        seed: Fixes the moments at which faults start.
        jobs: The most processes to use. By default, one a core.
        out: A folder for the report.
        force: Replace files in ``out`` that are no earlier report of this command.
        settings: ``signals``, ``kinds``, ``trials``, ``share`` and ``within``; see `MapSettings`.
    """
    if not logs:
        raise InputError("give at least one healthy log")
    chosen = parse(MapSettings, settings)
    with (
        report_folder(out, "bench detectability", [*logs, model, profile], force) as report,
        open_workers(jobs, None) as workers,
    ):
        loaded = choose_model(logs[0], model, profile, monitor)
        runs = [
            (str(log.path), log.read()) for log in (open_for_model(each, loaded, profile) for each in logs)
        ]
        found = chart(loaded, runs, chosen, seed, Campaign(workers=workers))
        options = chosen.model_dump(exclude_defaults=True)
        options |= {"signal": options.pop("signals", None), "kind": options.pop("kinds", None)}
        command = command_line(
            "detectability",
            *paths_among(logs),
            model=model,
            monitor=monitor,
            profile=profile,
            seed=seed,
            **options,
        )
        name, words = Path(monitor or str(model)).stem, ("Mapped", "Failed")
        settings = found.settings.model_dump()
        own = outcome(found)
        meanings = {**METRICS, **own.meanings}
        report.write(Result(name, own, (), command, seed, settings, words, meanings=meanings))
    return found
