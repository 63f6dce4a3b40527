import math
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.experiments.boundary import Interval, Ladder, explore

DECADES = Interval(1e-4, 1e-1, tolerance=0.05)


def judged(rule, margin=lambda value: None):
    return lambda value: SimpleNamespace(verdict=rule(value), margin=margin(value))


@given(st.floats(-3.999, -1.001), st.sampled_from([1, -1]))
def test_three_decades_take_twelve_trials_for_five_percent(exponent, sign):
    limit = sign * 10**exponent
    axis = Interval(*sorted([sign * 1e-4, sign * 1e-1]), tolerance=0.05)
    found = explore(judged(lambda value: value > limit), axis, most_trials=40)
    [(low, high)] = found.changes
    assert len(found.trials) <= 12 and low <= limit < high and abs(math.log(high / low)) <= math.log(1.05)


@given(st.floats(-3.8, -1.4))
def test_a_band_of_a_fifth_of_a_decade_is_found_with_both_edges(exponent):
    low, high = 10**exponent, 10 ** (exponent + 0.2)
    found = explore(judged(lambda value: low < value < high), DECADES, most_trials=40)
    assert [edge for edge, _ in found.changes] == pytest.approx([low, high], rel=0.05)


@given(st.floats(-3.9, -1.1))
def test_the_margin_leads_to_a_band_that_is_narrower_than_the_scan(exponent):
    def margin(value):
        return abs(math.log(value / 10**exponent)) - 0.04

    assert explore(judged(lambda value: margin(value) < 0, margin), DECADES, 30).changes


@given(st.integers(0, 999))
def test_integers_are_resolved_without_a_fraction(limit):
    found = explore(judged(lambda value: value > limit), Interval(0, 1000, 0, whole=True), 40)
    assert found.changes == [(limit, limit + 1)] and all(value == int(value) for value in found.trials)


@pytest.mark.parametrize("limit", [0, 3e-4, -0.7])
def test_a_range_through_zero_is_resolved(limit):
    found = explore(judged(lambda value: value > limit), Interval(-1, 1, 0.05), 40)
    assert found.changes == [pytest.approx((limit, limit), rel=0.05, abs=2e-6)]


def test_a_third_verdict_between_two_others_is_found_on_a_ladder():
    ladder = Ladder.of_round_numbers(1e-3, 1)
    found = explore(judged(lambda size: (size >= 0.015) + (size >= 0.02)), ladder, 40)
    assert found.changes == [(0.01, 0.015), (0.015, 0.02)]
