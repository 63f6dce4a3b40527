import json
from xml.etree import ElementTree

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bench.core import exhibits as show
from bench.core.outcome import Check, Outcome, Result
from bench.report import write_report
from bench.report.paths import thinned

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
