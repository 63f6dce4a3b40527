"""Names the fault behind a parity alarm: which of position and velocity, what kind, and how large."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bench.core.samples import Array, Signal
from bench.diagnosis.causes.shapes import grid_step, noise_in, outliers, repeats
from bench.diagnosis.causes.signatures import best_signature
from bench.diagnosis.isolation.alarms import GOOD_FIT, Isolation
from bench.diagnosis.residuals.history import KEEP_SECONDS, History
from bench.diagnosis.residuals.sensors import SensorModel

DEAD_TRAVEL = 0.05
"""A sensor that stays at one value is dead once the joint has travelled this far (rad or m)."""


class Cause(NamedTuple):
    """One joint's fault. ``fit`` and ``lasting`` are as in `Isolation`."""

    signal: Signal
    kind: str
    size: float
    evidence: str
    fit: float = GOOD_FIT
    lasting: bool = True


@dataclass(frozen=True)
class Episode:
    """One joint's rows around an alarm, each array of shape (N,). ``alarm`` and ``onset`` index them."""

    sensors: SensorModel
    joint: int
    time: Array
    position: Array
    velocity: Array
    speed: Array
    parity: Array
    alarm: int
    onset: int

    @property
    def signals(self) -> tuple[tuple[Signal, Array], ...]:
        return (("position", self.position), ("velocity", self.velocity))

    @property
    def aftermath(self) -> slice:
        """The first second after the alarm."""
        return slice(self.alarm, self.alarm + max(self.sensors.rows(1.0), 30))

    @property
    def excursion(self) -> float:
        """How far the parity had moved when the alarm was isolated."""
        return float(np.ptp(self.parity[: self.alarm + self.sensors.step_rows + 1]))


def review_motion(
    history: History, track: str, alarm: int, isolation: Isolation, now: int, look_back: float
) -> Isolation:
    """Rework an isolation from ``look_back`` seconds before the ``alarm``'s row up to the row ``now``."""
    sensors = history.sensors
    rows = history.rows_until(now, now - alarm + sensors.rows(look_back))
    first = now + 1 - len(rows["time"])
    if track != "parity" and alarm - first < 3:
        return isolation  # without a velocity, only the rows before a jump say where the position belongs
    if now - alarm < 3 or (now - alarm) * sensors.period + look_back > KEEP_SECONDS:
        return isolation
    causes = []
    for j in map(sensors.joints.index, isolation.joints):
        position, velocity = rows["readings"][:, j], rows["readings"][:, len(sensors.joints) + j]
        tracks = (rows["time"], position, velocity, rows["speed"][:, j], rows[track][:, j])
        episode = Episode(sensors, j, *tracks, alarm - first, max((isolation.onset or alarm) - first, 1))
        causes.append(_cause(episode) if track == "parity" else _cause_without_velocity(episode))
    names = [cause[:2] for cause in causes]
    cause = max(causes, key=lambda cause: (names.count(cause[:2]), cause.fit))
    if cause.fit < min(isolation.fit, GOOD_FIT):
        return isolation  # the fault has probably ended, and the longer look only blurs it
    sized = all(name == cause[:2] for name in names) and cause.kind != "unknown"
    sizes = tuple(each.size for each in causes) if sized else ()
    return replace(
        isolation,
        signal=cause.signal,
        kind=cause.kind,
        size=sizes,
        evidence=cause.evidence,
        fit=cause.fit,
        lasting=cause.lasting,
    )


def _cause(episode: Episode) -> Cause:
    shaped = _quantization(episode) or _held(episode) or _dead(episode) or _noise(episode) or _spike(episode)
    return shaped or _signature(episode)


def _cause_without_velocity(episode: Episode) -> Cause:
    # The track of jumps runs one row late.
    episode = replace(
        episode,
        position=episode.position[:-1],
        parity=episode.parity[1:],
        alarm=episode.alarm - 1,
        onset=max(episode.onset - 1, 1),
    )
    episode = replace(episode, velocity=np.full(len(episode.parity), np.nan))
    window, parity, onset = episode.sensors.step_rows, episode.parity, episode.onset
    step = float(np.median(parity[onset : onset + 5]) - parity[max(0, onset - window) : onset].mean())
    jump = Cause(
        "position", "bias", step, "Position jumped off its smooth course, and stayed there.", lasting=False
    )
    return _quantization(episode) or _noise(episode) or _spike(episode) or jump


def _quantization(episode: Episode) -> Cause | None:
    for signal, values in episode.signals:
        resolution = episode.sensors.resolution[episode.sensors.columns(signal)][episode.joint]
        after = values[episode.alarm :]
        step = grid_step(after, resolution) or grid_step(values[episode.aftermath], resolution)
        if _could_alarm(episode, signal, step):
            return Cause(signal, "quantization", step, f"Every {signal} lay on a grid of {step:.3g}.", 1.0)
    return None


def _held(episode: Episode) -> Cause | None:
    """A value that repeats while the parity runs away: it is stuck, or a delay is building up."""
    for signal, values in episode.signals:
        firsts, lasts = repeats(values)
        firsts, lasts = firsts[firsts < episode.alarm], lasts[firsts < episode.alarm]
        parted = abs(
            episode.parity[np.minimum(lasts, episode.alarm + episode.sensors.step_rows)]
            - episode.parity[firsts]
        )
        if not len(parted) or parted.max() < 0.4 * episode.excursion:
            continue
        first, last = firsts[np.argmax(parted)], lasts[np.argmax(parted)]
        # An arm at rest reports a velocity of exactly zero, however its position drifts.
        at_rest = values[first] == 0 and np.ptp(episode.position[first : last + 1]) < DEAD_TRAVEL
        if signal == "velocity" and (at_rest or last - first < 2 or not _stayed_smooth(episode, first, last)):
            continue
        seconds = float(episode.time[last] - episode.time[first])
        if delay := _delay_after(episode, signal, last, seconds):
            return Cause(
                signal, "delay", delay, f"The {signal} paused, and has trailed by {delay:.3g} s since."
            )
        after = episode.parity[min(last + 1, len(values) - 1)] - episode.parity[first]
        if signal == "position" and last - first < 3 and abs(after) > 0.5 * parted.max():
            continue  # it did not catch up: a step happened to cancel the motion
        return _stuck(signal, seconds, lasting=last == len(values) - 1)
    return None


def _dead(episode: Episode) -> Cause | None:
    """A sensor that gives one value from the alarm on, whatever it read before: zero, for instance."""
    for signal, values in episode.signals:
        same = values[episode.alarm :] == values[episode.alarm]
        stop = len(values) if same.all() else episode.alarm + int(same.argmin())
        settled = episode.parity[episode.alarm + episode.sensors.step_rows : stop]
        if len(settled) and np.ptp(settled) > DEAD_TRAVEL:
            seconds = float(episode.time[stop - 1] - episode.time[episode.alarm])
            return _stuck(signal, seconds, lasting=stop == len(values))
    return None


def _stuck(signal: Signal, seconds: float, lasting: bool) -> Cause:
    evidence = (
        f"The {signal} did not change at all for {seconds:.3g} s, while the other signal showed motion."
    )
    return Cause(signal, "stuck", seconds, evidence, lasting=lasting)


def _stayed_smooth(episode: Episode, first: int, last: int) -> bool:
    """Whether the parity grew over several rows. If it jumped in one, the position did."""
    steps = abs(np.diff(episode.parity[first : last + 1]))
    return bool(steps.max() < 0.85 * steps.sum())


def _delay_after(episode: Episode, signal: Signal, last: int, seconds: float) -> float:
    """The delay that the parity shows after a pause of ``seconds`` that ended at ``last``, or zero."""
    pause = episode.sensors.rows(seconds)
    if len(episode.parity) - last < 2 * pause + 8:
        return 0.0
    after = np.arange(last + 2 + pause, len(episode.parity))
    speed = _mid_speed(episode.time, episode.position, episode.speed)[after]
    speed, parity = speed - speed.mean(), episode.parity[after] - episode.parity[after].mean()
    delay = float(speed @ parity / (speed @ speed + 1e-30)) * (-1 if signal == "position" else 1)
    return (
        delay
        if 0.4 * seconds < delay < 2.5 * seconds and delay**2 * (speed @ speed) > 0.3 * (parity @ parity)
        else 0.0
    )


def _noise(episode: Episode) -> Cause | None:
    sensors, j = episode.sensors, episode.joint
    bends = np.diff(episode.parity[episode.aftermath], 2)
    if len(bends) < 10 or bends[1:] @ bends[:-1] > 0.4 * (bends @ bends):  # an oscillation is no noise
        return None
    before, after = slice(max(episode.onset // 2, 3)), episode.aftermath
    in_parity, in_velocity = noise_in(episode.parity[after]), noise_in(episode.velocity[after])
    rough = in_parity > 2.5 * max(noise_in(episode.parity[before]), sensors.row_noise[j])
    passed_on = float(np.hypot(sensors.period / np.sqrt(12), sensors.lag[j]))  # from velocity to parity
    if rough and in_velocity * passed_on < 0.43 * in_parity:
        cause = Cause("position", "noise", in_parity, "The position turned rough, and the velocity did not.")
    elif rough or _walks(episode, in_velocity, noise_in(episode.velocity[before])):
        # The controller adds real roughness to the velocity, which the parity does not show.
        size = min(in_velocity, in_parity / passed_on)
        cause = Cause("velocity", "noise", size, "The velocity turned rough, and the position did not.")
    else:
        return None
    return cause if _could_alarm(episode, cause.signal, 4 * cause.size) else None


def _walks(episode: Episode, noise: float, noise_before: float) -> bool:
    """Whether velocity noise made the parity wander. At a high rate, it hardly makes the parity rough."""
    sensors, j = episode.sensors, episode.joint
    healthy = sensors.scatter[j] * (1 - sensors.memory[j]) / np.sqrt(0.01 * sensors.period)
    return noise > 4 * max(noise_before, healthy) and 6 * noise * np.sqrt(sensors.period) > episode.excursion


def _could_alarm(episode: Episode, signal: Signal, error: float) -> bool:
    """Whether a signal that errs by so much could have moved the parity as far as it went."""
    seconds = 1 if signal == "position" else 0.1 + abs(episode.sensors.lag[episode.joint])
    return error * seconds > 0.25 * episode.excursion


def _spike(episode: Episode) -> Cause | None:
    upto = slice(episode.alarm + episode.sensors.step_rows + 3)
    in_position = outliers(episode.parity[upto])[:-2]
    peak = float(in_position[np.argmax(abs(in_position))])
    in_velocity = np.nan_to_num(outliers(episode.velocity[upto])[:-2])
    index = int(np.argmax(abs(in_velocity)))
    parted = np.diff(episode.parity[max(index - 1, 0) : index + 2])
    expected = -in_velocity[index] * episode.sensors.period
    if abs(expected) > 0.4 * episode.excursion and 0.6 < parted.sum() / expected < 2.5:
        evidence = "One velocity stood far off its neighbours, and the position did not follow."
        return Cause("velocity", "spike", float(in_velocity[index]), evidence, lasting=False)
    if abs(peak) > 0.6 * episode.excursion:
        return Cause("position", "spike", peak, "One position stood far off its neighbours.", lasting=False)
    return None


def _signature(episode: Episode) -> Cause:
    sensors, j = episode.sensors, episode.joint
    count = min(sensors.rows(0.01), episode.onset)  # at least one mean must lie before the onset
    skipped = episode.onset % count
    usable = (len(episode.time) - skipped) // count * count
    time, parity, position, speed = (
        values[skipped : skipped + usable].reshape(-1, count).mean(axis=1)
        for values in (
            episode.time - episode.time[0],
            episode.parity,
            _bridged(episode.position),
            episode.speed,
        )
    )
    latest = max(1, min((episode.alarm - skipped) // count, len(time) - 1))
    fit = best_signature(time, parity, position, _mid_speed(time, position, speed), latest, sensors, j)
    evidence = (
        f"A {fit.signal} {fit.kind} explains {fit.share:.0%} of how position parted from integrated velocity."
    )
    if fit.share < 0.2:
        return Cause(
            "position", "unknown", 0, "Position parted from integrated velocity in no known pattern.", 0.0
        )
    if fit.kind == "drift" and fit.signal == "position" and _velocity_jumped(speed, fit.onset, -fit.size):
        return Cause(
            "velocity",
            "bias",
            -fit.size,
            "The velocity jumped, and has outrun the position since.",
            fit.share,
        )
    return Cause(fit.signal, fit.kind, fit.size, evidence, fit.share, lasting=fit.kind != "bias")


def _mid_speed(time: Array, position: Array, speed: Array) -> Array:
    """The mean of the speeds that the two signals show. If one trails, the parity follows this."""
    return (speed + np.gradient(position, time)) / 2


def _velocity_jumped(speed: Array, onset: int, size: float) -> bool:
    """Whether the velocity shows the edge of a bias. A small one looks like a drift of position."""
    changes = np.diff(speed[max(onset - 12, 0) : onset + 2])
    edges = (changes - np.median(changes)) / size
    return bool(len(edges) > 8 and edges[-3:].max() > 0.45 and abs(edges[:-3]).max() < 0.2)


def _bridged(values: Array) -> Array:
    known = np.flatnonzero(np.isfinite(values))
    return np.interp(np.arange(len(values)), known, values[known]) if len(known) else np.zeros(len(values))
