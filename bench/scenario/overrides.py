"""Settings addressed by dotted keys, as ``--set`` and ``sweep`` give them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from bench.core.errors import InputError, Key
from bench.core.jsontext import dumps
from bench.core.yamlfile import parse_yaml


def parse_key(text: str) -> Key:
    """``faults.0.size``, or ``faults[0].size``, as ``("faults", 0, "size")``."""
    steps = re.sub(r"\[(\d+)\]", r".\1", text.strip()).split(".")
    if not all(steps):
        raise InputError(f"{text!r} is not a key such as 'duration' or 'faults.0.size'")
    return tuple(int(step) if step.isdecimal() else step for step in steps)


def parse_assignments(texts: Iterable[str]) -> dict[str, Any]:
    """``KEY=VALUE`` texts as a mapping. Each value is YAML."""
    values = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError("expected KEY=VALUE, such as duration=5", f"--set {text}")
        values[key.strip()] = parse_yaml(value, f"--set {key}")
    return values


def assignment(key: str, value: Any) -> str:
    """The ``KEY=VALUE`` text that `parse_assignments` reads back."""
    return f"{key}={dumps(value)}"


def with_value(data: Any, key: Key, value: Any) -> Any:
    """A copy of ``data`` with ``value`` at ``key``. Only the containers on the way are copied."""
    if not key:
        return value
    step, rest = key[0], key[1:]
    if isinstance(step, int):
        items = data if isinstance(data, list) else []
        if step >= len(items):
            raise InputError(f"there is no item {step} here: the list has {len(items)}, counted from 0")
        return [*items[:step], with_value(items[step], rest, value), *items[step + 1 :]]
    if data is not None and not isinstance(data, Mapping):
        remedy = "give an item's number first" if isinstance(data, list) else "it is a single value"
        raise InputError(f"there is no key {step!r} here: {remedy}")
    data = data or {}
    # The keys under 'sweep' have dots of their own.
    if step == "sweep" and rest:
        rest = (".".join(map(str, rest)),)
    return {**data, step: with_value(data.get(step), rest, value)}
