"""Writes one case of a search as a scenario file that runs alone."""

import os
from collections.abc import Mapping
from io import StringIO
from pathlib import Path
from typing import Any

from bench.core.files import write_text
from bench.core.settings import Settings

SCENARIO_VERSION = 2


def typed_settings(settings: Settings) -> dict[str, Any]:
    """The keys that were given, without the defaults."""
    return settings.model_dump(mode="json", by_alias=True, exclude_unset=True)


def write_scenario(path: Path, home: Path, keys: Mapping[str, Any]) -> None:
    """Write a scenario that will be moved into the folder ``home``, from which it names its input files."""
    from ruamel.yaml import YAML

    yaml, text = YAML(typ="safe", pure=True), StringIO()
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = 1000
    first = {"version": SCENARIO_VERSION, "kind": keys["kind"]}
    yaml.dump(first | _relative({key: keys[key] for key in keys if key not in first}, home.resolve()), text)
    write_text(path, text.getvalue())


def _relative(value: Any, home: Path) -> Any:
    """Loading made each path absolute, alone or in ``FILE.py:NAME``."""
    if isinstance(value, Mapping):
        # The arguments of a user's class or of a xacro file are passed on as they were typed.
        return {key: item if key.endswith("args") else _relative(item, home) for key, item in value.items()}
    if isinstance(value, list):
        return [_relative(item, home) for item in value]
    if isinstance(value, str) and value.startswith("/"):
        for file in (value, value.rpartition(":")[0]):
            if os.path.exists(file):  # noqa: PTH110 - it never raises, whatever the text
                return os.path.relpath(file, home) + value.removeprefix(file)
    return value
