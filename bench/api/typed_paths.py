"""Puts a scenario's paths back as they were typed, so that a result says nothing of the machine it ran on."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from bench.core.outcome import Result
from bench.scenario.loading import Scenario


def with_typed_paths(result: Result, scenario: Scenario, overrides: Mapping[str, Any]) -> Result:
    """The result with each absolute path that loading made of a setting replaced by the setting's own text.

    Experiments need absolute paths, since their workers may run in other folders.
    """
    typed = {}
    for text in _texts([scenario.document.data, overrides]):
        for word in (text, text.rpartition(":")[0]):  # the file of FILE.py:NAME
            for folder in (Path.cwd(), scenario.path.parent):
                with suppress(OSError, ValueError, RuntimeError):  # Most texts are not paths at all.
                    if word and (path := (folder / Path(word).expanduser()).resolve()).exists():
                        typed[str(path)] = word
    if not typed:
        return result
    whole_paths = "|".join(map(re.escape, sorted(typed, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w./])(?:{whole_paths})(?![\w-])")
    return replace(_substituted(result, pattern, typed), command=result.command)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str | Path):
        yield str(value)
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)


def _substituted(value: Any, pattern: re.Pattern[str], typed: Mapping[str, str]) -> Any:
    """Whatever holds no such path is returned as the same object."""
    if isinstance(value, str | Path):
        text, count = pattern.subn(lambda match: typed[match[0]], str(value))
        return text if count else value
    if type(value) in (list, tuple):
        parts: dict[Any, Any] = dict(enumerate(value))
    elif isinstance(value, dict):
        parts = value
    elif is_dataclass(value):
        parts = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
    else:
        return value
    changed = {
        key: new for key, old in parts.items() if (new := _substituted(old, pattern, typed)) is not old
    }
    if not changed:
        return value
    if isinstance(value, dict):
        return value | changed
    return (
        type(value)((parts | changed).values())
        if isinstance(value, list | tuple)
        else replace(value, **changed)
    )
