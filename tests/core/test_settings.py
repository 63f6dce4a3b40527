"""Settings are read as their author meant them, or refused."""

from typing import Literal

import pytest
from pydantic import Field, PositiveInt

from bench.core.errors import InputError
from bench.core.settings import Settings, parse


class Example(Settings):
    duration: float = 1.0
    episodes: PositiveInt | None = None
    record: bool = False
    joints: list[str] | None = None
    axes: list[Literal["fx", "fz"]] = Field(default_factory=list)
    expect: dict[str, float] = Field(default_factory=dict)


def test_one_name_stands_for_a_list_of_one():
    read = parse(Example, {"joints": "elbow", "axes": "Fz"})
    assert (read.joints, read.axes) == (["elbow"], ["fz"])


def test_a_key_with_nothing_below_it_is_empty():
    read = parse(Example, {"axes": None, "expect": None, "joints": None})
    assert (read.axes, read.expect, read.joints) == ([], {}, None)


@pytest.mark.parametrize(("key", "value"), [("duration", True), ("episodes", True), ("duration", None)])
def test_a_number_is_not_made_up(key, value):
    with pytest.raises(InputError, match="number") as refused:
        parse(Example, {key: value, "record": True})
    assert refused.value.key == (key,)
