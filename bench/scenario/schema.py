"""JSON Schemas of scenario and profile files, for editors. They derive from the settings models."""

from typing import Any

from pydantic import TypeAdapter

from bench.core.settings import choice_by_kind
from bench.experiments.base import KINDS
from bench.scenario.frame import Frame

DIALECT = "https://json-schema.org/draft/2020-12/schema"


def scenario_schema() -> dict[str, Any]:
    """The schema of a scenario of any registered kind."""
    kinds = KINDS.all()
    models: dict[str, Any] = {"": Frame, **kinds}
    roots, shared = TypeAdapter.json_schemas(
        [(name, "validation", TypeAdapter(model)) for name, model in models.items()]
    )
    definitions = shared["$defs"]
    named = {name: definitions[root["$ref"].rpartition("/")[2]] for (name, _), root in roots.items()}
    frame = named[""]["properties"]
    for name, model in kinds.items():
        named[name]["properties"] |= frame
        built_in = {"properties": {"expect": {"propertyNames": {"enum": list(model.metrics)}}}}
        # With a `metrics` key, a scenario has further ones, whose names only its run can tell.
        named[name] |= {"if": {"required": ["metrics"]}, "else": built_in}
    return {
        "$schema": DIALECT,
        "title": "arm-testbench scenario",
        **choice_by_kind({name: roots[name, "validation"] for name in kinds}),
        "$defs": definitions,
    }


def profile_schema() -> dict[str, Any]:
    """The schema of a robot profile."""
    from bench.logs.profile import Profile

    return {"$schema": DIALECT, **Profile.model_json_schema()}
