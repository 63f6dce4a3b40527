"""``bench train`` and ``bench recognize``."""

from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import typer

from bench.cli.common import Json, ReportFolder, columns, finish
from bench.cli.force import Force

Trials = Annotated[Path, typer.Argument(help="CSV with trial,label,time,fx,fy,fz,tx,ty,tz; a row a sample.")]


def register(app: typer.Typer) -> None:
    app.command()(train)
    app.command()(recognize)


def train(
    trials: Trials,
    model: Annotated[Path, typer.Option(help="Where to save the recogniser.")],
    method: Annotated[str, typer.Option(help="default, or the published svm, fld or qda.")] = "default",
    direction: Annotated[
        str, typer.Option(help="Heed a push's direction about z and the sensor's zero: auto, ignore or use.")
    ] = "auto",
    features: Annotated[int, typer.Option(help="The published feature set: 4, 6, 8, 10, 12 or 14.")] = 12,
    plane: Annotated[str, typer.Option(help="The published projection: fda or pca.")] = "fda",
    dimensions: Annotated[int, typer.Option(help="The dimensions of that projection: 1 or 2.")] = 2,
    validate: Annotated[bool, typer.Option(help="Cross-validate, which takes five more fits.")] = True,
    seed: Annotated[int, typer.Option(help="Fixes the trees and the folds.")] = 0,
    out: ReportFolder = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Learn force/torque classes from labelled trials."""
    from bench.api import trials as api

    settings = {"method": method, "direction": direction, "features": features, "plane": plane}
    trained = api.train(
        trials, model, seed=seed, validate=validate, out=out, force=force, dimensions=dimensions, **settings
    )
    lines = [trained.summary]
    if confusion := trained.confusion:
        given, counts = confusion.columns
        rows = [(label, *row) for label, row in zip(confusion.labels, counts.tolist(), strict=True)]
        lines += columns(("true \\ recognised", *given), rows)
    document = {
        "model": str(model),
        "labels": trained.counts,
        "accuracy": trained.accuracy,
        "confusion": confusion.counts.tolist() if confusion else None,
        "unknown": confusion.unknown.tolist() if confusion else None,
        "ignores_direction": trained.recogniser.ignores_direction,
    }
    finish(as_json, document, [*lines, f"Saved {model}"])


def recognize(
    trials: Trials,
    model: Annotated[Path, typer.Option(help="A recogniser from 'bench train'.")],
    as_json: Json = False,
) -> None:
    """Label force/torque trials. One unlike any that was taught is unknown."""
    from bench.api import trials as api

    results = api.recognize(trials, model)
    finish(
        as_json,
        {"trials": results},
        columns(("trial", "label", "confidence", "reason"), list(map(astuple, results))),
    )
