import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.core.picks import LABELS
from bench.picks.recovery import Policy
from bench.picks.settings import Recovery


def after(*picks, **settings):
    """The last action, and the aim in millimetres, after picks given as (label, x, y) or a label."""
    policy = Policy(Recovery(**settings))
    for pick in picks:
        label, *estimate = (pick,) if isinstance(pick, str) else pick
        action, _ = policy.decide(label, 1.0, np.array(estimate) / 1000 if estimate else None)
    return action, (1000 * policy.aim).round(6).tolist()


SMALL = ("small_offset", 2, 0)


@pytest.mark.parametrize(
    ("picks", "expected"),
    [
        (["normal"], ("continue", [0, 0])),
        (["occupied"], ("stop", [0, 0])),
        (["missed"], ("stop", [0, 0])),
        (["a label of the user's"], ("stop", [0, 0])),
        ([SMALL], ("retry", [2, 0])),
        ([SMALL, ("small_offset", 0, 1.5)], ("retry", [2, 1.5])),
        ([("large_offset", 4, 0)], ("skip", [0, 0])),
        # One tube is no evidence about the rack, and nor are two that disagree or have a good one between.
        ([SMALL, "normal"], ("continue", [0, 0])),
        ([SMALL, "normal", ("small_offset", 0, 2), "normal"], ("continue", [0, 0])),
        ([SMALL, "normal", "normal", SMALL, "normal"], ("continue", [0, 0])),
        ([SMALL, "normal", ("small_offset", 2.2, 0), "normal"], ("continue", [2.1, 0])),
        ([("large_offset", 4, 0)] * 2, ("skip", [4, 0])),
        ([("large_offset", 4, 0)] * 2 + ["missed"], ("stop", [0, 0])),
        # The bounds.
        ([SMALL, ("small_offset", -2, 0), SMALL], ("stop", [0, 0])),
        ([("small_offset", 3.5, 0)] * 2, ("stop", [0, 0])),
        ([("small_offset", np.nan, 0)], ("stop", [0, 0])),
    ],
)
def test_the_default_policy(picks, expected):
    assert after(*picks) == expected


def test_the_options():
    assert after(("large_offset", 4, 0), carry="at_once") == ("skip", [4, 0])
    assert after(SMALL, "normal", SMALL, "normal", carry="never") == ("continue", [0, 0])
    assert after(SMALL, enabled=False) == ("stop", [0, 0])


def test_low_confidence_stops_even_a_normal_pick():
    assert Policy(Recovery()).decide("normal", 0.4, None)[0] == "stop"


@given(
    st.lists(st.tuples(st.sampled_from(LABELS), st.floats(-5, 5), st.floats(-5, 5)), max_size=40),
    st.sampled_from(["agreed", "at_once"]),
)
def test_retries_and_corrections_stay_bounded(picks, carry):
    policy, actions = Policy(Recovery(carry=carry)), []
    for label, x, y in picks:
        actions.append(policy.decide(label, 1.0, np.array([x, y]) / 1000)[0])
        assert np.linalg.norm(policy.aim) <= 0.006 + 1e-12
        assert (actions[-1] == "continue") == (label == "normal")
    assert "retry retry retry" not in " ".join(actions)
