import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.core import exhibits as show
from bench.core.outcome import Check, Outcome, Result
from bench.core.units import Label, Metric
from bench.report import write_report
from bench.report.charts import OWN_SCALE, charts_of
from bench.report.drawings import draw_arm
from bench.report.page import html_page
from bench.report.paths import thinned
from bench.report.scales import Scale
from bench.report.tables import grid_of

HOSTILE = '<script>alert("&")</script> $\\frac$ \x01'


def everything(text):
    x = np.linspace(1, 2, 5)
    layers = [
        show.Line(x, x, text),
        show.Points(x, x, text, values=x),
        show.Rule("y", 1, text),
        show.Band("x", 1, 2, text),
    ]
    return [
        show.Text(text),
        show.Text(text, code=True),
        show.Table(text, [text], [[text]], text),
        show.Plot(text, text, [show.Panel(text, layers, log_y=True)], text),
        show.Plot(text, text, [show.Panel(text, [show.Bars([text], [1], text)])]),
        show.Heatmap(text, [[1, np.nan]], [text], [text, text], text, labels=[[text, text]]),
        show.ArmPicture(text, np.eye(3), [text], [text]),
        show.Animation(text, [show.Shape(np.arange(12.0).reshape(2, 3, 2))], 1),
    ]


def test_users_text_stays_text_in_every_file(tmp_path):
    outcome = Outcome(HOSTILE, {HOSTILE: float("nan")}, [show.Section(HOSTILE, everything(HOSTILE))])
    result = Result(HOSTILE, outcome, [Check(HOSTILE, False, HOSTILE)], ["bench", "a b"], description=HOSTILE)
    page = write_report(tmp_path, result).read_text()
    assert page.count("<script") == 1  # the report's own
    assert "&lt;script&gt;alert" in page
    failure = ElementTree.parse(tmp_path / "junit.xml").find(".//failure")
    assert failure.get("message").startswith(HOSTILE[:-1])
    record = json.loads((tmp_path / "result.json").read_text())
    assert (record["metrics"], record["command"]) == ({HOSTILE: None}, "bench 'a b'")


def test_an_unfinished_run_is_an_error_though_its_checks_pass(tmp_path):
    result = Result("a", Outcome("", incomplete="it diverged"), [Check("fine", True, "")])
    assert "Could not finish" in write_report(tmp_path, result).read_text()
    assert (result.exit_code, result.passed) == (3, False)
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("errors") == "1"


@given(st.integers(10, 50_000), st.data())
def test_thinning_keeps_a_spike_and_a_gap_of_one_sample(length, data):
    up, down, gap = data.draw(st.lists(st.integers(0, length - 1), min_size=3, max_size=3, unique=True))
    y = np.sin(np.arange(length) / 50)
    y[[up, down, gap]] = 5, -5, np.nan
    x, _ = thinned(np.arange(length), y, limit=300)
    assert {up, down, gap} <= set(x)
    assert len(x) <= 300


def test_a_long_heading_can_wrap_so_that_a_table_of_many_metrics_fits(tmp_path):
    table = show.Table("Every point", ["false_alarms_<per>_hour"], [[0]])
    result = Result("sweep", Outcome("", {}, [show.Section("Sweep", [table])]), [], [])
    assert "false_<wbr>alarms_<wbr>&lt;per&gt;_<wbr>hour</span>" in write_report(tmp_path, result).read_text()


def page_of(*exhibits, checks=(), **more):
    return html_page(Result("a", Outcome("", {}, [show.Section("All", exhibits)]), checks, **more))


def curve(y, **panel):
    return show.Plot(
        "", Label("Time", "s"), [show.Panel(Label("Error", "mm"), [show.Line([0, 1], y)], **panel)]
    )


def test_the_bound_is_drawn_in_the_unit_of_the_plot():
    check = Check("e <= 0.002", False, "e is 0.004 m", metric="e", bounds=(None, 0.002))
    page = page_of(curve([0, 4], metric="e"), checks=[check], meanings={"e": Metric("m", "An error.")})
    # The axis runs evenly about 2 mm.
    assert re.search(r'title="expected ≤ 2 mm"\s+style="--from: 50.00%', page)


def test_plots_side_by_side_share_a_scale_or_say_that_they_do_not():
    small, large = charts_of([curve([0, 1]), curve([0, 3])], {})
    assert small.panels[0].y == large.panels[0].y and small.remark == ""
    tiny, large = charts_of([curve([0, 0.01]), curve([0, 3])], {})
    assert tiny.panels[0].y.high < 0.02 and tiny.remark == large.remark == OWN_SCALE


@given(st.lists(st.floats(), max_size=6), st.booleans())
def test_any_numbers_give_an_axis_that_holds_them_and_a_page(values, log):
    scale = Scale.around([values], log)
    places = scale.fraction(values)
    assert not ((places < 0) | (places > 1)).any()
    assert 1 <= len({tick.text for tick in scale.ticks()}) == len(scale.ticks()) <= 10
    x = np.arange(len(values))
    layers = [
        show.Line(x, values),
        show.Points(values, values, values=values),
        show.Bars(list(map(str, x)), values),
    ]
    page = page_of(*(show.Plot("", "x", [show.Panel("y", [each], log_y=log)]) for each in layers))
    assert "nan" not in re.sub(
        r'data-plot="[^"]*"|>nan<', "", page[page.index("<main") : page.index("</main")]
    )


def test_a_note_links_within_its_own_point_or_not_at_all():
    def point(title):
        cells = [[show.Note(title, "Findings")], [show.Note("elsewhere", "second")]]
        return show.Folded(title, [show.Table("", ["x"], cells), show.Section("Findings")])

    check = Check("c", False, "", show.Note("", "Findings", within="second"))
    links = re.findall(
        r'href="#(part-1-[^"]+)">([^<]+)', page_of(point("first"), point("second"), checks=[check])
    )
    assert links == [("part-1-2-2", "See the evidence"), ("part-1-1-2", "first"), ("part-1-2-2", "second")]


def test_a_table_too_wide_for_any_page_is_split_and_loses_no_cell():
    names = [f"column{index}" for index in range(30)]
    parts = list(grid_of(show.Table("", ["name", *names], [["a", *range(30)]])).parts())
    assert len(parts) == 3 and all(part.columns[0] == "name" for part in parts)
    assert [cell.text for part in parts for cell in part.rows[0][1:]] == list(map(str, range(30)))


def test_obstacles_are_drawn_to_the_arms_scale():
    points = [(0, 0, 0), (0, 0, 1), (1, 0, 1)]
    solids = [
        show.Sphere((1, 0, 0.5), 0.25),
        show.Box((0, 1, 0), (1, 1, 1)),
        show.Plane((0, 0, 0), (0, 0, 1)),
    ]
    sheet = draw_arm(show.ArmPicture("", points, ["a"], obstacles=solids))
    ball, *faces = [stroke.frames[0] for stroke in sheet.strokes if not stroke.width]
    assert np.ptp(ball, axis=0) == pytest.approx([0.5 * sheet.scale] * 2)
    assert len(faces) == 6 + 1
