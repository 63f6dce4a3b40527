"""Chooses the monitor that judges some logs, and opens the logs as that monitor learnt them."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from bench.core.errors import InputError, in_file
from bench.core.files import PathLike
from bench.core.settings import parse
from bench.diagnosis.custom import custom_model
from bench.diagnosis.protocol import Model, load_model
from bench.diagnosis.screened import ScreenedModel, expected_of
from bench.logs import Log, LogSource, as_logs, open_log
from bench.logs.profile import Profile, load_profile

__all__ = ["load_model"]

ProfileSource = Profile | PathLike | None


def choose_model(
    log: LogSource,
    model: Model | PathLike | None,
    profile: ProfileSource = None,
    monitor: str | None = None,
    healthy: LogSource | Iterable[LogSource] = (),
) -> Model:
    """The model that these arguments of `diagnose` stand for. A user's gets its rate from ``log``."""
    loaded = load_model(Path(model)) if isinstance(model, str | os.PathLike) else model
    if monitor is None:
        if loaded is None:
            raise InputError("give --model FILE from `bench calibrate`, or --monitor FILE.py:NAME")
        if as_logs(healthy):
            raise InputError("--healthy is for a --monitor of your own; ours learns with `bench calibrate`")
        return loaded
    described = profile_for_model(loaded, profile) if loaded else load_profile(profile)
    robot = described.load_robot() or getattr(loaded, "robot", None)
    opened = open_log(log, described, loaded.joints if loaded else None)
    with in_file(opened.path):
        watched = expected_of(opened.blocks(), robot, described.portable())
        if not watched.period:
            raise InputError("its stamps do not advance, so it has no rate")
    runs = [open_log(each, described, opened.joints).read() for each in as_logs(healthy)]
    custom = custom_model(
        monitor, robot, 1 / watched.period, runs, opened.joints, profile=described.portable()
    )
    return ScreenedModel(custom, watched)


def ignoring(profile: Profile, signals: Collection[str]) -> Profile:
    """The profile with further signals left out."""
    added = parse(Profile, {"ignore": [signals] if isinstance(signals, str) else list(signals)}).ignore
    return profile.model_copy(update={"ignore": list(dict.fromkeys([*profile.ignore, *added]))})


def profile_for_model(model: Model, profile: ProfileSource = None) -> Profile:
    """The given profile, or else the one that the model remembers. Another effort unit is refused."""
    described = load_profile(dict(model.profile or {}) if profile is None else profile)
    _check_unit(model, described.effort_unit, None if isinstance(profile, Profile) else profile)
    return described


def open_for_model(log: LogSource, model: Model, profile: ProfileSource = None) -> Log:
    """Open a log with the model's joints, and with the profile that `profile_for_model` gives."""
    opened = open_log(log, profile_for_model(model, profile), model.joints)
    _check_unit(model, opened.effort_unit, opened.path)
    return opened


def _check_unit(model: Model, unit: str | None, where: object) -> None:
    calibrated = (model.profile or {}).get("effort_unit")
    if unit and calibrated and unit != calibrated:
        raise InputError(
            f"the effort is in {unit}, but the model was calibrated on effort in {calibrated}", where
        )
