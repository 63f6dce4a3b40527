"""Mapping which faults a monitor would notice, from healthy logs."""

from pathlib import Path
from typing import Any

from bench.api.command import command_line
from bench.api.monitor import open_for_model
from bench.core.errors import InputError
from bench.core.files import PathLike
from bench.core.outcome import Result
from bench.core.settings import parse
from bench.diagnosis.protocol import load_model
from bench.experiments.detectability.chart import DetectabilityMap, chart
from bench.experiments.detectability.outcome import outcome
from bench.experiments.detectability.settings import METRICS, MapSettings
from bench.report import clear_report, write_report
from bench.scenario.campaign import Campaign
from bench.scenario.workers import open_workers

__all__ = ["detectability"]


def detectability(
    *logs: PathLike,
    model: PathLike,
    profile: PathLike | None = None,
    seed: int = 0,
    jobs: int | None = None,
    out: PathLike | None = None,
    **settings: Any,
) -> DetectabilityMap:
    """Add faults to healthy logs, and find the smallest of each sort that ``model`` isolates.

    Logs that calibrated the model are left out, or cross-validated if there are no others.

    Args:
        profile: Default: the one that the model remembers.
        seed: Fixes the moments at which faults start.
        jobs: The most processes to use. By default, one a core.
        out: A folder for the report.
        settings: ``signals``, ``kinds``, ``trials``, ``share`` and ``within``; see `MapSettings`.
    """
    if not logs:
        raise InputError("give at least one healthy log")
    chosen, monitor = parse(MapSettings, settings), load_model(Path(model))
    inputs = [Path(path) for path in (*logs, model, profile) if path]
    with open_workers(jobs, None) as workers:
        if out:
            clear_report(Path(out), inputs)
        runs = [(str(path), open_for_model(path, monitor, profile).read()) for path in logs]
        found = chart(monitor, runs, chosen, seed, Campaign(workers=workers))
    if out:
        options = chosen.model_dump(exclude_defaults=True)
        options |= {"signal": options.pop("signals", None), "kind": options.pop("kinds", None)}
        command = command_line(
            "detectability", *logs, model=model, seed=seed, profile=profile or None, **options
        )
        words = ("Mapped", "Failed")
        result = Result(
            Path(model).stem, outcome(found), (), command, seed, chosen.model_dump(), words, meanings=METRICS
        )
        write_report(Path(out), result, inputs)
    return found
