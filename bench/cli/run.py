"""``bench run`` and ``bench validate``."""

from pathlib import Path
from typing import Annotated

import typer

from bench.cli.common import Jobs, Json, finish
from bench.cli.force import Force
from bench.core.display import counted

Scenarios = Annotated[list[str], typer.Argument(help="Files, folders or built-in names.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Replace a setting, such as faults.0.size=0.002. Repeatable."
    ),
]


def register(app: typer.Typer) -> None:
    app.command()(run)
    app.command()(validate)


def run(
    scenarios: Scenarios,
    out: Annotated[Path, typer.Option(help="The folder for junit.xml and the reports.")] = Path("results"),
    seed: Annotated[int | None, typer.Option(help="Replace each scenario's seed.")] = None,
    assignments: Assignments = None,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Send the work to a Dask cluster.")
    ] = None,
    gui: Annotated[bool, typer.Option("--gui", help="Show the simulation in a window.")] = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Run scenarios, judge their expectations and write reports."""
    from bench.api import run as api
    from bench.report import record
    from bench.scenario.overrides import parse_assignments

    settings = parse_assignments(assignments or ())
    done = api.run(
        *scenarios,
        out=out,
        seed=seed,
        settings=settings,
        jobs=jobs,
        scheduler=scheduler,
        gui=gui,
        force=force,
    )
    records, lines = [], []
    for result, report in zip(done.scenarios, done.reports, strict=True):
        records.append(record(result) | {"report": report})
        lines += [f"{result.verdict}: {result.name}", f"  {result.outcome.summary}"]
        lines += [f"  {name}: {quantity}" for name, quantity in result.quantities.items()]
        lines += [f"  {failure}" for failure in result.failures]
        lines += [f"  report: {report}"]
    if len(records) > 1:
        unchecked = sum(result.unchecked for result in done.scenarios)
        passed = sum(result.passed for result in done.scenarios) - unchecked
        rest = f"; {unchecked} checked nothing" if unchecked else ""
        lines.append(f"{passed} of {len(records)} scenarios passed{rest}")
    finish(as_json, {"passed": done.passed, "scenarios": records}, lines, done.exit_code)


def validate(scenarios: Scenarios, assignments: Assignments = None, as_json: Json = False) -> None:
    """Check scenarios without running them."""
    from bench.api import run as api
    from bench.scenario.overrides import parse_assignments

    checked = api.validate(*scenarios, settings=parse_assignments(assignments or ()))
    records = [
        {"name": each.name, "path": each.path, "kind": each.experiment.kind, "points": len(each.points)}
        for each in checked
    ]
    lines = [
        f"Valid: {each.name} ({each.experiment.kind}, {counted(len(each.points), 'point')})"
        for each in checked
    ]
    finish(as_json, {"valid": True, "scenarios": records}, lines)
