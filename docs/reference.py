"""Writes the reference pages from the code. Run it with ``make reference``."""

import inspect
import pkgutil
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args, get_origin

import typer
from pydantic import BaseModel

import bench
from bench.cli.main import build_app
from bench.core.jsontext import dumps
from bench.core.units import Unit, unit_of
from bench.experiments.base import KINDS, Experiment
from bench.faults import KINDS as FAULTS
from bench.faults import Fault, SensorFault
from bench.logs.profile import Profile
from bench.motion.trajectory import TRAJECTORIES, Trajectory
from bench.scenario.frame import Frame

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- Written from the code by `make reference`. -->\n"
CONTRACTS = (
    "bench.motion.control:Controller",
    "bench.motion.control:Measured",
    "bench.motion.control:Setpoint",
    "bench.diagnosis.protocol:Monitor",
    "bench.experiments.motion.truth:Truth",
    "bench.sim.plants:Plant",
    "bench.experiments.motion.episode:Episode",
    "bench.diagnosis.detector:Detector",
    "bench.faults:SensorFault",
    "bench.faults:PlantChange",
    "bench.experiments.base:Experiment",
)


def pages() -> dict[str, str]:
    """The text of each file, by name."""
    texts = {
        "commands.md": commands(),
        "settings.md": settings(),
        "python.md": python(),
        "contracts.md": contracts(),
    }
    return {name: NOTICE + "\n\n".join(parts) + "\n" for name, parts in texts.items()} | {
        f"{of}.schema.json": dumps(bench.schema(of)) + "\n" for of in ("scenario", "profile")
    }


def commands() -> Iterator[str]:
    yield "# Commands"
    yield from _help(typer.main.get_command(build_app()), "bench", None)


def _help(command: Any, name: str, parent: Any) -> Iterator[str]:
    context = command.make_context(name, [], parent, resilient_parsing=True, terminal_width=110)
    if parent:
        yield f"## {context.command_path}"
    yield f"```text\n{command.get_help(context)}\n```"
    for word, child in getattr(command, "commands", {}).items():
        yield from _help(child, word, context)


def settings() -> Iterator[str]:
    shown: dict[type[BaseModel], str] = {}
    yield "# Settings"
    yield "A dotted key is nested in the file. `*` stands for a list's item or a name of your own."
    yield "## Every scenario"
    yield _table([*_keys(Experiment, shown, "every scenario"), *_keys(Frame, shown, "every scenario")])
    for name in sorted(KINDS.all(), key=lambda name: name != "motion"):  # The others build on its keys.
        model = KINDS.get(name)
        keys = _keys(model, shown, f"`kind: {name}`", skip=Experiment.model_fields)
        yield from (f"## kind: {name}", _summary(model), _table(list(keys)))
        rows = [f"| `{metric}` | {unit_of(text)} | {_cell(text)} |" for metric, text in model.metrics.items()]
        yield "\n".join(["| Metric | Unit | Meaning |", "|---|---|---|", *rows])
    for name, trajectory in TRAJECTORIES.all().items():
        yield from (
            f"## trajectory: {name}",
            _summary(trajectory),
            _table(list(_keys(trajectory, {}, skip={"kind"}))),
        )
    yield from ("## Every fault", _table(list(_keys(Fault, {}))))
    yield from ("## Every sensor fault", _table(list(_keys(SensorFault, {}, skip=Fault.model_fields))))
    for name, fault in FAULTS.all().items():
        inherited = (SensorFault if issubclass(fault, SensorFault) else Fault).model_fields
        rows = list(_keys(fault, {}, skip=inherited))
        yield from (f"## fault: {name}", _summary(fault), *([_table(rows)] if rows else []))
    yield from ("## Profiles", _table(list(_keys(Profile, {}))))


def _keys(
    model: type[BaseModel],
    shown: dict[type[BaseModel], str],
    place: str = "",
    prefix: str = "",
    skip: Any = (),
) -> Iterator[str]:
    """A row for each key. A group of keys that an earlier ``place`` has too is not spelt out again."""
    for name, field in model.model_fields.items():
        if name in skip:
            continue
        key, meaning = prefix + (field.alias or name), _cell(field.description or "")
        unit = next((mark.symbol for mark in field.metadata if isinstance(mark, Unit)), "")
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        if isinstance(default, BaseModel) and not hasattr(default, "kind"):
            default = default.model_dump(exclude_defaults=True) or ...
        text = "required" if field.is_required() else "" if default is ... else f"`{dumps(default)}`"
        forms = [form for form in _models_in(field.annotation) if not issubclass(form, Fault | Trajectory)]
        new = [form for form in forms if shown.setdefault(form, place) == place]
        also = f" Its keys are as under {shown[forms[0]]}." if forms and not new else ""
        yield f"| `{key}` | {text} | {unit} | {meaning}{also} |"
        many = any(
            get_origin(each) in (list, dict) for each in (field.annotation, *get_args(field.annotation))
        )
        for form in new:
            if len(forms) > 1:
                yield f"| `{key}`, form {forms.index(form) + 1} | | | *{_summary(form)}* |"
            yield from _keys(form, shown, place, f"{key}.{'*.' * many}")


def _models_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for part in get_args(annotation) for model in _models_in(part)]


def contracts() -> Iterator[str]:
    yield "# Contracts"
    yield "What the bench calls, and the values that it passes. A class of your own needs no base class."
    for entry in map(pkgutil.resolve_name, CONTRACTS):
        methods = [
            f"{name}{_signature(member)}\n{textwrap.indent(inspect.getdoc(member) or '', '    ')}"
            for name, member in vars(entry).items()
            if inspect.isfunction(member) and not name.startswith("_")
        ]
        text = "\n\n".join([inspect.getdoc(entry) or "", *methods])
        yield from (f"## {entry.__name__}", f"Defined in `{entry.__module__}`.", f"```text\n{text}\n```")


def _signature(function: Any) -> inspect.Signature:
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature(
        [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    )


def python() -> Iterator[str]:
    yield "# Python"
    yield "Each command is a call. Bad input raises `InputError`; work that cannot finish, `RunError`."
    for name in bench.__all__:
        entry = getattr(bench, name)
        heading = f"bench.{name}{_signature(entry)}\n\n" if inspect.isfunction(entry) else ""
        yield from (f"## {name}", f"```text\n{heading}{inspect.getdoc(entry)}\n```")


def _table(rows: list[str]) -> str:
    return "\n".join(["| Key | Default | Unit | Meaning |", "|---|---|---|---|", *rows])


def _summary(model: type) -> str:
    return (inspect.getdoc(model) or "").partition("\n")[0]


def _cell(text: str) -> str:
    return re.sub(r"\s+", " ", text).replace("|", "\\|")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file_name, text in pages().items():
        (FOLDER / file_name).write_text(text, encoding="utf-8")
