"""What is built in, and the schemas of the files that use it."""

import inspect
from collections.abc import Mapping
from typing import Any, Literal

from bench.core.registry import Registry
from bench.core.yamlfile import read_document
from bench.experiments.base import KINDS
from bench.scenario import sources
from bench.scenario.schema import profile_schema, scenario_schema

__all__ = ["catalogue", "schema"]


def catalogue() -> dict[str, list[dict[str, Any]]]:
    """Every built-in or plugged-in name, by group, each with a line on what it is."""
    from bench import faults
    from bench.design.rankers import RANKERS
    from bench.diagnosis.detector import DETECTORS
    from bench.motion.trajectory import TRAJECTORIES
    from bench.robots import builtin_robots, load_robot

    scenarios = {
        name: read_document(path).data.get("description", "") for name, path in sources.built_in().items()
    }
    groups = {
        "scenarios": _entries(scenarios),
        "robots": _entries({name: ", ".join(load_robot(name).joints) for name in builtin_robots()}),
    }
    # Scenario kinds come first: loading them registers the trajectories that they define.
    registries: dict[str, Registry[Any]] = {
        "scenario_kinds": KINDS,
        "trajectories": TRAJECTORIES,
        "faults": faults.KINDS,
        "detectors": DETECTORS,
        "ranking_methods": RANKERS,
    }
    for group, registry in registries.items():
        groups[group] = _entries(
            {name: inspect.getdoc(entry) or "" for name, entry in registry.all().items()}
        )
    for entry in groups["scenario_kinds"]:
        entry["metrics"] = KINDS.get(entry["name"]).metrics
    return groups


def schema(of: Literal["scenario", "profile"] = "scenario") -> dict[str, Any]:
    """The JSON Schema of a scenario or a profile, plugins included."""
    return scenario_schema() if of == "scenario" else profile_schema()


def _entries(descriptions: Mapping[str, str]) -> list[dict[str, Any]]:
    return [{"name": name, "description": text.partition("\n")[0]} for name, text in descriptions.items()]
