"""From a scenario file to checked experiments."""

import itertools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.core.errors import InputError, Key, dotted, under, unknown
from bench.core.files import shipped
from bench.core.jsontext import dumps
from bench.core.settings import model_of_kind, parse
from bench.core.yamlfile import Document, read_document
from bench.experiments.base import KINDS, Experiment
from bench.scenario.frame import Frame
from bench.scenario.overrides import parse_key, with_value


@dataclass(frozen=True)
class Point:
    """One experiment of a scenario, and the swept values that made it."""

    values: Mapping[str, Any]
    experiment: Experiment

    @property
    def label(self) -> str:
        return ", ".join(f"{key}={value_text(value)}" for key, value in self.values.items())


@dataclass(frozen=True)
class Scenario:
    """A checked scenario. Without a sweep it has one point."""

    document: Document
    frame: Frame
    points: tuple[Point, ...]

    @property
    def path(self) -> Path:
        return self.document.path

    @property
    def name(self) -> str:
        return self.frame.name or self.path.stem

    @property
    def experiment(self) -> Experiment:
        """The first point's experiment, which has the kind and the metrics of them all."""
        return self.points[0].experiment

    @property
    def inputs(self) -> set[Path]:
        """The files that the scenario names."""
        return {path for point in self.points for path in _files_in(point.experiment.model_dump())}


def value_text(value: Any) -> str:
    """A swept value, as short as YAML would spell it."""
    return dumps(value).replace('"', "")


def load_scenario(path: Path, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Read a scenario and check every point of its sweep, without running any.

    Args:
        path: The file.
        overrides: Values for dotted keys. They take the place of the file's, swept ones included.

    Raises:
        InputError: With the file and line, or the override, and the cause.
    """
    document = read_document(path)
    # A built-in scenario names no file, so any path comes from the user's own folder.
    folder = Path.cwd() if path.resolve().parent == shipped("scenarios") else path.parent
    changes = {parse_key(key): value for key, value in (overrides or {}).items()}
    with document.locating_errors(), _blaming_overrides(changes, path):
        data = _changed(document.data, changes)
        _check_keys(data)
        frame = parse(
            Frame,
            {key: value for key, value in data.items() if key in Frame.model_fields and value is not None},
        )
        body = {key: value for key, value in data.items() if key not in Frame.model_fields}
        points = tuple(_point(body, values, folder) for values in _combinations(frame, changes))
        frame.check(points[0].experiment)
        _refuse_blanks(frame, document, changes)
    return Scenario(document, frame, points)


def _files_in(value: Any) -> Iterator[Path]:
    if isinstance(value, Path) or (isinstance(value, str) and value.startswith("/")):
        yield Path(value)
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _files_in(item)


def _changed(data: Any, changes: Mapping[Key, Any]) -> Any:
    for key, value in changes.items():
        with under(*key):
            data = with_value(data, key, value)
    return data


def _check_keys(data: Mapping[str, Any]) -> None:
    """Refuse an unknown key here, where both the frame's and the kind's keys are known."""
    if misspelt := [key for key in data if str(key).lower() == "kind" != key]:
        raise InputError(unknown("key", misspelt[0], ["kind"]), key=(misspelt[0],))
    fields = model_of_kind(KINDS, data).model_fields
    names = [*(field.alias or name for name, field in fields.items()), *Frame.model_fields]
    for key in data:
        if key not in names:
            raise InputError(unknown("key", key, names), key=(key,))


def _combinations(frame: Frame, changes: Mapping[Key, Any]) -> Iterator[dict[str, Any]]:
    sweep = {}
    for name, values in frame.sweep.items():
        with under("sweep", name):
            key = parse_key(name)
            if key[0] in (*Frame.model_fields, "kind", "version"):
                raise InputError(f"{key[0]!r} cannot be swept")
        if key not in changes:
            sweep[name] = values
    return (dict(zip(sweep, values, strict=True)) for values in itertools.product(*sweep.values()))


def _point(body: Mapping[str, Any], values: Mapping[str, Any], folder: Path) -> Point:
    try:
        data = _changed(body, {parse_key(name): value for name, value in values.items()})
        experiment = parse(model_of_kind(KINDS, data), data, folder)
        experiment.check()
    except InputError as error:
        for name, value in values.items():
            if _overlap(parse_key(name), error.key):
                raise InputError(f"with {value_text(value)}, {error}", key=("sweep", name)) from error
        raise
    return Point(values, experiment)


def _refuse_blanks(frame: Frame, document: Document, changes: Mapping[Key, Any]) -> None:
    """An expectation with nothing after it was left unfinished, and would check nothing."""
    for name, bounds in frame.expect.items():
        key = ("expect", name)
        if bounds is None and key not in changes and document.is_blank(key):
            raise InputError("give its bounds, such as {max: 0.01}, or remove the line", key=key)


def _overlap(changed: Key, at_fault: Key) -> bool:
    """Whether the setting at fault is a changed one, lies within it, or holds it."""
    return bool(at_fault) and all(a == b for a, b in zip(changed, at_fault, strict=False))


@contextmanager
def _blaming_overrides(changes: Mapping[Key, Any], path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        for key in changes:
            if not error.where and _overlap(key, error.key):
                within = error.key if len(error.key) > len(key) else ()
                raise InputError(error.message, f"{path} with --set {dotted(key)}", within) from error
        raise
