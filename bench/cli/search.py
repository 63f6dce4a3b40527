"""``bench search``."""

from pathlib import Path
from typing import Annotated

import typer

from bench.cli.common import Jobs, Json, finish
from bench.cli.force import Force
from bench.cli.run import Assignments


def register(app: typer.Typer) -> None:
    app.command()(search)


def search(
    scenario: Annotated[str, typer.Argument(help="A file or a built-in name.")],
    key: Annotated[str, typer.Option(help="The numeric setting to vary, such as faults.0.size.")],
    ends: Annotated[tuple[float, float], typer.Option("--range", metavar="LOW HIGH", help="Its range.")],
    tolerance: Annotated[float, typer.Option(help="How closely to bracket it, as a fraction.")] = 0.05,
    max_runs: Annotated[int, typer.Option(help="The most runs of the scenario.")] = 40,
    out: Annotated[
        Path | None,
        typer.Option(help="The folder for the report and failing.yaml.  [default: results/SCENARIO-search]"),
    ] = None,
    assignments: Assignments = None,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Send the work to a Dask cluster.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Find where along a setting a scenario begins to fail. Exit 1 if it does."""
    from bench.api import search as api
    from bench.report import record
    from bench.scenario.overrides import parse_assignments

    found = api.search(
        scenario,
        key,
        *ends,
        tolerance=tolerance,
        max_runs=max_runs,
        out=out or Path("results", f"{Path(scenario).stem}-search"),
        settings=parse_assignments(assignments or ()),
        jobs=jobs,
        scheduler=scheduler,
        force=force,
    )
    result = found.result
    lines = [result.outcome.summary, *result.failures, result.outcome.details["not_covered"]]
    lines += [f"the failing case: {found.scenario}"] if found.scenario else []
    document = record(result) | {"scenario": found.scenario, "report": found.report}
    finish(
        as_json,
        document,
        [f"{result.verdict}: {result.name}", *lines, f"report: {found.report}"],
        result.exit_code,
    )
