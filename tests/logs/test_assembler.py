import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.core.samples import concatenate
from bench.logs import open_log
from bench.logs.assembler import Assembler

SIGNALS = ("position", "velocity", "effort")


def message(samples, row, columns=(0, 1, 2)):
    names = [samples.joints[column] for column in columns]
    return [samples.time[row], names, *(samples.signals[signal][row, list(columns)] for signal in SIGNALS)]


def assemble(messages, joints=("base", "shoulder", "elbow"), cuts=()):
    assembler, blocks = Assembler(joints=joints), []
    for index, each in enumerate(messages):
        blocks += [assembler.flush()] if index in cuts else []
        assembler.add_joints(*each)
    blocks.append(assembler.flush())
    return concatenate([block for block in blocks if block is not None]), assembler.problems


@pytest.fixture
def arm(motion):
    return motion().with_signal("wrench", None)


def shuffled_with_a_gripper(arm):
    rng, messages = np.random.default_rng(0), []
    for row in range(len(arm)):
        messages.append(message(arm, row, rng.permutation(3) if row else range(3)))
        messages += [[arm.time[row] + 1e-3, ["finger"], [0.01], [], []]] if row % 4 == 0 else []
    return messages


def test_joints_are_matched_by_name_and_foreign_ones_ignored(arm, same):
    read, problems = assemble(shuffled_with_a_gripper(arm))
    same(read, arm)
    assert problems == []


def test_without_names_the_arm_is_told_from_a_slower_gripper(arm, same):
    read, problems = assemble(shuffled_with_a_gripper(arm), joints=None, cuts=range(400))
    same(read, arm)
    assert [(problem.kind, "'finger'" in problem.message) for problem in problems] == [("other_joints", True)]


def test_a_bag_gives_what_the_live_messages_give(tmp_path, arm, bags, same):
    keys = ("name", *SIGNALS)
    messages = [
        ("/joint_states", m[0], dict(zip(keys, m[1:], strict=True))) for m in shuffled_with_a_gripper(arm)
    ]
    log = open_log(bags.write(tmp_path / "run", messages))
    same(log.read(), arm)
    assert log.source.rows == len(messages)


@pytest.mark.parametrize("first", [0, 1])
def test_partial_messages_of_one_instant_make_one_row(arm, same, first):
    messages = [message(arm, row, columns) for row in range(len(arm)) for columns in ((2,), (0, 1))]
    read, _ = assemble(messages[first:])
    same(read.take(slice(first, None), slice(0)), arm.take(slice(2 * first, None), slice(0)))


def test_an_older_position_is_carried_to_the_stamp_of_its_row(arm):
    read, _ = assemble([message(arm, row, (2,) if row % 2 else (0, 1)) for row in range(len(arm))])
    assert np.abs(np.diff(arm.position, axis=0)).max() > 4e-3
    np.testing.assert_allclose(read.position, arm.position[1::2], atol=2e-4)


def test_a_joint_that_falls_silent_reads_nan_and_is_named(arm):
    read, problems = assemble([message(arm, row, (0, 1, 2) if row < 100 else (0, 2)) for row in range(300)])
    assert np.isnan(read.position[100:, 1]).all()
    np.testing.assert_array_equal(read.position[-190:, 0], arm.position[-190:, 0])
    assert [(problem.kind, problem.message.endswith(": shoulder")) for problem in problems] == [
        ("missing_joints", True)
    ]


def test_arrays_of_unequal_length_are_reported_and_never_shifted(arm, same):
    messages = [message(arm, row) for row in range(len(arm))]
    for each in messages[50:55]:
        each[3] = each[3][1:]
    read, (problem,) = assemble(messages)
    same(read, arm.take(np.r_[:50, 55:300], slice(0)))
    assert (problem.count, problem.time) == (5, arm.time[50])
    assert "3 names with 3 position, 2 velocity, 3 effort values" in problem.message


def test_a_signal_that_is_always_empty_or_of_the_wrong_length_is_not_provided(arm):
    read, _ = assemble([[*message(arm, row)[:3], [], [1.0]] for row in range(len(arm))])
    assert (list(read.signals), len(read)) == (["position"], len(arm))


@given(
    st.lists(
        st.sampled_from([(0, 1, 2), (2, 0, 1), (0, 1), (2,), (1,), "short", "bare"]),
        min_size=40,
        max_size=120,
    ),
    st.sets(st.integers(1, 120)),
    st.sampled_from([1, 2]),
)
def test_any_cutting_gives_the_same_rows(motion, shapes, cuts, per_instant):
    arm, messages = motion(), [message(motion(), 0)]
    for index, shape in enumerate(shapes):
        messages.append(
            message(arm, 1 + 2 * (index // per_instant), (0, 1, 2) if isinstance(shape, str) else shape)
        )
        if isinstance(shape, str):
            messages[-1][4] = [1.0] if shape == "short" else []
    (whole, problems), (cut, problems_when_cut) = assemble(messages), assemble(messages, cuts=cuts)
    np.testing.assert_array_equal(cut.time, whole.time)
    for signal in SIGNALS:
        np.testing.assert_array_equal(cut.signals[signal], whole.signals[signal])
    assert {(p.kind, p.count) for p in problems} == {(p.kind, p.count) for p in problems_when_cut}
