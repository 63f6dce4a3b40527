import numpy as np
import pytest

from bench.core.errors import InputError
from bench.core.samples import Samples
from bench.core.tables import write_table
from bench.logs import open_log
from bench.logs.profile import load_profile

SIGNALS = ("position", "velocity", "effort")
AXES = ("fx", "fy", "fz", "tx", "ty", "tz")


def text(header, rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in [header, *rows] if row)


def ours(samples):
    header = ["time", *(f"{j}.{s}" for s in SIGNALS for j in samples.joints), *(f"wrench.{a}" for a in AXES)]
    return header, np.column_stack([samples.time, *samples.signals.values()]).tolist()


def opened(tmp_path, content, profile=None):
    (tmp_path / "log.csv").write_text(content)
    return open_log(tmp_path / "log.csv", profile)


def test_columns_are_found_in_any_order_case_and_locale(tmp_path, motion, same):
    header, rows = ours(motion())
    german = text([], [[str(value).replace(".", ",") for value in [*row[::-1], "ok"]] for row in rows], ";")
    content = "Cell 4, Monday\n\n" + ";".join([*header[::-1], "remarks"]).upper() + "\n" + german
    same(opened(tmp_path, content, {"joints": ["base", "shoulder", "elbow"]}).read(), motion())


def test_rows_of_units_totals_and_repeated_headers_are_skipped_and_named(tmp_path, motion, same):
    header, rows = ours(motion())
    log = opened(
        tmp_path, text(header, [[""] + ["-"] * 15, *rows[:9], header, *rows[9:], ["Total"] + [1] * 15])
    )
    same(log.read(), motion())
    assert [(problem.count, "line 12 has no stamp" in problem.message) for problem in log.problems] == [
        (3, True)
    ]


@pytest.mark.parametrize(("number", "cut"), [("%.4f", 1), ("%.4f", 0), ("%.17g", 0), ("%.17g", 9)])
def test_a_last_line_without_its_end_is_dropped_only_if_digits_are_missing(tmp_path, motion, number, cut):
    header, rows = ours(motion())
    content = text(header[:3], [[number % value for value in row[:3]] for row in rows])
    log = opened(tmp_path, content[: -1 - cut])
    assert (len(log.read()), len(log.problems)) == ((299, 1) if cut else (300, 0))


def test_a_workbook_is_a_log_too(tmp_path, motion):
    write_table(tmp_path / "log.xlsx", *ours(motion(0.2)))
    np.testing.assert_allclose(open_log(tmp_path / "log.xlsx").read().effort, motion(0.2).effort, rtol=1e-14)


@pytest.mark.parametrize("per_second", [1e3, 1e6, 1e9])
def test_dates_since_1970_are_read_in_any_unit(tmp_path, motion, same, per_second):
    header, rows = ours(motion())
    same(opened(tmp_path, text(header, [[round(r[0] * per_second), *r[1:]] for r in rows])).read(), motion())


def test_a_profile_maps_names_and_positions(tmp_path):
    columns = {"time": "Clock", "time_unit": "ms", "position": [2, "q1"], "effort": [None, "amps"]}
    read = opened(
        tmp_path, "clock,q1,q0,amps\n0,1,2,3\n10,4,5,6\n", {"joints": ["a", "b"], "columns": columns}
    ).read()
    assert (read.time.tolist(), read.position.tolist()) == ([0, 0.01], [[2, 1], [5, 4]])
    np.testing.assert_array_equal(read.effort, [[np.nan, 3], [np.nan, 6]])


def test_a_profile_for_headerless_files_still_reads_our_own(tmp_path, motion, same):
    profile = {"joints": ["base", "shoulder", "elbow"], "columns": {"time": 0, "position": [3, 2, 1]}}
    same(opened(tmp_path, text(*ours(motion())), profile).read(), motion())


def test_bad_lines_and_cells_are_named_and_nothing_is_shifted(tmp_path, motion):
    header, rows = ours(motion())
    del rows[10][2]
    rows[20][1] = "#DIV/0!"
    log = opened(tmp_path, text(header, rows)[:-60])
    read = log.read()
    np.testing.assert_array_equal(read.effort, np.delete(motion().effort, [10, 299], axis=0))
    assert np.argwhere(np.isnan(read.position)).tolist() == [[19, 0]]
    malformed, cells = log.problems
    assert "line 12 has 15 cells, not 16; line 301 has" in malformed.message
    assert "line 22, column 'base.position': '#DIV/0!'" in cells.message
    assert log.source.rows == 300


@pytest.mark.parametrize("separator", [" ", ","])
def test_rtde_logs_give_actual_values_and_currents(tmp_path, separator):
    names = ["target_q", "actual_q", "actual_current", "target_q", "actual_qd", "actual_TCP_force"]
    values = np.random.default_rng(0).normal(size=(5, 36))
    header = ["timestamp", *(f"{name}_{index}" for name in names for index in range(6))]
    content = text(header, np.column_stack([np.arange(5) * 0.008, values]).tolist(), separator)
    log = opened(tmp_path, content)
    read = log.read()
    assert (log.joints[2], log.effort_unit) == ("elbow_joint", "A")
    for signal, start in {"position": 6, "effort": 12, "velocity": 24, "wrench": 30}.items():
        np.testing.assert_array_equal(read.signals[signal], values[:, start : start + 6])
    with pytest.raises(InputError, match="effort in A, but the profile says Nm"):
        opened(tmp_path, content, {"effort_unit": "Nm"})


def test_a_plotjuggler_stamp_counts_in_the_first_column_too(tmp_path):
    header = [f"/joint_states/{name}" for name in ("header/stamp/nanosec", "header/stamp/sec", "a/position")]
    rows = [[250_000_000 * row, 7, 0.1 * row, 99.0 + row] for row in range(4)]
    log = opened(tmp_path, text([*header, "__time"], rows))
    assert log.read().time.tolist() == [7.0, 7.25, 7.5, 7.75]


@pytest.mark.parametrize("series", ["{topic}/{joint}/{signal}", "{topic}/{signal}/{joint}"])
@pytest.mark.parametrize("stamp", [["header/stamp"], ["header/stamp/sec", "header/stamp/nanosec"]])
def test_plotjuggler_blanks_are_no_samples_and_the_header_stamp_counts(tmp_path, motion, same, series, stamp):
    truth = motion().take(slice(None), slice(None, None, 4))
    joints = [
        series.format(topic="/arm/joint_states", joint=j, signal=s) for s in SIGNALS for j in truth.joints
    ]
    wrench = [f"/ft/wrench/{part}/{axis}" for part in ("force", "torque") for axis in "xyz"]
    header = [
        "__time",
        *(f"/arm/joint_states/{s}" for s in stamp),
        *joints,
        *(f"/ft/{s}" for s in stamp),
        *wrench,
    ]

    def spelt(time):
        return [time] if len(stamp) == 1 else [int(time), round(time % 1 * 1e9)]

    rows, values = [], np.hstack([truth.signals[signal] for signal in SIGNALS]).tolist()
    for row, time in enumerate(truth.time.tolist()):
        rows.append([time + 0.002, *spelt(time), *values[row], *[""] * (len(stamp) + 7)])
        if row % 4 == 0:
            rows.append(
                [time + 0.003, *[""] * (len(stamp) + 9), *spelt(time), *truth.wrench[row // 4].tolist(), 1]
            )
    log = opened(tmp_path, text([*header, "/pose/pose/position/x"], rows))
    same(log.read(), truth)
    assert (log.problems, log.source.rows) == ([], 300)


def test_rostopic_rows_name_their_own_joints(tmp_path, motion, same):
    truth = motion().with_signal("wrench", None)
    fields = [f"field.{part}{index}" for part in ("name", *SIGNALS) for index in range(3)]
    header, rows = ["%time", "field.header.seq", "field.header.stamp", "field.header.frame_id", *fields], []
    for row, time in enumerate(truth.time):
        order, stamp = np.roll(range(3), row), round(time * 1e9)
        values = [value for signal in SIGNALS for value in truth.signals[signal][row, order].tolist()]
        rows.append([stamp + 3_000_000, row, stamp, "", *np.array(truth.joints)[order], *values])
        rows += [[stamp + 4_000_000, row, stamp, "", "finger", 0.01]] if row % 10 == 5 else []
    same(opened(tmp_path, text(header, rows)).read(), truth)


def test_rostopic_exports_a_wrench(tmp_path, motion, same):
    truth = motion()
    fields = [f"field.wrench.{part}.{axis}" for part in ("force", "torque") for axis in "xyz"]
    rows = [
        [1, round(t * 1e9), "tool", *six] for t, six in zip(truth.time, truth.wrench.tolist(), strict=True)
    ]
    log = opened(tmp_path, text(["%time", "field.header.stamp", "field.header.frame_id", *fields], rows))
    same(log.read(), Samples(truth.time[:0], (), wrench=truth.wrench, wrench_time=truth.time))
    assert log.wrench_frame == "tool"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("time,a.position\n", "no data rows"),
        ("time,a.position\n0,\n1,\n", "no samples"),
        ("0,1\n1,2\n", "no header; give a --profile"),
        ("time,q\n0,1\n", "no column is named like"),
        ("a.position,b.position\n0,1\n", "no time column"),
        ("time,a.position,a.position\n0,1,2\n", "two columns"),
        ("time,a.position,b.position\n10:00:00,1,2\n10:00:01,1,2\n", "stamps must be seconds"),
        ("time,a.position,b.position\n0,(1),2\n1,(1),2\n", r"cell B2\): '\(1\)' is not"),
    ],
)
def test_an_unusable_file_is_refused_with_place_and_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=rf"log\.csv:.*{cause}"):
        opened(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("joints: [a]\neffort_units: A", r":2: .*did you mean 'effort_unit'"),
        ("joints: [a, a]", r":1: .*'a' is listed twice"),
        ("joints: [a]\ncolumns:\n  time: 0\n  position: [1, 2]", r":4: .*2 columns for 1 joints"),
        ("scale: {position: [1, 2]}", "name the joints"),
        ("columns: {position: [1]}", "'time' is required, unless the profile gives a `rate`"),
        ("scale: {effort: 0}", "cannot be 0"),
        ("robot: scara\ncolumns: {time: 0, position: [1]}", r":2: .*1 columns for 3 joints"),
        ("robot: scara\njoints: [elbo]", r":2: .*'elbow'"),
        ("version: 1\nrobot: gone.urdf", r":2: robot"),
        ("wrench: {sign: 2}", "wrench.sign"),
    ],
)
def test_a_wrong_profile_is_refused_with_its_line(tmp_path, content, message):
    (tmp_path / "arm.yaml").write_text(content)
    with pytest.raises(InputError, match=message):
        load_profile(tmp_path / "arm.yaml")


def test_a_portable_profile_keeps_the_joints_but_names_no_file(tmp_path):
    (tmp_path / "arm.yaml").write_text("robot: scara\neffort_unit: N·m")
    kept = load_profile(load_profile(tmp_path / "arm.yaml").portable())
    assert (kept.joints, kept.effort_unit, kept.robot) == (["shoulder", "elbow", "lift"], "Nm", None)
    with pytest.raises(InputError, match="did you mean 'franka'"):
        load_profile("Franca")


def test_plotjuggler_from_version_3_17(tmp_path):
    log = opened(tmp_path, "time,/joint_states/a/position,/joint_states/a/velocity\n1,2,3\n2,4,5\n")
    assert (log.source.format, log.read().velocity.tolist()) == ("PlotJuggler export", [[3], [5]])


@pytest.mark.parametrize("gripper", [False, True])
@pytest.mark.parametrize("empty", [None, "velocity", "effort"])
def test_ros2_topic_echo(tmp_path, motion, same, empty, gripper):
    truth = motion().with_signal("wrench", None)
    truth = truth.with_signal(empty, None) if empty else truth
    rows = []
    for row, time in enumerate(truth.time):
        stamp = [int(time), round(time % 1 * 1e9), ""]
        arrays = [truth.signals[s][row].tolist() if s != empty else [""] for s in SIGNALS]
        rows.append([*stamp, *truth.joints, *(value for array in arrays for value in array)])
        rows += [[*stamp, "finger", 0.01, "", ""]] if gripper and row % 10 == 5 else []
    same(opened(tmp_path, text([], rows)).read(), truth)


def test_ros2_topic_echo_of_a_wrench(tmp_path):
    log = opened(tmp_path, "7,0,tool0,1,2,3,4,5,6\n7,500000000,tool0,1,2,3,4,5,7\n")
    assert (log.read().wrench_time.tolist(), log.wrench_frame) == ([7, 7.5], "tool0")


def test_no_column_is_dropped_in_silence(tmp_path):
    log = opened(tmp_path, "time,a.position,b.pos,a.position_cmd,label\n0,1,2,3,x\n1,,,,\n2,1,2,3,y\n")
    log.read()
    assert log.source.unread == ["b.pos", "a.position_cmd", "label"]
    assert [(problem.kind, problem.message[-7:]) for problem in log.problems] == [
        ("unread_columns", "'b.pos'")
    ]
    assert [part.tolist() for part in log.labels("label")] == [[0, 2], ["x", "y"]]


def test_a_stamp_without_values_is_a_missing_sample(tmp_path):
    read = opened(tmp_path, "time,a.position\n0,1\n1,\n2,3\n").read()
    np.testing.assert_array_equal(read.position, [[1], [np.nan], [3]])
