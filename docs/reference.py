"""Writes the reference pages from the code. Run it with ``make reference``."""

import inspect
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args, get_origin

import typer
from pydantic import BaseModel

import bench
from bench.cli.main import build_app
from bench.core.jsontext import dumps
from bench.experiments.base import KINDS, Experiment
from bench.logs.profile import Profile
from bench.motion.trajectory import TRAJECTORIES
from bench.scenario.frame import Frame

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- Written from the code by `make reference`. -->\n"


def pages() -> dict[str, str]:
    """The text of each file, by name."""
    texts = {"commands.md": commands(), "settings.md": settings(), "python.md": python()}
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
    common = {*Experiment.model_fields, "kind"}
    yield "# Settings"
    yield "A dotted key is nested in the file. `*` stands for a list's item or a name of your own."
    yield "## Every scenario"
    yield _table([*_keys(Experiment, shown), *_keys(Frame, shown)])
    for name, model in KINDS.all().items():
        yield from (f"## kind: {name}", _summary(model), _table(list(_keys(model, shown, name, skip=common))))
        metrics = [f"| `{metric}` | {_cell(meaning)} |" for metric, meaning in model.metrics.items()]
        yield "\n".join(["| Metric | Meaning |", "|---|---|", *metrics])
    for name, trajectory in TRAJECTORIES.all().items():
        yield from (
            f"## trajectory: {name}",
            _summary(trajectory),
            _table(list(_keys(trajectory, {}, skip={"kind"}))),
        )
    yield "## Faults"
    yield "See [Faults](../faults.md)."
    yield from ("## Profiles", _table(list(_keys(Profile, {}))))


def _keys(
    model: type[BaseModel],
    shown: dict[type[BaseModel], str],
    kind: str = "",
    prefix: str = "",
    skip: Any = (),
) -> Iterator[str]:
    """A row for each key. A group of keys that an earlier kind has too is not spelt out again."""
    for name, field in model.model_fields.items():
        if name in skip:
            continue
        key, inner = prefix + (field.alias or name), _model_in(field.annotation)
        default = (
            "required" if field.is_required() else f"`{dumps(field.get_default(call_default_factory=True))}`"
        )
        meaning = _cell(field.description or "")
        if inner is None or "kind" in inner.model_fields:
            yield f"| `{key}` | {default} | {meaning} |"
            continue
        if not field.is_required():
            preset = isinstance(field.default, BaseModel) and field.default.model_dump(exclude_defaults=True)
            default = f"`{dumps(preset)}`" if preset else ""
        if shown.setdefault(inner, kind) != kind:
            yield f"| `{key}` | {default} | {meaning} Its keys are as in `{shown[inner] or 'rank'}` above. |"
        else:
            yield f"| `{key}` | {default} | {meaning} |"
            many = get_origin(field.annotation) in (list, dict, tuple, Mapping)
            yield from _keys(inner, shown, kind, f"{key}.{'*.' * many}")


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def python() -> Iterator[str]:
    yield "# Python"
    yield "Each command is a call. Bad input raises `InputError`; work that cannot finish, `RunError`."
    for name in bench.__all__:
        entry = getattr(bench, name)
        heading = ""
        if inspect.isfunction(entry):
            bare = [
                each.replace(annotation=each.empty) for each in inspect.signature(entry).parameters.values()
            ]
            heading = f"bench.{name}{inspect.Signature(bare)}\n\n"
        yield from (f"## {name}", f"```text\n{heading}{inspect.getdoc(entry)}\n```")


def _table(rows: list[str]) -> str:
    return "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *rows])


def _summary(model: type) -> str:
    return (inspect.getdoc(model) or "").partition("\n")[0]


def _cell(text: str) -> str:
    return re.sub(r"\s+", " ", text).replace("|", "\\|")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file_name, text in pages().items():
        (FOLDER / file_name).write_text(text, encoding="utf-8")
