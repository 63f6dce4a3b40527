"""``bench check`` and ``bench inject``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from bench.cli.common import Json, Profile, finish
from bench.cli.force import Force
from bench.core.display import counted, listed, printable

LogPath = Annotated[Path, typer.Argument(help="A CSV, xlsx, Parquet, HDF5, MAT or NPZ file, or a ROS bag.")]


def register(app: typer.Typer) -> None:
    app.command()(check)
    app.command()(inject)


def check(log: LogPath, profile: Profile = None, as_json: Json = False) -> None:
    """Say what a log holds and what is wrong with it; exit 0 if it is usable."""
    from bench.api import logs as api

    summary = api.check(log, profile)
    rate = f" at {summary.rate:.4g} Hz" if summary.rate else ""
    facts = {
        "samples": f"{summary.samples:,} in {summary.duration:.1f} s{rate}",
        "topics": ", ".join(summary.topics.values()),
        "joints": ", ".join(summary.joints),
        "signals": ", ".join(summary.signals),
        "not provided": ", ".join(summary.not_provided),
        "not read": listed(summary.unread),
        "effort unit": summary.effort_unit,
        "wrench frame": summary.wrench_frame,
    }
    lines = [f"{log}: {summary.format}", *(f"  {name:13}{fact}" for name, fact in facts.items() if fact)]
    lines += [f"  {'problem':13}{each.kind} ({each.count:,}): {each.message}" for each in summary.problems]
    lines.append(
        f"{'Usable' if summary.usable else 'Not usable'}, {counted(len(summary.problems), 'problem')}"
    )
    if not summary.usable:
        cause = next(each.message for each in summary.problems if each.fatal)
        print(printable(f"error: {log}: {cause}"), file=sys.stderr)
    finish(as_json, summary, lines, summary.exit_code)


def inject(
    log: LogPath,
    fault: Annotated[
        list[str],
        typer.Option(
            help="A fault as inline YAML: '{kind: bias, joints: [elbow], size: 5e-3, start: 4}'. Repeatable."
        ),
    ],
    out: Annotated[
        Path, typer.Option(help="The copy to write. Name it .csv or .mcap to convert it as well.")
    ],
    profile: Profile = None,
    seed: Annotated[int, typer.Option(min=0, help="Fixes the random faults.")] = 0,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Copy a log with sensor faults added. Their times count from its first sample."""
    from bench.api import logs as api

    events = api.inject(log, fault, out, profile, seed, force)
    lines = [f"{e.kind} on the {e.signal} of {', '.join(e.joints)} from t = {e.start:.3f} s" for e in events]
    finish(as_json, {"out": out, "events": events}, [*lines, f"Wrote {out}"])
