"""The faults that a coverage study tries: each kind, in each place, over a range of sizes."""

from collections.abc import Collection
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, model_validator

from bench.core.errors import InputError, under, unknown
from bench.core.samples import Signal
from bench.core.settings import Settings, parse, refusal
from bench.faults import KINDS, Fault
from bench.faults.fault import Case
from bench.robots.parameters import PlantParameters

Positive = Annotated[float, Field(ge=1e-12, le=1e9)]
CHOSEN_BY_THE_STUDY = ("kind", "signal", "joints", "axes", "size", "start")


class FaultFamily(Settings):
    """One kind of fault. Each joint or axis is tried alone, and is a cell of the result."""

    kind: Annotated[str, StringConstraints(to_lower=True)]
    """One of the fault kinds that `bench list` shows."""
    signal: Signal | None = None
    """The faulty signal, for a sensor fault. Default: each signal that the arm has."""
    joints: list[str] | None = None
    """The joints to try it on. Default: all."""
    axes: list[str] | None = None
    """The axes to try it on, for a kind that has axes. Default: all."""
    sizes: tuple[Positive, Positive] | None = None
    """The smallest and the largest size, in the kind's unit. Default: four decades that suit the arm."""
    settings: dict[str, Any] = Field(default_factory=dict)
    """Further keys of the fault, such as `ramp` or a payload's `center`."""

    @model_validator(mode="after")
    def _check_sizes_and_settings(self) -> Self:
        if self.sizes and self.sizes[0] > self.sizes[1]:
            raise refusal("give the smallest size first", "sizes")
        for key in set(self.settings) & set(CHOSEN_BY_THE_STUDY):
            raise refusal(f"the study chooses {key!r} itself", "settings", key)
        return self

    def cases(self, arm: PlantParameters, signals: Collection[str], effort_unit: str | None) -> list[Case]:
        """The cells of this family on one arm."""
        with under("kind"):
            cases = list(KINDS.get(self.kind).cases(arm, signals, effort_unit))
            if not cases:
                raise InputError(f"a fault of the kind {self.kind!r} has no place on this arm to be tried in")
        for key, wanted in (
            ("signal", self.signal and [self.signal]),
            ("joints", self.joints),
            ("axes", self.axes),
        ):
            if wanted:
                with under(key):
                    cases = _narrowed(cases, key, wanted)
        cases = [self._adjusted(case) for case in cases]
        for case in cases:
            try:
                fault_of(case, case.largest, 0.0).check_robot(arm.robot)
            except InputError as error:
                place = ("sizes",) if error.key[:1] == ("size",) else ("settings", *error.key)
                raise InputError(error.message, key=place) from None
        return cases

    def _adjusted(self, case: Case) -> Case:
        smallest, largest = self.sizes or (float(f"{size:.2g}") for size in (case.smallest, case.largest))
        return case._replace(keys=case.keys | self.settings, smallest=smallest, largest=largest)


def every_family(arm: PlantParameters, signals: Collection[str]) -> list[FaultFamily]:
    """Each registered kind that can strike this arm."""
    return [FaultFamily(kind=name) for name, kind in KINDS.all().items() if any(kind.cases(arm, signals))]


def fault_keys(case: Case, size: float, start: float) -> dict[str, Any]:
    """One fault of a cell, as a scenario file gives it."""
    return {**case.keys, "size": size, "start": start}


def fault_of(case: Case, size: float, start: float) -> Fault:
    return parse(KINDS.get(case.keys["kind"]), fault_keys(case, size, start))


def _narrowed(cases: list[Case], key: str, wanted: list[Any]) -> list[Case]:
    places = [place[0] if isinstance(place := case.keys.get(key), list) else place for case in cases]
    choices = list(dict.fromkeys(filter(None, places)))
    if not choices:
        raise InputError(f"this fault takes no {key!r}")
    for name in wanted:
        if name not in choices:
            raise InputError(unknown({"joints": "joint", "axes": "axis"}.get(key, key), name, choices))
    return [case for case, place in zip(cases, places, strict=True) if place in wanted]
