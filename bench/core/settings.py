"""The base of every settings model, and the wording of its errors."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    ModelWrapValidatorHandler,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import CoreSchema, ErrorDetails, PydanticCustomError, core_schema

from bench.core.errors import InputError, Key, unknown
from bench.core.registry import Registry

M = TypeVar("M", bound=BaseModel)


class Settings(BaseModel):
    """Frozen settings in which an unknown key is an error. A field's docstring is its help text.

    Validators raise `ValueError`; `parse` adds the place.
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @model_validator(mode="wrap")
    @classmethod
    def _read_as_people_type(cls, data: Any, handler: ModelWrapValidatorHandler[Any]) -> Any:
        if isinstance(data, Mapping):
            types = {field.alias or name: field.annotation for name, field in cls.model_fields.items()}
            for key in data:
                if key not in types:
                    raise refusal(unknown("key", key, types), key)
            data = {key: _as_typed(key, types[key], value) for key, value in data.items()}
        try:
            return handler(data)
        except OSError as error:
            raise ValueError(f"{error.filename!s:.80}: {error.strerror}") from None


def _as_typed(key: str, annotation: Any, value: Any) -> Any:
    """What the author of ``key: value`` meant, where that is beyond doubt."""
    container = get_origin(annotation)
    if value is None and container in (list, dict):  # Every item below the key is commented out.
        return container()
    if isinstance(value, bool) and _alternatives(annotation) <= {int, float}:
        raise refusal(f"expected a number, not {str(value).lower()}", key)
    if isinstance(value, str) and _alternatives(annotation) == {list}:
        value = [value]
    return _as_spelt_in(annotation, value)


def _alternatives(annotation: Any) -> set[Any]:
    """The plain types that an annotation allows, without None."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _alternatives(parts[0])
    if origin in (Union, UnionType):
        return {plain for part in parts for plain in _alternatives(part)} - {NoneType}
    return {origin or annotation}


def _as_spelt_in(annotation: Any, value: Any) -> Any:
    """A value that names one of a field's fixed choices, in any letter case or in quotes, as that choice."""
    if isinstance(value, list):
        return [_as_spelt_in(annotation, item) for item in value]
    if isinstance(value, str):
        return next(
            (choice for choice in _choices(annotation) if str(choice).lower() == value.lower()), value
        )
    return value


def _choices(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def refusal(message: str, *key: str | int) -> PydanticCustomError:
    """An error for a validator to raise, placed at ``key`` below the value being validated."""
    return PydanticCustomError("refused", "{message}", {"message": message, "key": key})


def resolve(path: Path, info: ValidationInfo) -> Path:
    """Read a path as relative to the file that names it."""
    folder = (info.context or {}).get("folder", Path.cwd())
    return (folder / path.expanduser()).resolve()


FilePath = Annotated[Path, AfterValidator(resolve)]
"""A path that is relative to the scenario or profile in which it stands."""


@dataclass(frozen=True)
class ByKind:
    """Marks a field whose ``kind`` picks its model from a registry: ``Annotated[Base, ByKind(REGISTRY)]``."""

    registry: Registry[Any]

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        as_itself = core_schema.plain_serializer_function_ser_schema(lambda value: value)
        return core_schema.with_info_plain_validator_function(self._validate, serialization=as_itself)

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        models = self.registry.all().items()
        return choice_by_kind({kind: handler(TypeAdapter(model).core_schema) for kind, model in models})

    def _validate(self, data: Any, info: ValidationInfo) -> BaseModel:
        if isinstance(data, BaseModel):
            return data
        try:
            return model_of_kind(self.registry, data).model_validate(data, context=info.context)
        except InputError as error:
            raise refusal(error.message, *error.key) from None


def model_of_kind(registry: Registry[type[M]], data: Any) -> type[M]:
    """The model that the ``kind`` in ``data`` names."""
    if not isinstance(data, Mapping) or "kind" not in data:
        raise InputError(f"expected a mapping with the key 'kind', one of: {', '.join(registry.all())}")
    try:
        return registry.get(str(data["kind"]).lower())
    except InputError as error:
        raise InputError(error.message, key=("kind",)) from None


def choice_by_kind(schemas: Mapping[str, Any]) -> dict[str, Any]:
    """The JSON Schema of a mapping whose ``kind`` picks one of ``schemas``."""
    return {
        "type": "object",
        "required": ["kind"],
        "properties": {"kind": {"enum": list(schemas)}},
        "allOf": [
            {"if": {"properties": {"kind": {"const": kind}}, "required": ["kind"]}, "then": schema}
            for kind, schema in schemas.items()
        ],
    }


def parse(model: type[M], data: Any, folder: Path | None = None) -> M:
    """Validate ``data``, with paths relative to ``folder``. The first mistake becomes an `InputError`."""
    try:
        return model.model_validate(data, context={"folder": folder or Path.cwd()})
    except ValidationError as error:
        # Of a union's alternatives, the one that got furthest is the one that the user meant.
        problems = [_explain(problem, data) for problem in error.errors(include_url=False)]
        rivals = [problem for problem in problems if problem.key[:1] == problems[0].key[:1]]
        raise max(rivals, key=lambda problem: len(problem.key)) from None


def _explain(problem: ErrorDetails, data: Any) -> InputError:
    location = (*problem["loc"], *problem.get("ctx", {}).get("key", ()))
    key = _existing(location, data)
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "missing":
        message = f"the key {location[-1]!r} is required"
    elif problem["type"] in ("model_type", "dict_type"):
        message = f"expected keys with values, not {problem['input']!r:.60}"
    elif problem["type"] not in ("refused", "value_error"):
        message = f"{message[0].lower()}{message[1:]} (got {problem['input']!r:.60})"
    return InputError(message, key=key)


def _existing(location: Key, data: Any) -> Key:
    """The steps of pydantic's location that are in the data: it also names union members."""
    key: Key = ()
    for step in location:
        in_list = isinstance(data, list | tuple) and isinstance(step, int) and step < len(data)
        if in_list or (isinstance(data, Mapping) and step in data):
            key, data = (*key, step), data[step]
    return key
