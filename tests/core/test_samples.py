import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bench.core.samples import Samples, concatenate
from bench.core.seeds import stream


@given(st.lists(st.integers(0, 20)).map(sorted), st.integers(0, 50))
def test_splitting_and_joining_loses_no_row(cuts, wrench_rows):
    rng = np.random.default_rng(0)
    whole = Samples(
        np.arange(20.0),
        ("a", "b"),
        rng.random((20, 2)),
        wrench=rng.random((wrench_rows, 6)),
        wrench_time=np.arange(float(wrench_rows)),
    )
    joined = concatenate(list(whole.split(cuts)))
    for name in ("time", "position", "wrench", "wrench_time"):
        assert np.array_equal(getattr(joined, name), getattr(whole, name))
    assert joined.velocity is None


def test_between_cuts_each_signal_by_its_own_stamps():
    block = Samples(
        np.arange(4.0), ("a",), np.zeros((4, 1)), wrench=np.zeros((8, 6)), wrench_time=np.arange(8) / 2
    )
    part = block.between(1, 3)
    assert part.time.tolist() == [1, 2]
    assert part.wrench_time.tolist() == [1, 1.5, 2, 2.5]


def test_a_random_stream_depends_on_its_seed_episode_and_name_alone():
    keys = [(1, 2, "a"), (1, 2, "a"), (2, 2, "a"), (1, 3, "a"), (1, 2, "b")]
    first, again, *others = (stream(*key).random() for key in keys)
    assert first == again
    assert len({first, *others}) == 4
