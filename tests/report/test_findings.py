"""How findings and a log's signals reach the page."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench.core.exhibits import Card, Line, Plot, Rule
from bench.diagnosis.reporting.trace import Outline
from bench.diagnosis.reporting.wording import finding_lines

RATE = 1000
JOINTS = tuple(f"joint{index}" for index in range(7))


def swinging(seconds, start=0.0):
    """Seven joints at 1 kHz, with noisy positions, velocities and efforts."""
    time = start + np.arange(round(seconds * RATE)) / RATE
    rng, pace = np.random.default_rng(0), np.linspace(0.5, 1.4, 7)
    phase = np.outer(time, pace)
    noise = rng.normal(0, 1, (3, *phase.shape)) * np.reshape([1e-5, 1e-3, 0.05], (3, 1, 1))
    signals = noise + [np.sin(phase), pace * np.cos(phase), -3 * pace**2 * np.sin(phase)]  # noqa: RUF005
    return bench.Samples(
        joints=JOINTS, time=time, position=signals[0], velocity=signals[1], effort=signals[2]
    )


@pytest.fixture(scope="module")
def model():
    return bench.calibrate(swinging(30))


def shown(diagnosis, sort):
    return [
        each for part in diagnosis.result.outcome.sections for each in part.exhibits if isinstance(each, sort)
    ]


def layers(plot, sort):
    return {each.label: each for each in plot.panels[0].layers if isinstance(each, sort)}


def test_a_finding_reads_from_the_logs_start_with_its_unit_and_what_to_check():
    finding = bench.Finding(
        3052.649, (), "effort", "payload", (2.013,), "It is heavy.", onset=3051.0, end=3060.0
    )
    finding = replace(finding, unit="kg", uncertainty=(0.0412,), advice="Weigh the tool.")
    assert finding_lines(finding, start=3040.0) == [
        "payload",
        "  Began: 11.000 s (stamp 3051.000 s)",
        "  Detected: 12.649 s (stamp 3052.649 s)",
        "  Ended: 20.000 s (stamp 3060.000 s)",
        "  Size: 2.013 ± 0.041 kg",
        "  Evidence: It is heavy.",
        "  Check next: Weigh the tool.",
    ]


@pytest.mark.acceptance
def test_an_hours_log_gives_a_small_page_that_shows_spikes_of_one_sample(model, tmp_path, size):
    seconds = size(120, 3600)
    log = swinging(seconds, start=3040.0)
    rows = np.linspace(0.05, 0.95, 25) * seconds * RATE
    log.position[rows.astype(int), 2] = 1.5
    diagnosis = bench.diagnose(log, model, out=tmp_path)
    assert diagnosis.report.stat().st_size < 5e6
    whole = layers(shown(diagnosis, Plot)[0], Line)["joint2"]
    assert whole.x[whole.y == 1.5] == pytest.approx(rows / RATE, abs=seconds / 1000)
    # The first finding's rows are long gone when the page is made.
    (close_up,) = shown(diagnosis, Card)[0].exhibits
    detail = layers(close_up, Line)["joint2"]
    assert detail.x[detail.y.argmax()] == pytest.approx(0.05 * seconds, abs=0.005)
    assert layers(close_up, Rule)["detected"].at == pytest.approx(0.05 * seconds, abs=0.03)


@pytest.mark.parametrize("garbage", [40.0, 1e100])
def test_a_garbage_first_row_is_not_plotted(model, tmp_path, garbage):
    log = swinging(3)
    log.position[0] = log.effort[0] = garbage
    signals = shown(bench.diagnose(log, model, out=tmp_path), Plot)[0]
    drawn = [each.y for panel in signals.panels for each in panel.layers if isinstance(each, Line)]
    assert 5 < np.nanmax(np.abs(drawn)) < 7


@given(st.integers(2, 3000), st.integers(1, 700), st.integers(0, 2**16))
def test_an_outline_keeps_the_extremes_and_the_direction_however_the_stream_is_cut(length, block, seed):
    rows = np.arange(length)
    values = np.column_stack([np.random.default_rng(seed).normal(size=length), -1.0 * rows])
    outline = Outline(2, bins=64)
    for first in range(0, length, block):
        outline.add(*(each[first : first + block] for each in (rows, 0.1 * rows, values)))
    time, kept = outline.curves()
    assert len(time) <= 128 and (np.diff(time) > 0).all()
    assert (kept[:, 0].min(), kept[:, 0].max()) == (values[:, 0].min(), values[:, 0].max())
    assert kept[:, 1] == pytest.approx(-10 * time)


def test_no_line_is_drawn_across_a_gap():
    time = np.r_[0:50, 200:250] / 10
    outline = Outline(1, bins=128)
    outline.add(np.arange(100), time, np.ones((100, 1)))
    stamps, values = outline.curves()
    (gap,) = stamps[np.isnan(values[:, 0])]
    assert 5 < gap < 20
